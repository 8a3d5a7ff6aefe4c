"""Mending what `verify` finds. Damaged bytes are kept, under damaged/."""

from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from sqlmodel import select

from rig.base.durable import make_folder, write_checked
from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress, no_progress
from rig.study.corrections.history import Author
from rig.study.db.migrations.format_0001 import store_files
from rig.study.db.models import Capture
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import IDENTITY_FILE
from rig.study.intake.inspector import Inspector
from rig.study.intake.record import record
from rig.study.intake.recovery import recover_if_idle
from rig.study.locks import exclusively
from rig.study.photos.originals import read_original
from rig.study.photos.settle import settle
from rig.study.safety.backup import back_up
from rig.study.safety.backup_marker import read_marker
from rig.study.safety.backup_status import (
    automatic_destination,
    known_backups,
    last_used_destination,
    read_log,
    updating_record,
)
from rig.study.safety.frozen_versions import forgotten_versions, note_freezing, version_records
from rig.study.safety.home import other_owner
from rig.study.safety.inventory import inventory, set_aside
from rig.study.safety.soundness import sound_image
from rig.study.safety.verify import BROKEN_RULE, RESTORE, Flaw, FlawKind, Verification, verify
from rig.study.safety.version_store import (
    KeptFile,
    read_record,
    record_path,
    recorded_versions,
    sound_record,
)
from rig.study.storage_faults import writing_to_disk


def repair(
    study: StudyFolder, backup: Path | None = None, progress: Progress = no_progress
) -> Verification:
    """Verify and mend. Files come from `backup`, by default the study's own, or from an export."""
    exports = []
    if backup and (backup / "datapackage.json").is_file():
        exports, backup = [backup], None
    if backup and not (backup / PHOTO_FOLDER).is_dir():
        raise BadInput(f"{backup} is no backup: it has no photos/. Check that its disk is mounted.")
    backup = backup or automatic_destination(study) or last_used_destination(study.root)
    # A copy may read its original's backup, since a file is taken only if its hash is right.
    backup = backup or next(iter(known_backups(study.root)), None)
    found = verify(study, progress)
    kinds = {flaw.kind for flaw in found.flaws}
    if FlawKind.DATABASE in kinds:  # so its hashes cannot be trusted either
        return found
    if kinds - {FlawKind.STRAY}:
        _mend(study, backup, found.flaws)
        causes = _store_old_versions(study, exports)
        for flaw in found.flaws:
            if flaw.kind is FlawKind.BACKUP:
                with suppress(RigError):  # then the flaw is found again
                    back_up(study, Path(flaw.path), progress=progress)
        left = verify(study, progress)
        mended = [flaw for flaw in found.flaws if flaw not in left.flaws]
        flaws = [_beyond(backup, flaw, causes) for flaw in left.flaws]
        found = replace(left, flaws=flaws, repaired=mended)
    _back_up_again(study, stored=any(flaw.kind is FlawKind.UNSTORED for flaw in found.repaired))
    return found


def take_files(study: StudyFolder, backup: Path, damaged: Collection[str] = ()) -> None:
    """Those that the study lacks, and the `damaged` ones."""
    if _is_own(study, backup):  # since no hash in the study vouches for a version's record
        for version in recorded_versions(backup):
            if not sound_record(study.root, version) and (file := sound_record(backup, version)):
                _take_file(study, file, backup)
                damaged = {*damaged, *(kept.path for kept in read_record(backup, version).needs)}
    with sound_image(study.database) as image:
        items = inventory(image, study.root)
    for item in items:
        suspect = item.path in damaged or not (study.root / item.path).exists()
        if suspect and not item.is_whole_in(study.root):
            _take_file(study, item, backup)


def catch_up_with_versions(study: StudyFolder, inspector: Inspector) -> tuple[list[str], int]:
    """For a database that is older than a frozen version. Returns those, and the photos taken in.

    Each photo gets the number that the version gave it, and no other photo gets such a number.
    """
    forgotten, taken_in, settings = forgotten_versions(study), 0, study.settings
    with study.read() as db:
        known = set(db.exec(select(Capture.path)))
    photos = {n: photo for each in version_records(study) for n, photo in each.photos.items()}
    for number, photo in sorted(photos.items()):
        if photo.path not in known:
            if (file := study.root / photo.path).is_file() and (original := read_original(file)):
                _use_up_numbers(study, number - 1)
                record(study, settings, original, inspector.look(file, settings))
                taken_in += 1
            _use_up_numbers(study, number)
    for version in forgotten:
        note_freezing(study, Author("seedling-rig", "The database was older than it."), version)
    return forgotten, taken_in


def _use_up_numbers(study: StudyFolder, last: int) -> None:
    with study.write() as db:
        run = db.connection().exec_driver_sql
        mine = "FROM sqlite_sequence WHERE name = 'capture'"
        if last > (run(f"SELECT seq {mine}").scalar() or 0):
            run(f"DELETE {mine}")
            run("INSERT INTO sqlite_sequence VALUES ('capture', ?)", (last,))


def _is_own(study: StudyFolder, backup: Path) -> bool:
    marker = read_marker(backup)
    return bool(marker and marker.uid == study.identity.uid) and not other_owner(study.root, backup)


def _take_file(study: StudyFolder, file: KeptFile, backup: Path) -> None:
    """Does nothing unless the backup's file has the right hash."""
    if (data := file.bytes_in(backup)) is not None:
        with writing_to_disk():
            set_aside(study.root, [study.root / file.path], study.clock.now())
            write_checked(study.root / file.path, data)


def _mend(study: StudyFolder, backup: Path | None, flaws: list[Flaw]) -> None:
    paths = {flaw.path for flaw in flaws}
    if backup:
        take_files(study, backup, paths)
    if f"{PHOTO_FOLDER}/{IDENTITY_FILE}" in paths:
        with writing_to_disk():
            make_folder(study.photos)
            study.keep_plan()
    with study.write() as db:
        for box, day, _ in db.connection().exec_driver_sql(BROKEN_RULE).all():
            settle(db, box, date.fromisoformat(day))
    with closing(Inspector()) as inspector:
        if forgotten_versions(study):
            with exclusively(study.root, "release"):
                catch_up_with_versions(study, inspector)
        if any(flaw.kind is FlawKind.UNRECORDED for flaw in flaws):
            recover_if_idle(study, inspector, "station", "import")


def _store_old_versions(study: StudyFolder, exports: list[Path]) -> dict[str, str]:
    """Returns what is in the way of each that stays unstored, by the path of its record."""
    causes = {}
    for version in version_records(study):
        try:
            if version.unstored:
                store_files(study.root, version, exports)
        except RigError as error:
            causes[record_path(version.version)] = str(error)
    return causes


def _beyond(backup: Path | None, flaw: Flaw, causes: dict[str, str]) -> Flaw:
    cause = f"{backup} has no good copy." if backup else "No backup is known."
    card = ", or import the photo from the camera's card" if flaw.capture else ""
    message = flaw.message.replace(RESTORE, f"{cause} Repair from another backup{card}.")
    return replace(flaw, message=causes.get(flaw.path, message))


def _back_up_again(study: StudyFolder, stored: bool) -> None:
    """A backup lacks files that were just `stored`, and may lack an original that was damaged."""
    for destination, past in read_log(study.root).items():
        if stored or past.damaged:
            with updating_record(study, Path(destination)) as changed:
                changed.mark = None
