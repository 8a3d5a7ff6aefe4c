"""Taking back any entry in the history, by the values that it recorded."""

from operator import attrgetter
from typing import Any

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, SQLModel

from rig.base.errors import BadInput
from rig.study.corrections.history import (
    SETTING,
    Author,
    Correction,
    Entry,
    correcting,
    history_in,
    in_force,
    list_history,
    values_of,
)
from rig.study.db.lookup import fetch
from rig.study.db.models import Capture, HistoryEntry, Mislabel
from rig.study.folder import StudyFolder
from rig.study.photos.mislabels import all_mislabels


def undo(study: StudyFolder, author: Author, entry_id: int | None = None) -> Entry | None:
    """Undo one entry, by default the newest correction still in force. An undo can be undone."""
    if entry_id is None:
        if not (standing := in_force(list_history(study))):
            raise BadInput("There is nothing to undo.")
        entry_id = standing[0].id
    try:
        with correcting(study, author, "undo") as correction:
            db = correction.db
            entry = fetch(db, HistoryEntry, entry_id, f"The history has no entry {entry_id}.")
            if not entry.changes:
                raise BadInput(f"Entry {entry_id} is final, and cannot be undone: {entry.summary}")
            if twin := next(e.undone_by for e in history_in(db) if e.id == entry_id):
                raise BadInput(f"Entry {twin} undid entry {entry_id} already. Undo that instead.")
            for change in reversed(entry.changes):
                if change["table"] == SETTING:
                    _revert_setting(study, correction, entry_id, change)
                else:
                    _revert(correction, entry_id, **change)
            if not correction.changes:
                raise BadInput(f"Later changes have taken entry {entry_id} back already.")
            correction.undoes = entry_id
            correction.summary = _undoing(db, entry)
    except IntegrityError as error:
        raise BadInput(
            f"Undoing entry {entry_id} would leave photos or notes without their box. "
            "Refile them, or put the box back in the plan, first."
        ) from error
    return correction.entry


def _undoing(db: Session, entry: HistoryEntry) -> str:
    """In terms of the first correction, however often it has gone back and forth."""
    undid = True
    while entry.undoes_id:
        entry, undid = db.get_one(HistoryEntry, entry.undoes_id), not undid
    return f"{'Undid' if undid else 'Redid'} entry {entry.id}: {entry.summary}"


def _revert(
    correction: Correction,
    entry_id: int,
    table: str,
    key: int,
    before: dict[str, Any] | None,
    after: dict[str, Any] | None,
) -> None:
    model = next(m for m in SQLModel.__subclasses__() if m.__tablename__ == table)
    row = correction.db.get(model, key)
    now = None if row is None else values_of(row, after or {})
    if now not in (before, after) or (
        model is Mislabel and _built_on(correction.db, key, before, after)
    ):
        name = {Capture: f"photo {key}", Mislabel: "what is known of those labels"}.get(model)
        raise BadInput(
            f"Entry {entry_id} cannot be undone: {name or f'{table} {key}'} has changed since. "
            "Undo the later change first."
        )
    if now == before:
        return
    if row is None:
        correction.add(model.model_validate(before))
    elif before is None:
        correction.remove(row)
    else:
        restored = model.model_validate({**dict(row), **before})
        correction.update(row, **{name: getattr(restored, name) for name in before})


def _revert_setting(
    study: StudyFolder, correction: Correction, entry_id: int, change: dict[str, Any]
) -> None:
    name, before, after = change["key"], change["before"]["value"], change["after"]["value"]
    if (now := attrgetter(name)(study.settings)) not in (before, after):
        raise BadInput(
            f"Entry {entry_id} cannot be undone: {name} has changed since, to {now}. "
            "Undo the later change first, or set it anew."
        )
    correction.change_setting(name, now, before)


def _built_on(db: Session, key: int, before: Any, after: Any) -> bool:
    """Whether a later refiling names one of the same boxes, and so would change its meaning."""
    if before and after:
        return False
    boxes = {(before or after)[name] for name in ("box", "true_box")}
    return any(m.id > key and boxes & {m.box, m.true_box} for m in all_mislabels(db))
