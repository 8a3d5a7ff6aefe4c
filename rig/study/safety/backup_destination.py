"""Whether a folder may receive a study's backup. Nothing here writes."""

import os
import re
from contextlib import suppress
from pathlib import Path

from rig.base.durable import part_of
from rig.base.errors import BadInput
from rig.base.text import count
from rig.protocol.problems import Fault, stops
from rig.study.db.connection import DATABASE_FILE
from rig.study.folder import PHOTO_FOLDER
from rig.study.identity_file import read_identity
from rig.study.locks import is_running
from rig.study.safety.backup_marker import MARKER_FILE, is_backup, read_marker
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.home import HOME_FILE, other_owner
from rig.study.safety.soundness import sound_image
from rig.study.storage_faults import DATABASE_DAMAGED

FSTAB = Path("/etc/fstab")
REMOVABLE_DISKS = (Path("/media"), Path("/run/media"), Path("/mnt"))
# What an empty disk holds, and what a first backup leaves if it is killed at once.
NOT_CONTENT = re.compile(
    r"lost\+found|System Volume Information|\$RECYCLE\.BIN|\.(Trash.*|Spotlight.*|fseventsd)"
    rf"|\.DS_Store|{re.escape(part_of(Path(MARKER_FILE)).name)}"
)
_PHOTOS = "SELECT sha256, recorded_at FROM capture"
_CORRECTIONS = "SELECT id, at, who, action, summary FROM history"


def check_destination(
    root: Path, uid: str | None, destination: Path, *, used_before: bool = False, new: bool = False
) -> None:
    """`new` is a person's word that an empty place is meant, and is no unmounted disk."""
    root, real = root.resolve(), destination.resolve()
    if real.is_relative_to(root) or root.is_relative_to(real):
        where = "is in the study" if real.is_relative_to(root) else "holds the study"
        raise BadInput(f"{destination} {where}. Name a folder on another disk.")
    if real.exists() and not real.is_dir():
        raise BadInput(f"{destination} is a file. Name a folder on another disk.")
    if real.is_dir() and not all(NOT_CONTENT.fullmatch(entry.name) for entry in real.iterdir()):
        _check_owner(root, uid, real)
    elif not new and (cause := _why_unmounted(real, used_before)):
        message = f"{cause} Plug in and mount the backup disk. Or choose to start anew there."
        raise Fault(stops("backup_unmounted", message))


def check_history(ours: DatabaseImage, destination: Path) -> bool:
    """Refuse to replace a database that knows more than ours. False if it is beyond reading."""
    if not (destination / DATABASE_FILE).exists():
        return False
    try:
        with sound_image(destination / DATABASE_FILE) as theirs:
            if theirs.uid != ours.uid:
                raise _another_study(destination)
            photos, corrections = (
                len(set(theirs.rows(query)) - set(ours.rows(query)))
                for query in (_PHOTOS, _CORRECTIONS)
            )
    except Fault as fault:
        if DATABASE_DAMAGED in fault.problems:
            return False
        raise
    if photos or corrections:
        message = (
            f"{destination} has records that this study lacks ({count(photos, 'photo')}, "
            f"{count(corrections, 'correction')}), so it was left as it is. Back up to a new "
            f"folder, or take its history with `rig restore-database --from {destination}`."
        )
        raise Fault(stops("backup_ahead", message))
    return True


def _check_owner(root: Path, uid: str | None, destination: Path) -> None:
    marker = read_marker(destination)
    owner = marker or read_identity(destination / PHOTO_FOLDER)
    if owner is None:
        raise BadInput(
            f"{destination} holds other files, and is no backup. Name a new or empty folder."
        )
    if owner.uid != uid:
        raise _another_study(destination)
    if is_running(destination, "station"):
        raise Fault(stops("backup_in_use", f"A station is running on {destination}. Stop it."))
    if is_backup(root) and not is_backup(destination):
        raise BadInput(
            f"{destination} is the working study, and this is its backup. "
            "To mend the study, verify and repair it there."
        )
    if (destination / HOME_FILE).exists() and not is_backup(destination):
        raise BadInput(
            f"{destination} is a working copy of this study. Name a new or empty folder."
        )
    twin, ours = other_owner(root, destination), read_marker(root)
    if twin and not (is_backup(root) and ours and ours.source == str(twin)):
        raise belongs_to(twin, destination)


def belongs_to(owner: Path, destination: Path) -> Fault:
    message = (
        f"Backups of {owner}, another copy of this study, go to {destination}. Name a new or "
        "empty folder. Or, if this folder is to take that one's place, move that one away first."
    )
    return Fault(stops("backup_of_another_copy", message))


def _another_study(destination: Path) -> BadInput:
    return BadInput(f"{destination} holds another study. Name a new or empty folder.")


def _why_unmounted(destination: Path, used_before: bool) -> str | None:
    """An unmounted disk leaves a missing or empty folder, on the computer's own disk."""
    if used_before:
        return f"The earlier backup is not at {destination}."
    if not destination.parent.is_dir():
        return f"There is no folder {destination.parent}."
    for mount_point in _listed_mount_points():
        if destination.is_relative_to(mount_point) and not os.path.ismount(mount_point):
            return f"No disk is mounted at {mount_point}."
    for disks in REMOVABLE_DISKS:
        above = (p for p in (destination, *destination.parents) if p.is_relative_to(disks))
        if destination.is_relative_to(disks) and not any(map(os.path.ismount, above)):
            return f"No disk is mounted at {destination}."
    return None


def _listed_mount_points() -> list[Path]:
    with suppress(OSError):
        lines = (line.split() for line in FSTAB.read_text(errors="replace").splitlines())
        return [Path(f[1].replace(r"\040", " ")) for f in lines if f[1:] and f[0][0] != "#"]
    return []
