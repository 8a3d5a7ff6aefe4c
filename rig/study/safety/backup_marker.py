"""The file that says that a folder is a backup, and of which study."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from rig.base.durable import write_durably

MARKER_FILE = "backup.json"


@dataclass(frozen=True)
class Marker:
    uid: str
    source: str
    path: str  # where the backup was written


def read_marker(folder: Path) -> Marker | None:
    try:
        return Marker(**json.loads((folder / MARKER_FILE).read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def write_marker(folder: Path, uid: str, source: Path) -> None:
    marker = Marker(uid, str(source), str(folder))
    if read_marker(folder) != marker:
        write_durably(folder / MARKER_FILE, json.dumps(asdict(marker), indent=2).encode())


def is_backup(folder: Path) -> bool:
    """A backup that is copied elsewhere, to go on with after a loss, is a working study again."""
    marker = read_marker(folder)
    return marker is not None and marker.path == str(folder)
