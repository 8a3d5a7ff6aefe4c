"""Measurements as tables, with the plan's own columns among theirs."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, make_dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

from rig.base.spreadsheet import csv_text
from rig.study.plans.columns import PlanColumn, named_apart

BBOX_COLUMNS = ("left_px", "top_px", "width_px", "height_px")


class RowTable[Row]:
    """Rows of one dataclass. With `columns`, each row has a `box`."""

    def __init__(self, kind: Any, rows: Iterable[Row], columns: Sequence[PlanColumn] = ()) -> None:
        self._kind, self._rows = kind, rows
        self._names = [field.name for field in fields(kind)]
        self._columns = named_apart(columns, {*dir(kind), *self._names, *BBOX_COLUMNS})

    def records(self) -> Iterable[Row]:
        if not self._columns:
            return self._rows
        wider = _widened(self._kind, tuple(column.name for column in self._columns))
        own = attrgetter(*self._names)
        return (wider(*own(row), *self._planned(row)) for row in self._rows)

    def csv(self) -> Iterator[bytes]:
        names = [name for name in self._names if name != "bbox"]
        own, planned = attrgetter(*names), [column.name for column in self._columns]
        rows = (
            [*map(_cell, own(row)), *getattr(row, "bbox", ()), *self._planned(row)]
            for row in self._rows
        )
        return csv_file([*names, *BBOX_COLUMNS * ("bbox" in self._names), *planned], rows)

    def _planned(self, row: Any) -> list[str | None]:
        return [column.values.get(row.box) or None for column in self._columns]


def csv_file(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    return codecs.iterencode(csv_text(headings, rows), "utf-8-sig")  # or Excel garbles "Gåsefod"


@lru_cache(maxsize=8)
def _widened(kind: type, names: tuple[str, ...]) -> type:
    more = [(name, str | None, None) for name in names]
    return make_dataclass(kind.__name__, more, bases=(kind,), frozen=True, slots=True)


def _cell(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, tuple) else value
