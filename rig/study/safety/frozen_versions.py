"""A record of each frozen version in releases/, so that no database can make the study forget one.

All that safety knows of the release tables is here. It is plain SQL, as snapshots are read too.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from sqlmodel import Session

from rig.base.durable import write_checked
from rig.study.corrections.history import Author, record_event
from rig.study.folder import StudyFolder
from rig.study.safety.database_image import DatabaseImage

RELEASE_FOLDER = "releases"
RELEASE_FILES = "SELECT path, sha256, size_bytes FROM release_file"
_SUFFIX = ".version.json"
_COLUMNS = "version, manifest, photos_path, checksums_path"
_NAMES = "SELECT version FROM release"


@dataclass(frozen=True)
class FrozenRecord:
    order: int
    row: tuple[str, str, str, str]  # _COLUMNS
    files: list[tuple[str, str, int]]
    photos: dict[int, str]  # the path of each number, since a release names photos by number


_RECORD = TypeAdapter(FrozenRecord)


def record_versions(image: DatabaseImage, root: Path) -> None:
    """Write the records that `root` lacks. A sound one is never replaced."""
    for order, *row in image.rows(f"SELECT id, {_COLUMNS} FROM release"):
        if _read(file := record_file(root, row[0])) is None:
            files = [each for each in image.rows(RELEASE_FILES) if each[0] in row[2:]]
            photos = dict(image.rows("SELECT id, path FROM capture"))
            write_checked(file, _RECORD.dump_json(FrozenRecord(order, tuple(row), files, photos)))


def record_file(root: Path, version: str) -> Path:
    return root / RELEASE_FOLDER / f"{version}{_SUFFIX}"


def recorded_versions(root: Path) -> set[str]:
    files = (root / RELEASE_FOLDER).glob(f"[!.]*{_SUFFIX}")
    return {file.name.removesuffix(_SUFFIX) for file in files}


def forgotten_versions(study: StudyFolder) -> list[str]:
    recorded = recorded_versions(study.root)  # first, since a record follows its commit
    with study.read() as db:
        return sorted(recorded - {name for (name,) in _run(db, _NAMES)})


def released_photos(root: Path) -> dict[int, str]:
    return {number: path for record in _records(root) for number, path in record.photos.items()}


def reinstate_versions(study: StudyFolder) -> list[str]:
    """Make the database agree with the records. Returns the versions that it lacked."""
    reinstated = []
    with study.write() as db:
        held = {tuple(row) for row in _run(db, f"SELECT {_COLUMNS} FROM release")}
        for record in _records(study.root):
            if record.row not in held:
                for file in record.files:
                    _run(db, "INSERT OR IGNORE INTO release_file VALUES (?, ?, ?)", file)
                _run(db, f"REPLACE INTO release ({_COLUMNS}) VALUES (?, ?, ?, ?)", record.row)
                summary = f"Put back frozen version {record.row[0]}, which the database lacked."
                record_event(db, study, Author("seedling-rig"), "release", summary)
                reinstated.append(record.row[0])
    return reinstated


def _records(root: Path) -> list[FrozenRecord]:
    found = (_read(record_file(root, version)) for version in recorded_versions(root))
    return sorted(filter(None, found), key=lambda record: record.order)


def _read(file: Path) -> FrozenRecord | None:
    with suppress(OSError, ValueError):
        return _RECORD.validate_json(file.read_bytes())
    return None


def _run(db: Session, statement: str, values: tuple[object, ...] = ()) -> Any:
    return db.connection().exec_driver_sql(statement, values)
