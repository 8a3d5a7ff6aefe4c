"""White balance on the photo's own rim and labels, so that a colour means the same every day."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.protocol.colour import CLIPPED, NO_CORRECTION, Colour, gains_for
from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings
from rig.vision.picture import Floats, percentile

_LEAST_SAMPLES = 60
_DIMMEST_WHITE = 24  # below it, rounding and noise outweigh a cast
_GLINTS = 0.25  # if more of the rim is clipped, it is the white itself
_LIKE_THE_REST = 0.1  # labels are up to 8 % bluer than the rim; a leaf or a stain differs more
_BAND_ROWS = 16
_GLANCE_PX = 40_000
_PALE = 0.7  # the darkest channel over the brightest; below it, a thing has a colour of its own
_NATURAL_TINT, _NATURAL_COOL = 0.04, 0.1


def balanced(
    rgb: NDArray[np.uint8], soil: Sequence[Point] | None, box: BoxSettings
) -> NDArray[np.uint8]:
    """The picture without its cast, and as bright as it was. It may overwrite `rgb`."""
    return with_gains(rgb, gains_of(rgb, soil, box))


def gains_of(rgb: NDArray[np.uint8], soil: Sequence[Point] | None, box: BoxSettings) -> Colour:
    white = rim_white(rgb, soil, box) if soil else None
    return gains_for(white) if white else gains_without_rim(rgb)


def gains_without_rim(rgb: NDArray[np.uint8]) -> Colour:
    """From the palest things in the picture, as far as no stone, straw or soil could look so.

    Those may be as warm as they like, but are never green, purple or much bluer than paper.
    """
    step = max(1, math.isqrt(rgb.size // 3 // _GLANCE_PX))
    samples = rgb[::step, ::step].reshape(-1, 3)
    samples = samples[samples.max(axis=1) < CLIPPED]
    if len(samples) < _LEAST_SAMPLES:
        return NO_CORRECTION
    whiteness = samples.min(axis=1)
    palest = samples[whiteness >= percentile(whiteness, 98)].mean(axis=0, dtype=float)
    if palest.min() < max(_DIMMEST_WHITE, _PALE * palest.max()):
        return NO_CORRECTION
    red, green, blue = np.log(palest)
    tint = green - (red + blue) / 2
    tint -= np.clip(tint, -_NATURAL_TINT, _NATURAL_TINT)
    cool = max(0, blue - red - _NATURAL_COOL)
    red, green, blue = np.exp([-cool / 2, tint, cool / 2]).tolist()
    return gains_for((red, green, blue), (1, 1, 1)) if tint or cool else NO_CORRECTION


def rim_points(soil: Sequence[Point] | Floats, box: BoxSettings) -> Floats:
    """Three rings around the soil, along the middle of the rim."""
    corners = np.array(soil)
    forwards, back = (np.roll(corners, turn, axis=0) - corners for turn in (-1, 1))
    sides = np.linalg.norm(forwards, axis=1, keepdims=True)
    rim = box.rim_mm * sides.mean() / np.mean(box.soil_mm)
    outwards = -forwards / sides - back / np.roll(sides, 1, axis=0)
    rings = corners + np.reshape((0.3, 0.5, 0.7), (3, 1, 1)) * rim * outwards
    along = np.linspace(0, 1, 300).reshape(-1, 1, 1, 1)
    return np.reshape(rings + along * (np.roll(rings, 1, axis=1) - rings), (-1, 2))


def rim_white(rgb: NDArray[np.uint8], soil: Sequence[Point], box: BoxSettings) -> Colour | None:
    """The colour of rim and labels. None if too little of them shows, or they are too dark."""
    points = rim_points(soil, box)
    x, y = points[((points >= 0) & (points < rgb.shape[1::-1])).all(axis=1)].astype(int).T
    samples = rgb[y, x].astype(np.float32)
    if len(samples) < _LEAST_SAMPLES:
        return None
    clipped = samples.max(axis=1) >= CLIPPED
    if clipped.mean() < _GLINTS:
        samples = samples[~clipped]
    # Under any cast, ink and leaves are darker than white in their darkest channel.
    whiteness = samples.min(axis=1)
    samples = samples[whiteness >= max(_DIMMEST_WHITE, 0.8 * percentile(whiteness, 90))]
    if len(samples) < _LEAST_SAMPLES:
        return None
    tints = np.log(samples[:, ::2] / samples[:, 1:2])
    unlike = np.abs(tints - np.median(tints, axis=0)).max(axis=1)
    # A mean, since a median would jump between the rim's white and the labels'.
    alike = samples[unlike <= max(_LIKE_THE_REST, percentile(unlike, 50))]
    red, green, blue = alike.mean(axis=0, dtype=float).round(2).tolist()
    return red, green, blue


def with_gains(rgb: NDArray[np.uint8], gains: Colour) -> NDArray[np.uint8]:
    """Each channel times its gain, in place where `rgb` can be written."""
    if gains == NO_CORRECTION:
        return rgb
    rgb = np.require(rgb, requirements=("WRITEABLE", "C_CONTIGUOUS"))
    # Multiplying bytes by bytes is several times as fast as a table, and within 0.3 % of the gain.
    step = max(gains) / 255
    factors = np.tile(
        np.rint(np.divide(gains, step)).astype(np.uint8), (_BAND_ROWS, rgb.shape[1], 1)
    )
    for top in range(0, len(rgb), _BAND_ROWS):
        band = rgb[top : top + _BAND_ROWS]
        cv2.multiply(band, factors[: len(band)], band, step)
    return rgb
