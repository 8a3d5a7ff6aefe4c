"""Building a release out of sight, so that it appears whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO
from zipfile import ZipFile, ZipInfo

from rig.base.cores import in_threads
from rig.base.durable import make_folder, part_of, publish, sha256_of, sync
from rig.base.errors import BadInput, RigError
from rig.base.locks import locked
from rig.release.checksums import Checksums

LARGE_BYTES = 1_000_000
SYNCS_AT_ONCE = 16  # the file system commits them together


class Staging:
    """The hidden folder. It keeps the hash of every file written through it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: Checksums = {}
        self._made: set[str] = set()

    def write(self, name: str, data: bytes, known_sha256: str | None = None) -> None:
        with self._place(name).open("wb") as file:
            file.write(data)
            if len(data) > LARGE_BYTES:  # starts the disk on it now, and not only at the end
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.checksums[name] = known_sha256 or hashlib.sha256(data).hexdigest()

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        yield (path := self._place(name))
        self.checksums[name] = sha256_of(path)

    @contextmanager
    def text(self, name: str) -> Iterator[TextIO]:
        with self.writing(name) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield file

    def _place(self, name: str) -> Path:
        if (inner := name.rpartition("/")[0]) not in self._made:
            (self.folder / inner).mkdir(parents=True, exist_ok=True)
            self._made.add(inner)
        return self.folder / name


def check_destination(destination: Path) -> None:
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise BadInput(f"{destination} exists, and an export never overwrites. Name a new folder.")
    if destination.is_mount():
        raise BadInput(f"{destination} is the top of a disk. Name a new folder on it.")


def check_space(destination: Path, needed_bytes: int) -> None:
    nearest = next(folder for folder in destination.parents if folder.exists())
    if (free := shutil.disk_usage(nearest).free) < needed_bytes:
        raise RigError(
            f"The release needs up to {needed_bytes / 1e6:,.0f} MB, and {nearest} has "
            f"{free / 1e6:,.0f} MB free. Make room, or export to another disk."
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


UNIX, PLAIN_FILE = 3, 0o100644


def zip_parts(stage: Staging, parts: Iterable[str]) -> None:
    """Files leave the folder as they enter their zip, so it takes no more room."""
    names = {part: sorted(n for n in stage.checksums if n.startswith(f"{part}/")) for part in parts}
    list(in_threads(lambda part: _zip(stage, part, names[part]), filter(names.get, names)))


def _zip(stage: Staging, part: str, names: list[str]) -> None:
    with stage.writing(f"{part}.zip") as path, ZipFile(path, "w") as archive:
        for name in names:
            entry = ZipInfo(name)  # dated 1980, and stored: the pictures are compressed already
            entry.create_system, entry.external_attr = UNIX, PLAIN_FILE << 16
            archive.writestr(entry, (file := stage.folder / name).read_bytes())
            file.unlink()
            del stage.checksums[name]
    shutil.rmtree(stage.folder / part)
