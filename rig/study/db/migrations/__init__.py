"""Bringing a database to this release's format. Revisions are numbered as their files are."""

import re
from contextlib import closing
from pathlib import Path

from sqlalchemy import Engine

from rig.base.durable import write_checked
from rig.protocol.problems import Fault, stops
from rig.study.db.connection import errors_mean_damage, explained, open_to_read
from rig.study.safety.database_image import image_of
from rig.study.storage_faults import DATABASE_DAMAGED, writing_to_disk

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
    if found != (newest := revisions()[-1]):
        kept = path.parent / SNAPSHOT_FOLDER / f"before-format-{newest}.db"
        with writing_to_disk(), image_of(path) as image:
            write_checked(kept, image.as_file())
        upgrade(engine)


def upgrade(engine: Engine, revision: str = "head") -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with explained(), engine.execution_options(writes=True).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
