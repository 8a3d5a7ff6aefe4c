"""Commands for the weeks: where boxes stand, what is due, and the sessions."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

from rig.api import Study
from rig.api.parameters import Written
from rig.api.schedule import Closed
from rig.base.report import Report
from rig.base.text import spans
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.corrections import describe_entry
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import BoxStatus, SessionView, StudyStatus

group = CommandGroup("Schedule")


@group.shows(Study.status)
def status(now: StudyStatus) -> str:
    session = "none today"
    if now.session:
        state = "open" if now.session.open else "closed"
        session = f"{state}, {now.session.accepted} accepted; {now.session.operator or 'no name'}"
    rows = [
        ("Study", f"{now.name} ({'practice, ' * now.practice}label code {now.code})"),
        ("Today", f"{now.today:%a %Y-%m-%d}"),
        (
            "Boxes",
            ", ".join(f"{n} {stage.replace('_', ' ')}" for stage, n in now.boxes.items() if n),
        ),
        ("Photos", ", ".join(f"{n} {state}" for state, n in now.photos.items() if n) or "none"),
        ("Session", session),
        ("Due", spans(now.due) or "nothing"),
        ("Overdue", spans(now.overdue) or "nothing"),
        ("Next session", now.next_session and f"{now.next_session:%a %Y-%m-%d}"),
        ("Missed days", now.missed_days),
        ("To review", now.to_review),
        ("Backup", now.backup.summary),
        *(("Warning", warning.message) for warning in now.warnings),
    ]
    return table((), rows)


@group.shows(Study.boxes)
def boxes(found: list[BoxStatus]) -> str:
    return _box_table(found, "The plan has no boxes.")


@group.shows(Study.due)
def due(found: list[BoxStatus]) -> Report:
    return _with_warnings(_box_table(found, "No box is due."))


def _with_warnings(text: str) -> Report:
    return Report(text, warnings=tuple(each.message for each in shared.study.agenda().warnings))


def _box_table(found: Iterable[BoxStatus], empty: str) -> str:
    rows = [
        (
            b.box,
            b.species,
            b.state.replace("_", " "),
            len(b.photos),
            b.next_due,
            "" if b.task == "none" else b.task,
            ", ".join(map(str, b.missed)),
        )
        for b in found
    ]
    return table(("Box", "Species", "State", "Photos", "Next due", "Today", "Missed"), rows, empty)


group.shows(Study.mark)(describe_entry)


@group.shows(Study.days_off)
def days_off(days: tuple[date, ...]) -> Report:
    return _with_warnings(table((), [(f"{day:%a %Y-%m-%d}",) for day in days], "No days off."))


@group.shows(Study.calendar)
def calendar(file: Written) -> str:
    return f"Wrote {file.path}."


@group.shows(Study.operator)
def operator(session: SessionView | None) -> str:
    return f"{session and session.operator} is at the rig."


@group.shows(Study.close)
def close(closed: Closed) -> str:
    return f"Closed. Missing boxes: {spans(closed.missing) or 'none'}."


@group.shows(Study.sessions)
def sessions(found: list[SessionView]) -> str:
    rows = [
        (
            s.day,
            "open" if s.open else "closed",
            s.photos,
            s.accepted,
            ", ".join(s.operators) or s.operator,
            s.close_reason,
        )
        for s in found
    ]
    headings = ("Day", "State", "Photos", "Accepted", "Operators", "Reason")
    return table(headings, rows, "No sessions.")
