"""What a worker is given. Keys name all that its results depend on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from rig.analysis.plants.drawn import Redrawing
from rig.protocol.facts import Point
from rig.protocol.problems import Problem
from rig.protocol.settings import BoxSettings, Settings
from rig.vision.plants import types
from rig.vision.plants.method import Method
from rig.vision.plants.segmenter import Segmenter

ANALYSIS_VERSION = 6  # raise it whenever the same plants would give other days
VERSION = f"{types.VERSION}.{ANALYSIS_VERSION}"


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Recipe:
    """How this study's plants are found."""

    settings: Settings
    segmenter: Segmenter

    @property
    def method(self) -> Method:
        return self.segmenter.method

    @cached_property
    def key(self) -> str:
        box, optics = self.settings.box, self.settings.optics
        frame = (optics.image_width_px, optics.image_height_px)
        return digest(VERSION, self.segmenter.key, frame, box.model_dump(exclude={"plants_wanted"}))


@dataclass(frozen=True)
class PhotoJob:
    """One photo, with all that its plants depend on."""

    path: str  # relative to the study
    sha256: str
    px_per_mm: float | None  # by the rim, or else nominal; a calibration has nothing found anew
    soil: tuple[Point, ...] | None
    recipe: Recipe

    @cached_property
    def key(self) -> str:
        return digest(self.sha256, self.px_per_mm, self.soil, self.recipe.key)

    @property
    def ground(self) -> BoxSettings:
        """With no rim, the box's size says nothing, and all in view may be soil."""
        box, optics = self.recipe.settings.box, self.recipe.settings.optics
        if box.has_rim or not self.px_per_mm:
            return box
        sides = {"length_mm": optics.image_width_px, "width_mm": optics.image_height_px}
        size = {name: px / self.px_per_mm for name, px in sides.items()}
        return box.model_copy(update=size | {"rim_mm": 0})


class Judgement(NamedTuple):
    """A person's word on a photo's measurements, and the area that they showed then."""

    trusted: bool
    area_mm2: float


@dataclass(frozen=True)
class DayJob:
    """One photo in its box's series, with all that people have said of it."""

    photo: PhotoJob
    capture: int
    taken_at: datetime
    flaw: Problem | None = None  # for which its measurements are withheld, whatever they are
    judged: Judgement | None = None
    marks: tuple[tuple[int, int], ...] = ()  # a pixel of each plant that a person dismissed
    edits: tuple[Redrawing, ...] = ()  # oldest first

    @cached_property
    def key(self) -> str:
        return digest(self.photo.key, self.taken_at.timestamp(), self.edits)


def said_of(jobs: Sequence[DayJob]) -> str:
    """While only this differs, a box's days can still be read, and seldom change."""
    return digest([(job.flaw, job.judged, job.marks) for job in jobs])
