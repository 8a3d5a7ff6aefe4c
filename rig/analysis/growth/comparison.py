"""Groups of boxes side by side: their means, and their ratios to the control."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rig.analysis.growth.choices import CurveTrait, GrowthTable
from rig.analysis.growth.curves import BoxAtAge, BoxCurve, at_common_ages, by_species
from rig.analysis.growth.groups import Grouping
from rig.analysis.growth.intervals import (
    Domain,
    Estimate,
    Replicates,
    counting_variance,
    mean_of,
    ratio_of,
)
from rig.analysis.growth.outcomes import BoxOutcome, common_span, outcome_of
from rig.analysis.plants.rows import AgeFrom
from rig.analysis.plants.tables import RowTable
from rig.base.text import name_boxes
from rig.study.db.models import Box
from rig.study.plans.columns import PlanColumn

DOMAINS = {
    "area_mm2": Domain.POSITIVE,
    "growth_rate_per_day": Domain.ANY,
    "green_share": Domain.SHARE,
    "emergence": Domain.SHARE,
    "days_to_emerge": Domain.ANY,
    "survival": Domain.SHARE,
}
COUNTED_AMONG = {"emergence": "seeds", "survival": "emerged"}
WHOLE_DAY_VARIANCE = 1 / 12
SEED_COLUMNS = ("seeds", "seeds_sown", "seeds_per_box")
SEED_COUNT = re.compile(r"0*([1-9][0-9]{0,5})(?:[.,]0{1,2})?")  # a table with gaps gets "20.0"


@dataclass(frozen=True)
class GroupGrowth:
    species: str
    group: str | None
    age_days: int  # since emergence, or else since the box's first green
    boxes: int
    area_mm2: float  # the mean for a plant: first within each box, then over the boxes
    ci_low: float | None
    ci_high: float | None
    control: str | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None


@dataclass(frozen=True)
class GroupTrait:
    species: str
    group: str | None
    trait: str
    age_days: int | None
    boxes: int
    mean: float
    ci_low: float | None
    ci_high: float | None
    control: str | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None


@dataclass(frozen=True)
class Comparison:
    """Each species stands alone: nothing of one enters another's figures."""

    plan: Mapping[int, Box]  # the boxes to compare
    curves: Sequence[BoxCurve]
    grouping: Grouping
    columns: Sequence[PlanColumn]
    seeds_per_box: int
    age: int | None = None  # of the summary; by default the last that the boxes have in common

    def of_species(self, species: str) -> Comparison:
        plan = {number: box for number, box in self.plan.items() if box.species == species}
        return replace(self, plan=plan, curves=[c for c in self.curves if c.box in plan])

    def table(self, which: GrowthTable) -> RowTable[Any]:
        match which:
            case GrowthTable.CURVES:
                return RowTable(GroupGrowth, map(_as_growth, self.over_age(CurveTrait.AREA)))
            case GrowthTable.SUMMARY:
                return RowTable(GroupTrait, self.summary)
            case GrowthTable.SERIES:
                return RowTable(BoxAtAge, self.series, self.columns)
            case GrowthTable.BOXES:
                return RowTable(BoxOutcome, self.outcomes, self.columns)

    @cached_property
    def series(self) -> list[BoxAtAge]:
        return list(at_common_ages(self.curves))

    @cached_property
    def outcomes(self) -> list[BoxOutcome]:
        """Of the boxes with a measured photo, and those that never came up."""
        curves = {curve.box: curve for curve in self.curves}
        spans = {
            species: common_span(self._grouped(own).values(), self.age)
            for species, own in by_species(self.curves).items()
        }
        found = (
            outcome_of(
                box,
                curves.get(number) or BoxCurve(number, box.species, [], []),
                spans.get(box.species),
                self._planned_seeds.get(number) or self.seeds_per_box,
            )
            for number, box in self.plan.items()
        )
        return [each for each in found if each.emerged is not None]

    def over_age(self, trait: CurveTrait) -> list[GroupTrait]:
        rows: list[GroupTrait] = []
        for same in _split(self.series, lambda row: (row.species, row.age_days)).values():
            rows += self._compared(same, trait)
        species = {name: place for place, name in enumerate(by_species(self.curves))}
        return sorted(rows, key=lambda r: (species[r.species], self._places[r.group], r.age_days))

    @cached_property
    def summary(self) -> list[GroupTrait]:
        species = _split(self.outcomes, lambda row: row.species).values()
        return [row for own in species for trait in DOMAINS for row in self._compared(own, trait)]

    @property
    def cautions(self) -> list[str]:
        """What may make the figures say something else than they seem to."""
        said = []
        if unaligned := [box for own in by_species(self.curves).values() for box in _undated(own)]:
            said.append(
                f"No emergence is recorded for {name_boxes(unaligned)}, so age counts from the "
                "first photo with plants, and boxes of unlike ages may be compared. Record it."
            )
        if absent := [row.box for row in self.outcomes if row.emerged and row.area_mm2 is None]:
            said.append(
                f"No plants were photographed around the age compared in {name_boxes(absent)}, "
                "so the summary's area and growth rate leave that out."
            )
        counted, failed = (
            {row.box for row in self.outcomes},
            {row.species for row in self.outcomes if not row.emerged},
        )
        waiting = (box for box in self.plan.values() if box.emerged_on and box.species in failed)
        if unseen := [box.number for box in waiting if box.number not in counted]:
            said.append(
                f"Plants came up in {name_boxes(unseen)}, but no measured photo shows them. "
                "So the share that emerged reads too low."
            )
        if unread := [box for box, seeds in self._planned_seeds.items() if not seeds]:
            said.append(
                f"The plan's seeds for {name_boxes(unread)} are no whole number above 0, so "
                f"emergence is reckoned from {self.seeds_per_box}. Mend the plan."
            )
        if crowded := [row.box for row in self.outcomes if (row.emerged or 0) > row.seeds]:
            said.append(
                f"There are more plants than seeds in {name_boxes(crowded)}. Mark any weeds, or "
                'give the plan a column "seeds".'
            )
        said += (
            f'The groups "{'" and "'.join(same)}" are kept apart. If they are one, mend the plan.'
            for same in _split(self.grouping.groups, str.casefold).values()
            if same[1:]
        )
        return said

    @cached_property
    def _places(self) -> dict[str | None, int]:
        return {group: place for place, group in enumerate([None, *self.grouping.groups])}

    def _grouped(self, rows: Iterable[Any]) -> dict[str | None, list[Any]]:
        groups = _split(rows, lambda row: self.grouping.of_box[row.box])
        return {group: groups[group] for group in sorted(groups, key=self._places.__getitem__)}

    def _compared(self, rows: Sequence[BoxAtAge | BoxOutcome], trait: str) -> Iterator[GroupTrait]:
        """The rows are of one species at one age."""
        known = self._grouped(row for row in rows if getattr(row, trait) is not None)
        groups = {group: _replicates(own, trait) for group, own in known.items()}
        control, first = self.grouping.control, rows[0]
        for group, values in groups.items():
            against = groups.get(control) if group != control else None
            mean, *interval = _rounded(mean_of(values))
            assert mean is not None
            ratio = _rounded(ratio_of(values, against) if against else Estimate())
            named = first.species, group, trait, first.age_days, len(values.values)
            yield GroupTrait(*named, mean, interval[0], interval[1], control, *ratio)

    @cached_property
    def _planned_seeds(self) -> dict[int, int | None]:
        """Of the boxes whose cell is filled in, and None where it holds no count."""
        return {
            box: int(count[1]) if (count := SEED_COUNT.fullmatch(column.values[box])) else None
            for column in reversed(self.columns)
            for box in self.plan
            if column.name in SEED_COLUMNS and column.values[box]
        }


