"""Sorting boxes into groups by the plan's own columns, and which group is the control."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rig.base.errors import BadInput
from rig.study.plans.columns import ColumnKind, PlanColumn, find_columns, find_level, natural_order

CONTROLS = (
    ("control", "ctrl", "untreated", "kontrol", "ubehandlet"),
    ("0", "0.0", "0,0", "none", "mock", "wt", "wild type", "wild-type", "wildtype"),
)


@dataclass(frozen=True)
class Grouping:
    name: str  # empty if boxes are grouped by species alone
    of_box: dict[int, str | None]
    groups: list[str]  # the control first
    control: str | None


def group_boxes(
    boxes: Collection[int], columns: Sequence[PlanColumn], by: str | None, control: str | None
) -> Grouping:
    """`by` may name several columns, and then each combination of values is a group."""
    if not by or by.strip().casefold() in ("", "species"):
        if control:
            raise BadInput("A control is one of several groups. Name the column to group by.")
        return Grouping("", dict.fromkeys(boxes), [], None)
    chosen = find_columns(columns, by)
    of_box = {box: ", ".join(column.level(box) for column in chosen) for box in boxes}
    name = ", ".join(column.name for column in chosen)
    groups = sorted(set(of_box.values()), key=natural_order)
    control = find_level(groups, control, name) if control else _plain_control(groups)
    return Grouping(name, dict(of_box), sorted(groups, key=lambda g: g != control), control)


def likely_column(columns: Sequence[PlanColumn]) -> str | None:
    grouping = [each for each in columns if each.kind is ColumnKind.GROUPS and each.levels[1:]]
    controlled = [each for each in grouping if _plain_control(each.levels)]
    return next((each.name for each in controlled + grouping), None)


def _plain_control(groups: Sequence[str]) -> str | None:
    for words in CONTROLS:
        if found := [group for group in groups if group.casefold() in words]:
            return None if found[1:] else found[0]
    return None
