"""Checking a release against its own checksums, and against the version frozen in its study."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zipfile import Path as InZip

from rig.base.cores import in_threads
from rig.base.progress import Progress, no_progress
from rig.release.checksums import CHECKSUM_FILE, Checksums, read_checksums
from rig.release.shelf import CHUNK_BYTES
from rig.release.staging import BATCH
from rig.release.versions.frozen import checksums_of, find_frozen
from rig.release.versions.opening import ZIP_FAULTS, ReleaseFiles, open_release
from rig.study.folder import StudyFolder
from rig.study.safety.verify import DESKTOP_LITTER, Flaw, FlawKind, Verification

REMEDY = "Get the release again, or export its version again."
FLAWS = {
    FlawKind.MISSING: f"It is missing. {REMEDY}",
    FlawKind.CHANGED: f"It is not as it was released. {REMEDY}",
    FlawKind.STRAY: "It is no part of the release. Move it out.",
}


def verify_release(
    path: Path, study: StudyFolder | None = None, progress: Progress = no_progress
) -> Verification:
    """With its study, a release whose SHA256SUMS was rewritten to match is caught too."""
    with open_release(path) as files:
        return _verify(files, study, progress)


def _verify(files: ReleaseFiles, study: StudyFolder | None, progress: Progress) -> Verification:
    folder, passed_over = files.root, DESKTOP_LITTER | {CHECKSUM_FILE.lower()}
    listed = read_checksums(folder)
    names = [name for name in files.names if name.rpartition("/")[2].lower() not in passed_over]
    batches = batched(names, BATCH, strict=False)
    found: Checksums = {}
    size_bytes = 0
    for hashed in in_threads(lambda batch: [_look_at(folder, name) for name in batch], batches):
        found |= {name: sha256 for name, sha256, _ in hashed}
        size_bytes += sum(size for _, _, size in hashed)
        progress(len(found), len(names))
    unpacked = _unzipped(folder, found, listed)
    # A zip may have been unpacked where it lies, as the datasheet says to.
    allowed = {name: sha256 for name, sha256 in unpacked.items() if name in found}
    flaws = list(_compare(allowed | listed, found))
    if not flaws and study and (frozen := _frozen_checksums(folder, study)):
        flaws = list(_compare(frozen, unpacked))
    return Verification(len(names), size_bytes, flaws)


def _look_at(folder: Path | InZip, name: str) -> tuple[str, str, int]:
    digest, size = hashlib.sha256(), 0
    try:
        with (folder / name).open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
                size += len(chunk)
    except ZIP_FAULTS:
        return name, "damaged", size
    return name, digest.hexdigest(), size


def _compare(expected: Checksums, found: Checksums) -> Iterator[Flaw]:
    for name in sorted(expected.keys() | found.keys()):
        if expected.get(name) != found.get(name):
            kind = FlawKind.CHANGED if name in expected else FlawKind.STRAY
            kind = kind if name in found else FlawKind.MISSING
            yield Flaw(kind, name, FLAWS[kind])


def _unzipped(folder: Path | InZip, found: Checksums, listed: Checksums) -> Checksums:
    """The listed files, with each sound zip replaced by what it holds."""
    files = {}
    for name, sha256 in listed.items():
        if not name.endswith(".zip"):
            files[name] = sha256
        elif found.get(name) == sha256:
            with suppress(BadZipFile), (folder / name).open("rb") as file, ZipFile(file) as archive:
                for entry in archive.namelist():
                    files[entry] = hashlib.sha256(archive.read(entry)).hexdigest()
    return files


def _frozen_checksums(folder: Path | InZip, study: StudyFolder) -> Checksums | None:
    try:
        package = json.loads((folder / "datapackage.json").read_bytes())
        name, version = package["name"], str(package["version"])
    except OSError, ValueError, KeyError, TypeError:
        return None  # a draft
    frozen = find_frozen(study, version)
    is_ours = str(name).endswith(f"-{study.identity.code}")
    return checksums_of(study, frozen) if frozen and is_ours else None
