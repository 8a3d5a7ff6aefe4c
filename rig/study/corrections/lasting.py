"""Which corrections have left a trace. A mark that a later one took off again has not."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from sqlmodel import Session, col, select

from rig.study.corrections.history import Entry, history_in, in_force
from rig.study.db.models import HistoryEntry

type Place = tuple[str, object, str]  # table, key, and the column unless it is a whole row


def lasting_entries(db: Session, without: Collection[str]) -> list[Entry]:
    """Oldest first, and none of the actions in `without`."""
    entries = {e.id: e for e in reversed(in_force(history_in(db))) if e.action not in without}
    query = select(HistoryEntry).where(col(HistoryEntry.action).not_in(without))
    # For each place the steps that lead to its value, as the value left and the entry that left it.
    paths: dict[Place, list[tuple[str, int]]] = defaultdict(list)
    for row in db.exec(query.order_by(col(HistoryEntry.id))):
        for place, before, after in _steps(row.changes) if row.id in entries else ():
            path = paths[place]
            path.append((before, row.id))
            if after in (left := [value for value, _ in path]):
                del path[left.index(after) :]
    lasting = {entry for path in paths.values() for _, entry in path}
    return [entry for entry in entries.values() if entry.id in lasting]


def _steps(changes: list[dict[str, Any]]) -> Iterator[tuple[Place, str, str]]:
    for change in changes:
        before, after = change["before"], change["after"]
        pairs = {"": (before, after)}
        if before and after:
            pairs = {name: (before[name], after[name]) for name in after}
        for name, pair in pairs.items():
            old, new = (json.dumps(value, sort_keys=True) for value in pair)
            yield (change["table"], change["key"], name), old, new
