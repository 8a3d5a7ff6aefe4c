"""Laying one photo of a box over another, by its stones, or whatever else patterns its ground.

Points are complex numbers, x + iy. The box's outline, or failing that matched corners of stones,
suggests how the box was moved. A suggestion counts only if many separate patches of stones then
agree with it, so a closed canopy or stirred stones give no answer rather than a wrong one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings
from rig.vision.files.pixels import Grey
from rig.vision.picture import Picture, power_of_two_below
from rig.vision.plants.types import Plant, PlantMap, Rgb

Points = NDArray[np.complex128]

PX_PER_MM = 2.0
_HIDDEN, _LEVEL, _CONTRAST = 0, 128, 12  # in a picture of stones: not a stone; the mean; one σ
_STONE_MM = 3.0
_CLEARANCE_MM = 1.5  # from leaves, for their shadows, and from the rim
_PATCH_PX, _REACH_PX = 40, 10
_LEAST_SHARE_SEEN = 0.3
_LEAST_LIKENESS = 0.4
_AGREE_PX = 1.5
# By chance, a patch agrees with a given move about once in a hundred times.
_LEAST_PATCHES, _LEAST_SHARE_AGREEING = 8, 0.2
_LEAST_SPREAD_MM = 20.0
_SCALES = (0.7, 1.4)


@dataclass(frozen=True)
class Move:
    """A turn, a change of size and a shift."""

    turn: complex = 1
    shift: complex = 0

    def __call__(self, points: Points) -> Points:
        return self.turn * points + self.shift

    def then(self, other: Move) -> Move:
        return Move(other.turn * self.turn, other.turn * self.shift + other.shift)

    @property
    def back(self) -> Move:
        return Move(1 / self.turn, -self.shift / self.turn)

    @property
    def matrix(self) -> NDArray[np.float64]:
        turn, shift = self.turn, self.shift
        return np.array([(turn.real, -turn.imag, shift.real), (turn.imag, turn.real, shift.imag)])


@dataclass(frozen=True, eq=False)
class Stones:
    """The stones in view, without the lighting, at `PX_PER_MM`."""

    picture: Grey
    from_photo: Move
    soil: tuple[Point, ...] | None  # in the photo's pixels

    @property
    def featureless(self) -> bool:
        """Much ground is in view, and it is as plain as agar or paper."""
        seen = self.picture[self.picture != _HIDDEN]
        return len(seen) > _LEAST_PATCHES * _PATCH_PX**2 and float(seen.std()) < 0.6 * _CONTRAST

    @cached_property
    def features(self) -> tuple[Points, NDArray[np.uint8] | None]:
        seen = (self.picture != _HIDDEN).view(np.uint8)
        filled = np.where(seen, self.picture, np.uint8(_LEVEL))
        finder = cv2.ORB.create(2000, nlevels=2, edgeThreshold=16, fastThreshold=8)
        found, descriptors = finder.detectAndCompute(filled, seen)
        points = np.array([complex(*point.pt) for point in found], complex)
        return points, np.asarray(descriptors, np.uint8) if found else None


def as_points(pairs: Sequence[Point] | NDArray[np.generic]) -> Points:
    return np.asarray(np.reshape(pairs, (-1, 2)) @ np.array([1, 1j]), complex)


def points_of(plant: Plant, px_per_mm: float) -> Points:
    """An even sample of a plant's pixels, dense enough to fill it at `PX_PER_MM`."""
    mask = plant.mask
    step = max(1, min(int(0.7 * px_per_mm / PX_PER_MM), int(plant.area_px**0.5 / 4)))
    rows, columns = np.nonzero(mask[::step, ::step])
    if not len(rows):  # a hair that runs between the samples
        step, (rows, columns) = 1, np.nonzero(mask)
    return np.asarray(complex(*plant.bbox[:2]) + step * (columns + 1j * rows))


