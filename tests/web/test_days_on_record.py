"""Steps, typed days, the schedule's past and the calendar, as the pages meet them."""

from datetime import date

import pytest
from icalendar import Calendar
from playwright.sync_api import expect

from rig.protocol.settings import ScheduleSettings
from rig.study.corrections.history import Author, in_force, list_history
from rig.study.corrections.undo import undo
from rig.study.safety.change_marks import current_mark
from rig.study.settings_changes import change_settings
from tests.web.hands import answer, click, is_told

# Today is Monday 2 March 2026.


def post(site, path, status=200, **body):
    response = site.http.post(f"/api/{path}", json=body)
    assert response.status_code == status, response.text
    return response.json()


def mark(site, boxes, step, on=None, status=200, **options):
    answer = post(site, "corrections/mark", status, boxes=boxes, step=step, on=on, **options)
    return answer["summary" if status == 200 else "detail"]


def box(site, number):
    return site.http.get("/api/boxes").json()[number - 1]


def download(site):
    calendar = Calendar.from_ical(site.http.get("/api/calendar.ics").content)
    assert calendar.subcomponents
    return {event.decoded("dtstart").day: event for event in calendar.walk("VEVENT")}


@pytest.fixture(autouse=True)
def _undone_afterwards(site):
    yield
    for entry in in_force(list_history(site.study)):
        undo(site.study, Author("me"), entry.id)
    change_settings(site.study, {"schedule": ScheduleSettings().model_dump()})


def test_the_dialog_leaves_a_recorded_step_alone_unless_ticked(site, page):
    mark(site, "21", "emerged", "2026-02-20")
    missed = ["2026-02-24", "2026-02-27"]
    page.goto(f"{site.url}boxes")
    click(page, "Record a step…")
    answer(page, {"Boxes": "21-22", "Step": "Emerged"})
    is_told(page, "Marked box 22 emerged on 2026-03-02. Left alone, as already recorded: box 21")
    assert (box(site, 21)["emerged_on"], box(site, 21)["missed"]) == ("2026-02-20", missed)
    click(page, "Record a step…")
    answer(page, {"Boxes": "21", "Step": "Emerged", "Replace what is already recorded": True})
    is_told(page, "Replaced: box 21 emerged on 2026-02-20.")
    assert box(site, 21)["emerged_on"] == "2026-03-02"
    click(page, "Record a step…")
    fields = {"Boxes": "23", "Step": "Sown", "Day": "2025-01-09", "Confirm an unusual date": True}
    answer(page, fields)
    expect(page.locator("main")).to_contain_text("Thu 9 Jan 2025")


@pytest.mark.parametrize(
    ("first", "second"), [("sown", "sown"), ("started", "started"), ("covered", "lost")]
)
def test_every_step_and_ending_is_kept(site, first, second):
    mark(site, "1", first, "2026-02-20")
    before = box(site, 1)
    assert f"Already recorded: box 1 {first} on 2026-02-20" in mark(site, "1", second, status=400)
    assert "Left alone" in mark(site, "1-2", second)
    assert box(site, 1) == before


@pytest.mark.parametrize(
    ("step", "on", "confirmed", "cause"),
    [
        ("emerged", "2072-03-02", True, "once it has happened"),
        ("lost", "2026-03-03", True, "1 day from now"),
        ("sown", "2025-01-20", False, "406 days before today"),
        ("sown", "2026-03-09", False, "confirm the unusual date"),
        ("sown", "0027-03-02", True, "is not a whole date"),
    ],
)
def test_a_step_on_an_unlikely_day_is_refused(site, step, on, confirmed, cause):
    before = box(site, 1)
    assert cause in mark(site, "1", step, on, 400, unusual_date=confirmed)
    assert box(site, 1) == before


def test_notes_and_days_off_follow_the_same_rule(site):
    for on in ("0027-03-02", "2025-03-02", "2026-03-03"):
        assert on in post(site, "corrections/note", 400, text="thinned", on=on)["detail"]
    for on in ("2025-03-09", "2027-03-09"):
        assert on in post(site, "schedule/days-off", 400, first_day=on)["detail"]
    far = post(site, "schedule/days-off", first_day="2027-03-09", unusual_date=True)
    assert far["days_off"] == ["2027-03-09"]
    assert "Tue 9 Mar 2027" in site.http.get("/schedule").text
    assert post(site, "schedule/days-off", first_day="2027-03-09", off=False)["days_off"] == []


def test_an_archive_is_confirmed_once_and_a_plan_gives_way_to_the_fact(site):
    mark(site, "1", "sown", "2017-05-01", unusual_date=True)
    assert "after 2017-05-01" in mark(site, "1", "emerged", status=400)
    mark(site, "1", "emerged", "2017-05-08")
    post(site, "corrections/note", text="thinned", box=1, on="2017-05-12")
    assert "Fri 12 May 2017" in site.http.get("/boxes/1").text
    mark(site, "2", "sown", "2026-03-09", unusual_date=True)
    assert mark(site, "2", "sown") == "Marked box 2 sown on 2026-03-02."


def test_new_working_days_leave_the_missed_days_as_they_were(site):
    mark(site, "1", "emerged", "2026-02-20")
    post(site, "schedule/working-days", days=["Mon", "Wed", "Sat"])
    assert box(site, 1)["missed"] == ["2026-02-24", "2026-02-27"]
    assert "last changed on Mon 2 Mar" in site.http.get("/schedule").text


@pytest.mark.parametrize(
    ("first", "last", "warning"),
    [
        (4, 10, "from the series&#39; start on Wed 4 Mar until Wed 11 Mar"),
        (19, 27, "after Wed 18 Mar, though the series runs until Wed 25 Mar"),
        (2, 31, "in the whole series, from Wed 4 Mar to Wed 25 Mar"),
    ],
)
def test_days_off_at_either_end_of_a_series_are_warned_of(site, first, last, warning):
    mark(site, "1", "emerged")
    days = {"first_day": str(date(2026, 3, first)), "last_day": str(date(2026, 3, last))}
    post(site, "schedule/days-off", **days)
    page = site.http.get("/schedule").text
    assert f"Box 1 will have no photo {warning}." in page
    assert "marked as emerged" not in page
    assert ("No working day is left" in page) == ("whole" in warning)


def test_a_second_calendar_updates_and_cancels_the_events_of_the_first(site):
    assert download(site) == {}
    mark(site, "1-2", "started")
    unchanged = current_mark(site.study)
    first = download(site)
    assert current_mark(site.study) == unchanged
    assert {event["status"] for event in first.values()} == {"CONFIRMED"}
    mark(site, "2", "lost")
    post(site, "schedule/days-off", first_day="2026-03-04")
    second = download(site)
    for day, event in first.items():
        assert second[day]["uid"] == event["uid"]
        assert second[day]["sequence"] > event["sequence"]
    assert second[9]["summary"] == "study: photograph 1 box"
    assert second[4]["status"] == "CANCELLED"
    post(site, "schedule/days-off", first_day="2026-03-04", off=False)
    assert download(site)[4]["status"] == "CONFIRMED"
    mark(site, "1", "lost")
    last = download(site)
    assert last.keys() == second.keys()
    assert {event["status"] for event in last.values()} == {"CANCELLED"}
