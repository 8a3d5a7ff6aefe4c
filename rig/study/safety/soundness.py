"""Whether a database can be trusted as the source of a snapshot, a backup or a repair."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlmodel import SQLModel

import rig.study.db.models  # noqa: F401 (fills the metadata)
from rig.protocol.problems import Fault
from rig.study.db.connection import errors_mean_damage
from rig.study.db.migrations import check_format, revisions
from rig.study.safety.database_image import DatabaseImage, image_of
from rig.study.storage_faults import DATABASE_DAMAGED


@contextmanager
def sound_image(path: Path) -> Iterator[DatabaseImage]:
    """Raises a Fault if the database is damaged, or from a newer version."""
    with image_of(path) as image:
        with errors_mean_damage():
            if image.rows("PRAGMA integrity_check") != [("ok",)] or not image.uid:
                raise Fault(DATABASE_DAMAGED)
            check_format(image.format)
            image.broken_links()  # fails if the schema itself is damaged
            if image.format == revisions()[-1]:
                _read_every_value(image)
        yield image


def _read_every_value(image: DatabaseImage) -> None:
    """SQLite checks its own structure, but not that a date, a state or JSON still parses."""
    with image.read() as db:
        for table in SQLModel.metadata.tables.values():
            deque(db.connection().execute(table.select()), maxlen=0)
