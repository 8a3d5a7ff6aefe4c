"""A box's days, as tracking gives them. They are in pixels, so no calibration changes them."""

from dataclasses import dataclass
from enum import StrEnum

from rig.protocol.facts import Point
from rig.protocol.problems import Problem, warns
from rig.vision.plants.types import PlantMap, Traits

FAILED = warns("measuring_failed", "Measuring failed on this photo. Try again, or exclude it.")


class IdentityDoubt(StrEnum):
    """Why a plant's number is only the best guess."""

    UNREGISTERED = "unregistered"  # the stones do not show how the box was put down
    MERGED = "merged"  # it has grown together with others
    SPLIT = "split"  # one earlier plant fits two of today's
    LOOSE = "loose"  # it is new, and so near a larger plant that it may be one of its leaves
    MOVED = "moved"  # it is near an earlier plant's place, but hardly on it
    SHRANK = "shrank"  # it may be a new plant where one was pulled


@dataclass(frozen=True)
class Shapes:
    """One photo's plants, each with the outer edges of its parts."""

    found: PlantMap
    outlines: list[list[list[tuple[int, int]]]]


@dataclass(frozen=True)
class PackedStones:
    png: bytes
    from_photo: tuple[complex, complex]
    soil: tuple[Point, ...] | None


@dataclass(frozen=True)
class PlantIdentity:
    number: int  # within its box
    merged_with: tuple[int, ...] = ()
    doubt: IdentityDoubt | None = None
    provisional: bool = False  # a speck or a loose leaf, which is not counted yet


@dataclass(frozen=True)
class Sighting(Traits):
    """A plant in one photo."""

    identity: PlantIdentity


@dataclass(frozen=True)
class Day:
    """One photo in its box's series. It depends on the photos before it, never on later ones."""

    key: str
    failure: Problem | None = None
    pose: tuple[complex, complex] = (1 + 0j, 0j)  # from pixels to uncalibrated mm in the box
    registered: bool = False
    green_cover: float | None = None
    plants: tuple[Sighting, ...] = ()  # in the order of its shapes


@dataclass(frozen=True)
class Tracked:
    days: list[Day]  # from the box's first photo on
    shapes: dict[int, Shapes]  # by position among the days; only those that were asked for
