"""Colour traits, against published values, another library, and plants painted in known shares."""

import cv2
import numpy as np
import pytest

from rig.vision.plants.leaf_colour import leaf_colours, to_lab
from rig.vision.plants.look import look_at
from rig.vision.plants.traits import measure_mask
from rig.vision.plants.types import PlantMap

SOIL, LEAF = (110, 80, 50), (62, 90, 34)
SHADES = {
    "green": [LEAF, (84, 88, 28), (60, 100, 90), (150, 200, 70)],
    "yellow": [(255, 255, 0), (190, 170, 50), (130, 115, 30)],
    "red": [(140, 40, 50), (80, 40, 90), (95, 55, 65)],
    "brown": [(120, 80, 40), (70, 45, 25), (170, 130, 90)],
}


def test_lab_is_that_of_the_srgb_standard_and_of_opencv():
    known = {
        (255, 255, 255): (100, 0, 0),
        (0, 0, 0): (0, 0, 0),
        (255, 0, 0): (53.24, 80.09, 67.20),
        (0, 255, 0): (87.73, -86.18, 83.18),
        (0, 0, 255): (32.30, 79.19, -107.86),
    }
    assert abs(to_lab(np.array(list(known), np.uint8)) - list(known.values())).max() < 0.03
    rgb = np.random.default_rng(1).integers(0, 256, (5000, 3), np.uint8)
    theirs = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    assert abs(to_lab(rgb) - theirs).max() < 0.6  # OpenCV interpolates in a table


@pytest.mark.parametrize("name", SHADES)
def test_each_shade_counts_under_its_name_and_grey_under_none(name):
    (colour,) = leaf_colours([np.array([*SHADES[name], (200, 200, 200)], np.uint8)])
    assert getattr(colour, f"{name}_share") == sum(colour[3:]) == 1


@pytest.mark.parametrize("px_per_mm", [3.5, 10.5])
def test_shares_are_as_painted_and_the_soil_at_an_edge_is_not_brown_leaf(px_per_mm):
    def at(top, bottom, left, right):
        return np.s_[
            round(top * px_per_mm) : round(bottom * px_per_mm),
            round(left * px_per_mm) : round(right * px_per_mm),
        ]

    side = round(60 * px_per_mm)
    rgb, plants = np.full((side, side, 3), SOIL, np.uint8), []
    for window in (at(0, 20, 0, 40), at(20, 40, 0, 40), at(50, 50.6, 5, 45)):  # two touch
        rgb[window], mask = LEAF, np.zeros((side, side), bool)
        mask[window] = True
        plants.append(measure_mask(mask, (0, 0), (0, 0, 0), (side, side)))
    rgb[at(0, 20, 10, 22)], rgb[at(0, 20, 22, 26)] = SHADES["yellow"][1], SHADES["red"][1]
    rgb = cv2.GaussianBlur(rgb, None, 0.1 * px_per_mm)
    look = look_at(rgb, PlantMap(side, side, tuple(plants), None), px_per_mm)
    stressed, healthy, thin = look.colours(plants, look.owners(plants))
    assert stressed[3:] == pytest.approx((0.6, 0.3, 0.1, 0), abs=0.03)
    assert healthy[:3] == pytest.approx(to_lab(np.array([LEAF], np.uint8))[0], abs=0.3)
    assert healthy.hue_deg == pytest.approx(126, abs=2)
    assert healthy.green_share == thin.green_share == 1
