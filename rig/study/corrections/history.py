"""Every correction is one transaction and one entry, with who, when and why, and can be undone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Text, cast, inspect
from sqlmodel import Session, SQLModel, col, select

from rig.base.errors import BadInput
from rig.base.text import name_photos, tidy
from rig.protocol.state import State
from rig.study.db.models import Box, Calibration, Capture, HistoryEntry, Mislabel
from rig.study.folder import StudyFolder
from rig.study.photos.mislabels import all_mislabels
from rig.study.photos.settle import (
    Place,
    captures_of,
    follow_labels,
    place_of,
    settle,
    slots_around,
)
from rig.study.schedule.days import check_dates
from rig.study.schedule.past_rules import remember_rules
from rig.study.settings_changes import change_plain_settings

MAX_TEXT_LENGTH = 2000
MAX_NAME_LENGTH = 120
SETTING = "setting"  # in place of a table, for a change to rig.toml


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
        self.advice: list[str] = []  # said to the person now; it would not stay true in the history
        self.undoes: int | None = None
        self.entry: Entry | None = None  # set at the end, unless nothing changed
        self._unsettled: dict[int, tuple[Capture, Place]] = {}
        self._before: dict[int, tuple[Capture, State, bool]] = {}
        self._dated: dict[int, Box] = {}

    def add(self, row: SQLModel) -> None:
        self.db.add(row)
        self.db.flush()
        self._touch(row)
        self.remember(row, None, row.model_dump(mode="json"))

    def remove(self, row: SQLModel) -> None:
        self._touch(row)
        self.remember(row, row.model_dump(mode="json"), None)
        self.db.delete(row)
        self.db.flush()

    def update(self, row: SQLModel, **values: object) -> None:
        changed = {name: value for name, value in values.items() if getattr(row, name) != value}
        if changed:
            before = values_of(row, changed)
            self._touch(row)
            row.sqlmodel_update(changed)
            self.remember(row, before, values_of(row, changed))
            if isinstance(row, Box) and any(name.endswith("_on") for name in changed):
                self._dated[row.number] = row

    def remember(self, row: SQLModel, before: object, after: object) -> None:
        (key,) = inspect(row, raiseerr=True).identity
        change = {"table": row.__tablename__, "key": key, "before": before, "after": after}
        self.changes.append(change)

    def change_setting(self, name: str, before: object, after: object) -> None:
        """`name` is such as "analysis.method". The file is written last, if all else goes well."""
        if before != after:
            values = {"before": {"value": before}, "after": {"value": after}}
            self.changes.append({"table": SETTING, "key": name, **values})

    @property
    def photos(self) -> str:
        """Names those that it has changed, which may be fewer than were asked for."""
        return name_photos({c["key"] for c in self.changes if c["table"] == Capture.__tablename__})

    def settle(self) -> None:
        touched, self._unsettled = self._unsettled.values(), {}
        follow_labels(self.db, [capture for capture, _ in touched])
        places = {place for capture, former in touched for place in (former, place_of(capture))}
        for box, day in slots_around(self.db, places):
            for capture in captures_of(self.db, box, day):
                self._before.setdefault(capture.id, (capture, capture.state, capture.doubted))
            settle(self.db, box, day)

    def finish(self) -> None:
        """What holds after every correction, and so after every undo too."""
        self.settle()
        for box in self._dated.values():
            check_dates(box)
        seen = self._before.values()
        lost = [c.id for c, was, _ in seen if was is not c.state is State.SUPERSEDED]
        if lost and not self.undoes:
            self.summary += (
                f" A box keeps one photo a day, so that left {name_photos(lost)} superseded."
            )
        if doubted := [c.id for c, _, was in seen if c.doubted and not was]:
            self.advice.append(
                f"Two photos now share a box and day: see {name_photos(doubted)} in Review."
            )

    def _touch(self, row: SQLModel) -> None:
        for capture in _photos_resting_on(self.db, row):
            self._unsettled.setdefault(capture.id, (capture, place_of(capture)))


def _photos_resting_on(db: Session, row: SQLModel) -> Iterable[Capture]:
    match row:
        case Capture():
            return [row]
        case Calibration():
            return db.exec(select(Capture).filter_by(sha256=row.sha256)).all()
        case Mislabel():  # any of these labels may lead to its boxes
            named = {box for each in all_mislabels(db) for box in (each.box, each.true_box)}
            return db.exec(select(Capture).where(col(Capture.label_box).in_(named))).all()
    return []


@contextmanager
def correcting(study: StudyFolder, author: Author, action: str) -> Iterator[Correction]:
    with study.write() as db:
        correction = Correction(db)
        yield correction
        if correction.changes:
            correction.finish()
            remember_rules(db, study)
            entry = record_event(
                db, study, author, action, correction.summary, correction.changes, correction.undoes
            )
            for change in correction.changes:
                if change["table"] == SETTING:
                    section, key = change["key"].split(".")
                    change_plain_settings(study, {section: {key: change["after"]["value"]}})
            correction.entry = replace(entry, summary=" ".join([entry.summary, *correction.advice]))


def record_event(
    db: Session,
    study: StudyFolder,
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


def list_history(study: StudyFolder) -> list[Entry]:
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


def values_of(row: SQLModel, names: dict[str, Any]) -> dict[str, Any]:
    return row.model_dump(mode="json", include=set(names))
