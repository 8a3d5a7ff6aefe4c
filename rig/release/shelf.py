"""The study's exports/ folder, where the console puts releases. No backup or check looks at it."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from rig.base.durable import PART_SUFFIX, part_of
from rig.base.errors import BadInput, NotFound
from rig.base.locks import locked
from rig.release.checksums import CHECKSUM_FILE, is_release, read_checksums
from rig.study.folder import EXPORT_FOLDER, StudyFolder

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Shelved:
    name: str
    path: Path
    made_at: datetime
    downloads: dict[str, int]  # a zipped release's files, with their sizes in bytes

    def download(self, file: str) -> Path:
        if file not in self.downloads:
            raise NotFound("That is no file of a zipped release. Pick one on the Release page.")
        return self.path / file

    def as_one_zip(self) -> Iterator[bytes]:
        """Its files in their folders, which a browser would lose. Nothing is put on disk."""
        return _zipped(self.path, _files(self.path))


def new_folder(study: StudyFolder, version: str | None) -> Path:
    stem = f"version-{version}" if version else f"draft-{study.today()}"
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(path for name in names if not (path := study.root / EXPORT_FOLDER / name).exists())


def list_shelf(study: StudyFolder) -> list[Shelved]:
    """The newest first."""
    found = []
    for path in (study.root / EXPORT_FOLDER).glob("[!.]*"):
        with suppress(OSError):  # it is being removed
            if path.name.isprintable() and not path.is_symlink() and is_release(path):
                made_at = datetime.fromtimestamp((path / CHECKSUM_FILE).stat().st_mtime, UTC)
                found.append(Shelved(path.name, path, made_at, _downloads(path)))
    return sorted(found, key=lambda export: export.made_at, reverse=True)


def find_shelved(study: StudyFolder, name: str) -> Shelved:
    for export in list_shelf(study):
        if export.name == name:
            return export
    raise NotFound(f"There is no such release in {EXPORT_FOLDER}/. Export it again.")


def remove_shelved(study: StudyFolder, name: str) -> None:
    """Out of sight first, so that half a release is never seen."""
    path = find_shelved(study, name).path
    clear_unfinished(study, path)
    path.rename(part_of(path))
    clear_unfinished(study, path)


def clear_unfinished(study: StudyFolder, destination: Path) -> None:
    """Remove what killed exports left hidden: any on the shelf, and this destination's."""
    hidden = [*(study.root / EXPORT_FOLDER).glob(f".*{PART_SUFFIX}")]
    for part in hidden + ([part_of(destination)] if destination.name else []):
        with suppress(OSError), locked(part, wait_s=0):
            shutil.rmtree(part)


class _Pipe:
    """Takes what a ZipFile writes, and cannot seek."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes, /) -> int:
        self.held += data
        return len(data)

    def drain(self) -> bytes:
        data, self.held = bytes(self.held), bytearray()
        return data

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


def _zipped(folder: Path, names: list[str]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name in names:
            path = folder / name
            entry = ZipInfo.from_file(path, f"{folder.name}/{name}", strict_timestamps=False)
            with path.open("rb") as source, archive.open(entry, "w") as target:
                while chunk := source.read(CHUNK_BYTES):
                    target.write(chunk)
                    if len(pipe.held) >= CHUNK_BYTES:
                        yield pipe.drain()
    yield pipe.drain()


def _downloads(folder: Path) -> dict[str, int]:
    if any(folder.glob("*.zip")):
        with suppress(BadInput):  # verifying it says why
            return {name: (folder / name).stat().st_size for name in _files(folder)}
    return {}


def _files(folder: Path) -> list[str]:
    """Those that it lists and holds, the zips first."""
    listed, inside = [*read_checksums(folder), CHECKSUM_FILE], folder.resolve()
    return [
        name
        for name in sorted(listed, key=lambda name: (not name.endswith(".zip"), name))
        if (path := folder / name).is_file() and path.resolve().is_relative_to(inside)
    ]