def _replicates(rows: Sequence[BoxAtAge | BoxOutcome], trait: str) -> Replicates:
    values, least = [getattr(row, trait) for row in rows], 0.0
    if among := COUNTED_AMONG.get(trait):
        least = counting_variance(sum(values) / len(rows), sum(getattr(r, among) for r in rows))
    elif trait == "days_to_emerge":
        least = WHOLE_DAY_VARIANCE / len(rows)
    return Replicates(values, DOMAINS.get(trait, Domain.SHARE), least)


def _undated(curves: Sequence[BoxCurve]) -> list[int]:
    """Boxes with plants from their first photo on, and no other sign of their age."""
    grown = [curve for curve in curves if curve.points]
    starts = {(curve.days[0].day, curve.days[0].age_from) for curve in grown}
    unknown = (c for c in grown if c.days[0].count and c.days[0].age_from is AgeFrom.FIRST_GREEN)
    return [curve.box for curve in unknown] if len(starts) > 1 else []


def _as_growth(row: GroupTrait) -> GroupGrowth:
    shared = {name: value for name, value in vars(row).items() if name not in ("trait", "mean")}
    return GroupGrowth(area_mm2=row.mean, **shared)


def _rounded(estimate: Estimate) -> Estimate:
    return Estimate(*(None if value is None else round(value, 4) for value in estimate))


def _split[Row, Key](rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups
