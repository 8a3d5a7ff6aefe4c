"""Painting out the labels, so that a picture of a plant does not give its species away.

Print is not looked for, since a scrap of barcode can look like anything. All that lies beyond the
soil goes, except the plants.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from rig.protocol.colour import Colour
from rig.protocol.facts import Point
from rig.vision.plants.types import Mask, Plant, Rgb

PAINT = 128  # the same grey in every picture, so that it tells nothing
MARGIN_MM = 2.0  # a label may overhang the rim, and the rim is found to about a millimetre
LEAST_GREEN, LEAST_GREEN_LEVELS = 0.14, 5  # how far blue falls short of green in a leaf


def clear_ground(soil: Sequence[Point], px_per_mm: float) -> tuple[Point, ...]:
    """The soil's corners, moved in until no label reaches them."""
    corners = np.array(soil) @ (1, 1j)
    forwards, back = (np.roll(corners, turn) - corners for turn in (-1, 1))
    forwards, back = forwards / abs(forwards), back / abs(back)
    corners += MARGIN_MM * px_per_mm * (forwards + back) / abs((forwards / back).imag)
    return tuple((corner.real, corner.imag) for corner in corners.tolist())


def lies_on(ground: Sequence[Point], x: int, y: int, side: int) -> bool:
    outline = np.array(ground, np.float32)
    corners = [(x + dx, y + dy) for dx in (0, side) for dy in (0, side)]
    return bool(ground) and all(cv2.pointPolygonTest(outline, at, False) >= 0 for at in corners)


def blanked(
    crop: Rgb, at: tuple[int, int], ground: Sequence[Point], plants: Iterable[Plant], gains: Colour
) -> Rgb:
    """`at` is the crop's corner in the photo, and `gains` would make the photo's white neutral."""
    kept = np.zeros(crop.shape[:2], np.uint8)
    if ground:
        cv2.fillConvexPoly(kept, np.rint(np.subtract(ground, at) - 0.5).astype(np.int32), 1)
    for plant in plants:
        _add(kept, plant, at)
    beyond = kept == 0
    beyond[beyond] = ~_green(crop[beyond], gains)  # a leaf that no mask holds is a plant too
    painted = crop.copy()
    painted[beyond] = PAINT
    return painted


def _add(kept: Rgb, plant: Plant, at: tuple[int, int]) -> None:
    x, y, width, height = plant.bbox
    left, top = x - at[0], y - at[1]
    shared = kept[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if shared.size:
        shared |= plant.mask[max(-top, 0) :, max(-left, 0) :][: len(shared), : shared.shape[1]]


def _green(pixels: Rgb, gains: Colour) -> Mask:
    red, green, blue = (pixels * np.array(gains, np.float32)).T
    return np.asarray((green > red) & (green - blue > LEAST_GREEN * green + LEAST_GREEN_LEVELS))
