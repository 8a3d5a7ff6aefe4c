"""A photo made ready for analysis, and a user's own mask of it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings, Settings
from rig.vision.balance import balanced
from rig.vision.checks.inspection import expected_scale
from rig.vision.checks.outline import find_outline
from rig.vision.files.header import open_image
from rig.vision.files.pixels import load
from rig.vision.picture import Picture, power_of_two_below
from rig.vision.plants.types import Mask, Rgb
from rig.vision.texture import CELL_PX, measure_texture

_OUTLINE_PX_PER_MM = 2.2
_WHOLE_PICTURE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))


class Prepared(NamedTuple):
    rgb: Rgb  # balanced
    px_per_mm: float
    soil: Sequence[Point] | None


def prepare(
    rgb: Rgb,
    settings: Settings,
    px_per_mm: float | None = None,
    soil: Sequence[Point] | None = None,
) -> Prepared:
    """All analysis sees a photo through this. It may overwrite `rgb`.

    Without `px_per_mm` the scale is the nominal one. Without `soil`, a whole frame is searched for
    its box.
    """
    whole_frame, nominal = expected_scale(rgb.shape[1], rgb.shape[0], settings.optics)
    scale = px_per_mm or nominal
    if soil is None and not settings.box.has_rim:
        height, width = rgb.shape[:2]
        drawn = settings.box.soil_region if whole_frame else ()
        soil = [(x * width, y * height) for x, y in drawn or _WHOLE_PICTURE]
        return Prepared(balanced(rgb, None, settings.box), scale, soil)
    if soil is None and whole_frame:
        soil = find_soil(rgb, scale, settings.box)
    return Prepared(balanced(rgb, soil, settings.box), scale, soil)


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
    if not (outline and outline.sure):
        return None
    return tuple((x, y) for x, y in (outline.soil.corners * factor).tolist())
