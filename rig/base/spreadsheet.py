"""CSV files in which users' text stays text when a spreadsheet opens them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 500


def as_text(text: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running the cell as a formula."""
    runs = text.startswith(("\t", "\r")) or text.lstrip().startswith(FORMULA_STARTS)
    return f"'{text}" if runs else text


def csv_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A piece at a time. None is an empty cell, and truth values are `true` and `false`."""
    lines = chain([headings], rows)
    while piece := list(islice(lines, ROWS_AT_ONCE)):
        csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in piece)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return as_text(value) if isinstance(value, str) else value
