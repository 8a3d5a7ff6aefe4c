"""Versions frozen in the study, each with all that it takes to write it again."""

import gzip
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import TypeAdapter
from sqlmodel import Session, col, func, select

from rig.base.durable import replacing, sha256_of
from rig.base.errors import BadInput, RigError
from rig.release.checksums import CHECKSUM_FILE, Checksums, checksum_lines, parse_checksums
from rig.release.contents.manifest import Contents, Manifest
from rig.release.contents.rows import SpeciesRow
from rig.release.options import Options
from rig.study.corrections.history import Author, record_event
from rig.study.db.models import Release, ReleaseFile
from rig.study.folder import StudyFolder
from rig.study.safety.database_image import image_of
from rig.study.safety.frozen_versions import RELEASE_FOLDER, forgotten_versions, record_versions
from rig.study.storage_faults import writing_to_disk

_HEADING = TypeAdapter(tuple[str, date | None, list[SpeciesRow], Options])


@dataclass(frozen=True)
class Version:
    version: str
    released: date | None
    images: int
    crops: int
    options: Options


def check_version_name(version: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}", version):
        raise BadInput(
            f'"{version}" cannot name a version. Use letters, digits and dots, as in 1.0.'
        )
    return version


def check_follows(version: str, earlier: Sequence[str]) -> None:
    """A slip in naming an old version must not freeze a new one, which nothing can take back."""
    numbers = _numbers(version)
    for name in reversed(earlier):
        if name.casefold() == version.casefold() or (numbers and numbers == _numbers(name)):
            raise BadInput(f'Version {name} is frozen already. Write "{name}", or name a new one.')
    for name in reversed(earlier):
        if numbers and numbers < (_numbers(name) or []):
            raise BadInput(f"Version {version} cannot follow {name}. Give a higher number.")


def _numbers(version: str) -> list[int] | None:
    """The same for 1, 1.0 and v1.0.0."""
    if not re.fullmatch(r"[vV]?\d+([._-]\d+)*", version):
        return None
    numbers = [int(digits) for digits in re.findall(r"\d+", version)]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers


def list_versions(study: StudyFolder) -> list[Version]:
    # Only these parts, since a manifest's list of changes can run to megabytes.
    parts = func.json_extract(Release.manifest, "$.version", "$.released", "$.species", "$.options")
    with study.read() as db:
        texts = db.exec(select(parts).order_by(col(Release.id))).all()
    return [
        Version(
            version,
            released,
            sum(row.images for row in species),
            sum(row.crops for row in species),
            options,
        )
        for version, released, species, options in map(_HEADING.validate_json, texts)
    ]


def all_frozen(study: StudyFolder, db: Session) -> list[Contents]:
    return [_contents(study, db, row) for row in db.exec(select(Release).order_by(col(Release.id)))]


def find_frozen(study: StudyFolder, db: Session, version: str) -> tuple[Contents, Checksums] | None:
    if (row := db.exec(select(Release).filter_by(version=version)).first()) is None:
        return None
    with gzip.open(_checked(study, db, row.checksums_path), "rt", encoding="utf-8") as lines:
        return _contents(study, db, row), parse_checksums(lines)


def freeze(study: StudyFolder, author: Author, contents: Contents, checksums: Checksums) -> None:
    manifest = contents.manifest
    assert manifest.version is not None
    listed = contents.photos_file.with_name(f"{CHECKSUM_FILE}.gz")
    with gzip.GzipFile(listed, "wb", mtime=0) as lines:
        lines.writelines(line.encode() for line in checksum_lines(checksums))
    photos, sums = _keep(study, contents.photos_file), _keep(study, listed)
    with study.write() as db:
        db.merge(photos)
        db.merge(sums)
        db.flush()
        db.add(
            Release(
                version=manifest.version,
                manifest=manifest.model_dump_json(),
                photos_path=photos.path,
                checksums_path=sums.path,
            )
        )
        record_event(db, study, author, "release", f"Froze version {manifest.version}.")
    with writing_to_disk(), image_of(study.database) as image:
        record_versions(image, study.root)


def check_none_forgotten(study: StudyFolder) -> None:
    """Every export takes its numbers and folds from the versions before it."""
    if forgotten := forgotten_versions(study):
        raise RigError(f"Version {forgotten[0]} is frozen, but rig.db lacks it. Verify and repair.")


def _keep(study: StudyFolder, file: Path) -> ReleaseFile:
    sha256 = sha256_of(file)
    path = f"{RELEASE_FOLDER}/{sha256[:16]}-{file.name}"
    with writing_to_disk(), replacing(study.root / path) as part:
        shutil.copyfile(file, part)
    return ReleaseFile(path=path, sha256=sha256, size_bytes=file.stat().st_size)


def _contents(study: StudyFolder, db: Session, row: Release) -> Contents:
    return Contents(
        Manifest.model_validate_json(row.manifest), _checked(study, db, row.photos_path)
    )


def _checked(study: StudyFolder, db: Session, path: str) -> Path:
    file = study.root / path
    if not file.is_file() or sha256_of(file) != db.get_one(ReleaseFile, path).sha256:
        raise RigError(f"{path}, of a frozen version, is missing or changed. Verify and repair.")
    return file
