from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.analysis.dismissing import dismiss_plant
from rig.analysis.measurements import measure_study
from rig.analysis.plants.days import IdentityDoubt
from rig.analysis.plants.following import Follower
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.study.corrections.history import Author
from rig.study.db.models import Dismissal
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.registration import as_points, find_stones, register
from tests.analysis.discs import DISC_SCALE, EXGR, disc_picture, follow_discs
from tests.analysis.series import Moment, photo_of, score, take_in
from tests.kit import SMALL

SCALE = SMALL.optics.px_per_mm
FIRST = Moment(0, Scene(Tray(33, "Charlock", 3), 1))


def stones_of(moment, outlined=True):
    data = photo_of(moment, SMALL)
    found = find_plants(rgb := decode_rgb(data), SMALL)
    assert found.soil
    return find_stones(rgb, found if outlined else replace(found, soil=None), SCALE, SMALL.box)


@pytest.mark.parametrize(
    ("change", "outlined"),
    [
        ({"angle_deg": 5}, True),
        ({"angle_deg": 184, "exposure_stops": -0.7}, True),
        ({"angle_deg": 90}, True),
        ({"angle_deg": 170, "scale": 1.06}, True),
        ({"angle_deg": 200}, False),
    ],
)
def test_stones_show_how_the_box_was_put_down(change, outlined):
    later = Moment(7, Scene(Tray(33, "Charlock", 10), 2, **change))
    move = register(stones_of(later, outlined), stones_of(FIRST))
    now, then = truth(later.scene, SMALL).stems, truth(FIRST.scene, SMALL).stems
    moved = move(as_points([now[plant] for plant in then]))
    assert abs(moved - as_points(list(then.values()))).max() < 0.5 * SCALE


@pytest.mark.parametrize("outlined", [True, False])
def test_other_stones_in_the_same_place_prove_nothing(outlined):
    stirred = replace(FIRST, stirred=True)
    assert register(stones_of(stirred, outlined), stones_of(FIRST, outlined)) is None


def test_numbers_last_through_turning_thinning_and_late_photos(study, tmp_path):
    moments = [
        Moment(day, Scene(Tray(33, "Charlock", day), day, 180 * day + 3), (2, 9, 17) * (day > 5))
        for day in (0, 1, 4, 7, 12, 17)
    ]
    taken = take_in(study, moments[:3], tmp_path)
    early = measure_study(study)
    taken |= take_in(study, moments[3:], tmp_path)
    found = measure_study(study)
    assert found.plants[: len(early.plants)] == early.plants
    assert found.boxes[0].count < found.boxes[2].count > found.boxes[3].count
    assert any(plant.touching and plant.sure for plant in found.plants)
    result = score(study, taken)
    assert result.kept == result.lone > 40
    assert (result.registered, result.sure_but_wrong) == (6, 0)
    assert max(map(abs, result.count_errors[2:])) <= 1  # before, some are specks at this scale


def test_stirred_stones_leave_every_later_number_unsure_but_well_guessed(study, tmp_path):
    moments = [
        Moment(day, Scene(Tray(33, "Charlock", 5 + day), day, 180 * day), stirred=day > 0)
        for day in range(3)
    ]
    taken = take_in(study, moments, tmp_path)
    found = measure_study(study)
    assert [day.registered for day in found.boxes] == [True, False, False]
    later = [plant for plant in found.plants if plant.day != found.boxes[0].day]
    assert {plant.doubt for plant in later} == {IdentityDoubt.UNREGISTERED}
    result = score(study, taken)
    assert result.kept == result.lone > 20


def test_a_misfiled_photo_spoils_no_other(study, tmp_path):
    moments = [
        Moment(day, Scene(Tray(33, "Charlock", 5 + day, seed=day == 1), day)) for day in range(3)
    ]
    take_in(study, moments, tmp_path)
    first, misfiled, last = measure_study(study).boxes
    assert (misfiled.registered, misfiled.unsure) == (False, misfiled.count)
    assert (last.registered, last.unsure, last.count) == (True, 0, first.count)


def test_counts_and_areas_agree_with_the_plants(study, tmp_path):
    moments = [Moment(day, Scene(Tray(1, "Maize", 0.5 + day), day)) for day in (0, 2, 4, 6)]
    take_in(study, moments, tmp_path)
    before = measure_study(study)
    grown = {plant.plant for plant in before.plants if plant.area_mm2 > 20}  # and so no speck
    assert [day.count for day in before.boxes] == [
        sum(p.capture == day.capture and p.plant in grown for p in before.plants)
        for day in before.boxes
    ]
    first, *_, last = before.boxes
    apart = {p.plant for p in before.plants if p.capture == first.capture and not p.touching}
    weed = next(p for p in reversed(before.plants) if p.touching and p.plant in apart)
    assert weed.capture == last.capture
    dismiss_plant(study, Author("me"), first.capture, weed.plant, Dismissal.STRAY_WEED)
    marked = measure_study(study).boxes[-1]
    assert (marked.count, marked.marked) == (last.count - 1, 1)
    assert marked.area_mm2 == pytest.approx(last.area_mm2 - weed.area_mm2, abs=0.02)


