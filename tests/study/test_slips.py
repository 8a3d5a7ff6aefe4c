"""Slips of a person's hand, which must not pass in silence."""

from dataclasses import replace
from datetime import timedelta

import pytest

from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.labels import refile_box
from rig.study.corrections.photos import (
    accept_photos,
    confirm_retakes,
    exclude_photos,
    file_photos,
    set_baseline,
)
from rig.study.corrections.undo import undo
from rig.study.db.models import Calibration
from rig.study.photos.calibrations import add_calibration, all_calibrations, scale_of
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue, with_suggestions
from rig.study.plans.changes import preview_plan
from rig.study.plans.file import PlannedBox
from tests.kit import add_capture, codes, good_facts

ME = Author("tester", "because")


def waiting(study):
    return [(item.capture.id, item.doubt, item.capture.replaces_id) for item in review_queue(study)]


def test_a_typed_number_that_displaces_a_good_photo_goes_to_review(study):
    good, unfiled = add_capture(study, 1), add_capture(study)
    assert "see photo 2 in Review" in file_photos(study, ME, [unfiled.id], 1).summary
    assert waiting(study) == [(unfiled.id, "retake", good.id)]
    undo(study, ME)
    assert waiting(study) == [(unfiled.id, "unfiled", None)]


def test_a_good_photo_that_loses_its_place_by_being_moved_goes_to_review(study):
    moved, other = add_capture(study, 1), add_capture(study, 5)
    assert "labels were read as box 1." in file_photos(study, ME, [moved.id], 5).summary
    assert waiting(study) == [(moved.id, "retake", other.id)]
    confirm_retakes(study, ME, [moved.id])
    assert waiting(study) == []


def test_a_typed_number_and_an_override_together_go_to_review(study):
    good, blurred = add_capture(study, 7), add_capture(study, blur_mm=1)
    file_photos(study, ME, [blurred.id], 7)
    accept_photos(study, ME, [blurred.id])
    assert waiting(study) == [(blurred.id, "retake", good.id)]


def test_a_slip_that_is_put_right_leaves_the_doubts_as_they_were(study):
    for box in (7, 9, 7):
        add_capture(study, box)
    for box in (7, 9):
        file_photos(study, ME, [2], box)
    assert waiting(study) == [(3, "retake", 1)]


@pytest.mark.parametrize("excluded", [1, 2, 4, 5])
def test_a_clash_of_two_boxes_lasts_while_both_have_a_photo(study, excluded):
    for box in (7, 7, 8, 9, 9):
        add_capture(study, box)
    refile_box(study, ME, 7, 9)
    exclude_photos(study, ME, [excluded])
    assert waiting(study)


def test_a_first_try_is_filed_behind_its_retake_without_a_doubt(study, clock):
    first, retake = add_capture(study), add_capture(study, 3)
    add_capture(study)
    clock.wait(minutes=30)
    add_capture(study, 4)
    assert [i.next_shot for i in with_suggestions(study, review_queue(study))] == [retake, None]
    assert file_photos(study, ME, [first.id], 3).summary.endswith("left photo 1 superseded.")
    assert waiting(study) == [(3, "unfiled", None)]


def test_a_typed_box_in_which_nothing_grows_is_remarked_on(study):
    mark_boxes(study, ME, [1, 2], Step.SOWN, study.today() - timedelta(9))
    mark_boxes(study, ME, [2], Step.LOST, study.today() - timedelta(1))
    said = [file_photos(study, ME, [add_capture(study).id], box).summary for box in (1, 2, 3)]
    assert [text.partition(". ")[2] for text in said] == [
        "",
        "That box had ended by then, as lost.",
        "That box is not marked sown.",
    ]


@pytest.mark.parametrize("rim_seen", [True, False])
def test_a_calibration_does_not_outlive_a_moved_camera(study, clock, rim_seen):
    def calibrate(px_per_mm):
        numbers = dict.fromkeys(("nominal_px_per_mm", "thin_lens_px_per_mm"), 3.52)
        numbers["px_per_mm"] = px_per_mm
        lens = {"long_side_px": 1728, "focal_length_mm": 50, "height_mm": 0, "bar_mm": 200}
        days = {"first_day": study.today(), "taken_on": study.today()}
        add_calibration(study, ME, Calibration(photo="", sha256="", **numbers, **lens, **days))

    def sources():
        with study.read() as db:
            return [
                scale_of(c, all_calibrations(db), study.settings).source
                for c in list_captures(study)
            ]

    moved = replace(good_facts().box, rim_px_per_mm=3.73)
    calibrate(3.52)
    add_capture(study, 1)
    clock.wait(days=2)
    add_capture(study, 1, box=moved)
    assert sources() == ["calibrated", "rim"]
    baseline = add_capture(study, 2, box=moved if rim_seen else None)
    assert "Calibrate again" in set_baseline(study, ME, baseline.id).summary
    assert codes(add_capture(study, 3, box=moved)) == []
    assert sources() == ["calibrated", "rim", "rim" if rim_seen else "nominal", "rim"]
    calibrate(3.70)
    assert sources() == ["calibrated"] * 4


def test_a_camera_that_is_bumped_in_the_first_session_warns(study):
    moved = replace(good_facts().box, rim_px_per_mm=3.73)
    assert [codes(add_capture(study, n)) for n in (1, 2, 3)] == [[]] * 3
    assert [codes(add_capture(study, n, box=moved)) for n in (4, 5)] == [["scale_drift"]] * 2
    assert codes(add_capture(study, 6)) == []


def test_an_odd_first_photo_is_soon_outvoted(study, clock):
    odd = {"box": replace(good_facts().box, rim_px_per_mm=3.69), "white_level": 125}
    add_capture(study, 1, **odd)
    assert [codes(add_capture(study, n)) for n in range(2, 8)][2:] == [[]] * 4
    clock.wait(days=2)
    assert codes(add_capture(study, 1, **odd)) == ["scale_drift", "brightness_drift"]


def test_the_plans_preview_names_what_looks_like_a_slip(study):
    mark_boxes(study, ME, [5, 6], Step.SOWN)
    plan = [PlannedBox(1, "Charlok"), PlannedBox(2, "Maize", extra={"Shelf": "top"})]
    lines = preview_plan(study, plan).lines()
    overrules = "overrules entry 1 of the history (Marked boxes 5-6 sown on 2026-03-02)"
    assert [line for line in lines if line[0] != "remove"] == [
        ("check", "1", '"Charlok" is a new species, but much like "Charlock"'),
        ("check", "5-6", "is removed, though it is marked sown or emerged; " + overrules),
        ("change", "1", "species: Maize → Charlok"),
        ("change", "2", "extra: (none) → Shelf = top"),
    ]


def test_dates_out_of_order_are_both_named(study):
    mark_boxes(study, ME, [1], Step.EMERGED, study.today() - timedelta(3))
    with pytest.raises(BadInput, match="be sown on 2026-03-02 and emerged on 2026-02-27"):
        mark_boxes(study, ME, [1], Step.SOWN)
