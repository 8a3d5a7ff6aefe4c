from collections import Counter
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from rig.species.appearance import appearance
from rig.species.audit import audit
from rig.species.likeness import Crop
from rig.species.rulings import Standing
from tests.species.drawn import NAMES, seedling

CHARLOCK, CLEAVERS, PURSE = NAMES
YOUNG, HALF_GROWN, GROWN = AGES = (3, 9, 15)
PLANTS, BOXES = 8, 4


@cache
def look(species, age, seed, small_picture):
    """While young, each looks as the next species does when it is grown."""
    rgb, mask = seedling(NAMES[(NAMES.index(species) + (age == YOUNG)) % 3], 100 * age + seed)
    if small_picture:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        mask = cv2.resize(mask * 1.0, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) > 0.5
    return appearance(rgb, mask, 1 if small_picture else 0.5)


def box_of(box, grown, claimed=None, ages=(GROWN,), small=False, plants=PLANTS):
    """A key is (box, the species that really grows, age)."""
    return [
        Crop(
            (box, grown, age),
            *(box, claimed or grown, n, 2 ** (age / 2 + n / 10), None),
            look(grown, age, box % BOXES * PLANTS + n, small),
        )
        for age in ages
        for n in range(plants)
    ]


def honest(each):
    return {b: box_of(b, NAMES[b // BOXES], ages=AGES) for b in range(12) if b % BOXES < each}


def swapped(boxes, one, other):
    names = {one: boxes[other][0].species, other: boxes[one][0].species}
    return boxes | {b: [replace(c, species=name) for c in boxes[b]] for b, name in names.items()}


def audited(boxes):
    return audit([crop for crops in boxes.values() for crop in crops])


def outcomes(result):
    return {box: r.outcome for box, r in result.rulings.items() if r.outcome != Standing.CLEARED}


def test_swapped_boxes_and_a_stray_are_shown_beside_plants_of_their_size():
    boxes = swapped(honest(3), 1, 5)
    boxes[9] += [replace(c, plant=77) for c in box_of(9, CHARLOCK, PURSE, plants=1)]
    result = audited(boxes)
    assert {(f.box, f.claimed, f.suggested, f.agreeing) for f in result.boxes} == {
        (1, CLEAVERS, CHARLOCK, 24),
        (5, CHARLOCK, CLEAVERS, 24),
    }
    assert [(f.box, f.plant, f.suggested) for f in result.strays] == [(9, 77, CHARLOCK)]
    for finding in result.boxes + result.strays:
        assert {box for box, _, _ in finding.own} == {finding.box}
        for shown, species in (
            (finding.typical, finding.claimed),
            (finding.nearest, finding.suggested),
        ):
            assert {grown for _, grown, _ in shown} == {species}
            assert {age for _, _, age in shown} == {age for _, _, age in finding.own}
            assert len({box for box, _, _ in shown} - {finding.box}) > 1


def test_a_young_box_among_grown_ones_is_not_judged():
    boxes = {b: box_of(b, NAMES[b // BOXES]) for b in range(11)}
    boxes[0] = box_of(0, CHARLOCK, ages=(YOUNG,))
    assert outcomes(audited(boxes)) == {0: Standing.NO_KIN}


def test_known_ages_let_plants_of_very_different_sizes_be_compared():
    boxes = {b: box_of(b, NAMES[b // BOXES]) for b in (0, 1, 2, 4, 5, 6)}
    boxes |= {b: [replace(c, area_mm2=50 * c.area_mm2) for c in boxes[b]] for b in (0, 1, 2)}
    boxes = swapped(boxes, 1, 5)
    assert [audited(boxes).rulings[box].outcome for box in (1, 5)] == [Standing.NO_KIN] * 2
    dated = {box: [replace(c, age_days=GROWN) for c in crops] for box, crops in boxes.items()}
    assert outcomes(audited(dated)) == dict.fromkeys((1, 5), Standing.ACCUSED)


def test_with_two_boxes_of_each_species_nothing_says_which_pair_was_swapped():
    result = audited(swapped(honest(2), 1, 5))
    assert (result.boxes, {doubt.box for doubt in result.doubts}) == ([], {0, 1, 4, 5})


def test_a_third_box_of_either_species_settles_it():
    result = audited(swapped(honest(2) | {6: honest(3)[6]}, 1, 5))
    assert outcomes(result) == {0: Standing.KIN_ACCUSED, 1: Standing.ACCUSED, 5: Standing.ACCUSED}


def test_two_swaps_between_the_same_species_leave_no_majority():
    result = audited(swapped(swapped(honest(4), 0, 4), 1, 5))
    assert outcomes(result) == dict.fromkeys(range(8), Standing.DISPUTED)


def test_a_box_that_a_treatment_has_yellowed_is_not_accused():
    def yellowed(crop):
        rgb, mask = seedling(CHARLOCK, crop.plant)
        return replace(crop, appearance=appearance((rgb * (1.6, 1.1, 1)).astype("u1"), mask, 0.5))

    boxes = honest(3) | {0: list(map(yellowed, box_of(0, CHARLOCK)))}
    assert not (result := audited(boxes)).boxes + result.doubts


@pytest.mark.parametrize("mask", [np.zeros((40, 40), bool), np.ones((6, 6), bool)])
def test_too_little_is_an_answer_too(mask):
    assert appearance(np.zeros((*mask.shape, 3), np.uint8), mask) is None
    assert audit([]).rulings == {}
    assert outcomes(audit(box_of(0, CHARLOCK, plants=1))) == {0: Standing.NO_KIN}


def test_studies_of_mixed_ages_and_picture_sizes():
    right, wrong = Counter(), Counter()
    for seed in range(30):
        chance, boxes = np.random.default_rng(seed), {}
        for first in range(0, 12, BOXES):
            for box in range(first, first + chance.integers(2, 5)):
                ages = chance.choice(AGES, chance.integers(1, 4), replace=False).tolist()
                boxes[box] = box_of(
                    box, NAMES[box // BOXES], ages=ages, small=chance.random() < 0.5
                )
        pair = (BOXES * chance.choice(3, 2, replace=False)).tolist() if seed % 3 else []
        for box, ruling in audited(swapped(boxes, *pair) if pair else boxes).rulings.items():
            (wrong if box in pair else right)[ruling.outcome] += 1
    assert right[Standing.ACCUSED] == wrong[Standing.CLEARED] == 0
    assert right[Standing.CLEARED] > 0.6 * right.total()
    assert wrong[Standing.ACCUSED] > 0.4 * wrong.total()
