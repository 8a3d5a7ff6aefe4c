"""What is computed from photos and kept. It is in pixels, so no calibration changes it."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from rig.protocol.facts import Point
from rig.protocol.problems import Problem, warns
from rig.protocol.settings import Settings
from rig.vision.plants import types
from rig.vision.plants.types import BayesModel, Method, PlantMap, Triple

ANALYSIS_VERSION = 3  # raise it whenever the same plants would give other records
VERSION = f"{types.VERSION}.{ANALYSIS_VERSION}"
FAILED = warns("measuring_failed", "Measuring failed on this photo. Try again, or exclude it.")


class Doubt(StrEnum):
    """Why a plant's number is only the best guess."""

    UNREGISTERED = "unregistered"  # the stones do not show how the box was put down
    MERGED = "merged"  # it has grown together with others
    SPLIT = "split"  # one earlier plant fits two of today's
    LOOSE = "loose"  # it is new, and so near a larger plant that it may be one of its leaves
    MOVED = "moved"  # it is near an earlier plant's place, but hardly on it
    SHRANK = "shrank"  # it may be a new plant where one was pulled


@dataclass(frozen=True)
class Recipe:
    """How this study's plants are found."""

    settings: Settings
    method: Method
    bayes: BayesModel | None  # None is the paper's

    @cached_property
    def key(self) -> str:
        box, optics = self.settings.box, self.settings.optics
        frame = (optics.image_width_px, optics.image_height_px)
        sizes = (frame, box.model_dump(exclude={"plants_wanted"}))
        return repr((VERSION, self.method.value, self.bayes and self.bayes.model_dump(), sizes))


@dataclass(frozen=True)
class Job:
    """One photo, with all that its plants depend on."""

    path: str  # relative to the study
    sha256: str
    px_per_mm: float | None  # nominal
    soil: tuple[Point, ...] | None
    recipe: Recipe

    @cached_property
    def key(self) -> str:
        inputs = (self.sha256, self.px_per_mm, self.soil, self.recipe.key)
        return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Findings:
    """One photo's plants, each with the outer edges of its parts."""

    found: PlantMap
    outlines: list[list[list[tuple[int, int]]]]


@dataclass(frozen=True)
class StonesRecord:
    png: bytes
    from_photo: tuple[complex, complex]
    soil: tuple[Point, ...] | None


@dataclass(frozen=True)
class Identity:
    number: int  # within its box
    merged_with: tuple[int, ...] = ()
    doubt: Doubt | None = None
    provisional: bool = False  # a speck or a loose leaf, which is not counted yet


@dataclass(frozen=True)
class Sighting:
    """A plant in one photo, without its mask."""

    identity: Identity
    bbox: tuple[int, int, int, int]
    centroid: Point
    area_px: int
    width_px: float
    perimeter_px: float
    hull_area_px: float
    mean_rgb: Triple
    touching: bool
    leaves_frame: bool


@dataclass(frozen=True)
class Day:
    """One photo in its box's series. It depends on the photos before it, never on later ones."""

    key: str
    failure: Problem | None = None
    pose: tuple[complex, complex] = (1 + 0j, 0j)  # from pixels to nominal mm in the box
    registered: bool = False
    green_cover: float | None = None
    plants: tuple[Sighting, ...] = ()  # in the order of its findings
