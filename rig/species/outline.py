"""The multiscale triangle descriptor TSLA (Mouine, Yahiaoui and Verroust-Blondet 2013)."""

import cv2
import numpy as np
from numpy.typing import NDArray

POINTS = 400
STEPS = np.arange(1, 21)  # the scales, in points along the outline
LENGTH = 3 * len(STEPS)
FEWEST_POINTS = 24  # a speck's outline is only pixel noise


def tsla(mask: NDArray[np.bool_], steps: NDArray[np.int_] = STEPS) -> NDArray[np.uint8]:
    """One descriptor for each of about 400 points at equal steps along the outline.

    A seedling is often in pieces, which share the points by their lengths.
    """
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    pieces = [_smoothed(contour[:, 0] @ np.array([1, 1j])) for contour in found if len(contour) > 8]
    lengths = [np.abs(piece - np.roll(piece, 1)).sum() for piece in pieces]
    shares = [round(POINTS * length / sum(lengths)) for length in lengths]
    parts = [
        _triangles(_resampled(piece, share), steps)
        for piece, share in zip(pieces, shares, strict=True)
        if share >= FEWEST_POINTS
    ]
    return np.concatenate([np.empty((0, 3 * len(steps)), np.uint8), *parts])


def _smoothed(outline: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Without the pixels' staircase, which would make a turned outline longer."""
    return np.asarray(sum(np.roll(outline, shift) for shift in (-2, -1, -1, 0, 0, 0, 1, 1, 2)) / 9)


def _resampled(outline: NDArray[np.complex128], points: int) -> NDArray[np.complex128]:
    closed = np.append(outline, outline[0])
    along = np.append(0, np.abs(np.diff(closed)).cumsum())
    return np.asarray(np.interp(np.linspace(0, along[-1], points, endpoint=False), along, closed))


def _triangles(points: NDArray[np.complex128], steps: NDArray[np.int_]) -> NDArray[np.uint8]:
    """At each scale, the two shorter sides over the longest and the angle at the point."""
    at = np.arange(len(points))[:, None]
    before = points[(at - steps) % len(points)] - points[at]
    after = points[(at + steps) % len(points)] - points[at]
    sides = np.sort(np.abs([before, after, after - before]), axis=0)
    ratios = sides[:2] / np.maximum(sides[2], 1e-9)
    # The inner angle, over a full turn, so that a notch differs from a tip.
    angle = np.angle(after * before.conj()) / (2 * np.pi) % 1
    return np.asarray(np.rint(255 * np.hstack([*ratios, angle])), np.uint8)
