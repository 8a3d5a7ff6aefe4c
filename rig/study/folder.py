"""A study: one folder with rig.toml, rig.db and photos/."""

from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import Self

from sqlmodel import Session, select

from rig.base.clock import Clock
from rig.base.errors import BadInput
from rig.protocol.days import session_day
from rig.protocol.problems import Fault, stops
from rig.protocol.settings import Settings
from rig.protocol.settings_file import SETTINGS_FILE, find_study_folder, load_settings
from rig.study.database import DATABASE_FILE, connect, transaction
from rig.study.migrations import make_current
from rig.study.models import Identity

PHOTO_FOLDER = "photos"
DERIVED_FOLDER = "derived"  # can be deleted and rebuilt
EXPORT_FOLDER = "exports"


def study_root(start: Path) -> Path:
    root = find_study_folder(start)
    if root is None:
        raise BadInput(
            f"{start.resolve()} is not in a study. Go to one, name one with `rig -C DIR`, "
            "or start one with `rig init DIR`."
        )
    return root


class Study:
    def __init__(self, root: Path, clock: Clock | None = None) -> None:
        self.root = root.resolve()
        self.clock = clock or Clock()
        self.photos = self.root / PHOTO_FOLDER
        self.derived = self.root / DERIVED_FOLDER
        self.database = self.root / DATABASE_FILE
        self.settings_file = self.root / SETTINGS_FILE
        self._loaded: tuple[object, Settings] | None = None
        self._load_settings()
        if not self.database.is_file():
            message = (
                f"{self.database} is missing. Run `rig restore-database`, which takes the "
                "newest snapshot or backup."
            )
            raise Fault(stops("database_missing", message))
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
    def name(self) -> str:
        return self.settings.study.name or self.root.name

    def today(self) -> date:
        return session_day(self.clock.now(), self.settings.study)

    def read(self) -> AbstractContextManager[Session]:
        return transaction(self._engine, writes=False)

    def write(self) -> AbstractContextManager[Session]:
        return transaction(self._engine, writes=True)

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