def find_stones(rgb: Rgb, plants: PlantMap, px_per_mm: float, box: BoxSettings) -> Stones:
    reduction = power_of_two_below(px_per_mm / PX_PER_MM)
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    grey = Picture(grey, px_per_mm).shrunk(reduction)
    shrink = PX_PER_MM / px_per_mm
    small = cv2.resize(
        grey, None, fx=shrink * reduction, fy=shrink * reduction, interpolation=cv2.INTER_AREA
    )
    from_photo = Move(complex(shrink), (shrink - 1) / 2 * (1 + 1j))
    seen = np.zeros(small.shape, np.uint8)
    last_row, last_column = np.array(seen.shape) - 1
    if not (box.has_rim or box.soil_region):  # the middle, since a tray's surroundings never move
        seen[last_row // 5 : -last_row // 5, last_column // 5 : -last_column // 5] = 1
    elif plants.soil:
        cv2.fillConvexPoly(seen, np.rint(np.array(plants.soil) * shrink).astype(np.int32), 1)
    else:  # only the middle is surely soil; the rig's floor would match wherever the box stood
        radius = round((box.width_mm / 2 - 2 * box.rim_mm) * PX_PER_MM)
        cv2.circle(seen, (last_column // 2, last_row // 2), max(radius, 0), 1, cv2.FILLED)
    for plant in plants.plants:
        points = from_photo(points_of(plant, px_per_mm)).round()
        rows, columns = points.imag.clip(0, last_row), points.real.clip(0, last_column)
        seen[rows.astype(int), columns.astype(int)] = 0
    clear = cv2.erode(seen, np.ones((2 * round(_CLEARANCE_MM * PX_PER_MM) + 1,) * 2, np.uint8))
    left, top, width, height = cv2.boundingRect(clear)
    window = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
    picture = _without_lighting(np.asarray(small[window], np.uint8), clear[window] > 0)
    return Stones(picture, from_photo.then(Move(1, -complex(left, top))), plants.soil)


def register(photo: Stones, earlier: Stones) -> Move | None:
    """From this photo's pixels to the earlier one's, or None if the stones do not prove it."""
    for guess in _guesses(photo, earlier):
        if move := _confirmed(photo.picture, earlier.picture, guess):
            return photo.from_photo.then(move).then(earlier.from_photo.back)
    return None


def outline_moves(soil: Sequence[Point], earlier: Sequence[Point]) -> list[Move]:
    """The ways in which one rectangle can be laid on the other: two, or four for a square."""
    ours, theirs = as_points(soil), as_points(earlier)
    moves = []
    for quarter in range(4):
        corners = np.roll(ours, quarter)
        turn, shift = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), theirs)[0]
        move = Move(complex(turn), complex(shift))
        if np.abs(move(corners) - theirs).max() < 0.03 * abs(theirs[0] - theirs[2]):
            moves.append(move)
    return moves


def _without_lighting(grey: Grey, seen: NDArray[np.bool_]) -> Grey:
    weight = seen.astype(np.float32)

    def around(values: NDArray[np.floating], mm: float) -> NDArray[np.floating]:
        total, share = (
            cv2.GaussianBlur(v, (0, 0), mm * PX_PER_MM) for v in (values * weight, weight)
        )
        return np.asarray(total / (share + 1e-4))

    detail = grey - around(grey.astype(np.float32), _STONE_MM)
    # The floor of four levels keeps a smooth surface's noise from passing for stones.
    detail /= np.maximum(np.sqrt(around(detail**2, _STONE_MM)), 4)
    levels = (_LEVEL + _CONTRAST * detail).round().clip(1, 255)
    return np.asarray(np.where(seen, levels, _HIDDEN), np.uint8)


def _guesses(photo: Stones, earlier: Stones) -> Iterator[Move]:
    if photo.soil and earlier.soil:
        for move in outline_moves(photo.soil, earlier.soil):
            yield photo.from_photo.back.then(move).then(earlier.from_photo)
    (points, looks), (earlier_points, earlier_looks) = photo.features, earlier.features
    if looks is not None and earlier_looks is not None:
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(looks, earlier_looks)
        ours, theirs = [m.queryIdx for m in matches], [m.trainIdx for m in matches]
        if consensus := _consensus(points[ours], earlier_points[theirs], 3):
            yield consensus[0]


def _confirmed(picture: Grey, earlier: Grey, guess: Move) -> Move | None:
    height, width = earlier.shape
    seen = cv2.warpAffine((picture != _HIDDEN) * np.float32(1), guess.matrix, (width, height)) > 0.9
    ours = np.asarray(cv2.warpAffine(_centred(picture), guess.matrix, (width, height)))
    theirs = np.pad(_centred(earlier), _REACH_PX)
    both = seen & (earlier != _HIDDEN)
    middles, shifts, tried = [], [], 0
    for top in range(0, height - _PATCH_PX + 1, _PATCH_PX):
        for left in range(0, width - _PATCH_PX + 1, _PATCH_PX):
            patch = np.s_[top : top + _PATCH_PX, left : left + _PATCH_PX]
            if both[patch].mean() < _LEAST_SHARE_SEEN:
                continue
            tried += 1
            side = _PATCH_PX + 2 * _REACH_PX
            around = theirs[top : top + side, left : left + side]
            likeness = cv2.matchTemplate(around, ours[patch], cv2.TM_CCORR_NORMED)
            _, best, _, (x, y) = cv2.minMaxLoc(likeness)
            if best >= _LEAST_LIKENESS:
                middles.append(complex(left, top) + _PATCH_PX / 2 * (1 + 1j))
                shifts.append(complex(x - _REACH_PX, y - _REACH_PX))
    places = np.array(middles, complex)
    if not (consensus := _consensus(places, places + shifts, _AGREE_PX)):
        return None
    correction, agreeing = consensus
    enough = len(agreeing) >= max(_LEAST_PATCHES, _LEAST_SHARE_AGREEING * tried)
    return (
        guess.then(correction)
        if enough and agreeing.std() >= _LEAST_SPREAD_MM * PX_PER_MM
        else None
    )


def _centred(picture: Grey) -> NDArray[np.float32]:
    return np.where(picture == _HIDDEN, 0, picture.astype(np.float32) - _LEVEL)


def _consensus(ours: Points, theirs: Points, within_px: float) -> tuple[Move, Points] | None:
    """The move that most pairs agree on, and our points among those pairs."""
    if len(ours) < _LEAST_PATCHES:
        return None
    source, target = (np.column_stack([z.real, z.imag]).astype(np.float32) for z in (ours, theirs))
    matrix, agree = cv2.estimateAffinePartial2D(
        source, target, ransacReprojThreshold=within_px, maxIters=10_000
    )
    if matrix is None:
        return None
    move = Move(complex(*matrix[:, 0]), complex(*matrix[:, 2]))
    return (move, ours[agree.ravel() > 0]) if _SCALES[0] < abs(move.turn) < _SCALES[1] else None
