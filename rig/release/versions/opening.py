"""Reading a release where it lies: in a folder, or in the zip that it was downloaded as."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile
from zipfile import Path as InZip

from rig.base.errors import BadInput
from rig.release.checksums import CHECKSUM_FILE, is_release, read_checksums

# A password, or a packing that Python lacks, is a RuntimeError.
ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, RuntimeError)


class ReleaseFiles(NamedTuple):
    root: Path | InZip
    names: list[str]


@contextmanager
def open_release(path: Path) -> Iterator[ReleaseFiles]:
    """The zip of one part stands for the release that it lies in."""
    if path.is_file() and is_release(path.parent) and path.name in read_checksums(path.parent):
        path = path.parent
    if is_release(path):
        yield ReleaseFiles(path, sorted(_files_in(path)))
    elif path.is_file():
        try:
            with ZipFile(path) as archive:
                yield _within(archive, path)
        except ZIP_FAULTS:
            raise BadInput(
                f"{path} cannot be read as a zip. Download it again, or name a release's folder."
            ) from None
    else:
        raise _no_release(path)


def _files_in(folder: Path) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        inner = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (inner + name for name in names if Path(parent, name).is_file())


def _within(archive: ZipFile, path: Path) -> ReleaseFiles:
    files = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    lists = [name for name in files if PurePosixPath(name).name == CHECKSUM_FILE]
    if not lists:
        raise _no_release(path)
    if len(lists) > 1:
        raise BadInput(f"{path} holds several releases. Unpack it, and verify each.")
    top = lists[0].removesuffix(CHECKSUM_FILE)
    names = {name.removeprefix(top) for name in files if name.startswith(top)}
    return ReleaseFiles(InZip(archive, top), sorted(names))


def _no_release(path: Path) -> BadInput:
    return BadInput(
        f"{path} has no {CHECKSUM_FILE}. Name a folder that an export wrote, or a zip of all of it."
    )
