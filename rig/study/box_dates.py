"""Which dates a box can have."""

from itertools import pairwise

from rig.base.errors import BadInput
from rig.study.models import Box


def check_dates(box: Box) -> None:
    steps = {
        "sown": box.sown_on,
        "emerged": box.emerged_on,
        "started": box.started_on,
        "ended": box.ended_on,
    }
    dated = [(step, day) for step, day in steps.items() if day]
    for (earlier, first), (later, second) in pairwise(dated):
        if second < first:
            raise BadInput(
                f"Box {box.number} cannot be {earlier} on {first} and {later} on {second}. "
                "Give another day, or correct the other date first."
            )
