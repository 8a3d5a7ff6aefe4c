"""Reading a table from CSV, TSV or a spreadsheet, as people save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rig.base.errors import BadInput
from rig.base.text import decoded, tidy
from rig.base.workbook import SIGNATURES, read_sheets

MAX_TABLE_BYTES = 20_000_000
HEADER_SEARCH_ROWS = 50

# A spreadsheet's errors are translated with its menus: #N/A is #I/T in Danish.
_ERROR = re.compile(r"#(N/[ABD]|I/T|NV|[¡¿]?[^\W\d][\w/]*[!?]|#{2,})|Err:\d+")
_DITTO = re.compile(
    r"""[-–— ]*(["“”„″〃]+|''|’’|,,|\|\||//)[-–— ]*|ditto\.?|do\.|idem|(same )?as above|同上""",
    re.I,
)
_COMMENT = re.compile(r"# (?![\d\s,–-]+$)")  # "# 3" may as well be a number
_DATE_HINT = re.compile(r"[(\[](date|dato|[dmyå]{2,4}([ ./-][dmyå]{2,4}){2})[)\]]")


@dataclass(frozen=True, slots=True)
class TableRow:
    number: int  # as a spreadsheet shows it
    known: dict[str, str]  # by our name for the column
    other: dict[str, str]  # by the user's heading; empty unless asked for
    is_unicode: bool = True


class _Line(NamedTuple):
    number: int
    cells: list[str]
    open_quote: bool = False


@dataclass(frozen=True)
class _Table:
    header: _Line
    columns: list[str | None]  # our name for each heading
    body: list[_Line]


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
) -> list[TableRow]:
    """The rows below the first row that names every `required` column.

    `headings` maps our name for a column to other headings that mean the same.
    """
    if len(data) > MAX_TABLE_BYTES:
        raise BadInput(f"{name} is over {MAX_TABLE_BYTES // 10**6} MB. Check that it is the table.")
    ours = {heading_key(h): ours for ours, others in headings.items() for h in (ours, *others)}
    if data.startswith(SIGNATURES):
        table, is_unicode = _table_in_workbook(data, name, ours, required), True
    else:
        text, is_unicode = decoded(data, name)
        readings = (_split(text, separator, name) for separator in ",;\t|")
        table = next(filter(None, (_find(lines, ours, required) for lines in readings)), None)
    if table is None:
        wanted = " and ".join(f'"{column}"' for column in required)
        raise BadInput(
            f"{name} has no row of headings with {wanted}. "
            "Give the columns these headings, above the data."
        )
    for line in (table.header, *table.body):
        if line.open_quote:
            raise BadInput(
                f"{name}, row {line.number}: a quote is left open, and swallows the rows below. "
                "Close or remove it."
            )
    _refuse_twins(name, table.header.cells, table.columns)
    if not table.body:
        raise BadInput(f"{name} has no rows below its headings. Fill it in.")
    return list(_rows(name, table, keep_other, is_unicode))


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", _DATE_HINT.sub("", tidy(heading).casefold()))


def _table_in_workbook(
    data: bytes, name: str, ours: Mapping[str, str], required: Sequence[str]
) -> _Table | None:
    """The one table that a person sees on opening the workbook."""
    shown: dict[str, _Table] = {}
    hidden: dict[str, _Table] = {}
    for sheet in read_sheets(data, name):
        if table := _find((_Line(*row) for row in sheet.rows.items()), ours, required):
            (hidden if sheet.hidden else shown)[f'"{sheet.name}"'] = table
    filled = {sheet: table for sheet, table in shown.items() if table.body}
    if len(filled) > 1:
        raise BadInput(
            f"{name} has a table on each of the sheets {' and '.join(filled)}. "
            "Put all the rows on one sheet, or hide the sheets that do not count."
        )
    if hidden and not shown:
        raise BadInput(f"{name} has its table on the hidden sheet {next(iter(hidden))}. Unhide it.")
    return next(iter((filled or shown).values()), None)


def _find(
    lines: Iterable[_Line], ours: Mapping[str, str], required: Sequence[str]
) -> _Table | None:
    filled = (line for line in lines if any(line.cells) or line.open_quote)
    for header in islice(filled, HEADER_SEARCH_ROWS):
        columns = [ours.get(heading_key(heading)) for heading in header.cells]
        if set(required) <= set(columns):
            body = [
                line
                for line in filled
                if line.open_quote
                or not (line.cells == header.cells or _COMMENT.match(line.cells[0]))
            ]
            return _Table(header, columns, body)
    return None


def _split(text: str, separator: str, name: str) -> Iterator[_Line]:
    # With an end to the last line, a quote that is opened there also runs over a line's end.
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for number, cells in enumerate(reader, start=1):
            own, start = lines[start : reader.line_num], reader.line_num
            open_quote = len(own) > 1 and _swallows_rows(own, separator, len(cells))
            yield _Line(number, [cell.strip() for cell in cells], open_quote)
    except csv.Error as error:
        raise BadInput(
            f"{name}, row {start + 1}: {error}. Close any open quote, or save it as CSV again."
        ) from error


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a row of several lines comes of a stray quote, and not of a break within a cell."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two stray quotes close each other, but each line is then a whole row by itself.
    return width > 1 and all(line.count(separator) >= width - 1 for line in lines if line.strip())


def _rows(name: str, table: _Table, keep_other: bool, is_unicode: bool) -> Iterator[TableRow]:
    headings = [tidy(h) or f"column {n}" for n, h in enumerate(table.header.cells, start=1)]
    above: dict[str, str] = {}
    for number, cells, _ in table.body:
        if any(cells[len(headings) :]):
            raise BadInput(
                f"{name}, row {number}: more values than headings. "
                "Put quotes around a value that holds the separator."
            )
        row = TableRow(number, dict.fromkeys(filter(None, table.columns), ""), {}, is_unicode)
        values = {}
        for heading, column, cell in zip(headings, table.columns, cells, strict=False):
            if column or (cell and keep_other):
                try:
                    values[heading] = _value(tidy(cell), above.get(heading, ""))
                except BadInput as error:
                    raise BadInput(f'{name}, row {number}: "{heading}" is {error}') from None
                (row.known if column else row.other)[column or heading] = values[heading]
        above = values
        yield row


def _value(cell: str, above: str) -> str:
    if _ERROR.fullmatch(cell):
        raise BadInput(f'"{cell}", the error of a formula. Mend it, or type the value.')
    if not _DITTO.fullmatch(cell):
        return cell
    if not above:
        raise BadInput("a ditto mark, with nothing above it. Type the value.")
    return above


def _refuse_twins(name: str, header: list[str], columns: list[str | None]) -> None:
    seen: dict[str, str] = {}
    for heading, column in zip(header, columns, strict=True):
        meaning = column or tidy(heading)
        if meaning and meaning in seen:
            raise BadInput(
                f'{name}: the columns "{seen[meaning]}" and "{heading}" mean the same. '
                "Rename or remove one."
            )
        seen[meaning] = heading
