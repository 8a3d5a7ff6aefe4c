"""Where the soil is in a photo that no intake has seen, and a user's own mask of it."""

import cv2
import numpy as np

from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings
from rig.vision.checks.outline import find_outline
from rig.vision.files.header import open_image
from rig.vision.files.pixels import load
from rig.vision.picture import Picture, power_of_two_below
from rig.vision.plants.types import Mask, Rgb
from rig.vision.texture import CELL_PX, measure_texture

_OUTLINE_PX_PER_MM = 2.2


def decode_mask(data: bytes) -> Mask:
    """A user's mask: whatever is neither zero nor transparent, in any mode and depth."""
    image = open_image(data)
    load(image, "L")  # names any damage
    if image.mode.startswith(("I", "F")):
        return np.asarray(np.asarray(image) != 0)
    if image.format == "JPEG":  # whose black is not quite zero
        return np.asarray(np.asarray(image.convert("L")) > 32)
    rgba = np.asarray(image.convert("RGBA"))
    return np.asarray(((rgba[..., 0] | rgba[..., 1] | rgba[..., 2]) > 0) & (rgba[..., 3] > 0))


def find_soil(rgb: Rgb, px_per_mm: float, box: BoxSettings) -> tuple[Point, ...] | None:
    """The corners of the soil in a whole frame, if it shows a box."""
    factor = power_of_two_below(px_per_mm / _OUTLINE_PX_PER_MM)
    height, width = (side // factor for side in rgb.shape[:2])
    if min(height, width) < CELL_PX:
        return None
    small = cv2.resize(rgb[: height * factor, : width * factor], (width, height))
    grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
    outline = find_outline(Picture(grey, px_per_mm / factor), measure_texture(grey, 1), box)
    if outline is None:
        return None
    return tuple((x, y) for x, y in (outline.soil.corners * factor).tolist())
