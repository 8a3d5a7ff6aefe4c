"""The past is judged by the rules that held then, however they were changed."""

import os
from datetime import date, timedelta

import pytest
from sqlmodel import delete

from rig.base.clock import Clock
from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.db.models import ScheduleRules
from rig.study.safety.change_marks import current_mark
from rig.study.schedule.agenda import read_agenda
from rig.study.settings_changes import change_settings
from rig.study.settings_file import change_settings_file
from tests.kit import add_capture, make_study, rig, rig_json

ME = Author("me")


def edit_by_hand(study, **schedule):
    change_settings_file(study.settings_file, {"schedule": schedule})
    os.utime(study.settings_file, (study.clock.now().timestamp(),) * 2)


def change_by_page(study, **schedule):
    change_settings(study, {"schedule": schedule})


def missed(study):
    return [day.day for day in read_agenda(study).boxes[1].missed]


@pytest.mark.parametrize("change", [edit_by_hand, change_by_page])
def test_no_setting_reaches_back(study, clock, change):
    mark_boxes(study, ME, [1], Step.EMERGED)
    mark_boxes(study, ME, [2], Step.EMERGED, date(2026, 2, 9))
    clock.wait(days=10)
    before = read_agenda(study, date(2026, 3, 11))
    for schedule in (
        {"working_days": ["Tue", "Sat"]},
        {"days_off": [date(2026, 3, 6)]},
        {"min_gap_days": 1},
        {"max_gap_days": 7},
        {"start_after_days": 6},
        {"series_days": 40},
    ):
        change(study, **schedule)
        assert missed(study) == [6, 9]
        assert read_agenda(study, date(2026, 3, 11)) == before
    clock.wait(days=7)
    unchanged = current_mark(study)
    assert missed(study) == [6, 9, 14]  # from the change on, the new rules
    assert current_mark(study) == unchanged
    boxes = read_agenda(study).boxes
    assert (boxes[1].first_day, boxes[1].last_day) == (date(2026, 3, 4), date(2026, 4, 13))
    assert boxes[2].state == "finished"


def test_rules_that_are_set_before_any_series_hold_for_an_archive(study):
    change_by_page(study, max_gap_days=7)
    mark_boxes(study, ME, [1], Step.STARTED, date(2026, 2, 18))
    assert missed(study) == [24]


def test_a_study_with_no_remembered_rules_takes_them_from_its_photos(study, clock):
    add_capture(study, 1)
    clock.wait(days=7)
    edit_by_hand(study, max_gap_days=7)
    add_capture(study, 1)
    with study.write() as db:
        db.exec(delete(ScheduleRules))
    clock.wait(days=6)
    assert missed(study) == [5, 6]
    change_by_page(study, max_gap_days=2)
    assert missed(study) == [5, 6]


def test_a_series_that_has_photos_is_not_started_again_unasked(study, clock):
    add_capture(study, 1)
    clock.wait(days=7)
    with pytest.raises(BadInput, match="box 1 started on 2026-03-02"):
        mark_boxes(study, ME, [1], Step.STARTED)
    assert missed(study) == [5, 6]


def test_the_command_replaces_a_step_and_takes_an_unusual_date_only_when_asked(tmp_path):
    with make_study(tmp_path, Clock()) as study:
        long_ago = study.today() - timedelta(365)
        mark_boxes(study, ME, [1], Step.SOWN)
        command = ("-C", tmp_path, "mark", "sown", "1", "--on", long_ago, "--replace")
        assert "365 days before today" in rig(*command, code=2).stderr
        assert "Replaced: box 1" in rig_json(*command, "--unusual-date")["summary"]
        assert read_agenda(study).boxes[1].sown_on == long_ago
