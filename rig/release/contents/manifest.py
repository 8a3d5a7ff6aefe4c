"""All that a release holds except the pixels. With the originals, it decides every byte."""

import gzip
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from rig.analysis.plants.drawn import MaskOrigin
from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings
from rig.release.contents.rows import (
    BoxRow,
    ChangeRow,
    CorrectionRow,
    GrowthRow,
    ImageRow,
    NoteRow,
    PlantRow,
    ProtocolRow,
    SessionRow,
    SpeciesRow,
    UncroppedRow,
)
from rig.release.options import Options
from rig.study.plans.columns import PlanColumn
from rig.vision.plants.types import Plant

MASKS_AS_TEXT = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class ReleasedPlant(BaseModel):
    model_config = MASKS_AS_TEXT

    plant: Plant
    origin: MaskOrigin
    crop: PlantRow | None  # None for plants that cannot be told apart


class ReleasedPhoto(BaseModel):
    model_config = MASKS_AS_TEXT

    image: ImageRow
    source: str  # the original, relative to the study
    size_bytes: int
    finds: list[ReleasedPlant]
    annotated: bool = True  # else having no finds does not mean having no plants
    ground: tuple[Point, ...] = ()  # the corners of the part that is known to hold no print
    weeds: list[Plant] = []

    @property
    def crops(self) -> list[tuple[PlantRow, Plant]]:
        return [(find.crop, find.plant) for find in self.finds if find.crop]


class Manifest(BaseModel):
    version: str | None  # None is a draft
    released: date | None
    previous_version: str | None
    options: Options
    title: str
    study_code: str
    practice: bool
    software_version: str
    segmentation: str | None  # method and version; None if no plant was looked for
    tray: BoxSettings
    protocols: list[ProtocolRow]
    species: list[SpeciesRow]
    boxes: list[BoxRow]
    columns: list[PlanColumn]  # the plan's own, of those that are published
    growth: list[GrowthRow]
    sessions: list[SessionRow]
    corrections: list[CorrectionRow]
    changes: list[ChangeRow]
    notes: list[NoteRow]
    omitted: list[str]  # unsettled photos, knowingly left out
    doubted: list[int]  # retakes after other boxes that nobody has confirmed
    uncropped: list[UncroppedRow]

    @property
    def images(self) -> int:
        return sum(row.images for row in self.species)

    @property
    def crops(self) -> int:
        return sum(row.crops for row in self.species)


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    photos_file: Path  # read a photo at a time, so that memory stays flat

    def photos(self) -> Iterator[ReleasedPhoto]:
        return read_photos(self.photos_file)

    def images(self) -> Iterator[ImageRow]:
        return (photo.image for photo in self.photos())

    def crops(self) -> Iterator[PlantRow]:
        return (crop for photo in self.photos() for crop, _ in photo.crops)


def write_photos(file: Path, photos: Iterable[ReleasedPhoto]) -> None:
    with gzip.GzipFile(file, "wb", compresslevel=3, mtime=0) as lines:
        for photo in photos:
            lines.write(photo.model_dump_json().encode() + b"\n")


def read_photos(file: Path) -> Iterator[ReleasedPhoto]:
    with gzip.open(file) as lines:
        yield from map(ReleasedPhoto.model_validate_json, lines)
