"""What a worker is given. Keys name all that its results depend on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from rig.protocol.facts import Point
from rig.protocol.settings import Settings
from rig.vision.plants import types
from rig.vision.plants.method import Method
from rig.vision.plants.segmenter import Segmenter

ANALYSIS_VERSION = 4  # raise it whenever the same plants would give other days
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
