"""How frozen versions lie in releases/. No database is needed to read them.

Each version has a record, which says where the bytes of each of its files are: in an original, or
in packs. A pack is many files end to end, so that none is copied, synced or checked on its own.
It is named by its hash and never changes, and later versions point into it for what they share.
"""

import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from pydantic import TypeAdapter

from rig.base.durable import PART_SUFFIX, make_folder, read_from_disk, sha256_of, write_checked
from rig.base.errors import RigError
from rig.base.locks import locked

RELEASE_FOLDER = "releases"
PACK_BYTES = 32_000_000  # a backup holds a whole one in memory
PIECE_BYTES = 4_000_000
_RECORD_SUFFIX = ".version.zip"  # a zip, since its checksums tell when it is damaged
_MEMBERS = ("version.json", "files.json", "lineage.json")
_UNREADABLE = (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile, zlib.error)


@dataclass(frozen=True)
class KeptFile:
    """A file of the study whose hash is known."""

    path: str  # relative to the study
    sha256: str
    size_bytes: int

    def is_whole_in(self, root: Path) -> bool:
        return self.bytes_in(root) is not None

    def bytes_in(self, root: Path) -> bytes | None:
        """The file as the disk has it, or None if it is missing, unreadable or changed."""
        try:
            if not self.has_its_size_in(root):
                return None
            data = read_from_disk(root / self.path)
        except OSError:
            return None
        return data if hashlib.sha256(data).hexdigest() == self.sha256 else None

    def has_its_size_in(self, root: Path) -> bool:
        path = root / self.path
        return path.is_file() and path.stat().st_size == self.size_bytes


type Span = tuple[str, int, int]  # a path in the study, an offset and a length


class StoredFile(NamedTuple):
    """A file of a release, and where its bytes are."""

    sha256: str
    spans: list[Span]

    def read(self, root: Path) -> Iterator[bytes]:
        """A piece at a time. Nothing read may be used until all has been, and found right."""
        digest = hashlib.sha256()
        for path, offset, length in self.spans:
            try:
                with (root / path).open("rb") as file:
                    file.seek(offset)
                    piece = file.read(length)
            except OSError:
                break
            digest.update(piece)
            yield piece
        if digest.hexdigest() != self.sha256:
            raise _lost(" or ".join(dict.fromkeys(path for path, _, _ in self.spans)))


@dataclass(frozen=True)
class VersionRecord:
    """Every later seedling-rig reads these, so a new field needs a default."""

    version: str
    order: int
    released: date | None
    options: dict[str, Any]
    images: int
    crops: int
    changes: int
    omitted: list[str]
    photos: dict[int, KeptFile]  # all of the study's then, since a release names photos by number
    needs: list[KeptFile] = field(default_factory=list)  # in releases/
    unstored: str = ""  # what the migration needs to store its files, until it has


_RECORD, _FILES = TypeAdapter(VersionRecord), TypeAdapter(dict[str, StoredFile])


def record_path(version: str) -> str:
    return f"{RELEASE_FOLDER}/{version}{_RECORD_SUFFIX}"


def recorded_versions(root: Path) -> set[str]:
    files = (root / RELEASE_FOLDER).glob(f"[!.]*{_RECORD_SUFFIX}")
    return {file.name.removesuffix(_RECORD_SUFFIX) for file in files}


def read_record(root: Path, version: str) -> VersionRecord:
    with _opened(root, version) as archive:
        return _RECORD.validate_json(archive.read("version.json"))


def read_files(root: Path, version: str) -> dict[str, StoredFile]:
    """By path within the release."""
    with _opened(root, version) as archive:
        return _FILES.validate_json(archive.read("files.json"))


def read_lineage(root: Path, version: str) -> bytes:
    """What later versions take over from it."""
    with _opened(root, version) as archive:
        return archive.read("lineage.json")


def is_sound_record(file: Path) -> bool:
    with suppress(*_UNREADABLE), ZipFile(io.BytesIO(read_from_disk(file))) as archive:
        return all(archive.read(member) for member in _MEMBERS)
    return False


def sound_record(root: Path, version: str) -> KeptFile | None:
    if not is_sound_record(file := root / record_path(version)):
        return None
    return KeptFile(record_path(version), sha256_of(file), file.stat().st_size)


