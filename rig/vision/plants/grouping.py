"""Which pieces of a mask are one plant.

A stalk may be hidden, or as brown as the stones, and a seedling then arrives in pieces. Distance
alone cannot tell its two cotyledons from two neighbours. But a single leaf is not a plant, while
a pair is: so, nearest first, a loose leaf joins what lies within a stalk's length of it, and
plants that are already whole stay apart.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rig.vision.picture import Floats
from rig.vision.plants.pieces import Piece, breadth_of

_STALK_MM = (3.0, 15.0)  # the longest hidden stalk, of the smallest leaves and of the largest
_STALK_SIZES = 1.25  # between those, times the root of the leaf's area
_BREAK_MM = 7.0  # the longest gap in a blade of grass, or behind a long leaf
_ASIDE_MM = 0.8  # how far from straight ahead a blade may go on
_SAME_STEM_MM = 9.0  # whole plants with their centres closer than this are one
_ROSETTE_MM = 18.0  # and so are these, if they all but touch
_SCRAP = 0.1  # a part with less than this share of its neighbour's area is no plant of its own
_SCRAP_MM2 = 15.0  # unless it is larger than this
_LONG, _THIN_BLADE, _BLADE = 2.5, 4, 7  # length over breadth
_THIN_MM = 1.6
_SPREAD_OF_BLADE, _SPREAD_OF_LEAF = 0.25, 0.6  # added to _ASIDE_MM for each mm ahead
_COTYLEDON_MM = 25.0  # the longest
_NEAR_MM = 1.2  # the gap that is bridged on little other evidence
_STALK_GAP_MM, _STALK_END_MM, _STALKED_LEAF_MM = 5.0, 3.5, 3.5
_TOUCH_MM = 0.4
_MOST_LINKED = 3000  # a mask in more pieces is mostly noise, and only its largest are linked


@dataclass(eq=False)
class Group:
    pieces: list[Piece]
    area: int
    touches_another: bool = False

    @property
    def centre(self) -> Floats:
        return np.asarray(sum(piece.centre * piece.area / self.area for piece in self.pieces))

    @property
    def is_loose_leaf(self) -> bool:
        largest = max(self.pieces, key=lambda piece: piece.area)
        alone = largest.area > (1 - _SCRAP) * self.area
        return alone and largest.is_one_leaf


def group_pieces(pieces: Sequence[Piece], px_per_mm: float) -> list[Group]:
    group_of = {piece: Group([piece], piece.area) for piece in pieces}
    largest = sorted(pieces, key=lambda piece: -piece.area)[:_MOST_LINKED]
    links = sorted(_neighbours(largest, px_per_mm), key=lambda link: link[0])
    for gap, a, b in links:
        ours, theirs = group_of[a], group_of[b]
        if ours is not theirs and (
            _belongs(a, ours, b, theirs, gap, px_per_mm)
            or _belongs(b, theirs, a, ours, gap, px_per_mm)
        ):
            ours.pieces += theirs.pieces
            ours.area += theirs.area
            group_of.update(dict.fromkeys(theirs.pieces, ours))
    for gap, a, b in links:
        if gap < _TOUCH_MM * px_per_mm and group_of[a] is not group_of[b]:
            group_of[a].touches_another = group_of[b].touches_another = True
    return list(dict.fromkeys(group_of.values()))


def _belongs(piece: Piece, own: Group, to: Piece, other: Group, gap: float, scale: float) -> bool:
    if gap > _reach(piece, scale):
        return False
    is_scrap = own.area < min(_SCRAP * other.area, _SCRAP_MM2 * scale**2)
    centres_mm = float(np.linalg.norm(own.centre - other.centre)) / scale
    if gap < _NEAR_MM * scale and centres_mm < _ROSETTE_MM:
        return True
    if gap < _STALK_GAP_MM * scale and _reaches_by_stalk(piece, to, scale):
        return True
    if not _is_long(piece):
        return is_scrap or own.is_loose_leaf or centres_mm < _SAME_STEM_MM
    # Long leaves of neighbours pass close by each other, but a leaf points at its own stem.
    if not _points_at(piece, to, scale):
        return is_scrap and gap < _NEAR_MM * scale
    if _is_blade(piece, scale) and _is_blade(to, scale) and _points_at(to, piece, scale):
        return True
    if piece.length > _COTYLEDON_MM * scale or _is_blade(piece, scale):
        # A grass or maize seedling may well be a single leaf.
        return is_scrap or (own.is_loose_leaf and gap < _NEAR_MM * scale)
    return is_scrap or own.is_loose_leaf


def _reaches_by_stalk(piece: Piece, to: Piece, scale: float) -> bool:
    """A stalk does not end in the air, as the tip of a leaf or a blade does."""
    if piece.breadth < _STALKED_LEAF_MM * scale or piece.length > _BLADE * piece.breadth:
        return False
    gaps, _ = cv2.batchDistance(piece.points, to.points, cv2.CV_32F, normType=cv2.NORM_L2, K=1)
    x, y = (piece.points[gaps.argmin()] - (piece.x, piece.y)).astype(int)
    reach = round(_STALK_END_MM * scale)
    end = piece.mask[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
    return breadth_of(end) < _THIN_MM * scale


def _is_long(piece: Piece) -> bool:
    return piece.length > _LONG * piece.breadth


def _is_blade(piece: Piece, scale: float) -> bool:
    is_thin = piece.breadth < _THIN_MM * scale
    return piece.length > (_THIN_BLADE if is_thin else _BLADE) * piece.breadth


def _reach(piece: Piece, scale: float) -> float:
    if _is_long(piece):
        return _BREAK_MM * scale
    shortest, longest = _STALK_MM
    return min(max(_STALK_SIZES * math.sqrt(piece.area), shortest * scale), longest * scale)


def _points_at(piece: Piece, target: Piece, scale: float) -> bool:
    spread = _SPREAD_OF_BLADE if _is_blade(piece, scale) else _SPREAD_OF_LEAF
    for tip, direction in piece.tips:
        offsets = target.points - tip
        ahead = (offsets @ direction).clip(0, _BREAK_MM * scale)
        aside = np.linalg.norm(offsets - ahead[:, None] * direction, axis=1)
        if (aside < _ASIDE_MM * scale + spread * ahead).any():
            return True
    return False


def _neighbours(pieces: Sequence[Piece], scale: float) -> Iterator[tuple[float, Piece, Piece]]:
    """Each pair that one of the two can reach across, with the gap between them."""
    reach = np.array([_reach(piece, scale) for piece in pieces])
    low = np.array([(piece.x, piece.y) for piece in pieces])
    high = low + np.array([piece.mask.shape[::-1] for piece in pieces])
    for index, piece in enumerate(pieces):
        apart = np.maximum(low[:index] - high[index], low[index] - high[:index]).max(axis=1)
        limits = np.maximum(reach[:index], reach[index])
        for other in np.flatnonzero(apart < limits).tolist():
            distances, _ = cv2.batchDistance(
                piece.points, pieces[other].points, cv2.CV_32F, normType=cv2.NORM_L2, K=1
            )
            if (gap := float(distances.min())) <= limits[other]:
                yield gap, piece, pieces[other]
