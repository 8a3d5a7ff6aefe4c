"""Which entries of the history a plan would go against, and saying so in them once it has."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Text, cast
from sqlmodel import Session, col, select

from rig.base.text import name_boxes
from rig.study.corrections.history import Correction, history_in, in_force
from rig.study.db.models import Box, HistoryEntry


class Overruled(NamedTuple):
    entry: HistoryEntry
    boxes: set[int]


class _Step(NamedTuple):
    """What one entry did to one box. None is no box."""

    entry: HistoryEntry
    before: dict[str, Any] | None
    after: dict[str, Any] | None


def overruled_by(
    db: Session, boxes: Mapping[int, tuple[Box | None, Box | None]], fields: Collection[str]
) -> list[Overruled]:
    """`boxes` holds each box as it is, and as the plan would leave its `fields`.

    Any change to what a person recorded overrules it. Plans are meant to follow each other, so an
    earlier plan is overruled only by going back to what it replaced.
    """
    found: dict[int, Overruled] = {}
    for number, steps in _standing_steps(db, boxes).items():
        now, planned = (
            _cells(box.model_dump(mode="json", include=set(fields))) if box else None
            for box in boxes[number]
        )
        for entry in _gone_against(steps, now, planned):
            found.setdefault(entry.id, Overruled(entry, set())).boxes.add(number)
    return [found[entry_id] for entry_id in sorted(found)]


def mark_overruled(correction: Correction, overruled: Collection[Overruled]) -> None:
    """Whatever quotes an entry then quotes this too. Undoing the plan takes it away again."""
    for entry, boxes in overruled:
        mark = f"Overruled for {name_boxes(boxes)} by a later plan"
        correction.update(entry, summary=f"{mark}: {entry.summary}")
        correction.summary += f" It overrules entry {entry.id} for {name_boxes(boxes)}."


def _gone_against(
    steps: list[_Step], now: dict[str, Any] | None, planned: dict[str, Any] | None
) -> list[HistoryEntry]:
    if now is None:  # the box comes back
        removal = steps[-1]
        same = planned and removal.before and removal.before.get("species") == planned["species"]
        return [removal.entry] if same and removal.after is None else []
    born = max((index for index, step in enumerate(steps) if step.before is None), default=0)
    steps = steps[born:]  # earlier ones were about another box of this number
    if planned is None:
        return [s.entry for s in steps if s.entry.action != "plan" or s.before is None]
    entries = []
    for cell, value in planned.items():
        own = [step for step in steps if step.before is not None and cell in (step.after or {})]
        if own and value != now.get(cell):
            goes_back = any(step.before and step.before.get(cell) == value for step in own)
            if goes_back or own[-1].entry.action != "plan":
                entries.append(own[-1].entry)
    return entries


def _standing_steps(db: Session, boxes: Collection[int]) -> dict[int, list[_Step]]:
    """Oldest first, by box."""
    standing = {entry.id for entry in in_force(history_in(db))}
    about_boxes = cast(HistoryEntry.changes, Text).contains('"box"')
    steps = defaultdict(list)
    for entry in db.exec(select(HistoryEntry).where(about_boxes).order_by(col(HistoryEntry.id))):
        for change in entry.changes if entry.id in standing else ():
            if change["table"] == Box.__tablename__ and change["key"] in boxes:
                before, after = (
                    change[side] and _cells(change[side]) for side in ("before", "after")
                )
                steps[change["key"]].append(_Step(entry, before, after))
    return steps


def _cells(values: dict[str, Any]) -> dict[str, Any]:
    """Each of the plan's own columns counts by itself."""
    extra = {f"extra {heading}": text for heading, text in values.get("extra", {}).items()}
    return {name: value for name, value in values.items() if name != "extra"} | extra
