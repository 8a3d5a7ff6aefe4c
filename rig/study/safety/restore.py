"""Putting a snapshot or a backup in the place of a damaged or lost rig.db."""

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from rig.base.clock import Clock
from rig.base.durable import write_checked
from rig.base.errors import BadInput, RigError
from rig.protocol.problems import Fault
from rig.protocol.settings_file import SETTINGS_FILE, load_settings
from rig.study.creation import read_identity
from rig.study.database import DATABASE_FILE, database_files
from rig.study.folder import PHOTO_FOLDER, Study
from rig.study.intake.inspector import Inspector
from rig.study.intake.recovery import recover
from rig.study.locks import AlreadyRunning, exclusively
from rig.study.migrations import SNAPSHOT_FOLDER
from rig.study.models import Origin
from rig.study.safety.backup_status import absolute, read_log
from rig.study.safety.inventory import inventory, set_aside
from rig.study.safety.repair import restore_item
from rig.study.safety.snapshots import snapshot_if_due
from rig.study.safety.soundness import sound_image
from rig.study.storage_faults import DATABASE_DAMAGED, writing_to_disk


@dataclass(frozen=True)
class Restored:
    source: Path
    set_aside: Path | None  # the folder that holds the old database
    taken_in: int  # photos newer than the source


def restore_database(
    root: Path, source: Path | None = None, clock: Clock | None = None
) -> Restored:
    """`source` is a snapshot or a backup's folder. Default: the newest sound one of either."""
    clock, database = clock or Clock(), root / DATABASE_FILE
    with ExitStack() as stack, writing_to_disk():
        try:
            stack.enter_context(exclusively(root, "station"))
            stack.enter_context(exclusively(root, "import"))
        except AlreadyRunning:
            raise RigError("A station or an import is running here. Stop it first.") from None
        source = _checked(root, source) if source else _newest(root)
        known = [_revision(root, file) or 0 for file in (source, *_candidates(root))]
        with sound_image(source) as image:
            image.rows(f"PRAGMA user_version = {max(known) + 1}")  # newer than every copy
            data, items = image.as_file(), inventory(image)
        aside = set_aside(root, database_files(database), clock.now())
        write_checked(database, data)
        with Study(root, clock) as study, closing(Inspector()) as inspector:
            for item in items:
                if not (root / item.path).exists():
                    restore_item(study, item, source.parent)
            taken_in = recover(study, inspector, set(Origin))
            snapshot_if_due(study, closing=True)
    return Restored(source, aside if aside.exists() else None, len(taken_in))


def _checked(root: Path, source: Path) -> Path:
    file = source / DATABASE_FILE if source.is_dir() else source
    if _revision(root, file) is None:
        raise BadInput(f"{file} is no sound database of this study. Name a snapshot or a backup.")
    return file


def _newest(root: Path) -> Path:
    if _revision(root, root / DATABASE_FILE) is not None:
        raise BadInput("rig.db is sound. To replace it all the same, name the copy with --from.")
    sound = [(r, file) for file in _candidates(root) if (r := _revision(root, file)) is not None]
    if not sound:
        raise RigError(
            "There is no sound snapshot or backup. Name a backup with --from; or move rig.db "
            "aside, and rebuild it here with `rig init .` and `rig import photos`."
        )
    return max(sound)[1]


def _candidates(root: Path) -> list[Path]:
    backups = {Path(folder) for folder in read_log(root)}
    with suppress(BadInput):
        if destination := load_settings(root / SETTINGS_FILE).backup.destination.strip():
            backups.add(absolute(Path(destination), root))
    return [*(root / SNAPSHOT_FOLDER).glob("*.db"), *(b / DATABASE_FILE for b in backups)]


def _revision(root: Path, file: Path) -> int | None:
    """None unless it is a sound database of this study."""
    identity = None
    with suppress(BadInput):
        identity = read_identity(root / PHOTO_FOLDER)
    if not file.is_file():
        return None
    try:
        with sound_image(file) as image:
            is_ours = identity is None or identity.uid == image.uid
            return image.revision if is_ours and not image.broken_links() else None
    except Fault as fault:
        if DATABASE_DAMAGED in fault.problems:
            return None
        raise
