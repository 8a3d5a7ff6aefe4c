"""The station's chore of snapshots and backups. It stands aside while a photo is being taken."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from rig.base.errors import RigError
from rig.base.repeating import Stopping, repeating
from rig.protocol.problems import Problem
from rig.station.chores import give_way
from rig.station.loop import Station
from rig.study.safety.backup import back_up_if_due
from rig.study.safety.backup_status import backup_failed, backup_status
from rig.study.safety.snapshots import snapshot_failed, snapshot_if_due

LOOK_EVERY_S = 2.0
RETRY_AFTER_S = 60.0
LAST_BACKUP_S = 20.0  # how long a stop waits for it


class _Keeper:
    def __init__(self, station: Station) -> None:
        self._study, self._panel = station.study, station.panel
        self._retry_at = 0.0
        self._made_at: datetime | None = None  # of the last good backup
        self._failed: list[Problem] = []
        self.problems: list[Problem] = []  # the capture loop reads these, and waits for no disk

    def look(self, stopping: threading.Event) -> None:
        if self._failed and backup_status(self._study).made_at != self._made_at:
            self._retry_at = 0  # one by hand has worked since
        if self._study.clock.monotonic() >= self._retry_at:
            self.copy(stopping, closing=False)
        status = backup_status(self._study)
        self._made_at = status.made_at
        self.problems = list({p.code: p for p in (*self._failed, *status.warnings)}.values())

    def copy(self, until: threading.Event, *, closing: bool) -> None:
        failed = []
        try:
            give_way(self._panel, until)
            try:
                snapshot_if_due(self._study, closing=closing)
            except RigError as error:
                failed.append(snapshot_failed(error))
            back_up_if_due(self._study, lambda *_: give_way(self._panel, until), closing=closing)
        except RigError as error:
            failed.append(backup_failed(error))
        except Stopping:
            return
        self._failed = failed
        self._retry_at = self._study.clock.monotonic() + RETRY_AFTER_S if failed else 0


@contextmanager
def backing_up(station: Station) -> Iterator[None]:
    """Enter before the station starts and leave after it stops, so that its last photo counts."""
    keeper = _Keeper(station)
    station.extra_checks["backup"] = lambda: keeper.problems
    try:
        with repeating(keeper.look, LOOK_EVERY_S):
            yield
    finally:
        # The computer may now be switched off for days. In a thread, since a disk can hang.
        abandoned = threading.Event()
        last = threading.Thread(
            target=lambda: keeper.copy(abandoned, closing=True), name="backup", daemon=True
        )
        last.start()
        last.join(LAST_BACKUP_S)
        abandoned.set()
