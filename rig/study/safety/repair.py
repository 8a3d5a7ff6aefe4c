"""Mending what `verify` finds. Damaged bytes are kept, under damaged/."""

from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from rig.base.durable import make_folder, write_checked
from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress, no_progress
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import IDENTITY_FILE
from rig.study.intake.inspector import Inspector
from rig.study.intake.recovery import recover_if_idle
from rig.study.photos.settle import settle
from rig.study.safety.backup import back_up
from rig.study.safety.backup_status import (
    automatic_destination,
    known_backups,
    last_used_destination,
    read_log,
    updating_record,
)
from rig.study.safety.frozen_versions import reinstate_versions
from rig.study.safety.inventory import Item, inventory, set_aside
from rig.study.safety.soundness import sound_image
from rig.study.safety.verify import BROKEN_RULE, RESTORE, Flaw, FlawKind, Verification, verify
from rig.study.storage_faults import writing_to_disk


def repair(
    study: StudyFolder, backup: Path | None = None, progress: Progress = no_progress
) -> Verification:
    """Verify and mend. Files come from `backup`, by default the study's own."""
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
        for flaw in found.flaws:
            if flaw.kind is FlawKind.BACKUP:
                with suppress(RigError):  # then the flaw is found again
                    back_up(study, Path(flaw.path), progress=progress)
        left = verify(study, progress)
        mended = [flaw for flaw in found.flaws if flaw not in left.flaws]
        found = replace(left, flaws=[_beyond(backup, f) for f in left.flaws], repaired=mended)
    _back_up_again(study)
    return found


def restore_item(study: StudyFolder, item: Item, backup: Path) -> None:
    """Does nothing unless the backup's file has the right hash."""
    if (data := item.bytes_in(backup)) is not None:
        with writing_to_disk():
            set_aside(study.root, [study.root / item.path], study.clock.now())
            write_checked(study.root / item.path, data)


def _mend(study: StudyFolder, backup: Path | None, flaws: list[Flaw]) -> None:
    paths = {flaw.path for flaw in flaws}
    reinstate_versions(study)
    with sound_image(study.database) as image:
        items, unsettled = inventory(image), image.rows(BROKEN_RULE)
    for item in items:
        if backup and item.path in paths:
            restore_item(study, item, backup)
    if f"{PHOTO_FOLDER}/{IDENTITY_FILE}" in paths:
        with writing_to_disk():
            make_folder(study.photos)
            study.keep_plan()
    with study.write() as db:
        for box, day, _ in unsettled:
            settle(db, box, date.fromisoformat(day))
    if any(flaw.kind is FlawKind.UNRECORDED for flaw in flaws):
        with closing(Inspector()) as inspector:
            recover_if_idle(study, inspector, "station", "import")


def _beyond(backup: Path | None, flaw: Flaw) -> Flaw:
    cause = f"{backup} has no good copy." if backup else "No backup is known."
    remedy = f"{cause} Repair from another backup, or import the photo from the camera's card."
    return replace(flaw, message=flaw.message.replace(RESTORE, remedy))


def _back_up_again(study: StudyFolder) -> None:
    """A backup that met a damaged original may still lack it."""
    for destination, record in read_log(study.root).items():
        if record.damaged:
            with updating_record(study, Path(destination)) as changed:
                changed.mark = None
