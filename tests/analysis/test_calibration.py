import io
from dataclasses import replace
from datetime import date, datetime

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

from rig.analysis.calibration import calibrate
from rig.analysis.measurements import measured_so_far
from rig.base.errors import BadInput
from rig.labels.target import target_pdf
from rig.protocol.problems import Fault
from rig.protocol.settings_checks import changed_settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Target, Tray
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.undo import undo
from rig.study.intake.importing import Import
from rig.study.photos.calibrations import list_calibrations
from rig.study.photos.captures import view_capture
from rig.study.photos.review import review_queue
from rig.vision.checks.target import measure_target
from tests.kit import SMALL, codes, make_study, rig, rig_json

ME = Author("me")
TRUE = 1.03 * SMALL.optics.px_per_mm
SCENE = Scene(Tray(1, age_days=None), scale=1.03, target=Target())


def shot(day=4, settings=SMALL, size_divisor=1, **scene):
    at = Shot(datetime(2026, 2, day, 12), size_divisor=size_divisor)
    return photograph(replace(SCENE, **scene), at, settings)


def saved(tmp_path, data, name="target.jpg"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


def redrawn(change):
    image = Image.open(io.BytesIO(shot()))
    file = io.BytesIO()
    Image.fromarray(change(np.array(image))).save(file, "JPEG", quality=95, exif=image.getexif())
    return file.getvalue()


def sagging(pixels):
    y, x = np.indices(pixels.shape[:2], np.float32)
    return cv2.remap(pixels, x + 2 * np.sin(x / 100), y, cv2.INTER_LINEAR)


@pytest.mark.parametrize(
    ("target", "told"),
    [
        (Target(), {}),
        (Target(10, cut_out=False), {}),
        (Target(45, print_scale=0.94), {"height_mm": 45, "bar_mm": 188}),
    ],
)
def test_the_scale_at_the_soil_wherever_the_target_lay(study, tmp_path, target, told):
    made = calibrate(study, ME, saved(tmp_path, shot(target=target)), **told)
    assert made.px_per_mm == pytest.approx(TRUE, rel=0.002)
    assert made.difference_percent == pytest.approx(3, abs=0.2)
    assert made.thin_lens_difference_percent == pytest.approx(-1.68, abs=0.2)


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_check_bar_is_as_long_as_it_says_and_all_ink_is_printable(paper):
    document = pypdfium2.PdfDocument(target_pdf(paper))
    ink = np.array(document[0].render(10 * 25.4 / 72, grayscale=True).to_pil()) < 128
    document.close()
    runs = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2]
    (bar,) = [width for _, _, width, height, _ in runs if width > 1000 and height < 30]
    assert bar == pytest.approx(2000, abs=2)
    assert ink[65:-65, 65:-65].sum() == ink.sum()


ZOOMED = changed_settings(SMALL, {"optics": {"focal_length_mm": 55}}, "tests")


@pytest.mark.parametrize(
    ("code", "make"),
    [
        ("no_target", lambda: shot(target=None)),
        ("no_target", lambda: shot(target=None, tray=None)),
        ("target_blurred", lambda: shot(blur_px=2)),
        ("target_blurred", lambda: shot(blur_px=12)),
        ("target_tilted", lambda: shot(target=Target(tilt_deg=2.5))),
        ("target_hidden", lambda: shot(offset_mm=(0, 130))),
        ("target_hidden", lambda: redrawn(lambda p: cv2.circle(p, (700, 500), 140, (90,) * 3, -1))),
        ("target_bent", lambda: redrawn(sagging)),
        ("wrong_size", lambda: shot(size_divisor=1.5)),
        ("wrong_focal_length", lambda: shot(settings=ZOOMED)),
        ("truncated", lambda: shot()[:90_000]),
        ("not_an_image", lambda: b"%PDF-1.4"),
    ],
)
def test_a_bad_photo_is_refused_by_name(code, make):
    with pytest.raises(Fault) as refusal:
        measure_target(make(), SMALL)
    assert codes(refusal.value) == [code]


def test_a_real_study_refuses_a_simulated_target(tmp_path):
    with make_study(tmp_path / "real", practice=False) as study:
        with pytest.raises(Fault, match="simulator"):
            calibrate(study, ME, saved(tmp_path, shot()))
        assert list_history(study) == []


@pytest.mark.parametrize(
    "told",
    [
        {"bar_mm": 20},
        {"bar_mm": float("nan")},
        {"height_mm": 1090},
        {"height_mm": float("nan")},
        {"first_day": date(2026, 2, 9), "last_day": date(2026, 2, 8)},
    ],
)
def test_numbers_that_cannot_be_true_change_nothing(study, tmp_path, told):
    with pytest.raises(BadInput):
        calibrate(study, ME, saved(tmp_path, shot()), **told)
    assert list_calibrations(study) == []


def test_measurements_follow_at_once_and_back_again(grown, tmp_path):
    def sources():
        return [day.scale_source for day in measured_so_far(grown, [33]).boxes]

    before, photo = measured_so_far(grown), saved(tmp_path, shot())
    calibrate(grown, ME, photo)
    assert sources() == ["rim", "calibrated", "calibrated"]
    after = measured_so_far(grown)
    assert after.boxes[1].area_mm2 == pytest.approx(before.boxes[1].area_mm2, rel=0.006)
    assert after.boxes[1].growth_rate_per_day == before.boxes[1].growth_rate_per_day

    calibrate(grown, ME, photo, first_day=date(2026, 2, 1), last_day=date(2026, 2, 4))
    assert sources() == ["calibrated"] * 3
    assert [c.photos_covered for c in list_calibrations(grown)] == [2, 4]
    undo(grown, ME)
    undo(grown, ME)
    assert measured_so_far(grown) == before


def test_an_older_photo_stops_where_the_rig_was_measured_again(study, tmp_path):
    calibrate(study, ME, saved(tmp_path, shot(day=7)))
    assert calibrate(study, ME, saved(tmp_path, shot(day=2))).last_day == date(2026, 2, 6)


def test_a_target_among_the_captures_leaves_the_review_queue(study, tmp_path):
    whole = shot(target=Target(10, cut_out=False))
    (taken,) = Import(study, [saved(tmp_path, whole)]).run()
    assert taken.capture.box is None and review_queue(study)
    made = rig_json("-C", study.root, "calibrate", taken.capture.id, "--from", "2026-01-05")
    assert made["px_per_mm"] == pytest.approx(TRUE, rel=0.002)
    assert (view_capture(study, taken.capture.id).state, review_queue(study)) == ("excluded", [])
    assert "2026-01-05" in rig("-C", study.root, "calibrations").stdout
    undo(study, ME)
    assert review_queue(study) and not list_calibrations(study)
