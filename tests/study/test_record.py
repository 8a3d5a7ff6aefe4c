import json
from datetime import date, timedelta

import pytest
from sqlmodel import select

from rig import __version__
from rig.base.errors import BadInput
from rig.protocol.payload import encode_payload
from rig.protocol.state import Step
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.photos import set_baseline
from rig.study.db.models import Protocol
from rig.study.photos.captures import list_captures, previous_photo
from rig.study.photos.review import review_queue
from rig.study.schedule.agenda import due_boxes, read_agenda
from rig.study.schedule.sessions import close_session, list_sessions, set_operator, todays_session
from rig.study.settings_changes import change_settings
from tests.kit import add_capture, codes, good_facts

ME = Author("tester", "because")


def states(study):
    return [capture.state for capture in list_captures(study)]


def test_a_capture_records_how_it_was_made(study):
    set_operator(study, "Technician")
    capture = add_capture(study, "07")
    assert (capture.box, capture.species, capture.session) == (7, "Common wheat", date(2026, 3, 2))
    assert (capture.iso, capture.exposure_s, capture.f_number) == (100, 1 / 60, 7.1)
    assert (capture.camera, capture.lens) == ("Canon EOS 600D", "EF50mm")
    assert (capture.operator, capture.software_version) == ("Technician", __version__)
    assert capture.px_per_mm == pytest.approx(10.567 / 3, abs=0.001)


def test_each_capture_keeps_the_protocol_in_force(study):
    first, second = add_capture(study, 1), add_capture(study, 2)
    change_settings(study, {"optics": {"distance_mm": 1150}})
    third = add_capture(study, 3)
    with study.read() as db:
        protocols = {p.id: json.loads(p.settings) for p in db.exec(select(Protocol))}
    distances = [protocols[c.protocol_id]["optics"]["distance_mm"] for c in (first, second, third)]
    assert distances == [1100, 1100, 1150]
    assert len(protocols) == 2


def test_a_good_retake_replaces_and_a_bad_one_does_not(study):
    first, second = add_capture(study, 7), add_capture(study, 7)
    add_capture(study, 7, blur_mm=1)
    assert second.replaces_id == first.id
    assert states(study) == ["superseded", "accepted", "rejected"]
    assert not review_queue(study)


def test_a_retake_wins_even_if_the_clock_was_set_back(study, clock):
    add_capture(study, 7)
    clock.jump(hours=-1)
    add_capture(study, 7)
    assert states(study) == ["superseded", "accepted"]


def test_a_retake_after_other_boxes_goes_to_review(study):
    *_, retake = [add_capture(study, box) for box in (7, 8, 7)]
    assert (retake.state, codes(retake)) == ("accepted", ["retake_after_others"])
    assert [(item.doubt, item.capture.id) for item in review_queue(study)] == [
        ("retake", retake.id)
    ]


def test_a_rejected_photo_waits_until_it_is_retaken(study):
    add_capture(study, 7, blur_mm=1)
    assert [item.doubt for item in review_queue(study)] == ["rejected"]
    assert read_agenda(study).boxes[7].task == "retake"
    add_capture(study, 7)
    assert not review_queue(study)


def test_a_bare_label_retires_once_the_coded_one_is_seen(study, clock):
    assert add_capture(study, 7).box == 7
    clock.wait(days=2)
    assert add_capture(study, encode_payload(study.identity.code, 7)).box == 7
    assert codes(add_capture(study, 7)) == ["retired_label"]
    assert add_capture(study, 8).box == 8
    clock.jump(days=-1)  # an archive from before the coded label
    assert add_capture(study, 7).box == 7


def test_a_session_runs_past_midnight_idles_shut_and_reopens(study, clock):
    clock.wait(hours=14, minutes=30)  # 23:30
    add_capture(study, 1)
    clock.wait(hours=1)
    add_capture(study, 2)
    assert todays_session(study).open
    clock.wait(hours=2, minutes=1)
    assert not todays_session(study).open
    add_capture(study, 3)
    assert todays_session(study).open
    clock.wait(hours=2)
    add_capture(study, 1)
    assert [(s.day.day, s.photos, s.open) for s in list_sessions(study)] == [
        (2, 3, False),
        (3, 1, True),
    ]


def test_hand_over_and_closing_with_boxes_missing(study):
    mark_boxes(study, ME, [1, 2, 3, 4], Step.STARTED)
    for name, box in (("First", 1), ("Second", 2)):
        set_operator(study, name)
        add_capture(study, box)
    with pytest.raises(BadInput, match="3-4"):
        close_session(study)
    assert close_session(study, "power cut") == [3, 4]
    session = todays_session(study)
    assert (session.open, session.close_reason) == (False, "power cut")
    assert session.operators == ["First", "Second"]


def test_a_photo_that_was_not_due_starts_its_series(study, clock):
    first = add_capture(study, 7)
    box = read_agenda(study).boxes[7]
    assert (box.state, box.task, box.next_due) == ("imaging", "done", first.session + timedelta(2))
    assert [due.box for due in due_boxes(study, box.next_due)] == [7]
    assert not due_boxes(study)
    clock.wait(days=3)
    assert read_agenda(study).boxes[7].task == "overdue"
    assert previous_photo(study, add_capture(study, 7)).id == first.id
    assert [due.box for due in due_boxes(study, box.next_due)] == [7]


def test_drift_warns_until_there_is_a_new_baseline(study, clock):
    add_capture(study, 1)
    clock.wait(days=2)
    assert codes(add_capture(study, 1, white_level=170)) == []
    view = good_facts().box
    moved = {"box": type(view)(view.outline, view.soil, False, 3.7), "white_level": 125}
    drifted = add_capture(study, 2, **moved)
    assert (drifted.state, codes(drifted)) == ("accepted", ["scale_drift", "brightness_drift"])
    set_baseline(study, ME, drifted.id)
    assert codes(add_capture(study, 3, **moved)) == []
    clock.wait(days=2)
    assert codes(add_capture(study, 3, **moved)) == []
    assert codes(add_capture(study, 4)) == ["scale_drift", "brightness_drift"]
