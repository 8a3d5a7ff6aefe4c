"""SQLite connections and transactions, with failures put in the technician's words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, StatementError
from sqlmodel import Session

from rig.base.locks import locked
from rig.protocol.problems import Fault
from rig.study import storage_faults
from rig.study.safety.backup_marker import is_backup

DATABASE_FILE = "rig.db"
LOCK_WAIT_S = 5.0


def database_files(path: Path) -> list[Path]:
    """The database, then the logs that SQLite would replay into whatever took its name."""
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal")]


class HeldFile:
    """SQLite goes on writing to a database that was deleted or replaced, and all that is lost."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode: int | None = None

    def check(self) -> None:
        """Raises a Fault unless the name leads to the same file as at the first check."""
        with storage_faults.writing_to_disk():
            try:
                inode = self._path.stat().st_ino
            except FileNotFoundError:
                raise Fault(storage_faults.DATABASE_MISSING) from None
        if self._inode not in (None, inode):
            raise Fault(storage_faults.DATABASE_REPLACED)
        self._inode = inode

    def let_go(self) -> None:
        self._inode = None


def open_database(path: Path, mode: str = "rw", *, must_write: bool = False) -> sqlite3.Connection:
    """Never makes one. On a full disk, it opens for reading alone, unless it `must_write`."""
    HeldFile(path).check()
    # Unless told that nothing changes, SQLite cannot even read without making files beside it.
    if not os.access(path.parent, os.W_OK) and not _has_log(path):
        return _open(path, "mode=ro&immutable=1")
    connection = _open(path, f"mode={mode}")
    if storage_faults.is_full(path.parent):
        try:
            connection.execute("PRAGMA schema_version").fetchall()
        except sqlite3.Error as error:
            connection.close()
            if must_write or storage_faults.of_database(error) != storage_faults.DISK_FULL:
                raise
            return _open(path, "mode=ro&readonly_shm=1")  # the log's index is kept in memory
    return connection


def _open(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.absolute().as_uri()}?{options}",
        uri=True,
        timeout=LOCK_WAIT_S,
        isolation_level=None,
        check_same_thread=False,
    )


def open_to_read(path: Path) -> sqlite3.Connection:
    """Leaves the files as they are: "rw" would fold a log in, and "ro" would leave a new one."""
    return open_database(path, "ro" if _has_log(path) else "rw")


def _has_log(path: Path) -> bool:
    return database_files(path)[1].exists()


def connect(path: Path, *, must_write: bool = False) -> Engine:
    file = HeldFile(path)

    def open_same_file() -> sqlite3.Connection:
        file.check()
        return open_database(path, must_write=must_write)

    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, creator=open_same_file, max_overflow=-1)
    event.listen(engine, "engine_disposed", lambda _: file.let_go())

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # with less, a power cut can undo a commit
        folder = path.parent
        has_room = must_write or not storage_faults.is_full(folder)
        if has_room and os.access(folder, os.W_OK) and not is_backup(folder):
            connection.execute("PRAGMA journal_mode = WAL")  # readers never hold up a capture

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        file.check()
        # A writer takes its lock at once, so that what it read still holds when it writes.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


@contextmanager
def transaction(engine: Engine, *, writes: bool) -> Iterator[Session]:
    """One consistent state to read, or one all-or-nothing change."""
    bound = engine.execution_options(writes=writes)
    try:
        with (
            _one_writer(engine) if writes else nullcontext(),
            explained(),
            Session(bound, expire_on_commit=False) as db,
            db.begin(),
            _counted(db) if writes else nullcontext(),
        ):
            yield db
    except Fault as fault:
        if storage_faults.DISK_READ_ONLY in fault.problems:
            engine.dispose()  # a connection opened meanwhile would stay read-only
            if storage_faults.is_full(_folder_of(engine)):
                raise Fault(storage_faults.DISK_FULL) from fault
        raise


def _folder_of(engine: Engine) -> Path:
    return Path(str(engine.url.database)).parent


@contextmanager
def _one_writer(engine: Engine) -> Iterator[None]:
    """SQLite before 3.51.3 can lose a commit that overlaps another connection's checkpoint.

    Its own lock ends before the checkpoint that follows a commit. This one ends after it. It
    is on the folder, since closing any descriptor of rig.db would end SQLite's own locks.
    """
    with ExitStack() as stack:
        with storage_faults.writing_to_disk():
            try:
                stack.enter_context(locked(_folder_of(engine), LOCK_WAIT_S))
            except BlockingIOError:
                raise Fault(storage_faults.DATABASE_LOCKED) from None
        yield


@contextmanager
def _counted(db: Session) -> Iterator[None]:
    """`user_version` counts the changes to any table, so a backup knows when it is behind."""
    run = db.connection().exec_driver_sql
    before = run("SELECT total_changes()").scalar_one()
    yield
    db.flush()
    if run("SELECT total_changes()").scalar_one() != before:
        run(f"PRAGMA user_version = {run('PRAGMA user_version').scalar_one() + 1}")


@contextmanager
def errors_mean_damage() -> Iterator[None]:
    """For reads that cannot fail on a sound database. A failing disk is still named as such."""
    try:
        with explained():
            yield
    except (sqlite3.Error, StatementError, ValueError, LookupError, TypeError) as error:
        raise Fault(storage_faults.DATABASE_DAMAGED) from error


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        problem = storage_faults.of_database(cause)
        if problem is None:
            raise
        raise Fault(problem) from error
