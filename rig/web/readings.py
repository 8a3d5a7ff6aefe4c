"""Answers to queries on a study, kept until anything changes it, in this process or another."""

import threading
from collections.abc import Callable, Hashable
from contextlib import closing
from typing import Any

from rig.study.database import connect, explained
from rig.study.folder import Study


class Readings:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._engine = connect(study.database)
        with explained():  # it never writes, so SQLite tells it of every commit
            self._observer = self._engine.raw_connection()
        self._lock = threading.RLock()
        self._version: Hashable = None
        self._answers: dict[Callable[[Study], Any], Any] = {}

    def version(self) -> Hashable:
        """The minute counts too: days turn, and idle sessions close."""
        with self._lock, explained(), closing(self._observer.cursor()) as cursor:
            cursor.execute("PRAGMA data_version")
            commits = cursor.fetchone()
        return commits, self._study.settings, self._study.clock.now().timestamp() // 60

    def __call__[Answer](self, query: Callable[[Study], Answer]) -> Answer:
        """`query` is a plain function, not a new lambda. Do not change what it returns."""
        with self._lock:
            if (version := self.version()) != self._version:
                self._version, self._answers = version, {}
            if query not in self._answers:
                self._answers[query] = query(self._study)
            answer: Answer = self._answers[query]
            return answer

    def close(self) -> None:
        with self._lock:
            self._observer.close()
            self._engine.dispose()
