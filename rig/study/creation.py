"""Starting a study."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from rig.base.clock import Clock
from rig.base.durable import make_folder, replacing, write_durably
from rig.base.errors import BadInput
from rig.protocol.payload import new_study_code
from rig.protocol.settings import Settings
from rig.study.db.connection import DATABASE_FILE, connect, database_files, transaction
from rig.study.db.migrations import SNAPSHOT_FOLDER, upgrade
from rig.study.db.models import Box, Identity
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.identity_file import read_identity, read_kept_plan, write_identity
from rig.study.photos.originals import arrival_of
from rig.study.plans.changes import planned_rows
from rig.study.plans.file import PlannedBox, aarhus_plan
from rig.study.safety.backup_status import home_of
from rig.study.safety.version_store import recorded_versions
from rig.study.schedule.past_rules import remember_rules
from rig.study.settings_file import SETTINGS_FILE, load_settings, render_settings
from rig.study.storage_faults import refuse_network_disk

PLAN_NOT_KEPT = "No plan is kept beside these photos, so nothing says which species each box holds."


def create_study(
    root: Path,
    settings: Settings,
    plan: Sequence[PlannedBox],
    *,
    practice: bool = False,
    clock: Clock | None = None,
) -> StudyFolder:
    """A rig.toml or photos/ already in `root` is kept: that is how a lost database is rebuilt."""
    clock = clock or Clock()
    database = root / DATABASE_FILE
    if database.exists():
        raise BadInput(f"{root} is a study already. Choose another folder.")
    refuse_network_disk(root)
    if any((root / SNAPSHOT_FOLDER).glob("*.db")) or recorded_versions(root):
        raise BadInput(
            f"{root} is a study that has lost its rig.db, and a new one would forget its past. "
            "Run `rig restore-database` there."
        )
    boxes = _first_boxes(root / PHOTO_FOLDER, plan)
    identity = read_identity(root / PHOTO_FOLDER) or Identity(
        uid=uuid.uuid4().hex, code=new_study_code(), practice=practice, created_at=clock.now()
    )
    try:
        if (root / SETTINGS_FILE).exists():
            load_settings(root / SETTINGS_FILE)  # a faulty one is refused before anything is made
        make_folder(root / PHOTO_FOLDER)
        write_identity(root / PHOTO_FOLDER, identity, boxes)
        if not (root / SETTINGS_FILE).exists():
            write_durably(root / SETTINGS_FILE, render_settings(settings).encode())
        write_database(database, identity, boxes)
    except OSError as error:
        raise BadInput(f"Cannot make {root}: {error.strerror}. Choose another folder.") from error
    home_of(root.resolve())  # from now on, a copy can tell that it is one
    study = StudyFolder(root, clock)
    with study.write() as db:
        remember_rules(db, study)
    return study


def write_database(database: Path, identity: Identity, boxes: Sequence[Box]) -> None:
    with replacing(database) as part:
        for leftover in (*database_files(database), *database_files(part)):
            leftover.unlink(missing_ok=True)
        part.touch()
        engine = connect(part, must_write=True)
        try:
            upgrade(engine)
            with transaction(engine, writes=True) as db:
                db.add_all([identity, *boxes])
        finally:
            engine.dispose()


def _first_boxes(photos: Path, plan: Sequence[PlannedBox]) -> list[Box]:
    """Photos that are there already were taken under a plan, and no other may name them."""
    kept, is_default = read_kept_plan(photos), list(plan) == aarhus_plan()
    has_photos = any(map(arrival_of, photos.glob("*/*")))
    if kept is not None and is_default:
        return kept
    if has_photos and kept is not None:
        raise BadInput(
            f"{photos} keeps the plan that its photos were taken under. "
            "Name no plan now; `rig plan FILE` can change it afterwards."
        )
    if has_photos and is_default:
        raise BadInput(f"{PLAN_NOT_KEPT} Name the study's own: `rig init DIR --plan FILE`.")
    return planned_rows(plan, {})
