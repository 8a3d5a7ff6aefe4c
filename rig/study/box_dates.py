"""Which dates a box can have."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import pairwise

from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.study.models import Box
from rig.study.typed_days import Ahead, doubt_about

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
