"""Versions frozen in format 0001, by seedling-rig 0.1.0 and 0.2.0, which kept no files.

They kept rows and checksums, and drew the files anew at each export. Here each first gets a record,
which cannot fail for want of an original, and then has its files drawn once more and stored. Only
bytes that have the frozen checksum are stored, and until all are, the record says `unstored`.
"""

import gzip
import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from rig.base.errors import RigError
from rig.base.text import count
from rig.study.safety.database_image import DatabaseImage
from rig.study.safety.version_store import (
    KeptFile,
    VersionRecord,
    packing,
    sound_record,
    write_record,
)
from rig.study.storage_faults import writing_to_disk

_SHELF = "exports"


def old_records(image: DatabaseImage) -> list[VersionRecord]:
    """The versions that this database holds in itself. Later formats hold none."""
    if image.format != "0001":
        return []
    files = {
        row[0]: KeptFile(*row)
        for row in image.rows("SELECT path, sha256, size_bytes FROM release_file")
    }
    rows = image.rows("SELECT id, path, sha256, size_bytes FROM capture")
    photos = {number: KeptFile(*row) for number, *row in rows}
    records = []
    for order, text, *paths in image.rows(
        "SELECT id, manifest, photos_path, checksums_path FROM release"
    ):
        manifest = json.loads(text)
        record = VersionRecord(
            version=manifest["version"],
            order=order,
            released=date.fromisoformat(manifest["released"]),
            options=manifest["options"],
            images=sum(row["images"] for row in manifest["species"]),
            crops=sum(row["crops"] for row in manifest["species"]),
            changes=len(manifest["changes"]),
            omitted=manifest["omitted"],
            photos=photos,
            needs=[files[path] for path in paths if path in files],
            unstored=text,
        )
        records.append(record)
    return records


def record_old_versions(image: DatabaseImage, root: Path) -> None:
    for record in old_records(image):
        if not sound_record(root, record.version):
            write_record(root, record)


def store_files(root: Path, record: VersionRecord, exports: Iterable[Path] = ()) -> None:
    """`exports` are earlier ones of this version. Those in the study's exports/ are tried too."""
    from rig.study.db.migrations.format_0001.renderer import render  # slow to import

    manifest, promised = json.loads(record.unstored), old_checksums(root, record)
    originals = {photo.sha256: photo for photo in record.photos.values()}
    lost = []

    def original(photo: dict[str, Any]) -> bytes | None:
        kept = originals.get(photo["image"]["sha256"])
        if (data := kept.bytes_in(root) if kept else None) is None:
            lost.append(photo["source"])
        return data

    folders = (*exports, *sorted((root / _SHELF).glob("[!.]*")))
    with writing_to_disk(), packing(root, record, promised) as packer:

        def lacking() -> list[str]:
            return [name for name, sha256 in promised.items() if sha256 in packer.lacking]

        exported = (data for folder in folders for data in _exported(folder, lacking()))
        for data in chain(exported, render(manifest, lambda: _photos(root, record), original)):
            if (sha256 := hashlib.sha256(data).hexdigest()) in packer.lacking:
                packer.add(sha256, io.BytesIO(data))
            if not packer.lacking:
                return packer.finish(old_lineage(root, record))
    if lost:
        raise RigError(
            f"Version {record.version} needs {lost[0]}, which is missing or changed. "
            "Verify and repair."
        )
    raise RigError(
        f"Version {record.version} was frozen by seedling-rig {manifest['software_version']}, and "
        f"today's image libraries give other bytes for {count(len(lacking()), 'file')}, such as "
        f"{lacking()[0]}. Repair from an earlier export of it, or put one in the study's "
        f"{_SHELF}/ folder and repair."
    )


def old_checksums(root: Path, record: VersionRecord) -> dict[str, str]:
    lines = (line.decode().rstrip("\n") for line in _lines(root, record, "SHA256SUMS.gz"))
    return {line[66:]: line[:64] for line in lines}


def old_lineage(root: Path, record: VersionRecord) -> bytes:
    manifest, crops = json.loads(record.unstored), []
    facts: dict[str, dict[str, str]] = {
        "species": {f"box {box['box']}": box["species"] for box in manifest["boxes"]},
        **{kind: {} for kind in ("image", "age", "scale", "crop", "mask")},
    }
    for photo in _photos(root, record):
        image, name = photo["image"], f"image {photo['image']['image_id']}"
        facts["image"][name] = image["file"]
        facts["age"][name] = "{age_days} days from {age_from}".format_map(image)
        facts["scale"][name] = "{px_per_mm} px/mm, {scale_source}".format_map(image)
        for find in photo["finds"]:
            if row := find["crop"]:
                facts["crop"][f"crop {row['crop']}"] = row["file"]
                facts["mask"][f"crop {row['crop']}"] = "{area_px} px of plant {plant}".format_map(
                    row
                )
                kept = ("image_id", "box", "crop", "file", "fold", "plant_fold", "box_fold")
                crops.append({key: row[key] for key in kept} | {"bbox": find["plant"]["bbox"]})
    folders = {row["species"]: row["folder"] for row in manifest["species"]}
    return json.dumps({"folders": folders, "crops": crops, "facts": facts}).encode()


def _photos(root: Path, record: VersionRecord) -> Iterator[dict[str, Any]]:
    return map(json.loads, _lines(root, record, "photos.jsonl.gz"))


def _lines(root: Path, record: VersionRecord, ending: str) -> Iterator[bytes]:
    found = (file.bytes_in(root) for file in record.needs if file.path.endswith(ending))
    if (data := next(found, None)) is None:
        raise RigError(
            f"A file of version {record.version} is missing or changed. Verify and repair."
        )
    with gzip.open(io.BytesIO(data)) as lines:
        yield from lines


def _exported(folder: Path, names: list[str]) -> Iterator[bytes]:
    """Whatever has one of these names there, loose or in its part's zip."""
    for name in names:
        with suppress(OSError):
            yield (folder / name).read_bytes()
    for part in {name.partition("/")[0] for name in names}:
        with suppress(OSError, BadZipFile), ZipFile(folder / f"{part}.zip") as archive:
            yield from map(archive.read, sorted(set(names) & set(archive.namelist())))
