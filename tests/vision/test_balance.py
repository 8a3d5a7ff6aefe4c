import numpy as np
import pytest
from PIL import Image

from rig.protocol.colour import TRUE_WHITE
from rig.protocol.settings import BoxSettings
from rig.simulator.scene import Scene, Tray
from rig.vision.balance import balanced, rim_white
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.segmenter import Method, Segmenter
from tests.vision.pictures import SMALL, frame

BOX = BoxSettings()
SOIL = ((40, 40), (280, 40), (280, 220), (40, 220))
CASTS = [(1, 1.07, 1), (0.82, 1, 1.15), (1.2, 1, 0.75)]


def cast(rgb, gains):
    return np.rint(rgb * np.array(gains)).clip(0, 255).astype(np.uint8)


def drawn_box():
    rgb = np.full((260, 320, 3), (60, 50, 49), np.uint8)
    rgb[25:235, 25:295] = np.rint(TRUE_WHITE)
    rgb[40:220, 40:280] = (95, 75, 55)
    return rgb


@pytest.mark.parametrize("gains", CASTS)
def test_ink_leaves_glints_and_tape_do_not_tint_the_white(gains):
    rgb = drawn_box()
    rgb[:, ::3] = (46, 44, 50)
    rgb[:60, :200] = (120, 190, 90)
    rgb[200:, :120] = 255
    rgb[100:160, :60] = (230, 200, 160)
    assert rim_white(cast(rgb, gains), SOIL, BOX) == pytest.approx(
        np.multiply(TRUE_WHITE, gains), abs=1.5
    )


@pytest.mark.parametrize("level", [0.05, 3])
def test_a_rim_that_is_black_or_burnt_out_leaves_the_colours_about_as_they_are(level):
    rgb = cast(drawn_box(), level)
    assert balanced(rgb.copy(), SOIL, BOX) == pytest.approx(rgb, rel=0.03)


def test_a_picture_that_cannot_be_written_is_balanced_in_a_copy():
    rgb = cast(drawn_box(), CASTS[1])
    rgb.flags.writeable = False
    result = balanced(rgb, SOIL, BOX)
    assert result[30, 100] / result[30, 100, 1] == pytest.approx(
        np.divide(TRUE_WHITE, TRUE_WHITE[1]), abs=0.01
    )
    grey = [np.asarray(Image.fromarray(each).convert("L"), int)[30, 100] for each in (rgb, result)]
    assert abs(grey[0] - grey[1]) <= 1


@pytest.mark.parametrize("method", [Method.DEFAULT, Method.BAYES, Method.EXGR])
def test_a_cast_changes_neither_area_nor_colour(method):
    rgb = decode_rgb(frame(Scene(Tray(7)), SMALL))

    def area_and_tint(gains):
        plants = find_plants(cast(rgb, gains), SMALL, Segmenter(method)).plants
        colour = np.average([p.mean_rgb for p in plants], 0, [p.area_px for p in plants])
        return sum(p.area_px for p in plants), *(colour / colour[1])

    for gains in CASTS:
        assert area_and_tint(gains) == pytest.approx(area_and_tint(1), rel=0.05)
