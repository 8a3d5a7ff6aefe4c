"""Comparing a plan with the study's boxes, and applying it whole."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlmodel import Session, col, select

from rig.base.errors import BadInput, PlanInDoubt
from rig.base.text import count, name_boxes, spans
from rig.protocol.aarhus import species_key
from rig.study.corrections.history import Author, correcting
from rig.study.db.models import Box, Capture, Note
from rig.study.folder import StudyFolder
from rig.study.plans.file import NAME_COLUMNS, PlannedBox, aarhus_plan
from rig.study.plans.overruling import Overruled, mark_overruled, overruled_by
from rig.study.plans.spelling import misspelt
from rig.study.schedule.days import check_dates, planned_date_doubts

SPECIES_FIELDS = ("species", *NAME_COLUMNS)
PLAN_FIELDS = (*SPECIES_FIELDS, "sown_on", "emerged_on", "extra")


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
    cautions: dict[int, str] = field(default_factory=dict)  # by box: questions that stop the plan

    @property
    def any(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    @property
    def consent(self) -> str:
        """Stands for these very questions, so that a yes to them answers no later one."""
        asked = repr(sorted(self.cautions.items())).encode()
        return hashlib.sha256(asked).hexdigest()[:16] if self.cautions else ""

    def questions(self) -> str:
        alike: dict[str, list[int]] = defaultdict(list)
        for box, question in self.cautions.items():
            alike[question].append(box)
        return "\n".join(f"Check {name_boxes(boxes)}: {what}." for what, boxes in alike.items())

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
    known = known_species(current)
    given: dict[str, dict[str, str]] = defaultdict(dict)
    for box in plan:
        known.setdefault(species_key(box.species), {"species": box.species})
        given[species_key(box.species)] |= _names(box)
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
        key = species_key(box.species)
        own = _names(old) if species_key(old.species) == key else {}
        row.sqlmodel_update(known[key] | own | given[key] | _names(box))
        rows.append(row)
    return rows


def preview_first_plan(plan: Sequence[PlannedBox], today: date) -> PlanChanges:
    """For a study that is yet to be made."""
    return _compare(plan, {}, today, {}, merge=False)[0]


def preview_plan(
    study: StudyFolder, plan: Sequence[PlannedBox], *, merge: bool = False
) -> PlanChanges:
    with study.read() as db:
        return _compare_with_study(db, plan, study.today(), merge)[0]


def apply_plan(
    study: StudyFolder,
    author: Author,
    plan: Sequence[PlannedBox],
    *,
    merge: bool = False,
    consent: str = "",
) -> PlanChanges:
    """Boxes that the plan leaves out are removed, unless `merge` is set.

    A plan that raises questions needs the `consent` of a preview that raised the same ones.
    """
    with correcting(study, author, "plan") as correction:
        db = correction.db
        changes, rows, overruled = _compare_with_study(db, plan, study.today(), merge)
        if changes.cautions and consent != changes.consent:
            raise PlanInDoubt(changes.questions())
        for number in changes.added:
            correction.add(rows[number])
        for change in changes.changed:
            correction.update(db.get_one(Box, change.box), **{change.field: change.after})
        for number in changes.removed:
            correction.remove(db.get_one(Box, number))
        correction.summary = changes.summary()
        mark_overruled(correction, overruled)
    return changes


def all_boxes(db: Session) -> dict[int, Box]:
    return {box.number: box for box in db.exec(select(Box).order_by(col(Box.number)))}


def _names(box: Box | PlannedBox) -> dict[str, str]:
    return {column: getattr(box, column) for column in NAME_COLUMNS if getattr(box, column)}


def _compare_with_study(
    db: Session, plan: Sequence[PlannedBox], today: date, merge: bool
) -> tuple[PlanChanges, dict[int, Box], list[Overruled]]:
    current = all_boxes(db)
    photo_days: dict[int | None, list[date]] = defaultdict(list)
    for number, day in db.exec(select(col(Capture.box), col(Capture.session)).distinct()):
        photo_days[number].append(day)
    changes, rows = _compare(plan, current, today, photo_days, merge)
    in_use = {*photo_days, *db.exec(select(Note.box).distinct())}
    if stuck := [number for number in changes.removed if number in in_use]:
        raise BadInput(
            f"The plan leaves out boxes that have photos or notes: {spans(stuck)}. "
            "Add them to the file, or choose to keep the boxes that it leaves out."
        )
    touched = {*changes.added, *changes.removed, *(change.box for change in changes.changed)}
    overruled = overruled_by(db, {n: (current.get(n), rows.get(n)) for n in touched}, PLAN_FIELDS)
    for entry, boxes in overruled:
        summary = entry.summary.removesuffix(".")
        _ask(changes, boxes, f"overrules entry {entry.id} of the history ({summary})")
    return changes, rows, overruled


def _compare(
    plan: Sequence[PlannedBox],
    current: Mapping[int, Box],
    today: date,
    photo_days: Mapping[int | None, list[date]],
    merge: bool,
) -> tuple[PlanChanges, dict[int, Box]]:
    rows = {row.number: row for row in planned_rows(plan, current)}
    changes = PlanChanges()
    for number, row in rows.items():
        if old := current.get(number):
            row.started_on, row.ended_on = old.started_on, old.ended_on
            changes.changed += [
                BoxChange(number, name, getattr(old, name), getattr(row, name))
                for name in PLAN_FIELDS
                if getattr(old, name) != getattr(row, name)
            ]
        else:
            changes.added[number] = row.species
        if not old or (old.sown_on, old.emerged_on) != (row.sown_on, row.emerged_on):
            check_dates(row)
            if doubts := planned_date_doubts(row, old, today, photo_days.get(number, ())):
                _ask(changes, [number], doubts.removesuffix("."))
    if not merge:
        changes.removed = {n: box.species for n, box in current.items() if n not in rows}
    _ask_about_slips(changes, plan, rows, current)
    return changes, rows


def _ask_about_slips(
    changes: PlanChanges,
    plan: Sequence[PlannedBox],
    rows: Mapping[int, Box],
    current: Mapping[int, Box],
) -> None:
    """Only of what changes, so that a question once answered does not come back."""
    known = [names["species"] for names in known_species(current).values()]
    meant = misspelt([row.species for row in rows.values()], known)
    latins: dict[str, set[str]] = defaultdict(set)
    for row in rows.values():
        latins[row.species] |= {row.latin} - {""}
    touched = {*changes.added, *(change.box for change in changes.changed)}
    named = {*changes.added, *(change.box for change in changes.changed if change.field == "latin")}
    for box in plan:
        species, number = rows[box.number].species, box.number
        questions = list(box.questions if number in touched else ())
        if species in meant:
            questions.append(f'"{species}" is a new species, but much like "{meant[species]}"')
        if box.latin and number in named and len(latins[species]) > 1:
            both = " and ".join(sorted(latins[species])[:2])
            questions.append(f'"{species}" has more than one Latin name: {both}')
        for question in questions:
            _ask(changes, [number], question)
    growing = [n for n in changes.removed if current[n].sown_on or current[n].emerged_on]
    _ask(changes, growing, "is removed, though it is marked sown or emerged")


def _ask(changes: PlanChanges, boxes: Collection[int], question: str) -> None:
    for box in boxes:
        changes.cautions[box] = "; ".join(filter(None, [changes.cautions.get(box), question]))
