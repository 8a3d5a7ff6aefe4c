from dataclasses import replace

import cv2
import numpy as np
import pytest

from rig.protocol.settings import BoxSettings
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.vision.checks.inspection import inspect_photo
from tests.vision.pictures import PX_PER_MM, SMALL, encoded, frame, pixels, verdict

GOOD = Scene(Tray(7), angle_deg=3)
BARE = Scene(Tray(7, age_days=None, label="none"), angle_deg=3)
MAIZE = Scene(Tray(2, "Maize", 21, "coded"), angle_deg=3)


@pytest.mark.parametrize(
    "scene",
    [
        BARE,
        MAIZE,
        replace(GOOD, angle_deg=200, leaves_over_rim=25),
        replace(GOOD, angle_deg=90, scale=0.9),
        replace(GOOD, scale=1.1),
        replace(GOOD, angle_deg=0, offset_mm=(60, 0)),
        Scene(Tray(19, "Common Chickweed", 30, "qr"), angle_deg=-12),
    ],
)
def test_outline_and_scale_are_measured(scene):
    facts, true = inspect_photo(frame(scene), SMALL), truth(scene, SMALL)
    for found, corners in ((facts.box.outline, true.outline), (facts.box.soil, true.soil)):
        distances = np.linalg.norm(np.array(found)[:, None] - corners, axis=2)
        assert distances.min(axis=0).max() < 2 * PX_PER_MM
        assert cv2.contourArea(np.float32(found), oriented=True) > 0
    assert facts.box.rim_px_per_mm == pytest.approx(true.rim_px_per_mm, rel=0.005)
    assert set(verdict(frame(scene))[1]) <= {"no_label"}


def test_the_box_has_the_size_in_the_settings():
    box = BoxSettings(length_mm=200, width_mm=190, rim_mm=20)
    settings = SMALL.model_copy(update={"box": box})
    facts = inspect_photo(frame(GOOD, settings), settings)
    assert facts.box.rim_px_per_mm == pytest.approx(truth(GOOD, settings).rim_px_per_mm, rel=0.005)


@pytest.mark.parametrize(
    ("angle", "offset_mm", "problems"),
    [
        (0, (0, 66), []),
        (0, (0, 77), ["cut_off"]),
        (0, (-130, 0), ["cut_off"]),
        (20, (0, 45), ["cut_off"]),
        (-15, (-190, -130), ["cut_off"]),
        (170, (200, 90), ["cut_off"]),
    ],
)
def test_the_rim_may_leave_the_frame_but_the_soil_may_not(angle, offset_mm, problems):
    assert verdict(frame(replace(GOOD, angle_deg=angle, offset_mm=offset_mm))) == (7, problems)


@pytest.mark.parametrize("scene", [GOOD, BARE, MAIZE])
@pytest.mark.parametrize("sigma_mm", [0.38, 1, 4])
def test_blur_is_refused(scene, sigma_mm):
    blurred = cv2.GaussianBlur(pixels(scene), (0, 0), sigma_mm * PX_PER_MM)
    assert "blurred" in verdict(blurred)[1]


@pytest.mark.parametrize("streak", [np.ones((1, 7)), np.ones((7, 1)), np.eye(5), np.eye(5)[::-1]])
@pytest.mark.parametrize("scene", [GOOD, BARE])
def test_motion_in_one_direction_is_refused(scene, streak):
    assert "blurred" in verdict(cv2.filter2D(pixels(scene), -1, streak / streak.sum()))[1]


def test_tall_plants_out_of_focus_are_no_blur():
    photo = pixels(MAIZE)
    leaves = cv2.dilate(np.uint8(truth(MAIZE, SMALL).plant_ids > 0), np.ones((9, 9)))
    soft = np.where(leaves, cv2.GaussianBlur(photo, (0, 0), 0.6 * PX_PER_MM), photo)
    assert verdict(soft) == (2, [])


@pytest.mark.parametrize("scene", [GOOD, MAIZE])
@pytest.mark.parametrize(
    ("stops", "problems"), [(-1.5, ["too_dark"]), (-0.5, []), (0.5, []), (1.5, ["too_bright"])]
)
def test_exposure_is_judged_on_the_rim(scene, stops, problems):
    assert verdict(frame(replace(scene, exposure_stops=stops)))[1] == problems


def test_an_empty_rig_is_named():
    assert verdict(frame(Scene(None))) == (None, ["no_box"])


@pytest.mark.parametrize(("gain", "problem"), [(0.05, "too_dark"), (8.0, "too_bright")])
@pytest.mark.parametrize("scene", [BARE, Scene(None)])
def test_a_black_or_blown_frame_is_no_empty_rig(scene, gain, problem):
    assert problem in verdict(cv2.multiply(pixels(scene), gain))[1]


@pytest.mark.parametrize(
    "scene",
    [
        Scene(Tray(2, "Maize", 40, "none")),
        replace(BARE, blur_px=14),
        replace(BARE, offset_mm=(260, 0)),
    ],
)
def test_a_box_that_is_hard_to_see_is_no_empty_rig(scene):
    assert not inspect_photo(frame(scene), SMALL).rig_empty


def test_a_frame_whose_rim_is_not_found_says_so():
    facts = inspect_photo(encoded(np.full((1152, 1728), 150, np.uint8)), SMALL)
    assert facts.box is None
    assert "rim_unseen" in verdict(np.full((1152, 1728), 150, np.uint8))[1]
