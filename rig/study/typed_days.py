"""The one rule for a day that a person types: it lies near the days that it belongs with."""

from collections.abc import Collection
from datetime import date
from enum import Enum, auto

from sqlmodel import Session, col, select

from rig.base.dates import PLAUSIBLE_YEARS
from rig.base.errors import BadInput
from rig.base.text import count
from rig.study.models import Box, DaySession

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
