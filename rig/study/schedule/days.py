"""Which days a person can record: in order, and near the days that they belong with."""

from collections.abc import Collection, Iterable
from datetime import date
from enum import Enum, auto
from itertools import pairwise

from sqlmodel import Session, col, select

from rig.base.dates import PLAUSIBLE_YEARS
from rig.base.errors import BadInput
from rig.base.text import count
from rig.protocol.state import Step
from rig.study.db.models import Box, DaySession

REACH_DAYS = 182  # any further, and the same date in another year lies nearer


class Ahead(Enum):
    """What it means if the day is still to come."""

    IMPOSSIBLE = auto()  # it records what somebody saw
    UNUSUAL = auto()  # it is most often a record, but can be a plan
    USUAL = auto()


def doubt_about(day: date, today: date, near: Collection[date], ahead: Ahead) -> str:
    """Why the day looks like a slip, or nothing. One that cannot be right is refused."""
    if day.year not in PLAUSIBLE_YEARS:
        raise BadInput(f"{day} is not a plausible date. Check the year.")
    if day > today and ahead is not Ahead.USUAL:
        doubt = f"{day} is {count((day - today).days, 'day')} from now."
        if ahead is Ahead.IMPOSSIBLE:
            raise BadInput(f"{doubt} Check the date, or record this once it has happened.")
        return doubt
    nearest = min(near, key=lambda known: abs(known - day), default=today)
    if (apart := abs(nearest - day).days) <= REACH_DAYS:
        return ""
    other = "today" if nearest == today else f"{nearest}, the nearest day on record"
    return f"{day} is {apart} days {'before' if day < nearest else 'after'} {other}."


def check_day(
    day: date, today: date, near: Collection[date], ahead: Ahead, *, confirmed: bool | None = None
) -> None:
    """`confirmed` is None where the person is offered no way to confirm."""
    if (doubt := doubt_about(day, today, near, ahead)) and not confirmed:
        way_out = "" if confirmed is None else " If it is right, confirm the unusual date."
        raise BadInput(f"{doubt} Check the date and its year.{way_out}")


def study_days(db: Session, today: date) -> set[date]:
    """Today, and the days of the study's sessions and steps, which in an archive are long ago."""
    columns = (DaySession.day, Box.sown_on, Box.emerged_on, Box.started_on, Box.ended_on)
    days = (day for column in columns for day in db.exec(select(col(column)).distinct()))
    return {today, *filter(None, days)}


DATE_FIELDS = ("sown_on", "emerged_on", "started_on", "ended_on")
CAN_BE_PLANNED = (Step.SOWN, Step.STARTED, Step.FINISHED)


def check_dates(box: Box) -> None:
    dated = [(name.removesuffix("_on"), day) for name in DATE_FIELDS if (day := getattr(box, name))]
    for (earlier, first), (later, second) in pairwise(dated):
        if second < first:
            raise BadInput(
                f"Box {box.number} cannot be {earlier} on {first} and {later} on {second}. "
                "Give another day, or correct the other date first."
            )


def planned_date_doubts(
    row: Box, old: Box | None, today: date, photo_days: Collection[date]
) -> str:
    """What to ask before a plan's new dates are taken. They cannot vouch for each other."""
    doubts = []
    for step in (Step.SOWN, Step.EMERGED):
        day = getattr(row, field_of(step))
        if day and day != getattr(old, field_of(step), None):
            near = days_beside(old, step, photo_days) if old else []
            try:
                doubt = doubt_about(day, today, near, if_ahead(step))
            except BadInput as error:
                raise BadInput(f"Box {row.number}, {step}: {error}") from None
            if doubt:
                doubts.append(f"{step}: {doubt}")
    return " ".join(doubts)


def field_of(step: Step) -> str:
    return name if (name := f"{step}_on") in DATE_FIELDS else "ended_on"


def if_ahead(step: Step) -> Ahead:
    return Ahead.UNUSUAL if step in CAN_BE_PLANNED else Ahead.IMPOSSIBLE


def days_beside(box: Box, step: Step, photo_days: Iterable[date]) -> list[date]:
    """The days that a step belongs with: those of the box's other steps, and of its photos."""
    others = (getattr(box, name) for name in DATE_FIELDS if name != field_of(step))
    return [*filter(None, others), *photo_days]
