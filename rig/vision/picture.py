"""A grey picture at several sizes, and straightened cuts from it.

Positions are (x, y) in the finest pixels, with (0, 0) at the outer corner of the first one.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rig.vision.files.pixels import Grey

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Patch:
    """A turned rectangle. Its length runs along `angle`, in radians from the x axis towards y."""

    x: float
    y: float
    angle: float
    length: float
    height: float

    @cached_property
    def axes(self) -> Floats:
        """Unit vectors along the length and the height, as rows."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([(cos, sin), (-sin, cos)])

    @property
    def corners(self) -> Floats:
        """Clockwise on the screen."""
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return self.to_picture(signs * (self.length / 2, self.height / 2))

    def to_picture(self, offsets: Floats) -> Floats:
        return np.asarray(offsets @ self.axes + (self.x, self.y))

    def to_offsets(self, points: Floats) -> Floats:
        return np.asarray((points - (self.x, self.y)) @ self.axes.T)

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        inside = np.abs(self.to_offsets(points)) <= (self.length / 2, self.height / 2)
        return np.asarray(inside.all(axis=-1))

    def moved(self, along: float, across: float, length: float, height: float) -> Patch:
        x, y = self.to_picture(np.array([along, across]))
        return Patch(x, y, self.angle, length, height)


class Picture:
    def __init__(self, grey: Grey, px_per_mm: float) -> None:
        self.px_per_mm = px_per_mm
        self.height, self.width = grey.shape
        self._shrunk = {1: grey}

    def shrunk(self, factor: int) -> Grey:
        """Each pixel is the mean of `factor` x `factor`, a power of two."""
        if factor not in self._shrunk:
            finer = self.shrunk(factor // 2)
            height, width = (max(1, side // 2) for side in finer.shape)
            even = finer[: 2 * height, : 2 * width]
            half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            self._shrunk[factor] = np.asarray(half, np.uint8)
        return self._shrunk[factor]

    def factor_for(self, px_per_mm: float) -> int:
        """The greatest shrinking that keeps this much detail."""
        return power_of_two_below(self.px_per_mm / px_per_mm)

    def cut(self, patch: Patch, columns: int, rows: int) -> Grey:
        factor = power_of_two_below(min(patch.length / columns, patch.height / rows))
        enlarging = patch.length / columns < 0.7
        flags = cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR
        return straighten(self.shrunk(factor), factor, patch, columns, rows, flags)

    def holds(self, points: Floats, margin: float = 0) -> NDArray[np.bool_]:
        inside = (points >= margin) & (points <= (self.width - margin, self.height - margin))
        return np.asarray(inside.all(axis=-1))


def power_of_two_below(ratio: float) -> int:
    return 1 << max(0, int(ratio).bit_length() - 1)


def percentile(values: ArrayLike, percent: float) -> float:
    """The nearest value. numpy's own takes longer to set up than to answer, on small arrays."""
    flat = np.ravel(values)
    rank = round((len(flat) - 1) * percent / 100)
    return float(np.partition(flat, rank)[rank])


def straighten(
    image: Grey,
    factor: float,
    patch: Patch,
    columns: int,
    rows: int,
    flags: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_REPLICATE,
) -> Grey:
    """The patch, upright, from an image that is `factor` times smaller than the picture."""
    steps = patch.axes.T * (patch.length / columns, patch.height / rows)
    first = patch.corners[0] + steps.sum(axis=1) / 2
    matrix = np.column_stack([steps / factor, first / factor - 0.5])
    flags |= cv2.WARP_INVERSE_MAP
    upright = cv2.warpAffine(image, matrix, (columns, rows), flags=flags, borderMode=border)
    return np.asarray(upright, np.uint8)
