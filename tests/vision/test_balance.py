import io

import numpy as np
import pytest
from PIL import Image

from rig.protocol.colour import TRUE_WHITE, cast_percent
from rig.protocol.picture_checks import picture_problems
from rig.protocol.settings import BoxSettings
from rig.simulator.scene import Scene, Tray
from rig.vision.balance import balanced, rim_white
from rig.vision.checks.inspection import inspect_photo
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.photo import prepare
from rig.vision.plants.segmenter import Method, Segmenter
from tests.kit import add_capture, codes, make_study, rig_json
from tests.vision.pictures import SMALL, encoded, frame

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


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ({"tint": (0.7, 1, 1.4)}, None),
        ({"tint": (2, 0.6, 1.5)}, "too pink"),
        ({"tint": (1.6, 1, 0.4)}, "too orange"),
        ({"tint": (1, 1, 1.9), "exposure_stops": 0.6}, "too blue"),  # burnt out in blue alone
        ({"monochrome": True}, "no colour"),
    ],
)
def test_only_a_colour_that_cannot_be_undone_asks_for_a_retake(mishap, words):
    facts = inspect_photo(frame(Scene(Tray(7), **mishap), SMALL), SMALL)
    messages = [problem.message for problem in picture_problems(facts, SMALL.picture)]
    assert [words in message for message in messages] == [True] * bool(words)


@pytest.mark.parametrize(
    ("format", "options"), [("PNG", {}), ("JPEG", {}), ("JPEG", {"progressive": True})]
)
def test_the_verdict_sees_the_white_that_the_analysis_does(format, options):
    rgb, file = decode_rgb(frame(Scene(Tray(7)), SMALL)), io.BytesIO()
    Image.fromarray(rgb).save(file, format, quality=92, compress_level=0, **options)
    facts = inspect_photo(file.getvalue(), SMALL)
    assert cast_percent(facts.white, rim_white(rgb, facts.box.soil, SMALL.box)) < 2.5


def test_a_drift_in_colour_warns_also_in_a_study_that_began_without_colours(tmp_path, clock):
    with make_study(tmp_path / "study", clock) as study:
        add_capture(study, 1)
        clock.wait(days=1)
        assert codes(add_capture(study, 2, white=(160, 162, 166))) == []
        assert codes(add_capture(study, 3, white=(150, 153, 158))) == []
        green = add_capture(study, 4, white=(160, 173.4, 166))
    assert (green.state, codes(green)) == ("accepted", ["colour_drift"])
    assert "7 % more green" in green.problems[0].message


def test_segment_says_what_is_grey_nearly_black_or_bare(tmp_path):
    rgb = drawn_box()
    Image.fromarray(rgb).save(tmp_path / "bare.png")
    Image.fromarray(rgb).convert("L").save(tmp_path / "grey.jpg")
    Image.fromarray(rgb[..., 1].astype(np.uint16) * 16).save(tmp_path / "twelve-bits.tif")
    results = rig_json("segment", tmp_path, code=1)
    found = [[problem["code"] for problem in each["problems"]] for each in results]
    assert found == [["no_plant"], ["no_colour"], ["too_dark"]]


def test_a_coloured_corner_that_looks_like_a_rim_gives_no_white_scale_or_soil():
    rgb = decode_rgb(frame(Scene(Tray(7), angle_deg=0), SMALL))
    stones = np.tile(rgb[400:700, 600:1100], (4, 4, 1))[: len(rgb), : rgb.shape[1]].copy()
    stones[:550, 380:1320] = (60, 50, 49)
    stones[:500, 430:1270] = stones[600:1100, 430:1270]
    stones[500:553, 380:1323] = stones[:553, 377:430] = (130, 150, 190)
    facts = inspect_photo(encoded(Image.fromarray(stones), "JPEG"), SMALL)
    assert facts.box
    assert (facts.box.sure, facts.box.rim_px_per_mm, facts.white) == (False, None, None)
    assert np.array_equal(prepare(stones.copy(), SMALL).rgb, stones)
