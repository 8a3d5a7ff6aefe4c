"""The planned sessions as an ICS calendar (RFC 5545), which updates any earlier one."""

from contextlib import suppress
from datetime import date, timedelta
from itertools import groupby

from icalendar import Calendar, Event, Timezone

from rig.base.text import count, spans
from rig.study.folder import StudyFolder
from rig.study.safety.change_marks import current_mark
from rig.study.schedule.agenda import Agenda, read_agenda

ANNOUNCED_FOLDER = "calendar"  # an empty file for each day that a calendar has held


def calendar_ics(study: StudyFolder) -> bytes:
    """An all-day event for each session, and a cancelled one for each that has been dropped."""
    agenda, identity, now = read_agenda(study), study.identity, study.clock.now()
    held = {day for box in agenda.boxes.values() for day in box.photos}
    # Of two events with one id, a calendar keeps that with the higher sequence number.
    age_s = max(int((now - identity.created_at).total_seconds()), 0)
    sequence = age_s + current_mark(study).revision
    calendar = Calendar()
    calendar.add("prodid", "-//seedling-rig//EN")
    calendar.add("version", "2.0")
    for day in sorted(agenda.sessions.keys() | (_announce(study, agenda) - held)):
        event = _session(study.name, agenda, day)
        event.add("uid", f"{day}-{identity.uid}@seedling-rig")
        event.add("sequence", sequence)
        event.add("dtstamp", now)
        calendar.add_component(event)
    if not calendar.subcomponents:  # it must hold something, and a time zone shows as nothing
        zone, today = study.settings.study.zone, agenda.day
        calendar.add_component(Timezone.from_tzinfo(zone, None, today, today + timedelta(1)))
    return bytes(calendar.to_ical())


def _session(name: str, agenda: Agenda, day: date) -> Event:
    event = Event()
    event.add("dtstart", day)
    event.add("dtend", day + timedelta(1))
    if numbers := agenda.sessions.get(day):
        by_species = groupby(numbers, key=lambda number: agenda.boxes[number].species)
        event.add("status", "CONFIRMED")
        event.add("summary", f"{name}: photograph {count(len(numbers), 'box', 'boxes')}")
        event.add("description", "\n".join(f"{spans(boxes)}: {kind}" for kind, boxes in by_species))
    else:
        event.add("status", "CANCELLED")
        event.add("summary", f"{name}: no session")  # not every calendar shows the status
    return event


def _announce(study: StudyFolder, agenda: Agenda) -> set[date]:
    """Every day announced so far. A disk that takes no more does not hold the calendar back."""
    folder = study.derived / ANNOUNCED_FOLDER
    with suppress(OSError):
        for day in agenda.sessions:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / str(day)).touch()
    return {date.fromisoformat(file.name) for file in folder.glob("????-??-??")}
