"""One consistent state of a database, held in memory to be checked, compared and copied."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import StaticPool, create_engine
from sqlmodel import Session

from rig.study.db.connection import errors_mean_damage, explained, open_to_read

JOURNAL_VERSIONS = slice(18, 20)  # in SQLite's file header: 2 with a write-ahead log, 1 without


class DatabaseImage:
    """Plain SQL, so that it also reads the older formats that snapshots and backups may have."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def rows(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()

    def read(self) -> Session:
        """Only for an image of the current format."""
        engine = create_engine("sqlite://", creator=lambda: self.connection, poolclass=StaticPool)
        return Session(engine)

    @property
    def uid(self) -> str:
        return str(self.rows("SELECT uid FROM identity")[0][0])

    @property
    def format(self) -> str:
        return str(self.rows("SELECT max(version_num) FROM alembic_version")[0][0])

    @property
    def revision(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    def broken_links(self) -> list[str]:
        return [
            f"row {row} of {table} points to a {parent} that is gone"
            for table, row, parent, _ in self.rows("PRAGMA foreign_key_check")
        ]

    def as_file(self) -> bytearray:
        """A database that needs no log beside it."""
        data = bytearray(self.connection.serialize())
        data[JOURNAL_VERSIONS] = b"\1\1"
        return data


@contextmanager
def image_of(path: Path) -> Iterator[DatabaseImage]:
    """Safe while others write."""
    with explained(), closing(sqlite3.connect(":memory:")) as memory:
        with errors_mean_damage(), closing(open_to_read(path)) as source:
            source.execute("BEGIN")  # under a lock this gives up, where backup() would wait on
            source.execute("SELECT count(*) FROM sqlite_master").fetchall()
            source.backup(memory)
        yield DatabaseImage(memory)
