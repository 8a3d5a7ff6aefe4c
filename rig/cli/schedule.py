"""Commands for the weeks: where boxes stand, what is due, and the sessions."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.app import app, open_study
from rig.cli.arguments import Boxes, On, Who, Why, box_numbers, changing_study, check_output, day_of
from rig.cli.corrections import finish_correction
from rig.cli.output import finish, table, warn
from rig.protocol.state import Step

if TYPE_CHECKING:
    from rig.study.schedule.agenda import BoxStatus

PANEL = "Schedule"
UnusualDate = Annotated[
    bool, typer.Option("--unusual-date", help="Confirm a date that was refused as unusual.")
]


@app.command(rich_help_panel=PANEL)
def status() -> None:
    """Show the study at a glance."""
    from rig.base.text import spans
    from rig.study.status import study_status

    with open_study() as study:
        now = study_status(study)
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
    finish(now, table((), rows))


@app.command(rich_help_panel=PANEL)
def boxes() -> None:
    """List the boxes, and where each stands."""
    from rig.study.schedule.agenda import read_agenda

    with open_study() as study:
        found = list(read_agenda(study).boxes.values())
    finish(found, _box_table(found, "The plan has no boxes."))


@app.command(rich_help_panel=PANEL)
def due(on: On = None) -> None:
    """List the boxes still to photograph, today or on another day."""
    from rig.study.schedule.agenda import due_boxes, read_agenda

    with open_study() as study:
        found = due_boxes(study, day_of(on, study))
        for warning in read_agenda(study).warnings:
            warn(warning.message)
    finish(found, _box_table(found, "No box is due."))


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


@app.command(rich_help_panel=PANEL)
def mark(
    step: Annotated[
        Step, typer.Argument(case_sensitive=False, metavar="STEP", help=", ".join(Step))
    ],
    numbers: Boxes,
    on: On = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also for boxes that have this step on record.")
    ] = False,
    unusual_date: UnusualDate = False,
    who: Who = None,
    why: Why = "",
) -> None:
    """Record that boxes were sown, emerged, started or ended, today or on another day."""
    from rig.study.corrections.boxes import mark_boxes

    with changing_study(who, why) as (study, author):
        chosen, day = box_numbers(numbers), day_of(on, study)
        finish_correction(
            mark_boxes(study, author, chosen, step, day, replace=replace, unusual_date=unusual_date)
        )


@app.command(rich_help_panel=PANEL)
def days_off(
    dates: Annotated[list[str] | None, typer.Argument(help="Dates with no session.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Make them working days again.")] = False,
    unusual_date: UnusualDate = False,
) -> None:
    """List or change the days off. Days that are past keep the rules of their time."""
    from rig.base.dates import parse_date
    from rig.study.schedule.agenda import read_agenda
    from rig.study.settings_changes import set_days_off

    with open_study() as study:
        if dates:
            typed = [parse_date(text, study.today()) for text in dates]
            set_days_off(study, typed, off=not remove, unusual_date=unusual_date)
        for warning in read_agenda(study).warnings:
            warn(warning.message)
        days = study.settings.schedule.days_off
    finish(days, table((), [(f"{day:%a %Y-%m-%d}",) for day in days], "No days off."))


@app.command(rich_help_panel=PANEL)
def calendar(
    out: Annotated[Path, typer.Argument(metavar="OUT.ics", help="The file to write.")],
) -> None:
    """Write the planned sessions as a calendar file."""
    from rig.base.durable import write_durably
    from rig.study.schedule.calendar import calendar_ics

    check_output(out, ".ics")
    with open_study() as study:
        write_durably(out, calendar_ics(study))
    finish({"path": out}, f"Wrote {out}.")


@app.command(rich_help_panel=PANEL)
def operator(name: Annotated[str, typer.Argument(help="Who is at the rig.")]) -> None:
    """Start today's session under a name, or hand it over."""
    from rig.study.schedule.sessions import set_operator, todays_session

    with open_study() as study:
        set_operator(study, name)
        finish(session := todays_session(study), f"{session and session.operator} is at the rig.")


@app.command(rich_help_panel=PANEL)
def close(why: Why = "") -> None:
    """Close today's session. If boxes are missing, it names them and needs a reason."""
    from rig.base.text import spans
    from rig.study.schedule.sessions import close_session

    with changing_study(None) as (study, _):
        missing = close_session(study, why)
        finish({"missing": missing}, f"Closed. Missing boxes: {spans(missing) or 'none'}.")


@app.command(rich_help_panel=PANEL)
def sessions() -> None:
    """List the sessions."""
    from rig.study.schedule.sessions import list_sessions

    with open_study() as study:
        found = list_sessions(study)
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
    finish(found, table(headings, rows, "No sessions."))
