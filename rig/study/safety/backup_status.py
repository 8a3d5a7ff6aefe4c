"""What the study remembers of backups and verifications. Reading it touches no other disk."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from rig.base.dates import age_in_words
from rig.base.durable import make_folder, write_durably
from rig.base.errors import BadInput
from rig.base.locks import locked
from rig.base.text import count
from rig.protocol.problems import Problem, warns
from rig.protocol.settings import Settings
from rig.study.db.migrations import SNAPSHOT_FOLDER
from rig.study.folder import PHOTO_FOLDER, StudyFolder
from rig.study.safety.backup_marker import is_backup
from rig.study.safety.change_marks import ChangeMark, current_mark
from rig.study.safety.home import Home, find_home, other_owner
from rig.study.settings_file import SETTINGS_FILE, load_settings

LOG_FILE = Path(SNAPSHOT_FOLDER, "backups.json")
FLAWS_FILE = Path(SNAPSHOT_FOLDER, "flaws.json")
IS_BACKUP = warns(
    "is_backup",
    "This folder is a backup, and changes made here stop the study's backups. "
    "To go on working from it, copy it to the computer's own disk.",
)


@dataclass
class BackupRecord:
    """One destination's past."""

    made_at: datetime | None = None
    read_back_at: datetime | None = None  # when every file was last read, not only the new ones
    mark: ChangeMark | None = None
    settings_sha256: str = ""
    damaged: list[str] = field(default_factory=list)
    error: str = ""
    flaw: str = ""  # what a verification found wrong with it
    source: str = ""  # where the study was, which the backup's marker must follow
    same_disk: bool = False


_LOG, _LINES = TypeAdapter(dict[str, BackupRecord]), TypeAdapter(list[str])


@dataclass(frozen=True)
class BackupStatus:
    destination: str | None  # the one set in rig.toml, or else the one last used by hand
    automatic: bool
    made_at: datetime | None  # of the last good backup
    age_s: float | None
    behind: bool  # the study holds something that the backup lacks
    same_disk: bool  # so one failure could take both
    error: str | None  # why the last try failed
    summary: str
    warnings: list[Problem]
    flaw: str | None = None  # what a verification found wrong with the backup
    study_flaws: list[str] = field(default_factory=list)  # and with the study


def automatic_destination(study: StudyFolder) -> Path | None:
    """Where backups go by themselves. Never from a backup, nor from a copy to its original's."""
    home, destination = home_of(study.root), _named(study.root, study.settings)
    return None if is_backup(study.root) or destination in home.not_ours else destination


def home_of(root: Path) -> Home:
    return find_home(root, lambda: known_backups(root))


def known_backups(root: Path) -> list[Path]:
    """The one in rig.toml first. In a copy, its original's are among them."""
    named = None
    with suppress(BadInput, OSError):
        named = _named(root, load_settings(root / SETTINGS_FILE))
    return list(dict.fromkeys(filter(None, [named, *map(Path, read_log(root))])))


def own_backups(root: Path) -> list[Path]:
    """Unlike the rest, this asks their disks."""
    not_ours = home_of(root).not_ours
    return [b for b in known_backups(root) if b not in not_ours and not other_owner(root, b)]


def _named(root: Path, settings: Settings) -> Path | None:
    text = settings.backup.destination.strip()
    return absolute(Path(text), root) if text else None


def absolute(path: Path, base: Path = Path()) -> Path:
    # Not resolve(): that asks the backup's disk, which may hang.
    return Path(os.path.abspath(base / os.path.expanduser(path)))  # noqa: PTH100, PTH111


def settings_sha256(settings: bytes) -> str:
    return hashlib.sha256(settings).hexdigest()


def settings_changed(study: StudyFolder, record: BackupRecord) -> bool:
    return settings_sha256(study.settings_file.read_bytes()) != record.settings_sha256


def read_log(root: Path) -> dict[str, BackupRecord]:
    try:
        return _LOG.validate_json((root / LOG_FILE).read_bytes())
    except OSError, ValueError:
        return {}


def record_of(study: StudyFolder, destination: Path) -> BackupRecord:
    return read_log(study.root).get(str(destination), BackupRecord())


