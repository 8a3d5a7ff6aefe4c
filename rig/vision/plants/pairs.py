"""Plants with no history, judged by the others in their photo: is a find one, two, or a half?"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.vision.plants.forecast import softmax
from rig.vision.plants.look import Miniature
from rig.vision.plants.parting import Portion
from rig.vision.plants.patches import Patches, find_patches
from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.registration import Points
from rig.vision.plants.types import Plant

_LEAST_PLANTS = 5  # to know what is usual
_FRAGMENT = 0.7  # of the usual area
_MOST = 0.6
_BROAD = 0.85  # of its hull: a leaf that fills this much does not bend
_GAPPY = 0.92  # times the usual share
_LEAST_PAIR = 1.6  # times the room between two plants
_LARGE, _WIDE = 1.6, 1.35  # times the usual
_LEAST_HALF = 0.1
_STARTS, _ROUNDS = 6, 12


class _Usual(NamedTuple):
    """Of the larger plants, since late ones may be of any size."""

    area: float
    width: float
    fill: float  # of its hull
    one_leaf: bool


def part_pairs(
    new: list[Portion], others: Sequence[Plant], look: Miniature, room_mm: float
) -> list[Portion]:
    """No two plants stand within `room_mm` of each other."""
    plants = [*others, *(part.shape for part in new)]
    if len(plants) < _LEAST_PLANTS or not new:
        return new
    sizes = np.array([(each.area_px, each.width_px, each.hull_area_px) for each in plants])
    room_px = room_mm * look.px_per_mm
    area, width, _ = np.percentile(sizes, 65, axis=0)
    one_leaf = sum(map(_is_one_leaf, plants)) > _MOST * len(plants)
    usual = _Usual(area, width, np.median(sizes[:, 0] / sizes[:, 2]), one_leaf)
    joined = _joined(new, usual, look, room_px)
    return [each for part in joined for each in _parted(part, usual, look, room_px)]


def halves(patches: Patches, anchors: Sequence[int] = ()) -> NDArray[np.intp]:
    """The likeliest way to see the patches as plants, each with its own place, grain and colour.

    There are two, unless `anchors` gives a patch of each.
    """
    place, grain = patches.place, patches.leaf_grain
    starts = [abs(place[:, None] - place[list(anchors)]).argmin(axis=1)] if anchors else []
    if len(anchors) <= 2:
        turns = np.exp(1j * np.pi * np.arange(_STARTS) / _STARTS)
        cuts = [*((place - place.mean()) * turns[:, None]), *(grain * turns[:, None])]
        starts += [(cut.real > np.median(cut.real)).astype(np.intp) for cut in cuts]
    if anchors:
        starts = [
            each if each[anchors[0]] == 0 or len(anchors) > 2 else 1 - each for each in starts
        ]
    return max((_mixture(patches, grain, s, anchors) for s in starts), key=lambda fit: fit[0])[1]


def _mixture(
    patches: Patches, grain: Points, start: NDArray[np.intp], anchors: Sequence[int]
) -> tuple[float, NDArray[np.intp]]:
    count = max(2, len(anchors))
    place = np.column_stack([patches.place.real, patches.place.imag])
    looks = np.column_stack([patches.tone * (0.6, 1.2, 1.2), 2 * grain.real, 2 * grain.imag])
    chances, pinned = np.eye(count)[start], (list(anchors), range(len(anchors)))
    for _ in range(_ROUNDS):
        chances[pinned[0]] = 0
        chances[pinned] = 1
        scores = np.empty_like(chances)
        for column, weights in enumerate(chances.T * patches.size + 1e-6):
            offsets = place - np.average(place, 0, weights)
            spread = (
                offsets.T * weights
            ) @ offsets / weights.sum() + patches.size.mean() / 12 * np.eye(2)
            unlike = ((looks - np.average(looks, 0, weights)) ** 2).sum(axis=1)
            far = (offsets @ np.linalg.inv(spread) * offsets).sum(axis=1)
            density = np.log(weights.sum()) - np.log(np.linalg.det(spread)) / 2
            scores[:, column] = density - far / 2 - 1.5 * np.log1p(unlike)
        chances[:] = softmax(scores + 1.5 * (patches.blend @ chances))
    chosen = chances.argmax(axis=1)
    fit = float(patches.size @ np.logaddexp.reduce(scores, axis=1))
    misplaced = np.count_nonzero(chosen[pinned[0]] != pinned[1])
    chosen[pinned[0]] = pinned[1]
    return fit - 10 * misplaced * float(patches.size.sum()), chosen


def _joined(new: list[Portion], usual: _Usual, look: Miniature, room_px: float) -> list[Portion]:
    """Fine stalks drop out of a mask, and leave a small plant in pieces."""
    whole: list[Portion] = []
    for part in sorted(new, key=lambda part: -part.shape.area_px):
        apart = [math.dist(part.shape.centroid, each.shape.centroid) for each in whole]
        if apart and min(apart) < room_px and part.shape.area_px < _FRAGMENT * usual.area:
            nearest = whole[int(np.argmin(apart))]
            both = look.united([nearest.shape, part.shape])
            if both.width_px < 2 * room_px:
                nearest.shape = both
                continue
        whole.append(part)
    return whole


def _parted(part: Portion, usual: _Usual, look: Miniature, room_px: float) -> Iterator[Portion]:
    shape = part.shape
    if usual.one_leaf:
        plain = _is_one_leaf(shape) and (usual.fill < _BROAD or _fill(shape) > _GAPPY * usual.fill)
        odd = shape.area_px > (_LARGE if plain else 0.8) * usual.area
    else:
        odd = shape.area_px > _LARGE * usual.area and shape.width_px > _WIDE * usual.width
    if not odd or shape.width_px < _LEAST_PAIR * room_px:
        yield part
        return
    near = look.around(shape.bbox)
    patches = find_patches(near, near.owners([shape]))
    labels = patches.painted(halves(patches) + 1, near.rgb.shape[:2])
    two = [piece for _, piece in near.divided(shape, labels, np.array([1, 2]))]
    if len(two) == 2 and all(_is_usual(each, shape, usual) for each in two):
        yield from (Portion(each, None, cut=True) for each in two)
    else:
        yield Portion(shape, None, cut=part.cut, several=True)


def _is_usual(half: Plant, whole: Plant, usual: _Usual) -> bool:
    sized = _LEAST_HALF * whole.area_px < half.area_px < _LARGE * usual.area
    return sized and _fill(half) > 0.5 * usual.fill


def _is_one_leaf(plant: Plant) -> bool:
    pieces = find_pieces(plant.mask, _LEAST_HALF * plant.area_px)
    return len(pieces) == 1 and pieces[0].is_one_leaf


def _fill(plant: Plant) -> float:
    return plant.area_px / plant.hull_area_px
