"""Which part of a picture the network looks at, and how closely."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.protocol.facts import Point
from rig.vision.picture import percentile
from rig.vision.plants.blades import trim_blades
from rig.vision.plants.network import apply_rules, colour_rules, resized
from rig.vision.plants.types import Mask, Rgb

Bounds = NDArray[np.int_]  # left and top; right and bottom

_BOX_PX_PER_MM = 4.6  # the thinnest grass is then two pixels wide
_GLANCE_PX, _MOST_SEEN_PX = 200_000, 1_500_000
_LIFE_SIZE_PX, _MOST_ZOOM = 40, 2.3  # leaves of that breadth are seen as they are
_MARGIN_MM, _STEP_MM = 5.0, 20.0


def mask_of_picture(rgb: Rgb) -> Mask:
    """At a scale that nobody knows. A first glance tells how broad the leaves are."""
    pixels = rgb.shape[0] * rgb.shape[1]
    glance = min(1, math.sqrt(_GLANCE_PX / pixels))
    small = resized(rgb, *(max(1, round(side * glance)) for side in rgb.shape[1::-1]))
    found = apply_rules(colour_rules(small, 1), small)
    depth = cv2.distanceTransform(found.view(np.uint8), cv2.DIST_L2, 3)[found]
    breadth = 2 * min(percentile(depth, 90), len(small)) / glance if len(depth) else 1
    # A thin blade is best seen 12 pixels wide, and a broad leaf about 60.
    best = max(glance / 2, math.sqrt(_LIFE_SIZE_PX / breadth))
    zoom = min(_MOST_ZOOM, math.sqrt(_MOST_SEEN_PX / pixels), best)
    # A second view, smaller and upside down, seldom makes the same mistake.
    rules = colour_rules(rgb, zoom)
    seen = resized(rgb, 2 * rules.shape[1], 2 * len(rules))
    second = colour_rules(np.asarray(cv2.flip(seen, -1), np.uint8), 0.7)
    rules += cv2.resize(cv2.flip(second, -1), rules.shape[1::-1])
    return apply_rules(rules / 2, rgb)


def mask_of_box(rgb: Rgb, px_per_mm: float, soil: Sequence[Point]) -> Mask:
    """Over the soil, and then outwards wherever a leaf goes on."""
    size = np.array(rgb.shape[1::-1])
    margin, step = (math.ceil(mm * px_per_mm) for mm in (_MARGIN_MM, _STEP_MM))
    corners = np.array([np.min(soil, axis=0) - margin, np.max(soil, axis=0) + margin])
    first = corners.astype(int).clip(0, size)
    mask, seen = np.zeros(rgb.shape[:2], np.bool_), np.zeros(rgb.shape[:2], np.bool_)
    if not (area := np.prod(first[1] - first[0])):
        return mask
    zoom = min(1, _BOX_PX_PER_MM / px_per_mm, math.sqrt(_MOST_SEEN_PX / area))

    def look(part: Bounds, context: int) -> None:
        around = (part + np.array([[-context], [context]])).clip(0, size)
        pixels = rgb[_window(around)]
        found = apply_rules(colour_rules(pixels, zoom), pixels)
        mask[_window(part)] |= found[_window(part - around[0])] & ~seen[_window(part)]
        seen[_window(part)] = True

    look(first, 0)
    looked = [first]
    for part in looked:  # which grows meanwhile
        for end, axis in np.ndindex(2, 2):
            for further in _beyond(part, end, axis, mask, seen, step):
                look(further := further.clip(0, size), margin)
                looked.append(further)
    box = _window(np.array([np.min(looked, axis=(0, 1)), np.max(looked, axis=(0, 1))]))
    trim_blades(mask[box], rgb[box], px_per_mm)
    return mask


def _beyond(
    part: Bounds, end: int, axis: int, mask: Mask, seen: Mask, step: int
) -> Iterator[Bounds]:
    """What lies past one side of a part, around each leaf that crosses into the unseen there."""
    edge, along = part[end, axis], slice(*part[:, 1 - axis])
    mask, seen = (each if axis else each.T for each in (mask, seen))
    if not 0 < edge < len(mask):
        return
    crossing = np.flatnonzero(mask[edge - end, along] & ~seen[edge - 1 + end, along]) + along.start
    for leaves in np.split(crossing, np.flatnonzero(np.diff(crossing) > step) + 1):
        if len(leaves):
            sideways = (leaves[0] - step // 2, leaves[-1] + step // 2 + 1)
            outwards = (edge, edge + step) if end else (edge - step, edge)
            yield np.column_stack((sideways, outwards) if axis else (outwards, sideways))


def _window(bounds: Bounds) -> tuple[slice, slice]:
    (left, top), (right, bottom) = bounds
    return np.s_[top:bottom, left:right]
