"""Building a release out of sight, so that it appears whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import batched
from pathlib import Path
from typing import TextIO
from zipfile import ZipFile, ZipInfo

from rig.base.cores import in_threads
from rig.base.durable import make_folder, part_of, publish, sha256_of, sync
from rig.base.errors import BadInput, RigError
from rig.base.locks import locked
from rig.base.progress import Progress
from rig.release.checksums import CHECKSUM_FILE, Checksums, checksum_lines
from rig.release.options import FIELD_PART, Part
from rig.study.safety.version_store import StoredFile

LARGE_BYTES = 1_000_000
BLOCK_BYTES = 4096  # what a small file takes on disk
BATCH = 50  # files for a thread at once, since most are small
ZIPPED_PARTS = (*Part, FIELD_PART)
UNIX, PLAIN_FILE = 3, 0o100644
SYNCS_AT_ONCE = 16  # the file system commits them together


class Staging:
    """The hidden folder. It keeps the hash of every file written through it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: Checksums = {}
        self._made: set[str] = set()

    def write(self, name: str, data: bytes, known_sha256: str | None = None) -> None:
        self._write(name, [data], known_sha256 or hashlib.sha256(data).hexdigest())

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        yield (path := self._place(name))
        self.checksums[name] = sha256_of(path)

    @contextmanager
    def text(self, name: str) -> Iterator[TextIO]:
        with self.writing(name) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield file

    def copy(
        self, files: dict[str, StoredFile], root: Path, zipped: bool, progress: Progress
    ) -> None:
        """A frozen version's files, each checked against its hash on the way."""

        def write_loose(names: Iterable[str]) -> None:
            for name in names:
                self._write(name, files[name].read(root), files[name].sha256)

        def write_zip(names: list[str]) -> None:
            self._zip(names, lambda name: b"".join(files[name].read(root)))

        parts = _by_part(files) if zipped else []
        loose = batched(sorted(files.keys() - set().union(*parts)), BATCH, strict=False)
        jobs = [*((write_zip, names) for names in parts), *((write_loose, [*n]) for n in loose)]
        for done, _ in enumerate(in_threads(lambda job: job[0](job[1]), jobs), start=1):
            progress(done, len(jobs))

    def zip_parts(self) -> None:
        """Files leave the folder as they enter their zip, so it takes no more room."""

        def take(name: str) -> bytes:
            data = (self.folder / name).read_bytes()
            (self.folder / name).unlink()
            del self.checksums[name]
            return data

        for part in in_threads(lambda names: self._zip(names, take), _by_part(self.checksums)):
            shutil.rmtree(self.folder / part)

    def write_checksums(self) -> None:
        with self.text(CHECKSUM_FILE) as file:
            file.writelines(checksum_lines(self.checksums))

    def _zip(self, names: list[str], read: Callable[[str], bytes]) -> str:
        """Frozen versions are zipped anew, so these bytes must never change. Returns the part."""
        part = names[0].partition("/")[0]
        with self.writing(f"{part}.zip") as path, ZipFile(path, "w") as archive:
            for name in names:
                entry = ZipInfo(name)  # dated 1980, and stored: the pictures are compressed already
                entry.create_system, entry.external_attr = UNIX, PLAIN_FILE << 16
                archive.writestr(entry, read(name))
        return part

    def _write(self, name: str, pieces: Iterable[bytes], sha256: str) -> None:
        with self._place(name).open("wb") as file:
            file.writelines(pieces)
            if file.tell() > LARGE_BYTES:  # starts the disk on it now, and not only at the end
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.checksums[name] = sha256

    def _place(self, name: str) -> Path:
        if (inner := name.rpartition("/")[0]) not in self._made:
            (self.folder / inner).mkdir(parents=True, exist_ok=True)
            self._made.add(inner)
        return self.folder / name


def _by_part(names: Collection[str]) -> list[list[str]]:
    parts = (sorted(name for name in names if name.startswith(f"{part}/")) for part in ZIPPED_PARTS)
    return list(filter(None, parts))


def check_destination(destination: Path) -> None:
    try:
        taken = destination.exists() and (not destination.is_dir() or any(destination.iterdir()))
    except OSError as error:
        message = f"Cannot export to {destination}: {error.strerror}. Check the path."
        raise BadInput(message) from None
    if taken:
        raise BadInput(f"{destination} exists, and an export never overwrites. Name a new folder.")
    if destination.is_mount():
        raise BadInput(f"{destination} is the top of a disk. Name a new folder on it.")


def check_space(
    place: Path, needed_bytes: int, remedy: str = "Make room, or export to another disk."
) -> None:
    nearest = next(folder for folder in (place, *place.parents) if folder.exists())
    if (free := shutil.disk_usage(nearest).free) < needed_bytes:
        raise RigError(
            f"The release needs up to {needed_bytes / 1e6:,.0f} MB, and {nearest} has "
            f"{free / 1e6:,.0f} MB free. {remedy}"
        )


@contextmanager
def staged(destination: Path) -> Iterator[Staging]:
    folder = part_of(destination)
    try:
        with ExitStack() as stack:
            make_folder(folder)
            stack.enter_context(locked(folder, wait_s=0))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            for leftover in folder.iterdir():  # of an export that was killed
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            yield Staging(folder)
            with ThreadPoolExecutor(SYNCS_AT_ONCE) as pool:
                for inner, _, names in os.walk(folder):
                    list(pool.map(sync, (Path(inner, name) for name in (*names, "."))))
            publish(folder, destination)
    except BlockingIOError:
        raise RigError(f"Another export is writing to {destination}. Wait for it.") from None
    except OSError as error:
        raise RigError(
            f"Cannot export to {destination}: {error.strerror}. Nothing was left there. "
            "Name a new folder on a disk with room."
        ) from error
