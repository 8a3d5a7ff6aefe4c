"""Bringing a database to this release's format. Revisions are numbered as their files are."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, StaticPool, create_engine, event

from rig.base.durable import write_checked
from rig.base.errors import RigError
from rig.base.locks import locked
from rig.protocol.problems import Fault, stops
from rig.study.db.connection import errors_mean_damage, explained, open_to_read
from rig.study.db.migrations.format_0001 import record_old_versions, store_files
from rig.study.safety.backup_marker import is_backup
from rig.study.safety.database_image import DatabaseImage, image_of
from rig.study.safety.version_store import sound_records
from rig.study.storage_faults import DATABASE_DAMAGED, DISK_FULL, DISK_READ_ONLY, writing_to_disk

FOLDER = Path(__file__).parent
SNAPSHOT_FOLDER = "snapshots"


def revisions() -> list[str]:
    return sorted(script.name[:4] for script in FOLDER.glob("versions/[0-9]*.py"))


def check_format(found: str) -> None:
    if not re.fullmatch("[0-9]{4}", str(found)):
        raise Fault(DATABASE_DAMAGED)
    if found not in (known := revisions()):
        message = (
            f"This study has format {found}, from a newer seedling-rig; this one knows "
            f"up to {known[-1]}. Upgrade seedling-rig. Nothing was changed."
        )
        raise Fault(stops("database_newer", message))


def make_current(path: Path, engine: Engine) -> None:
    """Refuse a newer format untouched; migrate an older one, keeping a copy first."""
    with errors_mean_damage(), closing(open_to_read(path)) as connection:
        (found,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    check_format(found)
    if found == (newest := revisions()[-1]):
        return
    root = path.parent
    with image_of(path) as image:
        try:
            with writing_to_disk(), locked(root):  # another process may be opening it too
                write_checked(
                    root / SNAPSHOT_FOLDER / f"before-format-{newest}.db", image.as_file()
                )
                record_old_versions(image, root)
                upgrade(engine)
        except Fault as fault:
            if not {DISK_FULL, DISK_READ_ONLY} & set(fault.problems):
                raise
            _read_from_memory(engine, image, fault)
            return
    for record in sound_records(root):
        if record.unstored and not is_backup(root):
            with suppress(RigError):  # verifying says so, and a repair or an export tries again
                store_files(root, record)


def _read_from_memory(engine: Engine, image: DatabaseImage, cause: Fault) -> None:
    """On a full or read-only disk, a study must still be read and backed up."""
    upgrade(create_engine("sqlite://", creator=lambda: image.connection, poolclass=StaticPool))
    data = image.as_file()

    def open_copy() -> Any:
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        connection.deserialize(data)
        return connection

    engine.dispose()
    engine.pool = NullPool(open_copy, dialect=engine.dialect)

    @event.listens_for(engine, "begin", insert=True)
    def refuse_changes(connection: Connection) -> None:
        if connection.get_execution_options().get("writes"):
            message = f"{cause} Then start seedling-rig again, so that it can upgrade this study."
            raise Fault(stops("database_older", message))


def upgrade(engine: Engine, revision: str = "head") -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with explained(), engine.execution_options(writes=True).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
