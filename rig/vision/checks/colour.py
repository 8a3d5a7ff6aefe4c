"""Whether a picture has the light and the colour that plants are found by."""

import math

import numpy as np
from numpy.typing import NDArray

from rig.protocol.problems import Problem, rejects, warns
from rig.vision.picture import percentile

GREY = rejects("no_colour", "It is grey, and plants are found by colour. Use the colour picture.")
NEARLY_BLACK = rejects(
    "too_dark",
    "It is nearly black. Use a brighter picture; if it holds 10 or 12 bits in a 16-bit file, "
    "save it with the full range.",
)
NO_PLANT = warns("no_plant", "No plant was found in it.")

_SAMPLES = 60_000
_ALL_BUT_SPECKS = 99.97  # percent: one thin blade on black still counts
_BLACK, _GREY = 24, 2  # levels


def picture_fault(rgb: NDArray[np.uint8]) -> Problem | None:
    if percentile(_channels(rgb).max(axis=0), _ALL_BUT_SPECKS) < _BLACK:
        return NEARLY_BLACK
    return GREY if is_grey(rgb) else None


def is_grey(rgb: NDArray[np.uint8]) -> bool:
    return percentile(np.ptp(_channels(rgb), axis=0), _ALL_BUT_SPECKS) <= _GREY


def _channels(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    step = max(1, math.isqrt(rgb.size // 3 // _SAMPLES))
    return np.ascontiguousarray(rgb[::step, ::step].reshape(-1, 3).T)
