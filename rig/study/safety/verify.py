"""Checking the database, and every original and its backup. Only the findings are written."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from rig.base.cores import in_threads
from rig.base.durable import PART_SUFFIX, part_of, sha256_of, whole_of
from rig.base.errors import BadInput
from rig.base.progress import Progress, no_progress
from rig.base.text import count, showable
from rig.protocol.problems import Fault
from rig.study.db.connection import DATABASE_FILE
from rig.study.db.models import Origin
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import IDENTITY_FILE, read_identity
from rig.study.locks import Work, is_running
from rig.study.photos.originals import arrival_of, is_raw, name_fits, relative, writer_of
from rig.study.safety.backup_marker import is_backup
from rig.study.safety.backup_status import (
    automatic_destination,
    last_used_destination,
    record_of,
    remember_flaws,
    updating_record,
)
from rig.study.safety.database_image import DatabaseImage, image_of
from rig.study.safety.frozen_versions import forgotten_versions, version_records
from rig.study.safety.home import other_owner
from rig.study.safety.inventory import Item, inventory
from rig.study.safety.soundness import sound_image
from rig.study.safety.version_store import record_path
from rig.study.settings_file import SETTINGS_FILE
from rig.study.storage_faults import DATABASE_DAMAGED

DESKTOP_LITTER = frozenset({".ds_store", ".directory", "thumbs.db", "desktop.ini"})
REPAIR = "Verify and repair."
RESTORE = "Repair takes it from the backup."
BROKEN_RULE = (
    "SELECT box, session, count(*) FROM capture WHERE state = 'accepted' "
    "GROUP BY box, session HAVING count(*) > 1 OR box IS NULL"
)


class FlawKind(StrEnum):
    DATABASE = "database"
    RULE = "rule"
    MISSING = "missing"
    CHANGED = "changed"
    UNRECORDED = "unrecorded"  # reached the disk, but not the database
    STRAY = "stray"
    FORGOTTEN = "forgotten"  # a frozen version that the database lacks
    UNSTORED = "unstored"  # a version of an earlier format, whose files are still to be stored
    BACKUP = "backup"


@dataclass(frozen=True)
class Flaw:
    kind: FlawKind
    path: str  # relative to the study
    message: str  # with the remedy
    capture: int | None = None


@dataclass(frozen=True)
class Verification:
    files: int
    size_bytes: int
    flaws: list[Flaw]
    repaired: list[Flaw] = field(default_factory=list)

    def summary(self, of: str) -> str:
        result = count(len(self.flaws), "flaw") if self.flaws else "all is well"
        size = f"{self.size_bytes / 1e6:,.0f} MB"
        return f"Checked {of} ({count(self.files, 'file')}, {size}): {result}."

    def lines(self) -> tuple[str, ...]:
        return (
            *(f"{flaw.path}: repaired; it was {flaw.kind}." for flaw in self.repaired),
            *(f"{flaw.path}: {flaw.message}" for flaw in self.flaws),
        )


def verify(study: StudyFolder, progress: Progress = no_progress) -> Verification:
    """Safe beside a running station, import or backup."""
    found = _verify_study(study, progress)
    remember_flaws(study.root, [showable(line) for line in found.lines()])
    if any(flaw.kind is FlawKind.DATABASE for flaw in found.flaws):
        return found
    return replace(found, flaws=[*found.flaws, *_backup_flaws(study, progress)])


def _verify_study(study: StudyFolder, progress: Progress) -> Verification:
    try:
        with sound_image(study.database) as image:
            items, flaws = inventory(image, study.root), list(_database_flaws(image))
    except Fault as fault:
        if DATABASE_DAMAGED not in fault.problems:
            raise
        return Verification(
            0, 0, [Flaw(FlawKind.DATABASE, DATABASE_FILE, DATABASE_DAMAGED.message)]
        )
    for done, flaw in enumerate(in_threads(partial(_file_flaw, study.root), items), start=1):
        flaws += filter(None, [flaw])
        progress(done, len(items))
    flaws += [*_identity_flaws(study), *_unknown_files(study, items), *_version_flaws(study)]
    return Verification(len(items), sum(item.size_bytes for item in items), flaws)


def _backup_flaws(study: StudyFolder, progress: Progress) -> Iterator[Flaw]:
    automatic = automatic_destination(study)
    backup = automatic or last_used_destination(study.root)
    if backup is None or record_of(study, backup).made_at is None:
        return
    if not automatic and not backup.is_dir():
        return  # a disk for backups by hand is kept elsewhere
    flaw = _what_backup_lacks(study, backup, progress)
    with updating_record(study, backup) as record:
        record.flaw = flaw
    if flaw:
        yield Flaw(FlawKind.BACKUP, str(backup), flaw)


def _what_backup_lacks(study: StudyFolder, backup: Path, progress: Progress) -> str:
    """Against its own database: to be behind the study is no flaw."""
    again = "Back up now."
    if not any(backup.glob("*")):
        return "The backup is not there. Plug in its disk, or set another destination."
    try:
        with sound_image(backup / DATABASE_FILE) as image:
            items, uid = inventory(image, backup), image.uid
    except Fault:
        return f"The backup's database is missing or cannot be read. {again}"
    if uid != study.identity.uid or other_owner(study.root, backup):
        return "Another study, or a copy of this one, backs up there now. Set another destination."
    bad = sum(
        not (backup / name).is_file() for name in (SETTINGS_FILE, f"{PHOTO_FOLDER}/{IDENTITY_FILE}")
    )
    for done, whole in enumerate(in_threads(lambda item: item.is_whole_in(backup), items), start=1):
        bad += not whole
        progress(done, len(items))
    return f"The backup has {count(bad, 'missing or changed file')}. {again}" if bad else ""


def _version_flaws(study: StudyFolder) -> Iterator[Flaw]:
    # A backup, like a version that is being frozen, gets its files before its database knows.
    if is_backup(study.root) or is_running(study.root, "release"):
        return
    for version in forgotten_versions(study):
        message = f"rig.db lacks frozen version {version}. {REPAIR}"
        yield Flaw(FlawKind.FORGOTTEN, record_path(version), message)
    for record in version_records(study):
        if record.unstored:
            message = f"The upgrade has not yet stored the files of this version. {REPAIR}"
            yield Flaw(FlawKind.UNSTORED, record_path(record.version), message)


def _database_flaws(image: DatabaseImage) -> Iterator[Flaw]:
    for link in image.broken_links():
        message = f"In rig.db, {link}. Run `rig restore-database`."
        yield Flaw(FlawKind.DATABASE, DATABASE_FILE, message)
    for box, day, number in image.rows(BROKEN_RULE):
        what = f"Box {box} has {number} accepted photos" if box else "An accepted photo has no box"
        yield Flaw(FlawKind.RULE, DATABASE_FILE, f"{what} on {day}. {REPAIR}")


def _file_flaw(root: Path, item: Item) -> Flaw | None:
    if item.is_whole_in(root):
        return None
    kind, what = FlawKind.CHANGED, "has changed or cannot be read"
    if not os.path.lexists(root / item.path):
        kind, what = FlawKind.MISSING, "is missing"
    owner = "a frozen version" if item.capture is None else f"photo {item.capture}"
    return Flaw(kind, item.path, f"A file of {owner} {what}. {RESTORE}", item.capture)


def _identity_flaws(study: StudyFolder) -> Iterator[Flaw]:
    file, ours = study.photos / IDENTITY_FILE, study.identity
    with suppress(BadInput, OSError):
        if (found := read_identity(study.photos)) and found.model_dump() == ours.model_dump():
            return
    kind = FlawKind.CHANGED if file.exists() else FlawKind.MISSING
    yield Flaw(kind, relative(study, file), f"The study's label code is {kind} here. {REPAIR}")


def _unknown_files(study: StudyFolder, items: list[Item]) -> Iterator[Flaw]:
    known, identity = {item.path for item in items}, study.photos / IDENTITY_FILE
    unknown = [
        path
        for folder, _, names in os.walk(study.photos)
        for name in names
        if name.lower() not in DESKTOP_LITTER
        and relative(study, path := Path(folder, name)) not in known
        and path not in (identity, part_of(identity))  # a kill can leave the second
    ]
    if not unknown:
        return
    # In this order: a writer that has let go of its lock has also committed.
    at_work = {work for work in set(map(writer_of, Origin)) if is_running(study.root, work)}
    with image_of(study.database) as image:
        items = inventory(image, study.root)
    known, hashes = {item.path for item in items}, {item.sha256 for item in items}
    for path in sorted(unknown):
        if relative(study, path) not in known:
            with suppress(FileNotFoundError):
                yield from _explain(study, path, hashes, at_work)


def _explain(
    study: StudyFolder, path: Path, hashes: set[str], at_work: set[Work]
) -> Iterator[Flaw]:
    is_part = path.name.startswith(".") and path.suffix == PART_SUFFIX
    arrival = arrival_of(whole_of(path) if is_part else path)
    if arrival and path.parent.parent == study.photos:
        sha256 = "" if is_part else sha256_of(path)
        if sha256 in hashes and (is_raw(path) or name_fits(path, sha256)):
            return  # a shot that was interrupted, and then imported from the card as well
        beside_photo = is_raw(path) and not all(map(is_raw, path.parent.glob(f"{path.stem}.*")))
        if is_part or beside_photo or name_fits(path, sha256):
            # In a backup, these are from a run that has not reached its database.
            if writer_of(arrival.origin) not in at_work and not is_backup(study.root):
                message = f"It was being saved when the work was interrupted. {REPAIR}"
                yield Flaw(FlawKind.UNRECORDED, relative(study, path), message)
            return
    message = "The study does not know this file. Move it out of photos/; import it if it belongs."
    yield Flaw(FlawKind.STRAY, relative(study, path), message)
