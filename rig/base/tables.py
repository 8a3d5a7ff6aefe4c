"""Reading a table from CSV, TSV or a spreadsheet, as people save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from rig.base.errors import BadInput
from rig.base.text import decode, tidy

MAX_TABLE_BYTES = 20_000_000
HEADER_SEARCH_ROWS = 50
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Grid = Iterator[Sequence[object]]


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet shows it
    known: dict[str, str]  # by our name for the column
    other: dict[str, str]  # by the user's heading; empty unless asked for


def read_file(path: Path) -> bytes:
    """At most one byte past the limit, so that `read_table` refuses a huge file at once."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the name.") from error


def read_table(
    data: bytes,
    name: str,
    headings: Mapping[str, Sequence[str]],
    required: Sequence[str],
    *,
    keep_other: bool = False,
) -> list[Row]:
    """The rows below the first row that names every `required` column.

    `headings` maps our name for a column to other headings that mean the same.
    """
    if len(data) > MAX_TABLE_BYTES:
        raise BadInput(f"{name} is over {MAX_TABLE_BYTES // 10**6} MB. Check that it is the table.")
    ours = {_key(h): column for column, others in headings.items() for h in (column, *others)}
    for grid in _readings(data, name):
        rows = enumerate(([_text(cell) for cell in cells] for cells in grid), start=1)
        for number, header in rows:
            columns = [ours.get(_key(heading)) for heading in header]
            if set(required) <= set(columns):
                _refuse_twins(name, header, columns)
                body = [
                    _row(name, number, cells, header, columns, keep_other)
                    for number, cells in rows
                    if any(cells) and cells != header and not cells[0].startswith("# ")
                ]
                if not body:
                    raise BadInput(f"{name} has no rows below its headings. Fill it in.")
                return body
            if number >= HEADER_SEARCH_ROWS:
                break
    wanted = " and ".join(f'"{column}"' for column in required)
    raise BadInput(f"{name} has no row of headings with {wanted}. Add one above the data.")


def _readings(data: bytes, name: str) -> Iterator[Grid]:
    """Each sheet of a workbook, or the text split at each separator in turn."""
    if data.startswith(WORKBOOK_SIGNATURES):
        try:
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
            can_merge = b"opendocument" not in data[:200]  # calamine reads no merges from ods
            for sheet in workbook.sheet_names:
                yield _cells(workbook, sheet, can_merge)
        except CalamineError as error:
            raise BadInput(f"{name} cannot be opened ({error}). Save it again as xlsx.") from error
    else:
        text = decode(data, name)
        for separator in ",;\t|":
            yield _split(text, separator, name)


def _cells(workbook: CalamineWorkbook, name: str, can_merge: bool) -> Grid:
    """A cell merged down over several rows, as a species often is, counts in each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (can_merge and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return iter(rows)


def _split(text: str, separator: str, name: str) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise BadInput(f"{name}, row {reader.line_num}: {error}. Save it as CSV again.") from error


def _row(
    name: str,
    number: int,
    cells: list[str],
    header: list[str],
    columns: list[str | None],
    keep_other: bool,
) -> Row:
    if any(cells[len(header) :]):
        raise BadInput(
            f"{name}, row {number}: more values than headings. "
            "Put quotes around a value that holds the separator."
        )
    row = Row(number, {column: "" for column in columns if column}, {})
    for index, (heading, column, cell) in enumerate(zip(header, columns, cells, strict=False)):
        if column:
            if "\n" in cell and any(separator in cell for separator in ",;"):
                raise BadInput(f"{name}, row {number}: a quote is left open. Close or remove it.")
            row.known[column] = tidy(cell)
        elif cell and keep_other:
            row.other[tidy(heading) or f"column {index + 1}"] = tidy(cell)
    return row


def _refuse_twins(name: str, header: list[str], columns: list[str | None]) -> None:
    seen: dict[str, str] = {}
    for heading, column in zip(header, columns, strict=True):
        meaning = column or heading
        if meaning and meaning in seen:
            raise BadInput(
                f'{name}: the columns "{seen[meaning]}" and "{heading}" mean the same. '
                "Rename or remove one."
            )
        seen[meaning] = heading


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.isoformat() if isinstance(cell, date) else str(cell)
