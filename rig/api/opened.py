"""What every subject of an open study builds on."""

import getpass
import logging
import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Self

from rig.api.parameters import Day, File
from rig.base.errors import RigError
from rig.base.progress import Progress, no_progress

if TYPE_CHECKING:
    from rig.protocol.settings import Settings
    from rig.study.corrections.history import Author
    from rig.study.db.models import Identity
    from rig.study.folder import StudyFolder

warn = logging.getLogger("rig.api").warning


class Opened:
    def __init__(self, folder: StudyFolder, progress: Progress = no_progress) -> None:
        self._folder, self._progress = folder, progress
        self._lock = threading.RLock()
        self._answers: tuple[Hashable, dict[object, Any]] = (None, {})

    @property
    def path(self) -> Path:
        return self._folder.root

    @property
    def name(self) -> str:
        return self._folder.name

    @property
    def identity(self) -> Identity:
        return self._folder.identity

    @property
    def settings(self) -> Settings:
        """As rig.toml stands now."""
        return self._folder.settings

    def today(self) -> date:
        return self._folder.today()

    def revision(self) -> Hashable:
        """Differs after any change, by any process, and each minute, as days and sessions end."""
        return self._folder.revision, self.settings, self._folder.clock.now().timestamp() // 60

    def cached[Answer](self, query: Callable[[Self], Answer]) -> Answer:
        """A method's answer, kept until the study changes. Do not change what it returns."""
        with self._lock:
            if (revision := self.revision()) != self._answers[0]:
                self._answers = (revision, {})
            if query not in (answers := self._answers[1]):
                answers[query] = query(self)
            answer: Answer = answers[query]
            return answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.close()

    def _day(self, given: Day) -> date | None:
        from rig.base.dates import parse_date

        return None if given is None else parse_date(str(given), self.today())

    def _change[**P, Result](
        self,
        change: Callable[Concatenate[StudyFolder, Author, P], Result],
        who: str | None,
        why: str,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> Result:
        """Signed, and then kept safe."""
        from rig.study.corrections.history import Author

        with suppress(OSError):  # a container's user may have no name
            who = os.environ.get("RIG_OPERATOR") or getpass.getuser() if who is None else who
        result = change(self._folder, Author(who or "", why), *arguments, **options)
        self._keep_safe()
        return result

    def _keep_safe(self) -> None:
        """Take the snapshot and the backup that are due, unless a station is there to do it."""
        from rig.study.locks import is_running
        from rig.study.safety.backup import back_up_if_due
        from rig.study.safety.backup_status import backup_failed, originals_damaged
        from rig.study.safety.snapshots import snapshot_failed, snapshot_if_due

        if is_running(self.path, "station"):
            return
        try:
            snapshot_if_due(self._folder)
        except RigError as error:
            warn(snapshot_failed(error).message)
        try:
            if (done := back_up_if_due(self._folder, self._progress)) and done.damaged:
                warn(originals_damaged(done.damaged).message)
        except RigError as error:
            warn(backup_failed(error).message)


def settings_of(study: File | None) -> Settings:
    """For functions that also work outside a study, where they are the Aarhus defaults."""
    from rig.protocol.settings import Settings
    from rig.study.settings_file import SETTINGS_FILE, load_settings, study_root

    return load_settings(study_root(Path(study)) / SETTINGS_FILE) if study else Settings()


def find_study(start: File = ".") -> Path | None:
    """The study's folder at or above `start`, found as git finds a repository."""
    from rig.study.settings_file import find_study_folder

    return find_study_folder(Path(start))
