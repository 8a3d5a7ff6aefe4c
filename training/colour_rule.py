"""The first labels: find what is surely leaf, then put each edge halfway up its slope.

Greenness is G − 0.7 R − 0.3 B in 8-bit levels: about −8 on stones, 0 on anything grey and 10 to 30
on leaves. It is linear, so a blurred edge is half as green as the leaf exactly where the leaf
ends, and thin blades keep their true width. No threshold is taken from the picture's histogram,
so a box with no plants gives none.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike, Rect

from rig.vision.plants.blades import GREENNESS
from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.types import Mask, Rgb

_STEPS, _ZERO = 2, 64  # greenness is kept in a byte, in half levels
_STONES = -8
_FAINT = 3  # below it, nothing is leaf
_CLEAR = 5  # above it, only leaves and algae
_TINT = 0.03  # of G, and added to _CLEAR: what a colour cast makes of rim and labels
# Algae are a greyish olive. A leaf is more vivid (greenness over G), or pale but less red (G − R),
# or a golden shoot (B over G). Noise carries algae past the first limits, but not the second.
_MAYBE_LEAF = (0.16, 6, 0.57)
_SURELY_LEAF = (0.2, 8, 0.53)
_EDGE_SHARE = 0.49  # a little under half, since a leaf's greenest part overstates its edge

_ASSUMED_PX_PER_MM = 8.0
_EDGE_MM = 0.35  # how far lens and JPEG spread a leaf's colour
_ALGAE_MM = 0.45  # the least breadth of a patch of them
_LEAST_SURE_MM2, _LEAST_SURE_SHARE = 0.15, 0.04
_BLADE_MM, _BLADE_SLENDERNESS = 4.0, 10  # a thread this long and thin is grass, even if dull
_GLANCE_MM = 0.38  # between the samples of the first look: less than the thinnest blade
_MARGIN_MM = 2.3
_BAND_PX = 4_000_000


def foliage_mask(rgb: Rgb, px_per_mm: float | None) -> Mask:
    scale = px_per_mm or _ASSUMED_PX_PER_MM
    mask = np.zeros(rgb.shape[:2], np.bool_)
    overlap = round(_BLADE_MM * scale)
    for window in _green_windows(rgb, scale):
        colours, found = rgb[window], mask[window]
        # A closed canopy is taken in overlapping bands, to keep the memory small.
        rows = max(1, _BAND_PX // found.shape[1])
        for top in range(0, len(found), rows):
            start = max(0, top - overlap)
            leaves = _segment(colours[start : top + rows + overlap], scale)
            found[top : top + rows] |= leaves[top - start :][:rows]
    return mask


def _greenness(rgb: MatLike) -> MatLike:
    return cv2.transform(rgb, np.append(_STEPS * GREENNESS, _ZERO)[None])


def _level(greenness: int) -> int:
    return _ZERO + _STEPS * greenness


def _square(radius: float) -> MatLike:
    return np.ones((2 * max(1, round(radius)) + 1,) * 2, np.uint8)


def _green_windows(rgb: Rgb, scale: float) -> Iterator[tuple[slice, slice]]:
    """Rectangles around all that may be leaf. Most of a tray needs no closer look."""
    step = max(1, min(round(_GLANCE_MM * scale), *rgb.shape[:2]))
    glance = _greenness(cv2.resize(rgb, None, fx=1 / step, fy=1 / step))
    margin = _square(_MARGIN_MM * scale / step)
    near = cv2.dilate((glance > _level(_CLEAR + 1)).view(np.uint8), margin)
    # Overlapping rectangles become one, so that a tangle is not worked through many times.
    for x, y, width, height in _rectangles(near):
        near[y : y + height, x : x + width] = 1
    for x, y, width, height in _rectangles(near):
        yield np.s_[y * step : (y + height + 1) * step, x * step : (x + width + 1) * step]


def _rectangles(mask: MatLike) -> list[Rect]:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [cv2.boundingRect(outline) for outline in outlines]


def _segment(rgb: Rgb, scale: float) -> Mask:
    green = cv2.GaussianBlur(_greenness(rgb), (3, 3), 0)
    red, bright, blue = cv2.split(cv2.blur(rgb, (3, 3)))
    clear = green > cv2.convertScaleAbs(bright, alpha=_STEPS * _TINT, beta=_level(_CLEAR))
    over_red = cv2.subtract(bright, red)

    def unlike_algae(vivid: float, pale: float, golden: float) -> Mask:
        unlike = green > cv2.convertScaleAbs(bright, alpha=_STEPS * vivid, beta=_ZERO)
        unlike |= over_red > pale
        unlike |= clear & (blue < cv2.convertScaleAbs(bright, alpha=golden))
        return np.asarray(unlike)

    sure = clear & unlike_algae(*_SURELY_LEAF)
    faint = green > _level(_FAINT)
    # A leaf's blurred edge and a thin blade are as dull as algae, but not as broad.
    dull = (faint & ~unlike_algae(*_MAYBE_LEAF)).view(np.uint8)
    free = cv2.morphologyEx(dull, cv2.MORPH_OPEN, _square(_ALGAE_MM * scale / 2)) == 0
    # Cutting at half of the greenest pixel nearby parts a leaf from what it lies on.
    peak = cv2.dilate(green, _square(2 * _EDGE_MM * scale))
    patches = faint & free & (green > cv2.convertScaleAbs(peak, alpha=0.5, beta=_ZERO / 2))
    leaves = _leaves(patches, clear, sure, scale)
    if leaves.any():
        leaves |= _up_to_the_edge(leaves, green, scale) & free
    return leaves


def _leaves(patches: Mask, clear: Mask, sure: Mask, scale: float) -> Mask:
    """The patches that hold enough that is surely leaf, or that look like grass."""
    least = max(2, _LEAST_SURE_MM2 * scale**2)
    leaves = np.zeros_like(patches)
    for patch in find_pieces(patches, least):
        window, length = patch.window, math.hypot(*patch.mask.shape)
        if length > _BLADE_MM * scale and length**2 > _BLADE_SLENDERNESS * patch.area:
            is_leaf = np.count_nonzero(clear[window] & patch.mask) >= least
        else:
            enough = max(least, _LEAST_SURE_SHARE * patch.area)
            is_leaf = np.count_nonzero(sure[window] & patch.mask) >= enough
        if is_leaf:
            leaves[window] |= patch.mask
    return leaves


def _up_to_the_edge(leaves: Mask, green: MatLike, scale: float) -> Mask:
    """What lies next to a leaf and is nearer to its greenness than to the background's."""
    edge = _square(_EDGE_MM * scale)
    reach = cv2.dilate(leaves.view(np.uint8), edge)
    leaf = cv2.dilate(cv2.blur(green, (3, 3)), edge)
    background = _background(green, reach, 3 * len(edge))
    halfway = cv2.addWeighted(leaf, _EDGE_SHARE, background, 1 - _EDGE_SHARE, 0)
    return np.asarray(reach.view(np.bool_) & (green > halfway) & (green > _ZERO))


def _background(green: MatLike, covered: MatLike, side: int) -> MatLike:
    """The mean greenness of what is not covered, in a square around each pixel."""
    step = max(1, side // 9)
    ground, around = 1 - covered[::step, ::step], ((side // step) | 1,) * 2
    seen = green[::step, ::step] * ground
    total = cv2.boxFilter(seen, cv2.CV_32F, around, normalize=False)
    weight = cv2.boxFilter(ground, cv2.CV_32F, around, normalize=False)
    # Where no background is near, as in a narrow gap, stones are assumed.
    mean = cv2.divide(total + 0.1 * _level(_STONES), weight + 0.1, dtype=cv2.CV_8U)
    return cv2.resize(mean, green.shape[::-1])


def greenness(rgb: MatLike) -> MatLike:
    return np.asarray(rgb @ GREENNESS)
