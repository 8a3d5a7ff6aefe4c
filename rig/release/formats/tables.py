"""A release's tables in each of their forms, all from the columns in `rows`."""

import io
import json
from datetime import date, datetime
from typing import Any, get_args

import xlsxwriter

from rig.base.spreadsheet import csv_text
from rig.release.contents.manifest import Contents, Manifest
from rig.release.contents.published_columns import Rows, widened
from rig.release.contents.rows import (
    BoxRow,
    ChangeRow,
    CorrectionRow,
    GrowthRow,
    ImageRow,
    NoteRow,
    PlantRow,
    ProtocolRow,
    ReleaseRow,
    SessionRow,
    SpeciesRow,
    UncroppedRow,
)
from rig.release.options import LICENCES, Part
from rig.release.staging import Staging

SPECIES_INDEX = f"{Part.FULLIMAGES}/SpeciesIndex.xlsx"
FIXED_TIME = datetime(1980, 1, 1)
SCHEMA_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    date: "date",
    datetime: "datetime",
}

Tables = dict[type[ReleaseRow], Rows]


def table_path(table: type[ReleaseRow]) -> str:
    return f"tables/{table.table}.csv"


def tables_of(contents: Contents) -> Tables:
    manifest = contents.manifest
    tables: Tables = {
        SpeciesRow: lambda: manifest.species,
        BoxRow: lambda: manifest.boxes,
        SessionRow: lambda: manifest.sessions,
        ProtocolRow: lambda: manifest.protocols,
        ImageRow: contents.images,
    }
    if manifest.segmentation:
        tables[PlantRow] = contents.crops
    if manifest.growth:
        tables[GrowthRow] = lambda: manifest.growth
    if manifest.uncropped:
        tables[UncroppedRow] = lambda: manifest.uncropped
    if manifest.corrections:
        tables[CorrectionRow] = lambda: manifest.corrections
    if manifest.previous_version:
        tables[ChangeRow] = lambda: manifest.changes
    if manifest.notes:
        tables[NoteRow] = lambda: manifest.notes
    return dict(widened(table, rows, manifest.columns) for table, rows in tables.items())


def write_tables(stage: Staging, contents: Contents) -> None:
    tables = tables_of(contents)
    for table, rows in tables.items():
        with stage.text(table_path(table)) as file:
            file.writelines(csv_text(list(table.model_fields), map(_cells, rows())))
    _write_metadata(stage, contents)
    package = _data_package(contents.manifest, tables, stage)
    stage.write("datapackage.json", json.dumps(package, indent=2, ensure_ascii=False).encode())


def species_index(manifest: Manifest) -> bytes:
    species = {row.species: row for row in manifest.species}
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": FIXED_TIME})
        sheet = workbook.add_worksheet("Species")
        sheet.write_row(0, 0, ("Box", "English", "Danish", "Latin"))
        for line, box in enumerate(manifest.boxes, start=1):
            sheet.write_number(line, 0, box.box)
            names = species[box.species]
            for column, name in enumerate((names.species, names.danish, names.latin), start=1):
                sheet.write_string(line, column, name)  # never as a formula or a link
        sheet.set_column(1, 3, 30)
    return file.getvalue()


def _cells(row: ReleaseRow) -> list[object]:
    return list(row.model_dump(mode="json").values())


def _write_metadata(stage: Staging, contents: Contents) -> None:
    """Hugging Face loads each column named file_name or *_file_name as a picture."""
    folders = contents.manifest.options.crop_folders
    table: type[ReleaseRow] = PlantRow
    rows: Rows = contents.crops
    if not (folders and contents.manifest.crops):
        folders, table, rows = [Part.FULLIMAGES], ImageRow, contents.images
        if Part.FULLIMAGES not in contents.manifest.options.parts:
            return
    table, rows = widened(table, rows, contents.manifest.columns)
    pictures = ["file_name", *(f"{folder.lower()}_file_name" for folder in folders[1:])]
    with stage.text("metadata.csv") as file:
        lines = ([*(f"{folder}/{row.file}" for folder in folders), *_cells(row)] for row in rows())
        file.writelines(csv_text([*pictures, *table.model_fields], lines))


def _data_package(manifest: Manifest, tables: Tables, stage: Staging) -> dict[str, Any]:
    options, keys = manifest.options, {table.table: table.key for table in tables}
    licence = options.licence
    package = {
        "name": f"seedling-study-{manifest.study_code}",
        "title": manifest.title,
        "version": manifest.version,
        "id": options.doi and f"https://doi.org/{options.doi}",
        "licenses": licence and [{"name": licence, "path": LICENCES[licence][1]}],
        "contributors": [{"title": author, "role": "author"} for author in options.authors],
        "resources": [
            {
                "name": table.table,
                "description": table.__doc__,
                "path": table_path(table),
                "profile": "tabular-data-resource",
                "format": "csv",
                "encoding": "utf-8",
                "dialect": {"delimiter": ",", "quoteChar": '"', "doubleQuote": True},
                "hash": f"sha256:{stage.checksums[table_path(table)]}",
                "schema": table_schema(table, keys),
            }
            for table in tables
        ],
    }
    return {name: value for name, value in package.items() if value}


def table_schema(table: type[ReleaseRow], keys: dict[str, str | None]) -> dict[str, Any]:
    fields = [
        {
            "name": name,
            "type": SCHEMA_TYPES[(get_args(field.annotation) or [field.annotation])[0]],
            "description": field.description,
        }
        for name, field in table.model_fields.items()
    ]
    foreign_keys = [
        {"fields": [name], "reference": {"resource": other, "fields": [keys[other]]}}
        for name, other in table.refers_to.items()
    ]
    schema = {
        "fields": fields,
        "primaryKey": table.key and [table.key],
        "foreignKeys": foreign_keys,
    }
    return {name: value for name, value in schema.items() if value}
