"""A folder that another program fills with photos. Nothing here ever writes to it.

It is polled, since a network share or a phone's mount reports no changes.
"""

import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from rig.protocol.problems import Fault, stops

LEAST_PAUSE_S = 0.05
PAUSE_PER_SCAN = 10  # so that even a huge folder takes a tenth of a core
AT_REST_S = 0.1
HELD_OPEN_S = 10.0  # some programs never close what they have written
MOST_FILES = 100_000


class Stamp(NamedTuple):
    """It differs after any write or rename."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


@dataclass(frozen=True)
class RestingFile:
    path: Path
    stamp: Stamp
    since: float  # monotonic

    @property
    def rested_s(self) -> float:
        return time.monotonic() - self.since

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.stamp.modified_ns / 1e9, 0), time.time()), UTC)

    @property
    def unchanged(self) -> bool:
        with suppress(OSError):
            return Stamp.of(self.path.stat()) == self.stamp
        return False


class WatchedFolder:
    def __init__(self, root: Path, suffixes: frozenset[str], ledger: Path, since: datetime) -> None:
        """Files that came before `since` are left alone.

        `ledger` only saves reading files again after a restart, so it may be lost.
        """
        self.root, self._suffixes, self._ledger = root, suffixes, ledger
        self._since_ns = since.timestamp() * 1e9
        self._waiting: dict[str, RestingFile] = {}
        self._done: set[Stamp] = set()
        self.older = 0
        self.pause_s = LEAST_PAUSE_S
        with suppress(OSError):
            for line in ledger.read_bytes().splitlines():
                with suppress(TypeError, ValueError):
                    self._done.add(Stamp(*map(int, line.split())))

    def scan(self) -> list[RestingFile]:
        """The files that are not dealt with and that nobody is writing, oldest first."""
        started, worked, waiting, older = time.monotonic(), time.thread_time(), {}, 0
        for path, stamp in self._stamps():
            if stamp.changed_ns < self._since_ns:
                older += 1
            elif stamp not in self._done:
                known = self._waiting.get(path)
                same = known and known.stamp == stamp
                waiting[path] = known if known and same else RestingFile(Path(path), stamp, started)
        self._waiting, self.older = waiting, older
        resting = [
            file
            for file in waiting.values()
            if (rested_s := started - file.since) >= AT_REST_S
            and (rested_s >= HELD_OPEN_S or not _is_being_written(file.path))
        ]
        self.pause_s = max(
            LEAST_PAUSE_S,
            PAUSE_PER_SCAN * (time.thread_time() - worked),
            time.monotonic() - started,
        )
        return sorted(resting, key=lambda file: (file.stamp.modified_ns, file.path))

    def dealt_with(self, file: RestingFile) -> None:
        self._done.add(file.stamp)
        with suppress(OSError):
            self._ledger.parent.mkdir(exist_ok=True)
            with self._ledger.open("a") as ledger:
                print("", *file.stamp, file=ledger)

    def _stamps(self) -> Iterator[tuple[str, Stamp]]:
        folders, count = [str(self.root)], 0
        for folder in folders:
            for entry in self._entries(folder):
                if (count := count + 1) > MOST_FILES:
                    message = f"{self.root} holds over {MOST_FILES:,} files. Watch a smaller one."
                    raise Fault(stops("folder_too_large", message))
                with suppress(OSError):  # it has just been renamed
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif self._is_wanted(entry.name) and entry.is_file():
                        yield entry.path, Stamp.of(entry.stat())

    def _is_wanted(self, name: str) -> bool:
        return name[name.rfind(".") :].lower() in self._suffixes

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """Hidden names are a sync program's half-written files, its bin and its thumbnails."""
        try:
            with os.scandir(folder) as entries:
                return [entry for entry in entries if not entry.name.startswith((".", "~"))]
        except OSError as error:
            gone = isinstance(error, FileNotFoundError) or folder.endswith("/lost+found")
            if gone and folder != str(self.root):
                return []
            message = f"Cannot look into {folder}: {error.strerror}. Check the folder and its disk."
            raise Fault(stops("folder_missing", message)) from None


def _is_being_written(path: Path) -> bool:
    """Linux refuses a read lease while a file is open for writing. It tells only the owner."""
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease must not end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
