"""A bounded set of local copies of rig.db, taken with or without a backup."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path

from rig.base.durable import make_folder, part_of, write_durably
from rig.base.locks import locked
from rig.protocol.problems import Problem, warns
from rig.study.db.connection import explained, open_to_read
from rig.study.db.migrations import SNAPSHOT_FOLDER
from rig.study.folder import StudyFolder
from rig.study.safety.backup_marker import is_backup
from rig.study.safety.change_marks import ChangeMark, copy_is_due, mark_of
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.soundness import sound_image
from rig.study.storage_faults import writing_to_disk

NEWEST_KEPT = 8
DAYS_KEPT = 12
_PATTERN = f"rig-{'[0-9]' * 8}-*.db"  # a serial number comes first, since a clock can jump


def list_snapshots(root: Path) -> list[Path]:
    """Oldest first."""
    return sorted((root / SNAPSHOT_FOLDER).glob(_PATTERN))


def snapshot_if_due(study: StudyFolder, *, closing: bool = False) -> None:
    """A damaged database raises a Fault, and so never pushes a good snapshot out."""
    if is_backup(study.root) or not copy_is_due(study, _newest_mark(study.root), closing=closing):
        return
    with writing_to_disk(), _adding_to(study.root), sound_image(study.database) as image:
        _add(study, image)
        if study.photos.is_dir():
            study.keep_plan()


def rescue(study: StudyFolder, connection: sqlite3.Connection) -> None:
    """A deleted database lives on in a connection that has it open, to its last commit."""
    if not study.settings_file.exists():
        return  # the whole folder has gone
    with writing_to_disk(), explained(), closing(sqlite3.connect(":memory:")) as memory:
        with locked(study.root):  # after any writer that is under way
            connection.backup(memory)
            # Or SQLite would replay the log into the next file of that name.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        with _adding_to(study.root):
            _add(study, DatabaseImage(memory))


def _adding_to(root: Path) -> AbstractContextManager[None]:
    make_folder(root / SNAPSHOT_FOLDER)
    return locked(root / SNAPSHOT_FOLDER)


def _add(study: StudyFolder, image: DatabaseImage) -> None:
    folder = study.root / SNAPSHOT_FOLDER
    for leftover in folder.glob(part_of(Path(_PATTERN)).name):
        leftover.unlink()
    earlier = list_snapshots(study.root)
    number = int(earlier[-1].name.split("-")[1]) + 1 if earlier else 1
    path = folder / f"rig-{number:08}-{study.clock.now():%Y%m%dT%H%M%SZ}.db"
    write_durably(path, image.as_file())
    _thin([*earlier, path])


def snapshot_failed(cause: object) -> Problem:
    return warns("snapshot_failed", f"No snapshot of rig.db could be taken. {cause}")


def _newest_mark(root: Path) -> ChangeMark | None:
    try:
        with closing(open_to_read(list_snapshots(root)[-1])) as newest:
            return mark_of(lambda query: newest.execute(query).fetchall())
    except IndexError, sqlite3.Error:
        return None


def _thin(snapshots: list[Path]) -> None:
    last_of_day = {path.name.split("-")[2][:8]: path for path in snapshots}
    kept = {*snapshots[-NEWEST_KEPT:], *sorted(last_of_day.values())[-DAYS_KEPT:]}
    for path in set(snapshots) - kept:
        path.unlink()
