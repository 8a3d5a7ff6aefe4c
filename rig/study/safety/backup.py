"""Backing a study up, by hand and by itself. The backup is a study that opens."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from rig.base.durable import PART_SUFFIX, make_folder, write_checked
from rig.base.errors import BadInput, RigError
from rig.base.locks import locked
from rig.base.progress import Progress, no_progress
from rig.base.text import count
from rig.protocol.problems import Fault, stops
from rig.study.db.connection import DATABASE_FILE, database_files, explained, open_database
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import IDENTITY_FILE, identity_file, read_identity
from rig.study.safety.backup_destination import belongs_to, check_destination, check_history
from rig.study.safety.backup_marker import is_backup, read_marker, write_marker
from rig.study.safety.backup_status import (
    IS_BACKUP,
    BackupRecord,
    absolute,
    automatic_destination,
    home_of,
    record_of,
    settings_changed,
    settings_sha256,
    updating_record,
)
from rig.study.safety.change_marks import copy_is_due, mark_of
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.home import claim, is_twin
from rig.study.safety.inventory import Item, inventory, set_aside
from rig.study.safety.soundness import sound_image
from rig.study.safety.version_store import RELEASE_FOLDER, is_sound_record
from rig.study.settings_changes import change_settings
from rig.study.settings_file import SETTINGS_FILE

READ_ALL_BACK_EVERY = timedelta(days=7)


@dataclass
class Backup:
    destination: Path
    files: int = 0  # originals, RAW files and those of frozen versions
    copied: int = 0
    copied_bytes: int = 0
    renewed: list[str] = field(default_factory=list)  # copies that had gone bad
    damaged: list[str] = field(default_factory=list)  # in the study; their copies were left alone
    same_disk: bool = False

    @property
    def summary(self) -> str:
        return (
            f"Backed up to {self.destination}: {self.copied} of {count(self.files, 'file')} copied "
            f"({self.copied_bytes / 1e6:,.0f} MB), and all read back."
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        renewed = "had gone bad, and was renewed. Check the backup's disk."
        damaged = "is missing or damaged in the study. Verify and repair."
        same_disk = "The backup is on the study's own disk, so one failure could take both."
        return (
            *(f"The copy of {path} {renewed}" for path in self.renewed),
            *(f"{path} {damaged}" for path in self.damaged),
            *[same_disk] * self.same_disk,
        )


def check_before_init(root: Path, destination: Path) -> None:
    """Refuse a destination while the study is still to be made, or rebuilt from its photos."""
    former, destination = read_identity(root / PHOTO_FOLDER), absolute(destination)
    with _reaching(destination):
        check_destination(root, former.uid if former else None, destination)


def set_destination(study: StudyFolder, destination: Path | None, *, new: bool = False) -> None:
    """From now on backups go there by themselves; None turns them off. Copies nothing."""
    if is_backup(study.root):
        raise BadInput(IS_BACKUP.message)
    if destination is not None:
        destination = absolute(destination)
        with _reaching(destination):
            _check(study, destination, new)
    change_settings(study, {"backup": {"destination": str(destination or "")}})
    if destination is not None:
        claim(home_of(study.root), destination)


def back_up(
    study: StudyFolder,
    destination: Path | None = None,
    *,
    new: bool = False,
    progress: Progress = no_progress,
) -> Backup:
    """Copy what is new, and check every original and every copy. Waits for a backup under way."""
    destination = absolute(destination) if destination else automatic_destination(study)
    if destination is None:
        raise BadInput(
            "This folder is itself a backup. Name a folder, to make a copy of it."
            if is_backup(study.root)
            else "No backup destination is set. Choose a backup folder."
        )
    return _run(study, destination, progress, read_all=True, new=new)


def backup_is_due(study: StudyFolder, *, closing: bool = False) -> bool:
    if (destination := automatic_destination(study)) is None:
        return False
    record = record_of(study, destination)
    if record.error or record.flaw or settings_changed(study, record):
        return True
    if record.source != str(study.root) or read_marker(destination) is None:  # either has moved
        return True
    return copy_is_due(study, record.mark, closing=closing)


def back_up_if_due(
    study: StudyFolder, progress: Progress = no_progress, *, closing: bool = False
) -> Backup | None:
    """The automatic backup. `closing`: the station is stopping, so an open session counts too."""
    destination = automatic_destination(study)
    if destination is None or not backup_is_due(study, closing=closing):
        return None
    record = record_of(study, destination)
    last = None if record.flaw else record.read_back_at
    stale = last is None or abs(study.clock.now() - last) > READ_ALL_BACK_EVERY
    return _run(study, destination, progress, read_all=stale and not closing, new=False)


def _run(
    study: StudyFolder, destination: Path, progress: Progress, *, read_all: bool, new: bool
) -> Backup:
    try:
        with _reaching(destination):
            _check(study, destination, new)
            make_folder(destination)
            with (
                locked(destination),
                sound_image(study.database) as image,
                updating_record(study, destination) as record,
            ):
                return _copy_study(study, image, destination, record, progress, read_all)
    except RigError as error:
        if destination == automatic_destination(study):
            with updating_record(study, destination) as record:
                record.error = str(error)
        raise


def _check(study: StudyFolder, destination: Path, new: bool) -> None:
    home = home_of(study.root)
    if destination in home.not_ours and home.original and is_twin(study.root, home.original):
        raise belongs_to(home.original, destination)  # even before its first backup
    used = record_of(study, destination).made_at is not None
    check_destination(study.root, study.identity.uid, destination, used_before=used, new=new)


def _copy_study(
    study: StudyFolder,
    image: DatabaseImage,
    destination: Path,
    record: BackupRecord,
    progress: Progress,
    read_all: bool,
) -> Backup:
    """The database goes in after its photos, in one rename, so a kill leaves the last backup."""
    started, settings = study.clock.now(), study.settings_file.read_bytes()
    readable = check_history(image, destination)
    source = marker.source if is_backup(study.root) and (marker := read_marker(study.root)) else ""
    write_marker(destination.resolve(), image.uid, Path(source or study.root))
    for folder in (f"{PHOTO_FOLDER}/*", RELEASE_FOLDER):
        for leftover in destination.glob(f"{folder}/.*{PART_SUFFIX}"):
            leftover.unlink()
    with image.read() as db:
        write_checked(destination / PHOTO_FOLDER / IDENTITY_FILE, identity_file(db))
    items = inventory(image, study.root)
    same_disk = destination.stat().st_dev == study.root.stat().st_dev
    backup = Backup(destination, len(items), same_disk=same_disk)
    for done, item in enumerate(items):
        progress(done, len(items))
        if read_all or item.path in record.damaged or not item.has_its_size_in(destination):
            _copy_item(study.root, item, backup)
    progress(len(items), len(items))
    database = destination / DATABASE_FILE
    if readable:
        _end_log(database)
    else:
        set_aside(destination, database_files(database), started)
    write_checked(database, image.as_file())
    write_checked(destination / SETTINGS_FILE, settings)  # last: it is what makes a folder a study
    record.made_at, record.error, record.damaged = started, "", backup.damaged
    record.same_disk, record.source = same_disk, str(study.root)
    record.mark, record.settings_sha256 = mark_of(image.rows), settings_sha256(settings)
    if read_all:
        record.read_back_at, record.flaw = started, ""
    return backup


def _copy_item(root: Path, item: Item, backup: Backup) -> None:
    copy = backup.destination / item.path
    if (data := item.bytes_in(root)) is None:
        backup.damaged.append(item.path)
    elif not item.is_whole_in(backup.destination):
        if copy.exists() and not is_sound_record(copy):  # one that a migration has since finished
            backup.renewed.append(item.path)
        write_checked(copy, data)
        backup.copied += 1
        backup.copied_bytes += len(data)


def _end_log(database: Path) -> None:
    """SQLite would replay a log left by someone who opened the backup into the next database."""
    try:
        with explained(), closing(open_database(database)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
    except Fault as fault:
        message = f"Another program has {database} open. Close it."
        raise Fault(stops("backup_in_use", message)) from fault


@contextmanager
def _reaching(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = (
            f"Cannot write to {destination}: {error.strerror}. "
            "Check that its disk is plugged in, writable and not full."
        )
        raise Fault(stops("backup_disk", message)) from error
