"""What `rig growth` prints for a person."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from rig.api.growth import TRAIT_NAMES, GrowthRows
from rig.base.text import with_interval
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import GroupGrowth, GroupTrait


def growth_tables(rows: GrowthRows, which: str) -> list[str]:
    """The curves come with their summary."""
    if not rows:
        return ["No plants are measured."]
    if which not in ("curves", "summary"):
        return [table(list(asdict(rows[0])), (list(asdict(row).values()) for row in rows))]
    grouping = rows.comparison.grouping
    groups = [grouping.name] * bool(grouping.name)
    ratio = [f"Ratio to {grouping.control}"] * bool(grouping.control)

    def cells(row: GroupGrowth | GroupTrait, mean: float) -> list[object]:
        against = with_interval(row.ratio, row.ratio_low, row.ratio_high)
        figures = row.age_days, row.boxes, with_interval(mean, row.ci_low, row.ci_high)
        return [*[row.group] * len(groups), *figures, *[against] * len(ratio)]

    lines = []
    if which == "curves":
        headings = ["Species", *groups, "Age", "Boxes", TRAIT_NAMES["area_mm2"], *ratio]
        lines += [table(headings, ([r.species, *cells(r, r.area_mm2)] for r in rows)), ""]
    summary = (
        [r.species, TRAIT_NAMES[r.trait], *cells(r, r.mean)] for r in rows.comparison.summary
    )
    lines += [
        table(["Species", "Trait", *groups, "Age", "Boxes", "Mean", *ratio], summary),
        "In brackets are 95 % intervals, with the box as the replicate. One box gives none.",
    ]
    if groups and not ratio:
        lines.append("Name one group with --control, for ratios to it.")
    elif not groups and (named := [c.name for c in rows.comparison.columns if c.kind == "groups"]):
        lines.append(f"All boxes of a species are pooled. Compare groups with --by {named[0]}.")
    return lines
