"""A release described in MLCommons' Croissant 1.0: its tables, and its pictures joined to them."""

import json
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from rig.release.checksums import Checksums
from rig.release.contents.manifest import Manifest
from rig.release.contents.rows import ImageRow, PlantRow, ReleaseRow
from rig.release.formats.tables import table_path, table_schema
from rig.release.options import LICENCES, Part

CROISSANT_FILE = "croissant.json"
TYPES = {
    "string": "sc:Text",
    "integer": "sc:Integer",
    "number": "sc:Float",
    "boolean": "sc:Boolean",
    "date": "sc:Date",
    "datetime": "sc:Date",
}
MEDIA = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png"}
_OWN_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated "
    "replace samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
} | {term: f"cr:{term}" for term in _OWN_TERMS.split()}

type Node = dict[str, Any]


def croissant(manifest: Manifest, tables: Collection[type[ReleaseRow]], files: Checksums) -> str:
    options, keys = manifest.options, {table.table: table.key for table in tables}
    address = options.doi and f"https://doi.org/{options.doi}"
    pictures = list(_picture_sets(manifest, files))
    dataset = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.title,
        "description": "Photos of boxes of seedlings, one species in each. See README.md.",
        "version": manifest.version,
        "datePublished": manifest.released and manifest.released.isoformat(),
        "license": options.licence and LICENCES[options.licence][1],
        "url": address,
        "creator": [
            {"@type": "sc:Person" if "," in name else "sc:Organization", "name": name}
            for name in options.authors
        ],
        "citeAs": manifest.released
        and f"{'; '.join(options.authors)} ({manifest.released.year}). {manifest.title}, "
        f"version {manifest.version}. {address}".strip(),
        "distribution": [
            *(_table_file(table, files) for table in tables),
            *(file_set for file_set, _ in pictures),
        ],
        "recordSet": [
            *(_table_records(table, keys) for table in tables),
            *(records for _, records in pictures),
        ],
    }
    return json.dumps({k: v for k, v in dataset.items() if v}, indent=1, ensure_ascii=False)


def _table_file(table: type[ReleaseRow], files: Checksums) -> Node:
    path = table_path(table)
    return _node("FileObject", path, contentUrl=path, encodingFormat="text/csv", sha256=files[path])


def _table_records(table: type[ReleaseRow], keys: dict[str, str | None]) -> Node:
    source = {"fileObject": {"@id": table_path(table)}}
    fields = [
        _node(
            "Field",
            f"{table.table}/{field['name']}",
            description=field["description"],
            dataType=TYPES[field["type"]],
            source=source | {"extract": {"column": field["name"]}},
        )
        for field in table_schema(table, keys)["fields"]
    ]
    key = {"key": {"@id": f"{table.table}/{table.key}"}} if table.key else {}
    return _node("RecordSet", table.table, description=table.__doc__, field=fields, **key)


def _picture_sets(manifest: Manifest, files: Checksums) -> Iterator[tuple[Node, Node]]:
    """For each part, its files, and records that give each picture with its species."""
    for part in (Part.FULLIMAGES, *manifest.options.crop_folders):
        inside = (name for name in files if name.startswith(f"{part}/"))
        if not (suffixes := sorted({PurePosixPath(name).suffix for name in inside} - {".xlsx"})):
            continue
        name, table = part.lower(), (ImageRow if part == Part.FULLIMAGES else PlantRow).table
        file_set = _node(
            "FileSet",
            f"{name}-files",
            includes=[f"{part}/*/*{suffix}" for suffix in suffixes],
            encodingFormat=MEDIA.get(suffixes[0], "image/tiff"),
        )
        source = {"fileSet": {"@id": file_set["@id"]}}
        below = f"^(?:{part}/)?([^/]+/[^/]+)$"  # mlcroissant applies it to its own result too
        path = {"extract": {"fileProperty": "fullpath"}, "transform": {"regex": below}}
        content = {"extract": {"fileProperty": "content"}}
        fields = [
            _node(
                "Field",
                f"{name}/file",
                dataType="sc:Text",
                source=source | path,
                references={"field": {"@id": f"{table}/file"}},
            ),
            _node("Field", f"{name}/image", dataType="sc:ImageObject", source=source | content),
            _node(
                "Field",
                f"{name}/species",
                dataType="sc:Text",
                source={"field": {"@id": f"{table}/species"}},
            ),
        ]
        yield (
            file_set,
            _node("RecordSet", name, description=f"The pictures in {part}.", field=fields),
        )


def _node(kind: str, name: str, **properties: object) -> Node:
    return {"@type": f"cr:{kind}", "@id": name, "name": name, **properties}
