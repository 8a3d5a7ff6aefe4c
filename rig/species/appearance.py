"""A plant as about a hundred numbers: its form, outline, colour and grain.

Unlike a histogram of visual words it needs nothing fitted, so it can be kept, and thousands of
plants take a megabyte.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rig.species.outline import STEPS, tsla
from rig.vision.plants.types import Mask, Rgb

VERSION = 1  # raise it whenever the same pixels and mask would give other numbers
SIDE_PX, BORDER_PX = 96, 4
SMALLEST_SIDE_PX, FEWEST_PLANT_PX = 10, 30
OPENINGS = (0.25, 0.45, 0.65, 0.85)  # as shares of the thickest place
RINGS = 4
OUTLINE_STEPS, ANGLES, ANGLE_WIDTH = STEPS[[2, 5, 10, 19]], np.linspace(0.1, 0.9, 7), 0.09
GRAIN_SIGMAS_PX = (0.8, 1.6, 3.2, 6.4)
# Of logarithms: brightness, red over green, blue over green. Exposure then moves only the first.
OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]], np.float32)
# The first three numbers are its colour, which light or a treatment moves for a whole box.
COLOUR_DRIFT = (0.3, 0.15, 0.2)

Appearance = NDArray[np.float32]
Image = NDArray[np.float32]


def appearance(rgb: Rgb, mask: Mask, zoom: float = 1) -> Appearance | None:
    """Of a window that the plant fills, or None if it shows too little.

    `zoom` first takes away the detail that the pictures it is compared with lack.
    """
    pixels, cover = np.asarray(rgb, np.float32), mask.astype(np.float32)
    if (seen_px := max(mask.shape) * min(zoom, 1)) < SMALLEST_SIDE_PX:
        return None
    for side in (min(seen_px, SIDE_PX), SIDE_PX):
        pixels, cover = _scaled(pixels, side), _scaled(cover, side)
    pixels = np.pad(pixels.clip(0, 255), [(BORDER_PX, BORDER_PX)] * 2 + [(0, 0)], "edge")
    plant = np.pad(cover, BORDER_PX) > 0.4
    if plant.sum() < FEWEST_PLANT_PX or not len(triangles := tsla(plant, OUTLINE_STEPS)):
        return None
    depth = _distances(plant)
    rows, columns = np.nonzero(plant)
    places = columns - columns.mean() + 1j * (rows - rows.mean())
    angles = triangles[:, -len(OUTLINE_STEPS) :, None] / 255
    colours = np.log(pixels + 8) @ OPPONENT.T
    core = depth >= np.median(depth[plant])  # clear of the soil that bleeds into an edge
    parts = [
        *_colour(colours[core], colours[plant], depth[plant], np.abs(places)),
        *_form(plant, depth, places),
        np.sqrt(np.exp(-np.square((angles - ANGLES) / ANGLE_WIDTH)).mean(axis=0)),
        *_grain(colours, plant, core),
    ]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def _scaled(image: Image, side: float) -> Image:
    zoom = side / max(image.shape[:2])
    size = [max(round(length * zoom), 1) for length in image.shape[1::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=method), np.float32)


def _distances(mask: Mask) -> Image:
    return np.asarray(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5), np.float32)


def _at(values: NDArray[np.floating], *shares: float) -> NDArray[np.floating]:
    """Quantiles, at a fifth of NumPy's cost for so few values."""
    return np.sort(values, axis=0)[[round(share * (len(values) - 1)) for share in shares]]


def _form(plant: Mask, depth: Image, places: NDArray[np.complexfloating]) -> list[ArrayLike]:
    contours, _ = cv2.findContours(plant.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    perimeter = sum(cv2.arcLength(contour, True) for contour in contours)
    hull = cv2.contourArea(cv2.convexHull(np.concatenate(contours))) + 1
    out, deep, area = np.abs(places), depth[plant], len(places)
    reach, turns = out.max(), places / np.maximum(out, 1e-6)
    rings = np.minimum(out / reach * RINGS, RINGS - 1).astype(int)
    ring_depths = (np.bincount(rings, deep, RINGS) + 1) / (np.bincount(rings, None, RINGS) + 1)
    radii = np.multiply(OPENINGS, deep.max())
    return [
        np.log([area / reach**2, area / hull, perimeter**2 / area]),
        np.log(_at(deep, 0.5, 0.9, 1) / reach),
        _at(out, 0.1, 0.5, 0.9) / reach,
        [abs(out @ turns**leaves) / out.sum() for leaves in range(2, 7)],
        deep.std() / deep.mean(),
        [(_distances(depth <= radius)[plant] <= radius + 0.5).mean() for radius in radii],
        np.log(ring_depths / deep.mean()),
    ]


def _colour(core: Image, whole: Image, deep: Image, out: NDArray[np.floating]) -> list[ArrayLike]:
    low, middle, high = _at(core, 0.1, 0.5, 0.9)
    (edge, midrib), (heart, tips) = _at(deep, 0.3, 0.9), _at(out, 0.15, 0.75)
    zones = (deep <= edge, deep >= midrib, out <= heart, out >= tips)
    centred = core - core.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-3
    return [
        middle,
        np.log(np.array([high - middle, middle - low]) + 0.005),
        [whole[zone].mean(axis=0) - middle for zone in zones],
        (centred.T @ centred)[np.triu_indices(3, 1)],
    ]


def _grain(colours: Image, plant: Mask, core: Mask) -> list[ArrayLike]:
    """At each scale its strength, and whether it is pale lines on dark or the reverse."""
    weighted = np.dstack([colours * plant[..., None], plant]).astype(np.float32)
    finer = colours[core]
    parts: list[ArrayLike] = []
    for sigma in GRAIN_SIGMAS_PX:
        sums = cv2.GaussianBlur(weighted, (2 * round(2.5 * sigma) + 1,) * 2, sigma)[core]
        coarser = np.asarray(sums[:, :3] / sums[:, 3:], np.float32)
        strength = np.abs(finer - coarser).mean(axis=0) + 1e-4
        band, finer = (finer - coarser) / (2 * strength), coarser
        peaks = np.mean(np.sign(band[:, 0]) * (np.abs(band[:, 0]) > 1))
        parts += [np.log(strength), np.tanh(band[:, :2]).mean(axis=0), peaks]
    return parts
