"""Measurements as CSV."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields

from rig.analysis.plants.rows import BoxMeasurement, PlantMeasurement
from rig.base.spreadsheet import csv_text


def plants_csv(plants: Iterable[PlantMeasurement]) -> Iterator[bytes]:
    names = [field.name for field in fields(PlantMeasurement) if field.name != "bbox"]
    rows = ([*(_cell(getattr(plant, name)) for name in names), *plant.bbox] for plant in plants)
    return _for_spreadsheets([*names, "left_px", "top_px", "width_px", "height_px"], rows)


def boxes_csv(boxes: Iterable[BoxMeasurement]) -> Iterator[bytes]:
    names = [field.name for field in fields(BoxMeasurement)]
    return _for_spreadsheets(names, ([getattr(box, name) for name in names] for box in boxes))


def _cell(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, tuple) else value


def _for_spreadsheets(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    return codecs.iterencode(csv_text(headings, rows), "utf-8-sig")  # or Excel garbles "Gåsefod"
