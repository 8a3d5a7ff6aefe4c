"""Comparing a plan with the study's boxes, and applying it whole."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from rig.base.errors import BadInput
from rig.base.text import count, spans
from rig.protocol.aarhus import species_key
from rig.protocol.plan_file import NAME_COLUMNS, PlannedBox, aarhus_plan
from rig.study.box_dates import check_dates
from rig.study.corrections.history import Author, correcting
from rig.study.folder import Study
from rig.study.models import Box, Capture, Note

SPECIES_FIELDS = ("species", *NAME_COLUMNS)
PLAN_FIELDS = (*SPECIES_FIELDS, "sown_on", "emerged_on", "extra")
MOST_SPELT_CHECKED = 200  # species, since each is compared with all the others


@dataclass(frozen=True)
class BoxChange:
    box: int
    field: str
    before: Any
    after: Any

    @property
    def in_words(self) -> str:
        before, after = (
            ", ".join(map(" = ".join, value.items())) if isinstance(value, dict) else value
            for value in (self.before, self.after)
        )
        return f"{self.field.removesuffix('_on')}: {before or '(none)'} → {after or '(none)'}"


@dataclass
class PlanChanges:
    added: dict[int, str] = field(default_factory=dict)  # box and species
    removed: dict[int, str] = field(default_factory=dict)
    changed: list[BoxChange] = field(default_factory=list)
    cautions: dict[int, str] = field(default_factory=dict)  # by box

    @property
    def any(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    def lines(self) -> list[tuple[str, str, str]]:
        """Verb, boxes and what, with boxes that change alike on one line."""
        alike: dict[tuple[str, str], list[int]] = defaultdict(list)
        listed = ("check", self.cautions), ("add", self.added), ("remove", self.removed)
        for verb, boxes in listed:
            for number, what in boxes.items():
                alike[verb, what].append(number)
        renamed = {change.box for change in self.changed if change.field == "species"}
        for change in self.changed:
            if not (change.box in renamed and change.field in NAME_COLUMNS):
                alike["change", change.in_words].append(change.box)
        return [(verb, spans(boxes), what) for (verb, what), boxes in alike.items()]

    def summary(self) -> str:
        groups = {
            "added": self.added.keys(),
            "changed": {change.box for change in self.changed},
            "removed": self.removed.keys(),
        }
        parts = [
            f"{count(len(boxes), 'box', 'boxes')} {verb} ({spans(boxes)})"
            for verb, boxes in groups.items()
            if boxes
        ]
        return f"Plan: {'; '.join(parts) or 'no change'}."


def known_species(boxes: Mapping[int, Box]) -> dict[str, dict[str, str]]:
    """Each species' names, by its key: as this study has them, else as Aarhus does."""
    sources: list[Box | PlannedBox] = [*aarhus_plan(), *boxes.values()]
    return {species_key(b.species): {f: getattr(b, f) for f in SPECIES_FIELDS} for b in sources}


def planned_rows(plan: Sequence[PlannedBox], current: Mapping[int, Box]) -> list[Box]:
    """The boxes as the plan leaves them. An empty cell keeps what is already known."""
    species = known_species(current)
    for box in plan:
        names = species.setdefault(species_key(box.species), {"species": box.species})
        names.update({c: getattr(box, c) for c in NAME_COLUMNS if getattr(box, c)})
    rows = []
    for box in plan:
        old = current.get(box.number) or Box(number=box.number, species="")
        row = Box(
            number=box.number,
            species=box.species,
            sown_on=box.sown_on or old.sown_on,
            emerged_on=box.emerged_on or old.emerged_on,
            extra=old.extra | box.extra,
        )
        row.sqlmodel_update(species[species_key(box.species)])
        row.sqlmodel_update({c: getattr(box, c) for c in NAME_COLUMNS if getattr(box, c)})
        rows.append(row)
    return rows


def preview_plan(study: Study, plan: Sequence[PlannedBox], *, merge: bool = False) -> PlanChanges:
    with study.read() as db:
        return _compare(db, plan, merge)[0]


def apply_plan(
    study: Study, author: Author, plan: Sequence[PlannedBox], *, merge: bool = False
) -> PlanChanges:
    """Boxes that the plan leaves out are removed, unless `merge` is set."""
    with correcting(study, author, "plan") as correction:
        db = correction.db
        changes, rows = _compare(db, plan, merge)
        for number in changes.added:
            correction.add(rows[number])
        for change in changes.changed:
            correction.update(db.get_one(Box, change.box), **{change.field: change.after})
        for number in changes.removed:
            correction.remove(db.get_one(Box, number))
        correction.summary = changes.summary()
    return changes


def all_boxes(db: Session) -> dict[int, Box]:
    return {box.number: box for box in db.exec(select(Box).order_by(col(Box.number)))}


def _compare(
    db: Session, plan: Sequence[PlannedBox], merge: bool
) -> tuple[PlanChanges, dict[int, Box]]:
    current = all_boxes(db)
    rows = {row.number: row for row in planned_rows(plan, current)}
    changes = PlanChanges()
    for number, row in rows.items():
        if old := current.get(number):
            row.started_on, row.ended_on = old.started_on, old.ended_on
            check_dates(row)
            changes.changed += [
                BoxChange(number, name, getattr(old, name), getattr(row, name))
                for name in PLAN_FIELDS
                if getattr(old, name) != getattr(row, name)
            ]
        else:
            changes.added[number] = row.species
    if not merge:
        changes.removed = {n: box.species for n, box in current.items() if n not in rows}
    changes.cautions = _misspelt(rows, current) | {
        number: "is removed, though it is marked sown or emerged"
        for number in changes.removed
        if current[number].sown_on or current[number].emerged_on
    }
    in_use = {*db.exec(select(Capture.box).distinct()), *db.exec(select(Note.box).distinct())}
    if stuck := [number for number in changes.removed if number in in_use]:
        raise BadInput(
            f"The plan leaves out boxes that have photos or notes: {spans(stuck)}. "
            "Add them to the file, or keep the boxes that it leaves out (--merge)."
        )
    return changes, rows


def _misspelt(rows: Mapping[int, Box], current: Mapping[int, Box]) -> dict[int, str]:
    """Boxes of a new species whose name is all but that of a known or commoner one."""
    names = {key: known["species"] for key, known in known_species(current).items()}
    likely = {}
    for species, _ in Counter(row.species for row in rows.values()).most_common(MOST_SPELT_CHECKED):
        if (key := species_key(species)) not in names:
            if close := difflib.get_close_matches(key, names, n=1, cutoff=0.9):
                likely[species] = f'"{species}" is a new species, but much like "{names[close[0]]}"'
            names[key] = species
    return {number: likely[row.species] for number, row in rows.items() if row.species in likely}
