"""Every correction is one transaction and one entry, with who, when and why, and can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import Text, cast, inspect
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, SQLModel, col, select

from rig.base.errors import BadInput
from rig.base.text import name_photos, tidy
from rig.protocol.state import State
from rig.study.folder import Study
from rig.study.lookup import fetch
from rig.study.models import Capture, HistoryEntry
from rig.study.settle import photos_of, settle

MAX_TEXT_LENGTH = 2000
MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class Author:
    who: str
    why: str = ""

    @property
    def name(self) -> str:
        return user_text(self.who, "The name", MAX_NAME_LENGTH) or "unnamed"

    def needs_reason(self, doing: str) -> None:
        if not tidy(self.why):
            raise BadInput(f"Give a reason for {doing}; it goes into the history.")


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    who: str
    why: str
    action: str
    summary: str
    undoes: int | None
    undone_by: int | None = None
    final: bool = False  # it cannot be undone


def user_text(text: str, what: str, limit: int = MAX_TEXT_LENGTH) -> str:
    if len(text) > limit:
        raise BadInput(f"{what} is over {limit} characters long. Shorten it.")
    return tidy(text)


class Correction:
    """Changes rows, and remembers enough to change them back."""

    def __init__(self, db: Session) -> None:
        self.db = db
        self.changes: list[dict[str, Any]] = []
        self.summary = ""
        self.undoes: int | None = None
        self.entry: Entry | None = None  # set at the end, unless nothing changed
        self._unsettled: set[tuple[int | None, date]] = set()
        self._states_before: dict[int, tuple[Capture, State]] = {}

    def add(self, row: SQLModel) -> None:
        self.db.add(row)
        self.db.flush()
        self._remember(row, None, row.model_dump(mode="json"))

    def remove(self, row: SQLModel) -> None:
        self._remember(row, row.model_dump(mode="json"), None)
        self.db.delete(row)
        self.db.flush()

    def update(self, row: SQLModel, **values: object) -> None:
        changed = {name: value for name, value in values.items() if getattr(row, name) != value}
        if changed:
            before = _values(row, changed)
            self._unsettle(row)
            row.sqlmodel_update(changed)
            self._unsettle(row)
            self._remember(row, before, _values(row, changed))

    def settle(self) -> None:
        while self._unsettled:
            box, day = self._unsettled.pop()
            for capture in photos_of(self.db, box, day):
                self._states_before.setdefault(capture.id, (capture, capture.state))
            settle(self.db, box, day)

    def superseded(self) -> list[int]:
        """The photos that have lost their place to another of the same box and day."""
        return [
            capture.id
            for capture, before in self._states_before.values()
            if capture.state is State.SUPERSEDED and before is not State.SUPERSEDED
        ]

    def displaced(self) -> list[Capture]:
        """Those of them that were a box's accepted photo."""
        return [
            capture
            for capture, before in self._states_before.values()
            if (before, capture.state) == (State.ACCEPTED, State.SUPERSEDED)
        ]

    def _unsettle(self, row: SQLModel) -> None:
        if isinstance(row, Capture):
            self._unsettled.add((row.box, row.session))

    def _remember(self, row: SQLModel, before: object, after: object) -> None:
        (key,) = inspect(row, raiseerr=True).identity
        change = {"table": row.__tablename__, "key": key, "before": before, "after": after}
        self.changes.append(change)


@contextmanager
def correcting(study: Study, author: Author, action: str) -> Iterator[Correction]:
    with study.write() as db:
        correction = Correction(db)
        yield correction
        if correction.changes:
            correction.settle()
            if not correction.undoes and (lost := correction.superseded()):
                correction.summary += (
                    f" A box keeps one photo a day, so that left {name_photos(lost)} superseded."
                )
            correction.entry = record_event(
                db, study, author, action, correction.summary, correction.changes, correction.undoes
            )


def record_event(
    db: Session,
    study: Study,
    author: Author,
    action: str,
    summary: str,
    changes: Sequence[dict[str, Any]] = (),
    undoes: int | None = None,
) -> Entry:
    """An entry with no changes is final."""
    row = HistoryEntry(
        at=study.clock.now(),
        who=author.name,
        why=user_text(author.why, "The reason"),
        action=action,
        summary=summary,
        changes=list(changes),
        undoes_id=undoes,
    )
    db.add(row)
    db.flush()
    return Entry(row.id, row.at, row.who, row.why, action, summary, undoes, final=not changes)


def list_history(study: Study) -> list[Entry]:
    with study.read() as db:
        return history_in(db)


def history_in(db: Session) -> list[Entry]:
    """Newest first."""
    # Not the changes themselves, of which one entry can hold thousands.
    names = ("id", "at", "who", "why", "action", "summary", "undoes_id")
    columns = [getattr(HistoryEntry, name) for name in names]
    columns.append(cast(HistoryEntry.changes, Text) == "[]")
    entries, undone_by = [], dict[int, int]()
    for *values, final in db.exec(select(*columns).order_by(col(HistoryEntry.id).desc())):
        entry = replace(Entry(*values), undone_by=undone_by.get(values[0]), final=final)
        if entry.undoes and not entry.undone_by:  # an undo that was undone counts for nothing
            undone_by[entry.undoes] = entry.id
        entries.append(entry)
    return entries


def in_force(entries: Sequence[Entry]) -> list[Entry]:
    """The corrections that stand."""
    return [entry for entry in entries if not (entry.undone_by or entry.undoes or entry.final)]


def undo(study: Study, author: Author, entry_id: int | None = None) -> Entry | None:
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
                _revert(correction, entry_id, **change)
            correction.undoes = entry_id
            correction.summary = f"Undid entry {entry_id}: {entry.summary}"
    except IntegrityError as error:
        raise BadInput(
            f"Undoing entry {entry_id} would leave photos or notes without their box. "
            "Refile them, or put the box back in the plan, first."
        ) from error
    return correction.entry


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
    if (None if row is None else _values(row, after or {})) != after:
        name = "photo" if model is Capture else table
        raise BadInput(
            f"Entry {entry_id} cannot be undone: {name} {key} has changed since. "
            "Undo the later change first."
        )
    if row is None:
        correction.add(model.model_validate(before))
    elif before is None:
        correction.remove(row)
    else:
        restored = model.model_validate({**dict(row), **before})
        correction.update(row, **{name: getattr(restored, name) for name in before})


def _values(row: SQLModel, names: dict[str, Any]) -> dict[str, Any]:
    return row.model_dump(mode="json", include=set(names))
