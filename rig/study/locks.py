"""The work that only one process at a time may do on a study. A lock ends with its holder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from rig.base.errors import RigError
from rig.base.locks import is_locked
from rig.study.storage_faults import DATABASE_LOCKED, writing_to_disk

LOCK_FOLDER = ".locks"
WAIT_S = 0.2  # `is_running` holds a lock for an instant
POLL_S = 0.002

Work = Literal["station", "import", "audit", "release", "settings", "database"]

_BUSY: dict[Work, str] = {
    "station": "A station is already running on {root}. Use its page, or stop it first.",
    "import": "Another import is running on this study. Wait for it.",
    "audit": "Another audit of this study is running. Wait for it.",
    "release": "Another version is being exported from this study. Wait for it.",
    "settings": "Another program is changing rig.toml. Try again.",
    "database": DATABASE_LOCKED.message,
}


class AlreadyRunning(RigError):
    """Another process does this work on the study."""


@contextmanager
def exclusively(root: Path, work: Work, wait_s: float = WAIT_S) -> Iterator[None]:
    with writing_to_disk():
        (root / LOCK_FOLDER).mkdir(exist_ok=True)
        try:
            lock = FileLock(root / LOCK_FOLDER / work, thread_local=False).acquire(wait_s, POLL_S)
        except Timeout:
            raise AlreadyRunning(_BUSY[work].format(root=root)) from None
    with lock:
        yield


def is_running(root: Path, work: Work) -> bool:
    return is_locked(root / LOCK_FOLDER / work)
