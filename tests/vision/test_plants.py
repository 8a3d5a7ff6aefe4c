"""Grouping and traits, on drawn shapes and on simulated frames."""

import math
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from rig.protocol.problems import Fault
from rig.protocol.settings import Settings
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants import finding
from rig.vision.plants.photo import decode_mask
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import Method
from tests.vision.pictures import SMALL, encoded, frame
from tests.vision.plant_truth import compare

SOIL, LEAF = (101, 78, 56), (62, 86, 34)
EXACT = Segmenter(Method.EXGR)  # on two flat colours


def find_plants(data, *arguments, **options):
    return finding.find_plants(decode_rgb(data), *arguments, **options)


def drawn(*ellipses):
    """Leaves as (x, y, length, breadth[, angle[, colour]]), at 10 px/mm."""
    picture = np.full((600, 700, 3), SOIL, np.uint8)
    for x, y, length, breadth, *rest in ellipses:
        angle, colour = (*rest, *(0, LEAF)[len(rest) :])
        cv2.ellipse(picture, ((x, y), (length, breadth), angle), colour, -1)
    return picture


def plants_in(picture):
    return find_plants(encoded(picture, "PNG"), Settings(), EXACT, px_per_mm=10).plants


def test_the_traits_of_a_disc():
    (plant,) = plants_in(drawn((300, 200, 200, 200)))
    assert plant.bbox == pytest.approx((200, 100, 201, 201), abs=1)
    assert plant.area_px == plant.mask.sum() == pytest.approx(math.pi * 100.5**2, rel=0.01)
    assert plant.centroid == pytest.approx((300, 200), abs=0.2)
    assert plant.width_px == pytest.approx(201, abs=2)
    assert plant.perimeter_px == pytest.approx(math.pi * 201, rel=0.01)
    assert plant.area_px <= plant.hull_area_px < 1.02 * plant.area_px
    assert plant.mean_rgb == pytest.approx(LEAF, abs=0.5)
    assert not plant.touching and not plant.leaves_frame


@pytest.mark.parametrize(
    ("leaves", "count"),
    [
        pytest.param([(200, 200, 100, 80), (370, 200, 100, 80)], 1, id="cotyledons 7 mm apart"),
        pytest.param([(200, 200, 140, 35), (370, 200, 140, 35)], 1, id="narrow cotyledons"),
        pytest.param(
            [(x, y, 100, 80) for x in (200, 320) for y in (200, 330)], 2, id="pairs 5 mm apart"
        ),
        pytest.param([(150, 200, 200, 10), (390, 200, 200, 10)], 1, id="a broken blade"),
        pytest.param([(300, 200, 400, 10), (300, 230, 400, 10)], 2, id="blades side by side"),
        pytest.param([(100, 100, 60, 50), (400, 400, 60, 50)], 2, id="single leaves far apart"),
    ],
)
def test_what_is_one_plant(leaves, count):
    assert len(plants_in(drawn(*leaves))) == count


def test_a_plant_in_anothers_hole_is_counted_once():
    picture = drawn((350, 300, 560, 560), (350, 300, 500, 500, 0, SOIL), (350, 300, 60, 60))
    area = sum(plant.area_px for plant in plants_in(picture))
    assert area == (picture == LEAF).all(axis=2).sum()


@pytest.mark.parametrize("at", [(0, 300), (699, 300), (300, 0), (300, 599)])
def test_a_plant_at_the_edge_leaves_the_frame(at):
    assert [plant.leaves_frame for plant in plants_in(drawn((*at, 80, 80)))] == [True]


@pytest.mark.parametrize(("width", "count"), [(8, 1), (0, 2)])
def test_a_stalk_that_all_but_reaches_a_plant_is_part_of_it(width, count):
    rosette = [(150, 300, 140, 100), (220, 230, 100, 140), (220, 370, 100, 140)]
    picture = drawn(*rosette, (520, 300, 130, 110), (600, 300, 90, 120))
    picture[300 - width // 2 : 300 + width // 2, 265:470] = LEAF
    assert len(plants_in(picture)) == count


def test_a_brown_speck_is_a_stone_and_a_purple_one_is_not():
    specks = [(100, 100, 25, 25, 0, (150, 90, 40)), (400, 400, 25, 25, 0, (90, 40, 80))]
    picture = drawn(*specks)
    with patch.object(finding, "plant_mask", lambda *_, **__: (picture != SOIL).any(axis=2)):
        assert [round(plant.centroid[0]) for plant in plants_in(picture)] == [400]


def test_a_leaf_over_the_rim_is_whole_and_green_beside_the_box_is_no_plant():
    soil = ((0, 0), (300, 0), (300, 600), (0, 600))
    picture = encoded(drawn((300, 200, 200, 100), (600, 500, 80, 80)), "PNG")
    found = find_plants(picture, Settings(), EXACT, px_per_mm=10, soil=soil)
    (plant,) = found.plants
    assert plant.bbox[2] == pytest.approx(201, abs=2)
    assert found.green_cover == pytest.approx(plant.area_px / 2 / (300 * 600), rel=0.02)
    assert find_plants(picture, Settings()).green_cover is None


def test_merged_plants_are_flagged_and_single_ones_are_not():
    scene = Scene(Tray(4, "Charlock", 16))
    flags = compare(find_plants(frame(scene), SMALL), truth(scene, SMALL)).flags
    assert {(True, True), (False, False)} <= set(flags)
    assert sum(several != flagged for several, flagged in flags) <= 1


@pytest.mark.parametrize(
    ("mode", "format", "count"),
    [
        ("RGBA", "PNG", 1),
        ("P", "PNG", 1),
        ("CMYK", "JPEG", 1),
        ("RGB", "TIFF", 1),
        ("L", "JPEG", 0),
    ],
)
def test_any_image_mode(mode, format, count):
    image = Image.fromarray(drawn((300, 200, 200, 100)))
    image = image.quantize() if mode == "P" else image.convert(mode)
    assert len(find_plants(encoded(image, format), Settings()).plants) == count


def test_a_file_cut_short_is_a_fault():
    with pytest.raises(Fault, match="cut short"):
        find_plants(encoded(drawn((300, 200, 200, 100)))[:-2000], Settings())


@given(
    st.integers(0, 10**6),
    st.tuples(st.integers(1, 70), st.integers(1, 70)),
    st.sampled_from(Method),
    st.sampled_from([0.3, 2, 10, 60]),
)
def test_no_pixel_of_any_picture_is_in_two_plants(seed, size, method, px_per_mm):
    noise = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
    picture = encoded(cv2.resize(noise, size), "PNG")
    found = find_plants(picture, Settings(), Segmenter(method), px_per_mm=px_per_mm)
    assert found.mask.shape == size[::-1]
    assert found.mask.sum() == sum(plant.area_px for plant in found.plants)


@pytest.mark.parametrize(
    "pixels",
    [
        np.array([[0, 1]], np.uint8),
        np.array([[0, 1]], np.uint16),
        np.array([[False, True]]),
        np.array([[(0, 0, 0), (0, 0, 1)]], np.uint8),
        np.array([[(9, 9, 9, 0), (0, 9, 0, 255)]], np.uint8),
    ],
)
def test_a_users_mask_is_whatever_is_not_zero(pixels):
    assert decode_mask(encoded(pixels, "PNG")).tolist() == [[False, True]]
