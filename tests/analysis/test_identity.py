from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.analysis.measurements import measure_study
from rig.analysis.plants.days import IdentityDoubt, PlantIdentity
from rig.analysis.plants.tracking import Canopy, Tracker
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.registration import Move, as_points, find_stones, register
from rig.vision.plants.types import Plant, PlantMap, pack_mask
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
    assert any(plant.merged_with and not plant.sure for plant in found.plants)
    result = score(study, taken)
    assert result.kept == result.lone > 40
    assert (result.registered, result.sure_but_wrong) == (6, 0)
    assert max(map(abs, result.count_errors)) <= 1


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


def disc(x, y, radius):
    """A round find, at 2 px/mm."""
    x, y, radius = round(2 * x), round(2 * y), round(2 * radius)
    mask = np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) <= radius
    bbox = (x - radius, y - radius, *mask.shape)
    area = int(mask.sum())
    return Plant(bbox, pack_mask(mask), area, (x, y), 2 * radius, 0, area, (0, 0, 0), False, False)


def followed(*days):
    tracker = Tracker()
    canopies = [Canopy(PlantMap(480, 360, tuple(disc(*d) for d in day), None), 2) for day in days]
    return [tracker.follow(canopy, Move(0.5), registered=True) for canopy in canopies]


def test_plants_that_merge_and_part_again_get_their_numbers_back():
    apart = [(50, 50, 5), (70, 50, 4)]
    _, merged, parted = followed(apart, [(60, 50, 16)], apart[::-1])
    assert merged == [PlantIdentity(1, (2,), IdentityDoubt.MERGED)]
    assert parted == [PlantIdentity(2), PlantIdentity(1)]


def test_a_pulled_plant_does_not_return_under_its_neighbour():
    assert followed([(50, 50, 4), (70, 50, 4)], [(50, 50, 6)], [(50, 50, 26)])[-1] == [
        PlantIdentity(1)
    ]


def test_a_speck_among_plants_counts_only_once_it_has_grown():
    days = followed(*([(50, 50, 8), (150, 50, radius)] for radius in (0.5, 0.5, 2)))
    assert [day[1] for day in days] == [PlantIdentity(2, provisional=True)] * 2 + [PlantIdentity(2)]


def test_an_empty_day_loses_no_number():
    assert followed([(50, 50, 4)], [], [(50, 50, 5)]) == [
        [PlantIdentity(1)],
        [],
        [PlantIdentity(1)],
    ]


@pytest.mark.parametrize(
    ("then", "now", "doubts"),
    [
        ([(50, 50, 12)], [(50, 50, 5)], [IdentityDoubt.SHRANK]),
        ([(50, 50, 3)], [(65, 50, 3)], [IdentityDoubt.MOVED]),
        ([(50, 50, 3)], [(46, 50, 3), (54, 50, 3)], [IdentityDoubt.SPLIT] * 2),
        ([(50, 50, 9)], [(50, 50, 12), (70, 50, 2)], [None, IdentityDoubt.LOOSE]),
        ([(50, 50, 9)], [(50, 50, 12), (100, 50, 2)], [None, None]),
    ],
)
def test_doubts_are_named(then, now, doubts):
    assert [identity.doubt for identity in followed(then, now)[-1]] == doubts


@given(
    st.lists(
        st.lists(
            st.tuples(st.integers(20, 90), st.integers(20, 60), st.integers(1, 15)), max_size=5
        ),
        max_size=4,
    )
)
def test_no_number_shows_twice_in_a_photo(days):
    for finds, identities in zip(days, followed(*days), strict=True):
        numbers = [n for each in identities for n in (each.number, *each.merged_with)]
        assert len(identities) == len(finds) and len(set(numbers)) == len(numbers)
