"""Answers to queries on a study, kept until anything changes it, in this process or another."""

import sqlite3
import threading
from collections.abc import Callable, Hashable
from typing import Any, cast

from rig.base.errors import RigError
from rig.study.db.connection import HeldFile, connect, explained
from rig.study.folder import StudyFolder
from rig.study.safety.snapshots import rescue


class Readings:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._engine = connect(study.database, must_write=True)  # or no station could write
        self.file = HeldFile(study.database)
        self.file.check()
        with explained():  # it never writes, so SQLite tells it of every commit
            self._observer = self._engine.raw_connection()
            self._connection = cast("sqlite3.Connection", self._observer.driver_connection)
            self._connection.execute("PRAGMA schema_version").fetchall()  # opens the log too
        self._lock = threading.RLock()
        self._version: Hashable = None
        self._answers: dict[Callable[[StudyFolder], Any], Any] = {}
        self._closed = False

    def version(self) -> Hashable:
        """The minute counts too: days turn, and idle sessions close."""
        with self._lock, explained():
            self.file.check()
            if self._closed:
                raise RigError("The station has stopped. Try again.")
            commits = self._connection.execute("PRAGMA data_version").fetchone()
        return commits, self._study.settings, self._study.clock.now().timestamp() // 60

    def __call__[Answer](self, query: Callable[[StudyFolder], Answer]) -> Answer:
        """`query` is a plain function, not a new lambda. Do not change what it returns."""
        with self._lock:
            if (version := self.version()) != self._version:
                self._version, self._answers = version, {}
            if query not in self._answers:
                self._answers[query] = query(self._study)
            answer: Answer = self._answers[query]
            return answer

    def rescue(self) -> None:
        """Save a database whose file has gone, as the newest snapshot."""
        with self._lock:
            rescue(self._study, self._connection)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._observer.close()
            self._engine.dispose()