def followed(*days, gap=2):
    """The plants of each day, from discs of x, y and radius in mm."""
    follower = Follower(SMALL.box)
    return [follow_discs(follower, gap * index, discs) for index, discs in enumerate(days)]


def numbers(day):
    return [seen.identity.number for seen in day.plants]


def test_plants_that_grow_into_each_other_keep_their_own_pixels():
    *_, day = followed(*([(50, 50, 1.2 * r), (80, 50, r)] for r in (7, 10, 13, 16)))
    under, over = day.plants
    assert numbers(day) == [1, 2]
    assert over.area_px / DISC_SCALE**2 == pytest.approx(np.pi * 16**2, rel=0.03)
    assert under.touching and 0.1 < under.border < over.border < 0.3
    assert under.identity.doubt is over.identity.doubt is None


def test_a_pulled_plant_does_not_return_under_its_neighbour():
    days = followed([(50, 50, 4), (70, 50, 4)], [(50, 50, 6)], [(50, 50, 14)], [(50, 50, 26)])
    assert [(seen.identity.number, seen.identity.merged_with) for seen in days[-1].plants] == [
        (1, ())
    ]


def test_a_speck_among_plants_counts_only_once_it_has_grown():
    days = followed(*([(50, 50, 8), (150, 50, radius)] for radius in (0.8, 0.8, 2)))
    assert [numbers(day) for day in days] == [[1, 2]] * 3
    assert [day.plants[1].identity.provisional for day in days] == [True, True, False]


def test_an_empty_day_loses_no_number():
    assert list(map(numbers, followed([(50, 50, 4)], [], [(50, 50, 5)]))) == [[1], [], [1]]


def test_a_mask_that_cannot_be_true_is_no_part_of_the_history():
    before, after = ([(50, 50, r), (80, 50, r)] for r in (12, 16))
    _, flooded, last = followed(before, [(75, 75, 70)], after, gap=1)
    assert not flooded.heeded
    assert last.plants == followed(before, after)[-1].plants


@pytest.mark.parametrize(
    ("then", "now", "doubts"),
    [
        ([(50, 50, 12)], [(50, 50, 5)], [IdentityDoubt.SHRANK]),
        ([(80, 80, 60)], [(80, 80, 64)], [IdentityDoubt.MERGED]),
        ([(50, 50, 3)], [(65, 50, 3)], [IdentityDoubt.MOVED]),
        ([(50, 50, 17)], [(50, 50, 20), (88, 50, 2)], [None, IdentityDoubt.LOOSE]),
        ([(50, 50, 9)], [(50, 50, 12), (100, 50, 2)], [None, None]),
    ],
)
def test_doubts_are_named(then, now, doubts):
    assert [seen.identity.doubt for seen in followed(then, now)[-1].plants] == doubts


def test_two_small_plants_that_stand_close_may_be_halves_of_one():
    row = [(30 + 40 * place, 130, 9) for place in range(5)]
    *_, day = followed([(50, 50, 2), (63, 50, 2), *row], [(50, 50, 3), (63, 50, 3), *row])
    doubts = [seen.identity.doubt for seen in day.plants]
    assert doubts == [IdentityDoubt.LOOSE] * 2 + [None] * 5


def test_two_that_touch_in_their_first_photo_are_parted_but_not_sure():
    row = [(30 + 40 * place, 130, 8) for place in range(5)]
    (day,) = followed([(50, 50, 8), (64, 52, 8), *row])
    assert [seen.identity.doubt for seen in day.plants] == [IdentityDoubt.SPLIT] * 2 + [None] * 5
    assert day.plants[0].area_px == pytest.approx(day.plants[1].area_px, rel=0.15)


@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 90), st.integers(0, 60), st.integers(1, 15)), max_size=6),
        max_size=4,
    )
)
def test_every_pixel_goes_to_one_plant_and_no_number_shows_twice(days):
    for discs, day in zip(days, followed(*days), strict=True):
        shown = [
            n for seen in day.plants for n in (seen.identity.number, *seen.identity.merged_with)
        ]
        assert len(set(shown)) == len(shown)
        found = find_plants(disc_picture(discs), SMALL, EXGR, px_per_mm=DISC_SCALE)
        assert sum(p.area_px for p in day.plants) == sum(p.area_px for p in found.plants)
