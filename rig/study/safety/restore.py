"""Replacing a damaged or lost rig.db: with a snapshot or a backup, or else from photos/."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rig.base.clock import Clock
from rig.base.durable import write_checked
from rig.base.errors import BadInput, RigError
from rig.base.text import count, spans
from rig.protocol.problems import Fault
from rig.study.creation import PLAN_NOT_KEPT, write_database
from rig.study.db.connection import DATABASE_FILE, database_files
from rig.study.db.migrations import SNAPSHOT_FOLDER
from rig.study.db.migrations.format_0001 import record_old_versions
from rig.study.db.models import Origin
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import read_identity, read_kept_plan
from rig.study.intake.inspector import Inspector
from rig.study.intake.recovery import recover
from rig.study.locks import AlreadyRunning, exclusively
from rig.study.safety.backup_status import home_of, own_backups, remember_flaws, standing_flaws
from rig.study.safety.home import other_owner
from rig.study.safety.inventory import set_aside
from rig.study.safety.repair import catch_up_with_versions, take_files
from rig.study.safety.snapshots import snapshot_if_due
from rig.study.safety.soundness import sound_image
from rig.study.storage_faults import DATABASE_DAMAGED, refuse_network_disk, writing_to_disk

NOT_REBUILT = (
    "A rebuild cannot bring back corrections to photos (refiled, excluded, accepted or redated), "
    "boxes that were typed or scanned by hand, notes, operators, calibrations, marks on plants, "
    "or the history. Each photo is filed by its label again, and may have another number. "
    "Go through Review, redo those, and run `rig verify`."
)


@dataclass
class Restored:
    source: Path | None  # None if it was rebuilt from photos/
    set_aside: Path | None  # the folder that holds the old database
    taken_in: int = 0  # photos newer than the source
    versions: list[str] = field(default_factory=list)  # frozen since the source, and kept
    replanned: list[int] = field(default_factory=list)  # boxes whose plan went back with it
    unread: list[Path] = field(default_factory=list)  # backups that might have been newer

    def lines(self) -> Iterator[str]:
        if self.source:
            newer = count(self.taken_in, "newer photo")
            yield f"Restored rig.db from {self.source}, and took in {newer}."
        else:
            yield (
                "There is no sound snapshot or backup, so rig.db was rebuilt from "
                f"{count(self.taken_in, 'photo')} and the plan that is kept beside them."
            )
        if self.set_aside:
            yield f"The old database is in {self.set_aside}."
        for version in self.versions:
            yield f"Version {version} stays frozen as it was."
        if self.replanned:
            yield f"The plan is an older one for these boxes: {spans(self.replanned)}. Check them."
        for backup in self.unread:
            yield (
                f"The backup at {backup} could not be read. If it is only unplugged, plug it in "
                f"and run `rig restore-database --from {backup}`."
            )
        redo = "Redo any correction that `rig history` lacks, and run `rig verify`."
        yield redo if self.source else NOT_REBUILT


def restore_database(
    root: Path, source: Path | None = None, clock: Clock | None = None
) -> Restored:
    """`source` is a snapshot or a backup's folder. Default: the newest sound one of either."""
    root, clock = root.resolve(), clock or Clock()
    database = root / DATABASE_FILE
    refuse_network_disk(root)
    with ExitStack() as stack, writing_to_disk():
        try:
            stack.enter_context(exclusively(root, "station"))
            stack.enter_context(exclusively(root, "import"))
            stack.enter_context(exclusively(root, "release"))
        except AlreadyRunning:
            raise RigError(
                "A station, an import or an export is running here. Stop it first."
            ) from None
        source = _checked(root, source) if source else None
        if source is None and _revision(root, database) is not None:
            raise BadInput(
                "rig.db is sound. To replace it all the same, name the copy with --from."
            )
        backups = own_backups(root)
        copies = [*(root / SNAPSHOT_FOLDER).glob("*.db"), *(b / DATABASE_FILE for b in backups)]
        sound = _newest_first(root, [*copies, *([source, database] if source else [])])
        for file in sound:
            with sound_image(file) as image:
                record_old_versions(image, root)
        plan = _kept_plan(root)
        source = source or next(iter(sound), None)
        if source:
            aside = _put_in_place(root, source, max(sound.values()) + 1, clock)
        else:
            aside = _rebuild(root, clock)
        done = Restored(source, aside if aside.exists() else None)
        if source is None:
            done.unread = backups
        with StudyFolder(root, clock) as study, closing(Inspector()) as inspector:
            for folder in {file.parent for file in sound} - {root, root / SNAPSHOT_FOLDER}:
                take_files(study, folder)
            done.versions, released = catch_up_with_versions(study, inspector)
            done.taken_in = released + len(recover(study, inspector, set(Origin)))
            study.keep_plan()
            snapshot_if_due(study, closing=True)
        now = _kept_plan(root)
        done.replanned = [box for box in plan if plan[box] != now.get(box)]
        remember_flaws(root, [f for f in standing_flaws(root) if not f.startswith(DATABASE_FILE)])
    return done


def _put_in_place(root: Path, source: Path, revision: int, clock: Clock) -> Path:
    with sound_image(source) as image:
        image.rows(f"PRAGMA user_version = {revision}")  # newer than every copy
        data = image.as_file()
    aside = set_aside(root, database_files(root / DATABASE_FILE), clock.now())
    write_checked(root / DATABASE_FILE, data)
    return aside


def _rebuild(root: Path, clock: Clock) -> Path:
    identity, plan = read_identity(root / PHOTO_FOLDER), read_kept_plan(root / PHOTO_FOLDER)
    if identity is None or plan is None:
        raise RigError(
            f"There is no sound snapshot or backup. {PLAN_NOT_KEPT} Name a backup with --from; or "
            "move rig.db and snapshots/ aside, run `rig init . --plan FILE` with the study's own "
            "plan, and then `rig import photos`."
        )
    aside = set_aside(root, database_files(root / DATABASE_FILE), clock.now())
    write_database(root / DATABASE_FILE, identity, plan)
    return aside


def _kept_plan(root: Path) -> dict[int, object]:
    with suppress(BadInput):
        return {box.number: box.model_dump() for box in read_kept_plan(root / PHOTO_FOLDER) or ()}
    return {}


def _checked(root: Path, source: Path) -> Path:
    file = source / DATABASE_FILE if source.is_dir() else source
    if _revision(root, file) is None:
        raise BadInput(f"{file} is no sound database of this study. Name a snapshot or a backup.")
    if (owner := other_owner(root, file.parent)) and owner != home_of(root).original:
        raise BadInput(
            f"{file.parent} is the backup of {owner}, another copy of this study. "
            "Name one of this folder's own snapshots or backups."
        )
    return file


def _newest_first(root: Path, files: list[Path]) -> dict[Path, int]:
    """The sound ones, with their revisions."""
    sound = [(r, file) for file in files if (r := _revision(root, file)) is not None]
    return {file: revision for revision, file in sorted(sound, reverse=True)}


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
