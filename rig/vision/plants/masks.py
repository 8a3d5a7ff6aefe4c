"""Plant or not, for each pixel."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.protocol.facts import Point
from rig.vision.plants.bayes import log_odds, posterior
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER, Segmenter
from rig.vision.plants.types import BayesModel, Mask, Method, Rgb
from rig.vision.plants.views import mask_of_box, mask_of_picture

_BAND_PX = 100_000


def plant_mask(
    rgb: Rgb,
    segmenter: Segmenter = DEFAULT_SEGMENTER,
    *,
    px_per_mm: float | None = None,
    soil: Sequence[Point] | None = None,
) -> Mask:
    """The published methods judge each pixel alone, as published; only the default uses the box."""
    match segmenter.method:
        case Method.DEFAULT:
            return mask_of_box(rgb, px_per_mm, soil) if soil and px_per_mm else mask_of_picture(rgb)
        case Method.BAYES:
            return _in_bands(lambda band: log_odds(band, segmenter.bayes) > 0, rgb)
        case Method.EXG:
            levels = _in_bands(_excess_green_levels, rgb)
            return levels > cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]
        case Method.EXGR:
            # (2g − r − b) − (1.4r − g) > 0, in whole numbers.
            return _in_bands(lambda band: band @ np.array([-12, 15, -5], np.int16) > 0, rgb)


def posterior_levels(rgb: Rgb, model: BayesModel) -> NDArray[np.uint8]:
    """Each pixel's probability of being plant, from 0 to 255."""
    return _in_bands(lambda band: np.rint(255 * posterior(band, model)).astype(np.uint8), rgb)


def _in_bands(rule: Callable[[Rgb], NDArray[Any]], rgb: Rgb) -> NDArray[Any]:
    """Apply a rule to a few rows at a time, so that its floats never fill the memory."""
    rows = max(1, _BAND_PX // rgb.shape[1])
    return np.concatenate([rule(rgb[top : top + rows]) for top in range(0, len(rgb), rows)])


def _excess_green_levels(rgb: Rgb) -> NDArray[np.uint8]:
    """2g − r − b on chromatic coordinates is 3g − 1, so 256 levels of g hold all of it."""
    total = rgb @ np.ones(3, np.float32)
    green = np.divide(rgb[..., 1], total, out=np.full_like(total, 1 / 3), where=total > 0)
    return np.asarray(np.rint(255 * green), np.uint8)
