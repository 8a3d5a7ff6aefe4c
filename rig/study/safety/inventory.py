"""The files that a study must have: its originals, and those of its frozen versions."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath

from rig.base.durable import make_folder, sync
from rig.protocol.problems import Fault
from rig.study.db.migrations.format_0001 import old_records
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.frozen_versions import versions_in_history
from rig.study.safety.version_store import (
    KeptFile,
    read_record,
    record_path,
    recorded_versions,
    sound_record,
)
from rig.study.storage_faults import DATABASE_DAMAGED

DAMAGED_FOLDER = "damaged"


@dataclass(frozen=True)
class Item(KeptFile):
    capture: int | None = None  # None for a file of a frozen version


def inventory(image: DatabaseImage, root: Path) -> list[Item]:
    """In an order for copying: no RAW file before its photo, and no record before its packs."""
    rows = image.rows("SELECT path, sha256, size_bytes, id FROM capture") + image.rows(
        "SELECT path, sha256, size_bytes, capture_id FROM raw_file"
    )
    rows += [(file.path, file.sha256, file.size_bytes) for file in _version_files(image, root)]
    paths = [PurePosixPath(row[0]) for row in rows]
    if any(path.is_absolute() or ".." in path.parts for path in paths):
        raise Fault(DATABASE_DAMAGED)  # and nothing is ever copied to such a path
    return [Item(*row) for row in dict.fromkeys(rows)]  # a RAW shot alone is in both tables


def _version_files(image: DatabaseImage, root: Path) -> Iterator[KeptFile]:
    old = {record.version: record for record in old_records(image)}
    for version in sorted(recorded_versions(root) | versions_in_history(image.rows)):
        if record := sound_record(root, version):
            yield from (*read_record(root, version).needs, record)
        elif version in old:
            yield from old[version].needs
        else:
            yield KeptFile(record_path(version), "", 0)  # which no file can match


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
