"""A study: one folder with rig.toml, rig.db and photos/."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Self

from sqlalchemy import event
from sqlmodel import Session, select

from rig.base.clock import Clock
from rig.base.durable import write_durably
from rig.base.errors import BadInput
from rig.base.locks import locked
from rig.protocol.days import session_day
from rig.protocol.problems import Fault
from rig.protocol.settings import Settings
from rig.study.db.connection import DATABASE_FILE, connect, transaction
from rig.study.db.migrations import make_current
from rig.study.db.models import Box, Identity
from rig.study.identity_file import IDENTITY_FILE, identity_file
from rig.study.safety.backup_marker import is_backup
from rig.study.settings_file import SETTINGS_FILE, load_settings, study_root
from rig.study.storage_faults import refuse_network_disk

PHOTO_FOLDER = "photos"
DERIVED_FOLDER = "derived"  # can be deleted and rebuilt
EXPORT_FOLDER = "exports"


class StudyFolder:
    def __init__(self, root: Path, clock: Clock | None = None) -> None:
        self.root = root.resolve()
        self.clock = clock or Clock()
        self.photos = self.root / PHOTO_FOLDER
        self.derived = self.root / DERIVED_FOLDER
        self.measurements = self.derived / "measurements.db"
        self.database = self.root / DATABASE_FILE
        self.settings_file = self.root / SETTINGS_FILE
        self._loaded: tuple[object, Settings] | None = None
        self._load_settings()
        if not is_backup(self.root):  # which has no write-ahead log
            refuse_network_disk(self.root)
        self._engine = connect(self.database)
        try:
            make_current(self.database, self._engine)
        except BaseException:
            self.close()  # a console tries again and again, while the file may be replaced
            raise

    @classmethod
    def find(cls, start: Path, clock: Clock | None = None) -> Self:
        return cls(study_root(start), clock)

    @property
    def settings(self) -> Settings:
        """As rig.toml stands now."""
        return self._load_settings()

    @property
    def identity(self) -> Identity:
        with self.read() as db:
            return db.exec(select(Identity)).one()

    @property
    def revision(self) -> int:
        """Counts every transaction that has changed any table."""
        with self.read() as db:
            return int(db.connection().exec_driver_sql("PRAGMA user_version").scalar_one())

    @property
    def name(self) -> str:
        return self.settings.study.name or self.root.name

    def today(self) -> date:
        return session_day(self.clock.now(), self.settings.study)

    def read(self) -> AbstractContextManager[Session]:
        return transaction(self._engine, writes=False)

    @contextmanager
    def write(self) -> Iterator[Session]:
        changed: set[type] = set()

        def note_changes(db: Session, _: object) -> None:
            changed.update(map(type, (*db.new, *db.dirty, *db.deleted)))

        with transaction(self._engine, writes=True) as db:
            event.listen(db, "after_flush", note_changes)
            yield db
        if Box in changed:
            with suppress(OSError, Fault):  # the change stands, and the next snapshot tries again
                self.keep_plan()

    def keep_plan(self) -> None:
        """Bring the copy of the plan that lies among the photos up to date."""
        file = self.photos / IDENTITY_FILE
        with locked(self.photos), self.read() as db:
            data = identity_file(db)
            if not file.is_file() or file.read_bytes() != data:
                write_durably(file, data)

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _load_settings(self) -> Settings:
        try:
            stat = self.settings_file.stat()
            version = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
            if self._loaded is None or self._loaded[0] != version:
                self._loaded = (version, load_settings(self.settings_file))
        except OSError as error:
            message = f"Cannot read {self.settings_file}: {error.strerror}. Put it back."
            raise BadInput(message) from error
        return self._loaded[1]
