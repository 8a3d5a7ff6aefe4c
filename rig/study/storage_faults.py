"""What to tell the technician when the disk or the database fails."""

import errno
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rig.protocol.problems import Fault, Problem, stops, warns

SPACE_TO_SHOOT_BYTES = 200_000_000  # a RAW+JPEG shot several times over, and the database
SPACE_FOR_A_SESSION_BYTES = 2_000_000_000
SPACE_TO_OPEN_BYTES = 1_000_000  # SQLite makes files beside a database even to read it

MOUNTS = Path("/proc/self/mounts")
NETWORK_DISKS = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afs|ceph|lustre|gpfs|beegfs|davfs"
    r"|fuse\.(sshfs|rclone|glusterfs|gvfsd-fuse|s3fs)"
)

DISK_FULL = stops("disk_full", "The disk is full. Delete other files, never the study's own.")
DISK_READ_ONLY = stops(
    "disk_read_only",
    "The study's folder cannot be written to. Check its permissions, or restart the computer.",
)
DISK_ERROR = stops("disk_error", "The disk does not answer. Check its cable, and verify the study.")
DATABASE_LOCKED = stops(
    "database_locked", "Another program has locked rig.db. Close it, such as a database browser."
)
DATABASE_MISSING = stops(
    "database_missing",
    "rig.db is missing. Run `rig restore-database`, which brings it back. The photos are safe.",
)
DATABASE_REPLACED = stops(
    "database_replaced", "rig.db was replaced while it was in use. Try again, and verify the study."
)
DATABASE_DAMAGED = stops(
    "database_damaged",
    "rig.db is damaged. Stop the station, and run `rig restore-database`. The photos are safe.",
)

_BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: DATABASE_LOCKED,
    sqlite3.SQLITE_LOCKED: DATABASE_LOCKED,
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_READONLY: DISK_READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: DISK_READ_ONLY,
    sqlite3.SQLITE_IOERR: DISK_ERROR,
    sqlite3.SQLITE_CORRUPT: DATABASE_DAMAGED,
    sqlite3.SQLITE_NOTADB: DATABASE_DAMAGED,
}
_BY_ERRNO: dict[int | None, Problem] = {
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: DISK_FULL,
    errno.EROFS: DISK_READ_ONLY,
    errno.EACCES: DISK_READ_ONLY,
    errno.EPERM: DISK_READ_ONLY,
}


def of_database(error: BaseException | None) -> Problem | None:
    code = getattr(error, "sqlite_errorcode", 0)
    if code == sqlite3.SQLITE_IOERR_SHMSIZE:  # no room for the index of its log
        return DISK_FULL
    return _BY_SQLITE_CODE.get(code & 0xFF)


def is_full(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and shutil.disk_usage(folder).free < SPACE_TO_OPEN_BYTES


def refuse_network_disk(root: Path) -> None:
    """SQLite's write-ahead log needs memory that all its users share, which a network lacks."""
    if NETWORK_DISKS.fullmatch(kind := _file_system(root.resolve())):
        message = (
            f"{root} is on a network disk ({kind}), where a study's database is not safe. "
            "Keep the study on this computer's own disk. Its backup may be on the network."
        )
        raise Fault(stops("network_disk", message))


def _file_system(folder: Path) -> str:
    kinds = {}
    with suppress(OSError):
        for line in MOUNTS.read_bytes().splitlines():
            _, place, kind, *_ = map(os.fsdecode, line.split(b" "))
            kinds[Path(place.replace(r"\040", " "))] = kind  # a later mount hides an earlier one
    return next((kinds[place] for place in (folder, *folder.parents) if place in kinds), "")


@contextmanager
def writing_to_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Fault(_BY_ERRNO.get(error.errno, DISK_ERROR)) from error


def disk_problems(folder: Path) -> list[Problem]:
    if not folder.is_dir():
        return [DISK_ERROR]
    if not os.access(folder, os.W_OK):
        return [DISK_READ_ONLY]
    free = shutil.disk_usage(folder).free
    if free < SPACE_TO_SHOOT_BYTES:
        return [DISK_FULL]
    if free < SPACE_FOR_A_SESSION_BYTES:
        return [warns("disk_low", f"Only {free / 1e9:.1f} GB is free. Make room soon.")]
    return []
