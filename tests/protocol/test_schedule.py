from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.protocol.days import parse_moment, session_day
from rig.protocol.rulebook import Rulebook
from rig.protocol.schedule import plan_sessions
from rig.protocol.series import Series
from rig.protocol.settings import WEEKDAYS, ScheduleSettings, StudySettings
from rig.protocol.state import Stage

RULES = Rulebook(ScheduleSettings())
MONDAY = date(2027, 3, 1)
DENMARK = StudySettings(timezone="Europe/Copenhagen")


def day(offset):
    return MONDAY + timedelta(offset)


def photographed(*offsets, rules=RULES):
    return Series(rules, photo_days=tuple(map(day, offsets)))


def days_of(schedule, box):
    return [session for session, boxes in schedule.sessions.items() if box in boxes]


def test_a_working_week_gives_monday_wednesday_friday():
    schedule = plan_sessions({1: Series(RULES, emerged_on=day(-2))}, RULES, MONDAY)
    assert days_of(schedule, 1) == [day(n) for n in (0, 2, 4, 7, 9, 11, 14, 16, 18, 21)]
    assert not schedule.warnings


def test_boxes_that_come_up_on_different_days_share_sessions():
    boxes = {box: Series(RULES, emerged_on=day(box - 2)) for box in range(8)}
    schedule = plan_sessions(boxes, RULES, MONDAY)
    assert {session.weekday() for session in schedule.sessions if session < day(21)} == {0, 2, 4}


def test_fridays_photo_is_next_due_on_monday():
    assert days_of(plan_sessions({1: photographed(4)}, RULES, day(4)), 1)[:2] == [day(4), day(7)]


def test_a_long_weekend_is_warned_of_ahead():
    rules = Rulebook(ScheduleSettings(days_off=(day(4), day(7))))
    schedule = plan_sessions({1: photographed(0, rules=rules)}, rules, day(1))
    assert days_of(schedule, 1)[:2] == [day(3), day(8)]
    assert [warning.code for warning in schedule.warnings] == ["gap_ahead"]
    assert "5 days" in schedule.warnings[0].message


def test_a_missed_day_makes_the_box_overdue_and_stays_a_gap():
    schedule = plan_sessions({1: photographed(0, 2, 4)}, RULES, day(8))
    assert schedule.overdue == {1: day(7)}
    assert 1 in schedule.sessions[day(8)]
    assert photographed(0, 2, 4, 8, 11).missed_days(day(12)) == [day(7)]


def test_todays_list_holds_still_while_it_is_worked_through():
    morning = {1: photographed(0), 2: Series(RULES, emerged_on=day(0))}
    noon = {**morning, 1: photographed(0, 2)}
    assert plan_sessions(noon, RULES, day(2)) == plan_sessions(morning, RULES, day(2))


def test_a_box_passes_through_its_stages():
    series = Series(RULES, sown_on=day(0), emerged_on=day(5))
    stages = [series.stage(day(n)) for n in (-1, 0, 5, 7, 28, 29)]
    assert stages == ["planned", "sown", "emerged", "imaging", "imaging", "finished"]
    covered = replace(series, ended_on=day(10), ending=Stage.COVERED)
    assert covered.stage(day(10)) == "covered"
    assert not plan_sessions({1: covered}, RULES, day(10)).sessions


