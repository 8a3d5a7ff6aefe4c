"""Freezing a release as a version, and reading the versions that are frozen."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from sqlmodel import select

from rig.base.errors import RigError
from rig.release.checksums import Checksums
from rig.release.contents.lineage import Lineage, lineage_of
from rig.release.contents.manifest import Contents
from rig.release.options import Options
from rig.release.staging import Staging, check_space
from rig.study.corrections.history import Author
from rig.study.db.migrations.format_0001 import old_checksums, old_lineage, store_files
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from rig.study.safety.frozen_versions import (
    forgotten_versions,
    known_versions,
    note_freezing,
    version_records,
)
from rig.study.safety.version_store import (
    KeptFile,
    StoredFile,
    VersionRecord,
    packing,
    read_files,
    read_lineage,
)
from rig.study.storage_faults import SPACE_TO_SHOOT_BYTES, writing_to_disk


@dataclass(frozen=True)
class Version:
    version: str
    released: date | None
    images: int
    crops: int
    options: Options


def list_versions(study: StudyFolder) -> list[Version]:
    return [
        Version(each.version, each.released, each.images, each.crops, options_of(each))
        for each in version_records(study)
    ]


def options_of(record: VersionRecord) -> Options:
    return Options.given(**{name: record.options.get(name) for name in Options.model_fields})


def find_frozen(study: StudyFolder, version: str | None) -> VersionRecord | None:
    return next((each for each in version_records(study) if each.version == version), None)


def all_frozen(study: StudyFolder) -> list[VersionRecord]:
    """Oldest first. Every new export takes its numbers and folds from them, so none may lack."""
    records = version_records(study)
    if lost := known_versions(study) - {record.version for record in records}:
        raise RigError(f"Version {min(lost)} is missing or damaged. Verify and repair.")
    if forgotten := forgotten_versions(study):
        raise RigError(f"Version {forgotten[0]} is frozen, but rig.db lacks it. Verify and repair.")
    return records


def files_of(study: StudyFolder, record: VersionRecord) -> dict[str, StoredFile]:
    if record.unstored:
        store_files(study.root, record)
    return read_files(study.root, record.version)


def checksums_of(study: StudyFolder, record: VersionRecord) -> Checksums:
    if record.unstored:
        return old_checksums(study.root, record)
    return {name: file.sha256 for name, file in read_files(study.root, record.version).items()}


def stored_lineage(study: StudyFolder, record: VersionRecord) -> Lineage:
    if record.unstored:
        return Lineage.model_validate_json(old_lineage(study.root, record))
    return Lineage.model_validate_json(read_lineage(study.root, record.version))


@contextmanager
def freezing(
    study: StudyFolder, author: Author, contents: Contents, stage: Staging
) -> Iterator[None]:
    """Store the files that are in `stage` now. They are a version only if the block ends well."""
    record = _record(study, contents)
    with packing(study.root, record, stage.checksums) as packer:
        new = {sha: stage.folder / n for n, sha in stage.checksums.items() if sha in packer.lacking}
        needed = sum(path.stat().st_size for path in new.values()) + SPACE_TO_SHOOT_BYTES
        check_space(study.root, needed, "Make room on the study's disk, which keeps each version.")
        with writing_to_disk():
            for sha256, path in new.items():
                with path.open("rb") as file:
                    packer.add(sha256, file)
        yield
        with writing_to_disk():
            packer.finish(lineage_of(contents).model_dump_json().encode())
    note_freezing(study, author, record.version)


def _record(study: StudyFolder, contents: Contents) -> VersionRecord:
    manifest = contents.manifest
    assert manifest.version is not None
    with study.read() as db:
        photos = db.exec(select(Capture.id, Capture.path, Capture.sha256, Capture.size_bytes)).all()
    return VersionRecord(
        version=manifest.version,
        order=max((each.order for each in version_records(study)), default=0) + 1,
        released=manifest.released,
        options=manifest.options.model_dump(mode="json"),
        images=manifest.images,
        crops=manifest.crops,
        changes=len(manifest.changes),
        omitted=manifest.omitted,
        photos={number: KeptFile(path, sha256, size) for number, path, sha256, size in photos},
    )
