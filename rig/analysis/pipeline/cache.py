"""derived/measurements.db: what has been computed, so that it need not be again.

It is only a cache, and never raises. What it cannot read is missing, and what it cannot write is
not kept. At any sign of damage the file is deleted. Each use is one transaction on a connection of
its own, so the file may go at any time, and any number of processes may share it.
"""

import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, cast

from pydantic import ConfigDict, TypeAdapter

from rig.analysis.pipeline.jobs import VERSION, DayJob, PhotoJob
from rig.analysis.plants.days import Day, PackedLook, PackedStones, Shapes, Tracked
from rig.vision.plants.types import PlantMap

LOCK_WAIT_S = 5.0

# No write-ahead log, so that a read-only folder can be read. No syncing, since all can be redone.
_SETUP = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS photo (
    sha256 TEXT, method TEXT, key TEXT UNIQUE, found BLOB, stones BLOB, look BLOB,
    PRIMARY KEY (sha256, method)
);
CREATE TABLE IF NOT EXISTS box (number INTEGER PRIMARY KEY, edition INT, version TEXT, days BLOB);
CREATE TABLE IF NOT EXISTS shapes (box INT, position INT, shapes BLOB, PRIMARY KEY (box, position));
"""
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY_")


class _Days(NamedTuple):
    said: str
    days: list[Day]


@dataclass(frozen=True)
class MeasurementCache:
    path: Path

    def segmented(self) -> set[str]:
        """The keys of the photos whose plants are found."""
        with self._tolerant(), self._transaction() as db:
            return {key for (key,) in db.execute("SELECT key FROM photo WHERE look NOT NULL")}
        return set()

    def found(self, job: PhotoJob) -> PlantMap | None:
        return self._of_photo(job, "found", PlantMap)

    def stones(self, job: PhotoJob) -> PackedStones | None:
        return self._of_photo(job, "stones", PackedStones)

    def look(self, job: PhotoJob) -> PackedLook | None:
        return self._of_photo(job, "look", PackedLook)

    def keep_photo(
        self, job: PhotoJob, found: PlantMap, stones: PackedStones, look: PackedLook
    ) -> None:
        records = [_seal(job.key, type(each), each) for each in (found, stones, look)]
        row = job.sha256, job.recipe.method, job.key, *records
        with self._tolerant(), self._transaction(writes=True) as db:
            db.execute("REPLACE INTO photo VALUES (?, ?, ?, ?, ?, ?)", row)

    def tracked(self, box: int, jobs: Sequence[DayJob], shaped: Collection[int]) -> Tracked:
        """The box's days, as far as they come from just these photos, and the `shaped` ones'."""
        if not jobs:
            return Tracked([], {})
        with self._tolerant(), self._transaction() as db:
            query = "SELECT days FROM box WHERE number = ? AND version = ?"
            row = db.execute(query, (box, VERSION)).fetchone()
            said, days = _unseal(str(box), _Days, row) if row else _Days("", [])
            kept = zip(days, jobs, strict=False)
            days = [day for day, _ in takewhile(lambda pair: pair[0].key == pair[1].key, kept)]
            query = "SELECT shapes FROM shapes WHERE box = ? AND position = ?"
            shapes = {
                position: _unseal(day.key, Shapes, db.execute(query, (box, position)).fetchone())
                for position, day in enumerate(days)
                if position in shaped and not day.failure
            }
            return Tracked(days, shapes, said)
        return Tracked([], {})

    def keep_box(self, box: int, tracked: Tracked) -> None:
        days = _seal(str(box), _Days, _Days(tracked.said, tracked.days))
        rows = [
            (box, position, _seal(tracked.days[position].key, Shapes, shapes))
            for position, shapes in tracked.shapes.items()
        ]
        with self._tolerant(), self._transaction(writes=True) as db:
            db.execute("REPLACE INTO box VALUES (?, random(), ?, ?)", (box, VERSION, days))
            db.execute("DELETE FROM shapes WHERE box = ?", (box,))
            db.executemany("INSERT INTO shapes VALUES (?, ?, ?)", rows)

    def editions(self) -> dict[int, int]:
        """By box: a number that differs each time that its days are kept."""
        with self._tolerant(), self._transaction() as db:
            return dict(db.execute("SELECT number, edition FROM box"))
        return {}

    def takes_writes(self) -> bool:
        with self._tolerant():
            with self._transaction(writes=True) as db:
                db.execute("PRAGMA user_version = 0")
            return True
        return False

    def _of_photo[Record](self, job: PhotoJob, column: str, kind: type[Record]) -> Record | None:
        with self._tolerant(), self._transaction() as db:
            if row := db.execute(f"SELECT {column} FROM photo WHERE key = ?", [job.key]).fetchone():
                return _unseal(job.key, kind, row)
        return None

    @contextmanager
    def _transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        if writes:
            self.path.parent.mkdir(exist_ok=True)
        address = f"{self.path.as_uri()}?mode={'rwc' if writes else 'rw'}"
        with closing(
            sqlite3.connect(address, timeout=LOCK_WAIT_S, uri=True, autocommit=True)
        ) as db:
            db.executescript(_SETUP + ("BEGIN IMMEDIATE" if writes else "BEGIN"))
            yield db
            db.execute("COMMIT")

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            with suppress(OSError):
                yield
        except (sqlite3.Error, ValueError) as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                with suppress(OSError):
                    self.path.unlink()


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a tuple, because pydantic takes no configuration for a bare dataclass.
    return TypeAdapter(
        tuple[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    )


def _checksum(key: str, body: bytes) -> bytes:
    """SQLite has none, and a changed digit would pass as a measurement."""
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4)


def _seal(key: str, kind: Any, record: object) -> bytes:
    body = _adapter(kind).dump_json((record,))
    return _checksum(key, body) + body


def _unseal[Record](key: str, kind: type[Record], row: tuple[object] | None) -> Record:
    match row:
        case (bytes(sealed),) if sealed[:4] == _checksum(key, sealed[4:]):
            return cast("Record", _adapter(cast("Any", kind)).validate_json(sealed[4:])[0])
    raise sqlite3.DatabaseError("a record is not as it was written")