@given(
    st.lists(st.integers(0, 14), min_size=1, max_size=6),
    st.sets(st.sampled_from(WEEKDAYS), min_size=1),
    st.sets(st.integers(0, 40), max_size=5),
)
def test_no_gap_is_too_long_unless_the_calendar_forces_it(emergences, weekdays, off):
    rules = Rulebook(ScheduleSettings(working_days=tuple(weekdays), days_off=tuple(map(day, off))))
    boxes = {box: Series(rules, emerged_on=day(n)) for box, n in enumerate(emergences)}
    schedule = plan_sessions(boxes, rules, MONDAY)
    assert all(rules.is_working_day(session) for session in schedule.sessions)
    for box, series in boxes.items():
        days = days_of(schedule, box)
        assert all(series.first_day <= session <= series.last_day for session in days)
        for first, second in pairwise(days):
            if (gap := (second - first).days) > rules.latest.max_gap_days:
                between = [first + timedelta(n) for n in range(1, gap)]
                assert not any(rules.is_working_day(skipped) for skipped in between)
                assert any(f"{gap} days" in warning.message for warning in schedule.warnings)
    kept = [replace(s, photo_days=tuple(days_of(schedule, box))) for box, s in boxes.items()]
    assert bool(schedule.warnings) == any(series.missed_days(day(60)) for series in kept)


RULE_SETS = st.builds(
    ScheduleSettings,
    start_after_days=st.integers(0, 6),
    series_days=st.integers(3, 25),
    max_gap_days=st.integers(2, 7),
    working_days=st.sets(st.sampled_from(WEEKDAYS), min_size=1).map(tuple),
    days_off=st.sets(st.integers(0, 30).map(day), max_size=5).map(tuple),
)


@given(RULE_SETS, RULE_SETS, st.integers(1, 30), st.sets(st.integers(0, 30), max_size=6))
def test_no_change_of_rules_reaches_back(old, new, changed, photos):
    taken = tuple(day(n) for n in sorted(photos) if n < changed)
    before = Series(Rulebook(old), emerged_on=day(0), photo_days=taken)
    after = replace(before, rulebook=before.rulebook.changed(day(changed), new))
    missed = before.missed_days(day(changed))
    assert after.missed_days(day(changed)) == missed == after.missed_days(day(60))[: len(missed)]
    assert all(after.stage(day(n)) == before.stage(day(n)) for n in range(changed))
    was, now = (plan_sessions({1: s}, s.rulebook, day(changed)).overdue for s in (before, after))
    assert not (was and now) or was == now


@given(st.lists(st.integers(0, 10), min_size=1, max_size=5), st.sampled_from([5, 6, 7]))
def test_doing_each_days_list_leaves_nothing_overdue_or_missed(emergences, days_a_week):
    rules = Rulebook(ScheduleSettings(working_days=WEEKDAYS[:days_a_week]))
    boxes = {box: Series(rules, emerged_on=day(n)) for box, n in enumerate(emergences)}
    promised = plan_sessions(boxes, rules, MONDAY).sessions
    for today in map(day, range(40)):
        schedule = plan_sessions(boxes, rules, today)
        assert not schedule.overdue
        assert schedule.sessions.get(today) == promised.get(today)
        for box in schedule.sessions.get(today, ()):
            boxes[box] = replace(boxes[box], photo_days=(*boxes[box].photo_days, today))
    assert not any(series.missed_days(day(40)) for series in boxes.values())


@pytest.mark.parametrize(
    ("utc", "expected"),
    [
        ("2027-03-01 23:30", "2027-03-01"),  # past local midnight
        ("2027-03-02 02:59", "2027-03-01"),
        ("2027-03-02 03:00", "2027-03-02"),
        ("2027-03-28 01:59", "2027-03-27"),  # summer time began an hour ago
        ("2027-03-28 02:00", "2027-03-28"),
        ("2027-10-31 02:59", "2027-10-30"),  # and ended two hours ago
        ("2027-10-31 03:00", "2027-10-31"),
    ],
)
def test_the_day_turns_at_four_local_time(utc, expected):
    moment = datetime.fromisoformat(utc).replace(tzinfo=UTC)
    assert str(session_day(moment, DENMARK)) == expected


def test_a_typed_time_is_local_and_a_bare_date_stays_on_its_day():
    assert parse_moment("2027-07-01 09:30", DENMARK) == datetime(2027, 7, 1, 7, 30, tzinfo=UTC)
    assert session_day(parse_moment("2027-07-01", DENMARK), DENMARK) == date(2027, 7, 1)
