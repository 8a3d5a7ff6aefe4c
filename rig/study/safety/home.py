"""Telling a study that was moved from a copy of it, which must leave the study's backups alone."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from rig.base.durable import write_durably
from rig.base.errors import BadInput
from rig.base.locks import locked
from rig.study.folder import PHOTO_FOLDER
from rig.study.identity_file import read_identity
from rig.study.safety.backup_marker import is_backup, read_marker
from rig.study.settings_file import SETTINGS_FILE

HOME_FILE = "home.json"


@dataclass(frozen=True)
class Home:
    """Where the folder was last seen. A copy brings this file along, and so gives itself away."""

    path: Path
    inode: int | None = None  # the folder's own, which a move on one disk keeps
    disk: Path = Path("/")  # its mount point
    original: Path | None = None  # the study that this is a copy of
    not_ours: tuple[Path, ...] = ()  # that study's backups


_HOME = TypeAdapter(Home)


def find_home(root: Path, backups: Callable[[], Iterable[Path]]) -> Home:
    """A copy stays one, whatever becomes of its original. `backups`: all that `root` knows of."""
    former = _last_seen(root)
    if is_backup(root):
        return Home(root)
    if former and (former.path, former.inode) == (root, root.stat().st_ino):
        return former
    disk = next(folder for folder in (root, *root.parents) if folder.is_mount())
    home = replace(former or Home(root), path=root, inode=root.stat().st_ino, disk=disk)
    if former and former.path != root and (original := _original(root, former)):
        home = replace(home, original=original, not_ours=tuple(backups()))
    _write(home)
    return home


def claim(home: Home, backup: Path) -> None:
    if backup in home.not_ours:
        _write(replace(home, not_ours=tuple(path for path in home.not_ours if path != backup)))


def other_owner(root: Path, backup: Path) -> Path | None:
    """The folder that wrote this backup, if that is another one and still holds the study."""
    marker = read_marker(backup)
    return Path(marker.source) if marker and is_twin(root, Path(marker.source)) else None


def is_twin(root: Path, other: Path) -> bool:
    """Whether `other` is a second working folder of the study in `root`."""
    try:
        if not (other / SETTINGS_FILE).exists() or other.samefile(root) or is_backup(other):
            return False
        ours, theirs = (read_identity(folder / PHOTO_FOLDER) for folder in (root, other))
    except BadInput, OSError:
        return True  # in doubt, its backups are left alone
    return ours is None or theirs is None or ours.uid == theirs.uid


def _original(root: Path, former: Home) -> Path | None:
    """None if the study has left its former place for this one."""
    if is_twin(root, former.path):
        return former.path
    if former.inode in (None, root.stat().st_ino):
        return None
    if not former.disk.is_mount():
        return former.path  # unplugged, which is not gone
    for near in {former.path.parent, root.parent}:  # it may have been renamed, or put in a folder
        for file in (*near.glob(f"*/{HOME_FILE}"), *near.glob(f"*/*/{HOME_FILE}")):
            with suppress(OSError):
                if file.parent.stat().st_ino == former.inode and is_twin(root, file.parent):
                    return file.parent
    return None


def _last_seen(root: Path) -> Home | None:
    with suppress(OSError, ValueError):
        return _HOME.validate_json((root / HOME_FILE).read_bytes())
    marker = read_marker(root)  # a backup that was copied here
    return Home(Path(marker.source)) if marker else None


def _write(home: Home) -> None:
    """On a disk that takes no more, the same is worked out again next time."""
    with suppress(OSError, ValueError), locked(home.path / PHOTO_FOLDER):
        write_durably(home.path / HOME_FILE, _HOME.dump_json(home, indent=2))
