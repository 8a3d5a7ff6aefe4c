"""A plant's colour in CIELAB, and how much of it has each hue."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The hue angles at which brown, yellow, green and red or purple begin.
HUES_DEG = (45, 80, 100, 250)
LIGHT_L, LIGHT_GREEN_DEG = 55, 107  # a hue that is olive green when dark is yellow when light
LEAST_CHROMA = 5  # below it a glint, a shadow or a grey stone has no hue to speak of

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_TO_XYZ = np.array([(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)])
_OVER_WHITE = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_TO_LAB = np.array([(0, 116, 0), (500, -500, 0), (0, 200, -200)], np.float32)
_KNEE = 6 / 29


class LeafColour(NamedTuple):
    lab_l: float
    lab_a: float
    lab_b: float
    green_share: float
    yellow_share: float
    red_share: float  # or purple
    brown_share: float

    @property
    def hue_deg(self) -> float:
        return math.degrees(math.atan2(self.lab_b, self.lab_a)) % 360


def to_lab(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Rows of sRGB, as rows of L*, a* and b* under D65."""
    xyz = _LINEAR.astype(np.float32)[rgb] @ _OVER_WHITE.T
    bent = np.where(xyz > _KNEE**3, np.cbrt(xyz), xyz / (3 * _KNEE**2) + 4 / 29)
    return np.asarray(bent @ _TO_LAB.T - (16, 0, 0), np.float32)


def leaf_colours(samples: Sequence[NDArray[np.uint8]]) -> list[LeafColour]:
    """Of each plant's pixels, of which it has at least one. All at once, which is much quicker."""
    if not samples:
        return []
    sizes = np.array([len(pixels) for pixels in samples])
    lab, plant = to_lab(np.concatenate(samples)), np.repeat(np.arange(len(samples)), sizes)
    means = np.add.reduceat(lab, sizes.cumsum() - sizes, dtype=float) / sizes[:, None]
    lightness, a, b = lab.T
    angle = np.degrees(np.arctan2(b, a)) % 360
    hue = np.searchsorted(HUES_DEG, angle, "right") % 4
    hue -= (hue == 3) & (lightness > LIGHT_L) & (angle < LIGHT_GREEN_DEG)
    counts = np.bincount(4 * plant + hue, np.hypot(a, b) >= LEAST_CHROMA, 4 * len(samples))
    by_hue = counts.reshape(-1, 4)[:, (3, 2, 0, 1)]
    shares = by_hue / by_hue.sum(axis=1, keepdims=True).clip(1)
    return [LeafColour(*row) for row in np.c_[means.round(2), shares.round(4)].tolist()]
