"""What became of each box, at one age that is the same for all boxes of its species."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import NamedTuple

from rig.analysis.growth.curves import BoxCurve
from rig.protocol.state import Stage
from rig.study.db.models import Box

SHORT_BOX, SHORT_GROUP = 0.75, 0.5  # of the others' series: one that ends sooner sets no limit


class AgeSpan(NamedTuple):
    first: int
    last: int


@dataclass(frozen=True)
class BoxOutcome:
    """A value is None where the box's photos do not tell."""

    box: int
    species: str
    age_days: int | None
    area_mm2: float | None  # the mean for a living plant
    total_area_mm2: float | None  # of all its plants, and so 0 if they are dead
    growth_rate_per_day: float | None  # relative, of `area_mm2`
    rate_from_days: int | None  # the age from which that is reckoned
    green_share: float | None
    seeds: int
    emerged: int | None  # the most plants in any photo
    emergence: float | None
    days_to_emerge: int | None
    alive: int | None
    survival: float | None


def common_span(groups: Iterable[Sequence[BoxCurve]], last: int | None = None) -> AgeSpan | None:
    """The ages through which the boxes were all photographed, but for those far out of step."""
    grown = [own for group in groups if (own := [curve for curve in group if curve.points])]
    if not grown:
        return None if last is None else AgeSpan(last, last)
    if last is None:
        living = [own for group in grown if (own := [c for c in group if c.days[-1].count])]
        ends = [_common_end(group) for group in living or grown]
        last = min(end for end in ends if end >= min(max(ends), SHORT_GROUP * max(ends)))
    starts = [c.points[0].age_days for group in grown for c in group if c.at(last)] or [last]
    return AgeSpan(max(start for start in starts if 2 * start <= min(starts) + last), last)


def outcome_of(box: Box, curve: BoxCurve, span: AgeSpan | None, seeds: int) -> BoxOutcome:
    first, last = (curve.at(age) for age in span) if span else (None, None)
    rate = None
    if first and last and (days := last.age_days - first.age_days):
        rate = round(math.log(last.area_per_plant_mm2 / first.area_per_plant_mm2) / days, 5)
    emerged: int | None = max((day.count for day in curve.days), default=0)
    if not (emerged or box.ending is Stage.NOT_GERMINATED):
        emerged = None if box.ending or box.emerged_on or not curve.days else 0
    alive, most = _counts(curve, span.last) if span and emerged else (None, 0)
    total = None if alive is None or not last else alive * last.area_per_plant_mm2
    return BoxOutcome(
        box=box.number,
        species=box.species,
        age_days=span.last if span else None,
        area_mm2=round(last.area_per_plant_mm2, 3) if last else None,
        total_area_mm2=0 if alive == 0 else total and round(total, 2),
        growth_rate_per_day=rate,
        rate_from_days=span.first if span else None,
        green_share=round(last.green_share, 4) if last else None,
        seeds=seeds,
        emerged=emerged,
        emergence=None if emerged is None else round(emerged / seeds, 4),
        days_to_emerge=(box.emerged_on - box.sown_on).days
        if box.emerged_on and box.sown_on
        else None,
        alive=alive,
        survival=None if alive is None else round(alive / most, 4),
    )


def _common_end(group: Sequence[BoxCurve]) -> int:
    ends = [curve.points[-1].age_days for curve in group]
    usual = median_high(ends)
    return min(end for end in ends if end >= min(usual, SHORT_BOX * usual))


def _counts(curve: BoxCurve, age: int) -> tuple[int | None, int]:
    """The plants in the first clear photo from that age on, and the most until then."""
    most = 0
    for day in curve.days:
        most = max(most, day.count)
        if most and day.age_days is not None and day.age_days >= age and day.registered:
            return day.count, most
    return (None if curve.days[-1].count else 0), most
