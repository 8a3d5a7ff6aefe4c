"""Blur, from how wide the sharpest strong edges are in each direction."""

import math

import cv2
import numpy as np

from rig.vision.files.pixels import Grey
from rig.vision.picture import Floats, Patch, Picture

_DIRECTIONS = 8
_EDGES_PER_DIRECTION = 80
_LEAST_EDGES = 8
_REACH_MM = 1.4  # to each side of an edge
_COARSE_PX_PER_MM = 1.2
_GROSS_REACH_MM, _GROSS_BLUR_MM = 6, 0.9
_SAMPLING_SIGMA_PX = 0.9  # what a perfect edge measures, from pixels and interpolation alone


def measure_blur_mm(picture: Picture, within: Patch | None) -> float | None:
    """A Gaussian's σ in the worst direction, or None if the picture has no edges."""
    points, normals, directions = _strong_edges(picture, within)
    if not len(points):
        return None
    # Gross blur leaves only noise to see at full size, and noise looks sharp.
    coarse = picture.factor_for(_COARSE_PX_PER_MM)
    gross = _worst_sigma_mm(picture, coarse, _GROSS_REACH_MM, points, normals, directions)
    if gross is not None and gross > _GROSS_BLUR_MM:
        return gross
    return _worst_sigma_mm(picture, 1, _REACH_MM, points, normals, directions)


def _worst_sigma_mm(
    picture: Picture,
    factor: int,
    reach_mm: float,
    points: Floats,
    normals: Floats,
    directions: Floats,
) -> float | None:
    px_per_mm = picture.px_per_mm / factor
    reach = max(3, round(reach_mm * px_per_mm))
    widths = _edge_sigmas(picture.shrunk(factor), points / factor, normals, reach)
    sigmas = np.full(_DIRECTIONS, np.nan)
    for direction in range(_DIRECTIONS):
        own = np.sort(widths[(directions == direction) & np.isfinite(widths)])
        if len(own) >= _LEAST_EDGES:
            sigmas[direction] = own[len(own) // 4]
    if np.isnan(sigmas).all():
        return None
    sigmas = np.sqrt(np.maximum(sigmas**2 - _SAMPLING_SIGMA_PX**2, 0))
    # Blur variances at right angles add up to the same total however the pair is turned. So the
    # sharp rim limits every direction, even one that shows only tall leaves out of focus.
    limits = np.hypot(*sigmas.reshape(2, -1))
    return float(np.nanmin([np.nanmax(sigmas), *limits])) / px_per_mm


def _strong_edges(picture: Picture, within: Patch | None) -> tuple[Floats, Floats, Floats]:
    """Chosen at a coarse scale, where fine bars fade and lone edges stand out."""
    factor = picture.factor_for(_COARSE_PX_PER_MM)
    image, left, top = picture.shrunk(factor), 0, 0
    if within:
        corners = (within.corners / factor).astype(int).clip(0, np.array(image.shape[::-1]) - 1)
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        image = image[top : bottom + 1, left : right + 1]
    gx, gy = cv2.spatialGradient(image)
    strength = cv2.add(cv2.convertScaleAbs(gx, alpha=0.2), cv2.convertScaleAbs(gy, alpha=0.2))
    peaks = (strength == cv2.dilate(strength, np.ones((3, 3), np.uint8))) & (strength > 2)
    rows, columns = np.divmod(np.flatnonzero(peaks), image.shape[1])
    points = (np.column_stack([columns + left, rows + top]) + 0.5) * factor
    gradients = gx[rows, columns] + 1j * gy[rows, columns]
    usable = picture.holds(points, _REACH_MM * picture.px_per_mm)
    if within:
        usable &= within.holds(points)
    points, gradients = points[usable], gradients[usable]
    directions = (np.angle(gradients) / math.pi * _DIRECTIONS).round() % _DIRECTIONS
    order = np.argsort(-np.abs(gradients))
    ranked = directions[order]
    chosen = np.concatenate(
        [order[ranked == each][:_EDGES_PER_DIRECTION] for each in range(_DIRECTIONS)]
    )
    unit = gradients[chosen] / np.abs(gradients[chosen])
    return points[chosen], np.column_stack([unit.real, unit.imag]), directions[chosen]


def _edge_sigmas(image: Grey, points: Floats, normals: Floats, reach: int) -> Floats:
    """A blurred step's height over its steepest slope is σ·√(2π)."""
    across = np.arange(-reach, reach + 1, dtype=np.float32)
    along = np.array([-1, 0, 1], np.float32)[:, None, None]
    x, y, nx, ny = np.column_stack([points - 0.5, normals]).astype(np.float32).T[:, :, None]
    map_x, map_y = x + nx * across - ny * along, y + ny * across + nx * along
    flat = (-1, len(across))
    samples = cv2.remap(
        image,
        map_x.reshape(flat),
        map_y.reshape(flat),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    profiles = samples.reshape(map_x.shape).mean(axis=0, dtype=np.float32)
    slope = (profiles[:, 2:] - profiles[:, :-2]).max(axis=1) / 2
    height = profiles[:, reach:].max(axis=1) - profiles[:, : reach + 1].min(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            (height >= 8) & (slope > 0), height / slope / math.sqrt(2 * math.pi), np.nan
        )
