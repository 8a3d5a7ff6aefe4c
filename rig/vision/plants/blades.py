"""The true width of thin grass, which the network sees only two pixels wide and rounds up.

Greenness is linear in the colour, so a blurred edge is half as green as the blade exactly where
the blade ends.
"""

import cv2
import numpy as np
from cv2.typing import MatLike

from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.types import Mask, Rgb

GREENNESS = np.array([-0.7, 1, -0.3])  # about −8 on stones, 0 on grey, and 10 to 30 on leaves
_ZERO = 64  # so that it fits in a byte, in half levels
_THIN_MM, _SLENDER = 1.3, 16  # a blade's mean breadth, and its length over that
_BLUR_MM = 0.35  # how far lens and JPEG spread a colour
_EDGE_SHARE = 0.44  # a little under half, since a blade's greenest pixel overstates it
_CLEARLY_GREENER = 20  # than the ground, in half levels


def trim_blades(mask: Mask, rgb: Rgb, px_per_mm: float) -> None:
    reach = max(1, round(_BLUR_MM * px_per_mm))
    around = np.ones((2 * reach + 1,) * 2, np.uint8)
    for piece in find_pieces(mask, 1):
        length = len(piece.contour) / 2
        breadth = piece.area / max(length, 1)
        # A small seedling is as thin on average, but has leaves, and a stalk that is not green.
        if (
            length < _SLENDER * breadth
            or breadth > _THIN_MM * px_per_mm
            or piece.breadth > 3 * breadth
        ):
            continue
        green = cv2.GaussianBlur(_greenness(rgb[piece.window]), (3, 3), 0)
        beside = cv2.dilate(piece.mask.view(np.uint8), around) > mask[piece.window]
        if not beside.any():
            continue
        ground = np.median(green[beside])
        peak = cv2.dilate(green, around)[piece.mask].astype(np.float32)
        edge = ground + _EDGE_SHARE * (peak - ground)
        is_ground = (peak > ground + _CLEARLY_GREENER) & (green[piece.mask] < edge)
        mask[piece.window][piece.mask] = ~is_ground


def _greenness(rgb: Rgb) -> MatLike:
    return cv2.transform(rgb, np.append(2 * GREENNESS, _ZERO)[None])