@contextmanager
def updating_record(study: StudyFolder, destination: Path) -> Iterator[BackupRecord]:
    """A study whose own disk is failing needs its backup most, so the log may stay unwritten."""
    record, file = record_of(study, destination), study.root / LOG_FILE
    yield record
    with suppress(OSError):
        make_folder(file.parent)
        with locked(file.parent):
            log = read_log(study.root)
            if log.get(str(destination)) != record:
                write_durably(file, _LOG.dump_json(log | {str(destination): record}, indent=2))


def last_used_destination(root: Path) -> Path | None:
    made = [(r.made_at, path) for path, r in read_log(root).items() if r.made_at]
    not_ours = home_of(root).not_ours
    return next((Path(p) for _, p in sorted(made, reverse=True) if Path(p) not in not_ours), None)


def backup_status(study: StudyFolder) -> BackupStatus:
    status, flaws = _status(study), standing_flaws(study.root)
    warnings = [*status.warnings, *([flaws_found(flaws)] if flaws else [])]
    if (home := home_of(study.root)).original and home.not_ours and not status.automatic:
        warnings.append(is_copy(home.original))
    return replace(status, warnings=warnings, study_flaws=flaws)


def _status(study: StudyFolder) -> BackupStatus:
    if is_backup(study.root):
        summary = "this folder is a backup"
        return BackupStatus(None, False, None, None, False, False, None, summary, [IS_BACKUP])
    automatic = automatic_destination(study)
    destination = automatic or last_used_destination(study.root)
    if destination is None:
        summary = "none; choose a backup folder"
        return BackupStatus(None, False, None, None, True, False, None, summary, [])
    record = record_of(study, destination)
    behind = record.mark != current_mark(study) or settings_changed(study, record)
    behind |= bool(record.flaw)
    age_s, summary = None, f"none yet, to {destination}"
    if record.made_at:
        age_s = max((study.clock.now() - record.made_at).total_seconds(), 0)
        state = "behind" if behind else "up to date"
        state = "needs attention" if record.error or record.flaw else state
        summary = f"{age_in_words(age_s)}, to {destination}; {state}"
    if record.same_disk:
        summary += "; on the study's own disk, so move it to another"
    return BackupStatus(
        destination=str(destination),
        automatic=automatic is not None,
        made_at=record.made_at,
        age_s=age_s,
        behind=behind,
        same_disk=record.same_disk,
        error=record.error or None,
        flaw=record.flaw or None,
        summary=summary if automatic else f"{summary}; made by hand only",
        warnings=[
            *([backup_failed(record.error)] if record.error else []),
            *([backup_flawed(record.flaw)] if record.flaw and not record.error else []),
            *([originals_damaged(record.damaged)] if record.damaged else []),
        ],
    )


def backup_failed(cause: object) -> Problem:
    return warns("backup_failed", f"The backup failed. {cause}")


def backup_flawed(flaw: str) -> Problem:
    return warns("backup_flawed", f"The backup is not whole. {flaw}")


def flaws_found(flaws: list[str]) -> Problem:
    message = (
        f"The last verification found {count(len(flaws), 'flaw')} in the study. Verify and repair."
    )
    return warns("flaws_found", message)


def is_copy(original: Path) -> Problem:
    message = (
        f"This folder is a copy of {original}, and never writes to that study's backup. "
        "If work done here is to be kept, set a backup destination for it."
    )
    return warns("is_copy", message)


def originals_damaged(paths: list[str]) -> Problem:
    message = (
        f"The backup found {count(len(paths), 'file')} missing or damaged in the study. "
        "Verify and repair."
    )
    return warns("originals_damaged", message)


def standing_flaws(root: Path) -> list[str]:
    """Those last found in the study. They stand until a verification finds none."""
    with suppress(OSError, ValueError):
        return _LINES.validate_json((root / FLAWS_FILE).read_bytes())
    return []


def remember_flaws(root: Path, lines: list[str]) -> None:
    """A study on a failing disk can still be verified, so this may write nothing."""
    if lines != standing_flaws(root) and not is_backup(root):
        with suppress(OSError), locked(root / PHOTO_FOLDER):
            write_durably(root / FLAWS_FILE, _LINES.dump_json(lines, indent=2))