def sound_records(root: Path) -> list[VersionRecord]:
    """Oldest first."""
    sound = (version for version in recorded_versions(root) if sound_record(root, version))
    return sorted((read_record(root, version) for version in sound), key=lambda r: r.order)


def write_record(
    root: Path, record: VersionRecord, files: bytes = b"{}", lineage: bytes = b"{}"
) -> None:
    with ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in zip(_MEMBERS, (_RECORD.dump_json(record), files, lineage), strict=True):
            archive.writestr(ZipInfo(name), text, ZIP_DEFLATED, compresslevel=1)
    write_checked(root / record_path(record.version), data.getvalue())


class Packer:
    """Stores the files of one version. The version exists once `finish` has written its record."""

    def __init__(self, root: Path, record: VersionRecord, checksums: dict[str, str]) -> None:
        self._root, self._record, self._checksums = root, record, dict(checksums)
        self._spans = {p.sha256: [(p.path, 0, p.size_bytes)] for p in record.photos.values()}
        self.lacking = set(checksums.values()) - self._spans.keys()
        self._packs: dict[str, KeptFile] = {}
        self._pack = bytearray()
        self._in_pack: list[tuple[list[Span], int, int]] = []
        self._written: list[Path] = []
        for other in sound_records(root):
            self._share(other)

    def add(self, sha256: str, file: BinaryIO) -> None:
        self.lacking.remove(sha256)
        spans = self._spans[sha256] = []
        while piece := file.read(PIECE_BYTES):
            if len(self._pack) + len(piece) > PACK_BYTES:
                self._write_pack()
            self._in_pack.append((spans, len(self._pack), len(piece)))
            self._pack += piece

    def finish(self, lineage: bytes) -> None:
        self._write_pack()
        files = {name: StoredFile(sha, self._spans[sha]) for name, sha in self._checksums.items()}
        record = replace(self._record, needs=list(self._packs.values()), unstored="")
        write_record(self._root, record, _FILES.dump_json(files), lineage)

    def remove_unused(self) -> None:
        used = {self._root / f.path for r in sound_records(self._root) for f in r.needs}
        for pack in set(self._written) - used:
            pack.unlink(missing_ok=True)

    def _share(self, other: VersionRecord) -> None:
        """Only out of packs that are whole, so that no version is born damaged."""
        files = read_files(self._root, other.version).values()
        same = [file for file in files if file.sha256 in self.lacking]
        paths = {path for file in same for path, _, _ in file.spans}
        for pack in other.needs:
            if pack.path in paths - self._packs.keys() and pack.is_whole_in(self._root):
                self._packs[pack.path] = pack
        for file in same:
            if all(path in self._packs for path, _, _ in file.spans):
                self._spans[file.sha256] = file.spans
                self.lacking.discard(file.sha256)

    def _write_pack(self) -> None:
        if not self._pack:
            return
        sha256 = hashlib.sha256(self._pack).hexdigest()
        pack = KeptFile(f"{RELEASE_FOLDER}/{sha256[:32]}.pack", sha256, len(self._pack))
        if not (path := self._root / pack.path).exists():
            self._written.append(path)
        write_checked(path, self._pack)
        self._packs[pack.path] = pack
        for spans, offset, length in self._in_pack:
            spans.append((pack.path, offset, length))
        self._pack, self._in_pack = bytearray(), []


@contextmanager
def packing(root: Path, record: VersionRecord, checksums: dict[str, str]) -> Iterator[Packer]:
    """One at a time. A version that is not finished takes no room afterwards."""
    make_folder(folder := root / RELEASE_FOLDER)
    with locked(folder):
        for leftover in folder.glob(f".*.pack{PART_SUFFIX}"):
            leftover.unlink()
        packer = Packer(root, record, checksums)
        try:
            yield packer
        finally:
            packer.remove_unused()


@contextmanager
def _opened(root: Path, version: str) -> Iterator[ZipFile]:
    try:
        with ZipFile(root / record_path(version)) as archive:
            yield archive
    except _UNREADABLE as error:
        raise _lost(record_path(version)) from error


def _lost(path: str) -> RigError:
    return RigError(f"{path}, of a frozen version, is missing or changed. Verify and repair.")
