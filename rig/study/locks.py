"""The work that only one process at a time may do on a study. A lock ends with its holder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from rig.base.errors import RigError
from rig.base.locks import is_locked, locked
from rig.study.storage_faults import writing_to_disk

LOCK_FOLDER = ".locks"
WAIT_S = 0.2  # `is_running` holds a lock for an instant

Work = Literal["station", "import", "audit", "release", "settings"]

_BUSY: dict[Work, str] = {
    "station": "A station is already running on {root}. Use its page, or stop it first.",
    "import": "Another import is running on this study. Wait for it.",
    "audit": "Another audit of this study is running. Wait for it.",
    "release": "Another version is being exported from this study. Wait for it.",
    "settings": "Another program is changing rig.toml. Try again.",
}


class AlreadyRunning(RigError):
    """Another process does this work on the study."""


@contextmanager
def exclusively(root: Path, work: Work, wait_s: float = WAIT_S) -> Iterator[None]:
    path = root / LOCK_FOLDER / work
    with ExitStack() as stack:
        with writing_to_disk():
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                path.touch()
            try:
                stack.enter_context(locked(path, wait_s))
            except BlockingIOError:
                raise AlreadyRunning(_BUSY[work].format(root=root)) from None
        yield


def is_running(root: Path, work: Work) -> bool:
    return is_locked(root / LOCK_FOLDER / work)
