"""Plants with no history, judged by the others in their photo: is a find one, two, or a half?"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.vision.plants.look import Miniature
from rig.vision.plants.parting import Portion
from rig.vision.plants.patches import Patches, find_patches
from rig.vision.plants.pieces import find_pieces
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
    fits, chosen = _mixtures(patches, np.array(starts), list(anchors))
    return np.asarray(chosen[fits.argmax()])


def _mixtures(
    patches: Patches, starts: NDArray[np.intp], anchors: list[int]
) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
    """For each start: how well it fits in the end, and each patch's plant."""
    count, grain, place = max(2, len(anchors)), patches.leaf_grain, patches.place
    x, y = (place - place.mean()).real, (place - place.mean()).imag
    powers = np.column_stack([x, y, x * x, y * y, x * y]).astype(np.float64)
    looks = np.column_stack([patches.tone * (0.6, 1.2, 1.2), 2 * grain.real, 2 * grain.imag])
    own, blur = np.arange(len(anchors)), patches.size.mean() / 12
    chances = np.eye(count)[:, starts]  # by plant, start and patch
    for _ in range(_ROUNDS):
        chances[:, :, anchors] = np.eye(count)[:, None, own]
        weights = chances * patches.size + 1e-6
        total = weights.sum(axis=2, keepdims=True)
        mid_x, mid_y, xx, yy, xy = np.split(weights @ powers / total, 5, axis=2)
        xx, yy, xy = xx - mid_x**2 + blur, yy - mid_y**2 + blur, xy - mid_x * mid_y
        spread, dx, dy = xx * yy - xy**2, x - mid_x, y - mid_y
        far = (yy * dx**2 + xx * dy**2 - 2 * xy * dx * dy) / spread
        usual = weights @ looks / total
        unlike = (looks**2).sum(axis=1) - 2 * usual @ looks.T + (usual**2).sum(2, keepdims=True)
        scores = np.log(total) - np.log(spread) / 2 - far / 2 - 1.5 * np.log1p(unlike)
        around = (patches.blend @ chances.reshape(-1, len(x)).T).T.reshape(chances.shape)
        chances = np.exp(scores - scores.max(axis=0) + 1.5 * around)
        chances /= chances.sum(axis=0)
    chosen = chances.argmax(axis=0)
    misplaced = np.count_nonzero(chosen[:, anchors] != own, axis=1)
    chosen[:, anchors] = own
    fits = np.logaddexp.reduce(scores, axis=0) @ patches.size
    return fits - 10 * misplaced * patches.size.sum(), chosen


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
