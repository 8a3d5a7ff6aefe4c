"""The files that a database vouches for, and reading and copying them against their hashes."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath

from rig.base.durable import make_folder, read_from_disk, sync
from rig.protocol.problems import Fault
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.frozen_versions import RELEASE_FILES
from rig.study.storage_faults import DATABASE_DAMAGED

DAMAGED_FOLDER = "damaged"


@dataclass(frozen=True)
class Item:
    path: str  # relative to the study
    sha256: str
    size_bytes: int
    capture: int | None  # None for a file of a frozen version

    def is_whole_in(self, root: Path) -> bool:
        return self.bytes_in(root) is not None

    def bytes_in(self, root: Path) -> bytes | None:
        """The file as the disk has it, or None if it is missing, unreadable or changed."""
        try:
            if not self.has_its_size_in(root):
                return None
            data = read_from_disk(root / self.path)
        except OSError:
            return None
        return data if hashlib.sha256(data).hexdigest() == self.sha256 else None

    def has_its_size_in(self, root: Path) -> bool:
        path = root / self.path
        return path.is_file() and path.stat().st_size == self.size_bytes


def inventory(image: DatabaseImage) -> list[Item]:
    """Originals come before RAW files, so that no copy has a RAW without its photo."""
    rows = image.rows("SELECT path, sha256, size_bytes, id FROM capture") + image.rows(
        "SELECT path, sha256, size_bytes, capture_id FROM raw_file"
    )
    rows += [(*row, None) for row in image.rows(RELEASE_FILES)]
    paths = [PurePosixPath(row[0]) for row in rows]
    if any(path.is_absolute() or ".." in path.parts for path in paths):
        raise Fault(DATABASE_DAMAGED)  # and nothing is ever copied to such a path
    return [Item(*row) for row in dict.fromkeys(rows)]  # a RAW shot alone is in both tables


def set_aside(root: Path, paths: list[Path], now: datetime) -> Path:
    """Move those of the files that exist into a new folder under damaged/, and return it."""
    names = (f"{now:%Y%m%dT%H%M%SZ}-{number}" for number in count(1))
    folder = next(f for name in names if not (f := root / DAMAGED_FOLDER / name).exists())
    for path in filter(Path.exists, paths):
        make_folder(folder)
        path.rename(folder / path.name)
        sync(folder)
        sync(path.parent)
    return folder
