"""A workbook's cells, read in a child process with little memory to spend.

Calamine lays out a sheet's whole rectangle, and aborts if it cannot. One stray cell in a far
corner of a 5 kB file would otherwise take gigabytes, or the station with it.
"""

import io
import os
import resource
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rig.base.child import Child, ChildLost
from rig.base.errors import BadInput

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_MEMORY_BYTES = 300_000_000
DEADLINE_S = 60.0


@dataclass(frozen=True)
class Sheet:
    name: str
    hidden: bool
    rows: dict[int, list[str]]  # those that hold anything, by the number that a spreadsheet shows


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    try:
        with Child[SheetReader](f"{__name__}:SheetReader") as child:
            return child.within(DEADLINE_S).read(data, name)
    except ChildLost, MemoryError:
        raise BadInput(
            f"{name} is too large to read: it may have a stray cell far below or beside the "
            "table. Copy only the table into a new workbook."
        ) from None


class SheetReader:
    def __init__(self) -> None:
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        most = data_pages * resource.getpagesize() + MAX_MEMORY_BYTES  # beyond what Python holds
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(1, 2)  # a child's output goes nowhere, and so should calamine's last words

    def read(self, data: bytes, name: str) -> list[Sheet]:
        can_merge = b"opendocument" not in data[:200]  # calamine reads no merges from ods
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            return [
                Sheet(
                    sheet.name,
                    sheet.visible != SheetVisibleEnum.Visible,
                    _rows(
                        book.get_sheet_by_name(sheet.name, load_merged_cells=can_merge), can_merge
                    ),
                )
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
            ]
        except CalamineError as error:
            if "Cell limit" in str(error):  # it has no class of its own
                raise MemoryError from None
            raise BadInput(f"{name} cannot be opened ({error}). Save it again as xlsx.") from None


def _rows(sheet: CalamineSheet, can_merge: bool) -> dict[int, list[str]]:
    """A cell merged down over several rows, as a species often is, counts in each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if can_merge else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return {
        number: [_text(cell) for cell in row]
        for number, row in enumerate(rows, start=1)
        if row.count("") < len(row)
    }


def _text(cell: object) -> str:
    match cell:
        case CellError():
            return cell.value
        case float() if cell.is_integer():
            return str(int(cell))
        case datetime() if cell.time() == time():
            return cell.date().isoformat()
        case date():
            return cell.isoformat()
    return str(cell).strip()
