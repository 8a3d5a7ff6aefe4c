"""A box's days, as tracking gives them. They are in pixels, so no calibration changes them."""

from dataclasses import dataclass
from enum import StrEnum

from rig.analysis.plants.drawn import MaskOrigin
from rig.protocol.facts import Point
from rig.protocol.problems import Problem, warns
from rig.vision.plants.leaf_colour import LeafColour
from rig.vision.plants.types import PlantMap, Traits

FAILED = warns("measuring_failed", "Measuring failed on this photo. Try again, or exclude it.")


class IdentityDoubt(StrEnum):
    """Why a plant's number, or its share of the pixels, is only the best guess. Gravest first."""

    CANOPY = "canopy"  # it has closed, and the plants cannot be told apart
    MERGED = "merged"  # the outline may hold more than one plant
    UNREGISTERED = "unregistered"  # the stones do not show how the box was put down
    MOVED = "moved"  # it is near an earlier plant's place, but hardly on it
    SHRANK = "shrank"  # it may be a new plant where one was pulled
    SPLIT = "split"  # it touched another when first seen, and only the picture parts them
    LOOSE = "loose"  # it is so small and so near another plant that it may be one of its leaves
    OVERLAP = "overlap"  # some of its leaves may be a neighbour's, or the other way round

    @property
    def inseparable(self) -> bool:
        return self in (IdentityDoubt.CANOPY, IdentityDoubt.MERGED)

    @property
    def keeps_number(self) -> bool:
        lost = IdentityDoubt.UNREGISTERED, IdentityDoubt.MOVED, IdentityDoubt.SHRANK
        return self not in (IdentityDoubt.CANOPY, *lost)


@dataclass(frozen=True)
class Shapes:
    """One photo's plants, each with the outer edges of its parts."""

    found: PlantMap
    outlines: list[str]  # as JSON, since few are ever needed and reading them all is slow


@dataclass(frozen=True)
class PackedStones:
    png: bytes
    from_photo: tuple[complex, complex]
    soil: tuple[Point, ...] | None


@dataclass(frozen=True)
class PackedLook:
    jpeg: bytes
    corner: tuple[int, int]
    step: int
    frame: tuple[int, int]


@dataclass(frozen=True)
class PlantIdentity:
    number: int  # within its box
    merged_with: tuple[int, ...] = ()  # the plants that it hides
    doubt: IdentityDoubt | None = None
    provisional: bool = False  # a speck or a loose leaf, which is not counted yet
    risk: float = 0  # about the share of its area that may be wrong
    stem: tuple[complex, float] = (0j, 0)  # where it stands in the box, and within how many mm
    origin: MaskOrigin = MaskOrigin.MACHINE


@dataclass(frozen=True)
class Sighting(Traits):
    """A plant in one photo."""

    identity: PlantIdentity
    border: float  # the share of its outline that lies against another plant
    colour: LeafColour


@dataclass(frozen=True)
class Day:
    """One photo in its box's series. It depends on the photos before it, never on later ones."""

    key: str
    failure: Problem | None = None
    pose: tuple[complex, complex] = (1 + 0j, 0j)  # from pixels to uncalibrated mm in the box
    registered: bool = False
    green_cover: float | None = None
    plants: tuple[Sighting, ...] = ()  # in the order of its shapes
    heeded: bool = True  # later days build on it, since its totals can be true


@dataclass(frozen=True)
class Tracked:
    days: list[Day]  # from the box's first photo on
    shapes: dict[int, Shapes]  # by position among the days; only those that were asked for
    said: str = ""  # the key of all that decided which days are heeded
