"""A lasting number for each plant of a box. Only earlier photos count, so numbers never change.

A seedling stays rooted and grows over where it was. Each known plant therefore claims the find
that covers its footprint. Points are complex numbers, in mm within the box's own frame, which is
that of its first photo.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.analysis.plants.days import IdentityDoubt, PlantIdentity
from rig.protocol.facts import Point
from rig.vision.plants.registration import (
    PX_PER_MM,
    Move,
    Points,
    Stones,
    outline_moves,
    points_of,
    register,
)
from rig.vision.plants.types import PlantMap

SWAY_MM = 4.0  # how far a leaf is expected to move between photos
NEAR_MM = 15.0  # a new plant this close to one that vanished may be that one
FOOTPRINT_POINTS = 120
# Fits are shares of a footprint that lie under a find.
LEAST_FIT, CLEAR_FIT, COVERED_FIT = 0.1, 0.25, 0.5
RIVAL_SHARE = 0.5  # a second find that fits this nearly as well is a rival
SHRUNK_SHARE = 0.4
SPECK_MM2, SPECK_SHARE = 3.0, 0.1  # under both, of the photo's mean find, it must grow to count
LEAST_WITNESSES = 4  # plants, where they alone must show how the box was put down
REFERENCES = 3  # earlier photos to try, in case the latest was a poor one
LOOSE_SHARE = 0.3  # of a plant's area: a smaller find within a plant's width of it may be its leaf


@dataclass(eq=False)
class Track:
    number: int
    first: Points  # its footprint when first seen, which is close about the stem
    last: Points  # and when last seen surely and alone
    area_mm2: float
    proven: bool  # seen surely at least once; else it may be a loose leaf
    placed: bool  # its place comes from a registered photo
    present: bool = True


@dataclass(frozen=True)
class Placed:
    stones: Callable[[], Stones]  # loaded only when needed
    soil: tuple[Point, ...] | None
    pose: Move
    registered: bool


class Canopy:
    """One photo's finds, and which of them is nearest to each spot."""

    def __init__(self, found: PlantMap, px_per_mm: float) -> None:
        self.plants = found.plants
        self.px_per_mm = px_per_mm
        self.mean_area_px = sum(p.area_px for p in found.plants) / max(1, len(found.plants))
        self.points = [points_of(plant, px_per_mm) for plant in found.plants]
        self._shrink = PX_PER_MM / px_per_mm
        shape = [int(side * self._shrink) + 2 for side in (found.height_px, found.width_px)]
        owner = np.zeros(shape, np.int32)
        for index, points in enumerate(self.points, 1):
            owner[self._cells(points, owner)] = index
        distance, labels = cv2.distanceTransformWithLabels(
            (owner == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        nearest = np.asarray(labels, np.int32)
        self._distance_mm = np.asarray(distance) / PX_PER_MM
        owners = np.zeros(int(nearest.max()) + 1, np.int32)
        owners[nearest[owner > 0]] = owner[owner > 0] - 1
        self._nearest = owners[nearest]

    def fits(self, footprint_px: Points) -> NDArray[np.float64]:
        cells = self._cells(footprint_px, self._nearest)
        closeness = np.exp(-((self._distance_mm[cells].clip(0, 100) / SWAY_MM) ** 2))
        return np.bincount(self._nearest[cells], closeness, len(self.plants)) / len(footprint_px)

    def may_belong(self, index: int, other: int) -> bool:
        """Shoots and stalks can drop out of a mask, which leaves their leaves lying loose."""
        part, plant = self.plants[index], self.plants[other]
        apart = math.dist(part.centroid, plant.centroid)
        return part.area_px < LOOSE_SHARE * plant.area_px and apart < plant.width_px

    def _cells(self, points: Points, grid: NDArray[np.int32]) -> tuple[NDArray[np.intp], ...]:
        small = (points * self._shrink).round()
        sides = zip((small.imag, small.real), grid.shape, strict=True)
        return tuple(values.clip(0, side - 1).astype(np.intp) for values, side in sides)


class Tracker:
    def __init__(self, *, never_moves: bool = False) -> None:
        self._never_moves = never_moves
        self.tracks: list[Track] = []
        self._earlier: list[Placed] = []

    def place(
        self,
        stones: Callable[[], Stones],
        soil: tuple[Point, ...] | None,
        canopy: Canopy,
        known: tuple[Move, bool] | None,
    ) -> tuple[Move, bool]:
        """The next photo's pose unless it is `known`, and whether the stones tie it to the box."""
        if not self.tracks:  # with no plant to get wrong, the frame can start here
            self._earlier.clear()
            known = Move(1 / canopy.px_per_mm + 0j, 0j), True
        elif self._never_moves:
            known = Move(1 / canopy.px_per_mm + 0j, 0j), True
        pose, registered = known or self._register(stones(), canopy)
        self._earlier.append(Placed(stones, soil, pose, registered))
        return pose, registered

    def follow(self, canopy: Canopy, pose: Move, *, registered: bool) -> list[PlantIdentity]:
        """An identity for each find. A photo that is not registered changes no known plant."""
        known = [track for track in self.tracks if track.placed or not registered]
        fits = {track: _fits(track, canopy, pose) for track in known} if canopy.plants else {}
        claims = _claims(fits)
        claimants = {track for tracks in claims.values() for track in tracks}
        vanished = [t for t in known if t.present and t.proven and t not in claimants]
        # Finds that nothing claims, though they lie on much of a known plant.
        rivals = {
            track: {int(i) for i in np.flatnonzero(fit >= RIVAL_SHARE * fit.max())} - set(claims)
            for track, fit in fits.items()
            if track in claimants
        }
        identities = []
        for index, plant in enumerate(canopy.plants):
            points = pose(canopy.points[index])
            footprint = points[np.linspace(0, len(points) - 1, FOOTPRINT_POINTS).astype(int)]
            area_mm2 = plant.area_px * abs(pose.turn) ** 2
            if index in claims:
                track, *others = claims[index]
                doubt = _doubt(
                    track, fits[track][index], area_mm2, bool(others), bool(rivals[track])
                )
            else:
                others, doubt = [], None
                if any(index in finds for finds in rivals.values()):
                    doubt = IdentityDoubt.SPLIT
                elif any(abs(t.last[:, None] - footprint).min() < NEAR_MM for t in vanished):
                    doubt = IdentityDoubt.MOVED
                elif any(canopy.may_belong(index, other) for other in claims):
                    doubt = IdentityDoubt.LOOSE
                number = len(self.tracks) + 1
                track = Track(number, footprint, footprint, area_mm2, False, registered)
                self.tracks.append(track)
                claimants.add(track)
            speck = area_mm2 < SPECK_MM2 and plant.area_px < SPECK_SHARE * canopy.mean_area_px
            provisional = not track.proven and (
                speck or doubt in (IdentityDoubt.SPLIT, IdentityDoubt.LOOSE)
            )
            if not registered:
                doubt = IdentityDoubt.UNREGISTERED
            if doubt is None and not provisional:
                track.proven = True
                if not plant.touching:
                    track.last, track.area_mm2 = footprint, area_mm2
            merged_with = tuple(sorted(other.number for other in others))
            identities.append(PlantIdentity(track.number, merged_with, doubt, provisional))
        if registered:
            for track in known:
                track.present = track in claimants
        return identities

    def _register(self, stones: Stones, canopy: Canopy) -> tuple[Move, bool]:
        """A photo that matches only photos that were not registered is not registered either."""
        sure = [photo for photo in self._earlier if photo.registered][-REFERENCES:]
        unsure = [photo for photo in self._earlier[-1:] if not photo.registered]
        for photo in (*reversed(sure), *unsure):
            if move := register(stones, photo.stones()):
                return move.then(photo.pose), photo.registered
        guesses = list(_guesses(stones, self._earlier))
        best = max(guesses, key=partial(self._agreement, canopy))
        return best, stones.featureless and self._plants_prove(canopy, best, guesses)

    def _plants_prove(self, canopy: Canopy, pose: Move, guesses: list[Move]) -> bool:
        """On plain ground: nearly all known plants lie under finds, as in no other pose."""
        known = [track for track in self.tracks if track.present and track.placed]
        if len(known) < LEAST_WITNESSES or not canopy.plants:
            return False

        def share(tried: Move) -> float:
            return float(np.mean([_fits(t, canopy, tried).max() >= COVERED_FIT for t in known]))

        turned = [guess for guess in guesses if (guess.turn / pose.turn).real < 0.5]
        shifted = [pose.then(Move(1, NEAR_MM * 1j**quarter)) for quarter in range(4)]
        return share(pose) >= 0.8 and all(share(other) <= 0.5 for other in (*turned, *shifted))

    def _agreement(self, canopy: Canopy, pose: Move) -> float:
        """How well the known plants lie under the finds, if the box was put down like this."""
        if not canopy.plants:
            return 0
        return sum(float(_fits(t, canopy, pose).max()) for t in self.tracks if t.present)


def _guesses(stones: Stones, earlier: list[Placed]) -> Iterator[Move]:
    outlined = next((photo for photo in reversed(earlier) if photo.soil), None)
    if stones.soil and outlined and outlined.soil:
        yield from (move.then(outlined.pose) for move in outline_moves(stones.soil, outlined.soil))
    yield earlier[-1].pose


def _fits(track: Track, canopy: Canopy, pose: Move) -> NDArray[np.float64]:
    return canopy.fits(pose.back(np.concatenate([track.first, track.last])))


def _claims(fits: dict[Track, NDArray[np.float64]]) -> dict[int, list[Track]]:
    """For each claimed find, the plant whose number it takes, then those that it has grown over."""
    bids: dict[int, list[Track]] = defaultdict(list)
    for track, fit in fits.items():
        if fit.max() >= (LEAST_FIT if track.present else COVERED_FIT):
            bids[int(fit.argmax())].append(track)
    claims = {}
    for index, tracks in bids.items():
        # A plant that was pulled does not come back when a neighbour's leaf covers its place.
        tracks = [t for t in tracks if t.present] or tracks
        under = [t for t in tracks if t.proven and t.present and fits[t][index] >= COVERED_FIT]
        best = max(tracks, key=lambda t: (t.proven, fits[t][index]))
        claims[index] = sorted(under, key=lambda t: -t.area_mm2) or [best]
    return claims


def _doubt(
    track: Track, fit: float, area_mm2: float, merged: bool, split: bool
) -> IdentityDoubt | None:
    reasons = {
        IdentityDoubt.MERGED: merged,
        IdentityDoubt.SPLIT: split,
        IdentityDoubt.MOVED: fit < CLEAR_FIT,
        IdentityDoubt.SHRANK: area_mm2 < SHRUNK_SHARE * track.area_mm2,
    }
    return next((doubt for doubt, holds in reasons.items() if holds), None)
