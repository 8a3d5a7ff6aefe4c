"""From a picture to its local descriptors."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from rig.base.errors import BadInput
from rig.protocol.problems import Fault
from rig.species import colour, outline
from rig.species.choices import View
from rig.species.vocabulary import Descriptors
from rig.vision.checks.colour import GREY, picture_fault
from rig.vision.files.header import open_image
from rig.vision.files.pixels import load
from rig.vision.plants.masks import plant_mask
from rig.vision.plants.types import Mask, Rgb

VERSION = 1  # raise it whenever the same pixels and mask would give other descriptors
CROP_SIDE_PX, OTHER_SIDE_PX = 224, 384
SMALLEST_SIDE_PX, FEWEST_PLANT_PX = 16, 30
LEAST_CONTRAST = 12  # grey levels
OUTLINE = "outline"


class Unusable(BadInput):
    """This one picture cannot be described. Others still can."""


class DescriptorKind(NamedTuple):
    describe: Callable[[Rgb, Mask], Descriptors]
    length: int
    dimensions: int  # what the vocabulary keeps of it


class Features(NamedTuple):
    view: View
    descriptors: dict[str, Descriptors]  # by kind


KINDS = {
    "colour": DescriptorKind(colour.opponent_sift, colour.SIFT_LENGTH, 64),
    OUTLINE: DescriptorKind(lambda _, mask: outline.tsla(mask), outline.LENGTH, 24),
    "surface": DescriptorKind(colour.surface, colour.SURFACE_LENGTH, colour.SURFACE_LENGTH),
}


def kinds_of(view: View) -> tuple[str, ...]:
    return {View.CROP: tuple(KINDS), View.LEAF_SCAN: (OUTLINE,)}.get(view, ("colour",))


def decode(data: bytes) -> Rgb:
    try:
        image = open_image(data)
        image.draft("RGB", (2 * OTHER_SIDE_PX, 2 * OTHER_SIDE_PX))
        return np.asarray(load(image, "RGB"))
    except Fault as fault:
        raise Unusable("It is not a whole JPEG, PNG or TIFF picture. Copy it again.") from fault


def describe(rgb: Rgb, mask: Mask | None = None, view: View = View.CROP) -> Features:
    height, width = rgb.shape[:2]
    side = CROP_SIDE_PX if view is View.CROP else OTHER_SIDE_PX
    if max(height, width) < SMALLEST_SIDE_PX:
        raise Unusable(f"It is under {SMALLEST_SIDE_PX} pixels across. Use a larger picture.")
    rgb = _scaled(rgb, side)
    # Only a crop's plant is found by colour; a scan or bark may well be grey.
    if mask is None and (fault := picture_fault(rgb)) and (view is View.CROP or fault is not GREY):
        raise Unusable(fault.message)
    mask = _subject(rgb, view) if mask is None else _scaled(mask * np.uint8(255), side) > 100
    if mask.sum() < FEWEST_PLANT_PX:
        raise Unusable(_why_empty(view))
    square = [(0, side - length) for length in mask.shape]
    rgb, mask = np.pad(rgb, [*square, (0, 0)]), np.pad(mask, square)
    descriptors = {kind: KINDS[kind].describe(rgb, mask) for kind in kinds_of(view)}
    if not any(map(len, descriptors.values())):
        raise Unusable(_why_empty(view))
    return Features(view, descriptors)


def _scaled(pixels: Rgb, side: int) -> Rgb:
    height, width = pixels.shape[:2]
    scale = side / max(height, width)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def _subject(rgb: Rgb, view: View) -> Mask:
    """A crop's plant, a scan's leaf, or all of any other view: flowers and bark are not green."""
    if view is View.CROP:
        return plant_mask(rgb)
    darkest = rgb.min(axis=2)
    if np.ptp(rgb, axis=(0, 1)).max() < LEAST_CONTRAST:
        return np.zeros(darkest.shape, bool)
    if view is not View.LEAF_SCAN:
        return np.ones(darkest.shape, bool)
    dark = np.asarray(darkest <= cv2.threshold(darkest, 0, 1, cv2.THRESH_OTSU)[0])
    border = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    return ~dark if border.mean() > 0.5 else dark


def _why_empty(view: View) -> str:
    if view is not View.CROP:
        return "It shows nothing. Check the picture."
    return "No plant was found in it. Crop it tightly around one plant."
