"""The planted part of a photo at a reduced size, which is all that telling plants apart needs.

Its pixels are called cells. Points are complex numbers, x + iy.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats
from rig.vision.plants.leaf_colour import LeafColour, leaf_colours
from rig.vision.plants.registration import Move, Points
from rig.vision.plants.traits import measure_mask
from rig.vision.plants.types import Mask, Plant, PlantMap, Rgb

Labels = NDArray[np.int32]
Bbox = tuple[int, int, int, int]  # x, y, width, height
Window = tuple[slice, slice]

_CELLS_PER_MM = 3.5
_MARGIN_MM = 10.0
_AROUND = 5  # cells
_MOST_SAMPLES = 1500  # of a plant's colour
_LEAST_INSIDE = 0.15  # of a plant's cells, or it is too thin to leave out its edge


@dataclass(frozen=True, eq=False)
class Miniature:
    rgb: Rgb
    corner: tuple[int, int]  # in the photo's pixels
    step: int  # pixels along a cell
    px_per_mm: float
    frame: tuple[int, int]  # the photo's width and height

    @property
    def per_mm(self) -> float:
        return self.px_per_mm / self.step

    @property
    def to_photo(self) -> Move:
        return Move(self.step, complex(*self.corner) + (self.step - 1) / 2 * (1 + 1j))

    def around(self, bbox: Bbox) -> Miniature:
        """Just the cells near a bbox, which are quicker to work on."""
        start, last = np.subtract(bbox[:2], self.corner), np.array(self.rgb.shape[1::-1]) - 1
        left, top = (start // self.step - _AROUND).clip(0, last).tolist()
        right, bottom = ((start + bbox[2:]) // self.step + _AROUND).clip(0, last).tolist()
        corner = self.corner[0] + left * self.step, self.corner[1] + top * self.step
        return replace(self, rgb=self.rgb[top : bottom + 1, left : right + 1].copy(), corner=corner)

    def tones(self, cells: tuple[NDArray[np.intp], ...]) -> Floats:
        return tones_of(self.smooth[cells])

    def owners(self, plants: Sequence[Plant]) -> Labels:
        """For each cell with any plant in it, 1 for the first of these, and so on."""
        labels = np.zeros(self.rgb.shape[:2], np.int32)
        for label, plant in enumerate(plants, 1):
            window, cover = self.cover(plant.mask, plant.bbox[:2])
            labels[window][cover > 0] = label
        return labels

    def cover(self, mask: Mask, corner: tuple[int, ...]) -> tuple[Window, NDArray[np.uint8]]:
        """The cells under a mask, and how much of each it fills, from 0 to 255."""
        step, start = self.step, np.subtract(corner, self.corner)[::-1]
        (top, left), before = np.divmod(start, step)
        (above, beside), (below, after) = before.tolist(), (-(before + mask.shape) % step).tolist()
        levels = mask.view(np.uint8) * np.uint8(255)
        padded = cv2.copyMakeBorder(levels, above, below, beside, after, cv2.BORDER_CONSTANT)
        size = padded.shape[1] // step, padded.shape[0] // step
        cover = np.asarray(cv2.resize(padded, size, interpolation=cv2.INTER_AREA), np.uint8)
        y, x = max(0, top), max(0, left)
        cover = cover[y - top :, x - left :]
        cover = cover[: max(0, len(self.rgb) - y), : max(0, self.rgb.shape[1] - x)]
        return np.s_[y : y + len(cover), x : x + cover.shape[1]], cover

    def divided(
        self, whole: Plant, labels: Labels, among: NDArray[np.integer]
    ) -> Iterator[tuple[int, Plant]]:
        """Each pixel goes to its cell's label, or else to the first, so that none is lost."""
        x, y, width, height = whole.bbox
        rows = (np.arange(y, y + height) - self.corner[1]) // self.step
        columns = (np.arange(x, x + width) - self.corner[0]) // self.step
        places = np.ones(int(labels.max()) + 1, np.uint16)
        places[among] = np.arange(1, len(among) + 1)
        own = places[labels.take(np.unique(rows), 0, mode="clip")]
        pixels = own.take(columns, 1, mode="clip").take(rows - rows[0], 0) * whole.mask
        for place, label in enumerate(among.tolist(), 1):
            down, across = (np.flatnonzero((own == place).any(axis)) for axis in (1, 0))
            if not len(down):
                continue
            top, bottom = np.searchsorted(rows - rows[0], (down[0], down[-1] + 1)).tolist()
            left, right = np.searchsorted(columns, (across[0], across[-1] + 1)).tolist()
            if place == 1:
                top, bottom, left, right = 0, height, 0, width
            if (mask := pixels[top:bottom, left:right] == place).any():
                yield label, self.plant(mask, (x + left, y + top))

    def united(self, pieces: Sequence[Plant]) -> Plant:
        if len(pieces) == 1:
            return pieces[0]
        bbox = bounds(pieces)
        return self.plant(mask_within(pieces, bbox), bbox[:2])

    def without(self, plant: Plant, others: Sequence[Plant]) -> Plant | None:
        left = plant.mask & ~mask_within(others, plant.bbox)
        return self.plant(left, plant.bbox[:2]) if left.any() else None

    def colours(self, plants: Sequence[Plant], owners: Labels) -> list[LeafColour]:
        """Without the cells along each plant's edge, where the soil would pass for brown leaf."""
        samples = []
        for label, plant in enumerate(plants, 1):
            start = np.subtract(plant.bbox[:2], self.corner)
            left, top = (start // self.step).clip(0).tolist()
            right, bottom = ((start + plant.bbox[2:]) // self.step + 1).clip(0).tolist()
            window = np.s_[top:bottom, left:right]
            own = owners[window] == label
            cells = np.flatnonzero(_inside(own) if own.size else own)
            if len(cells) <= _LEAST_INSIDE * np.count_nonzero(own):
                window, cover = self.cover(plant.mask, plant.bbox[:2])
                cells = np.flatnonzero(cover >= max(1, 0.9 * cover.max(initial=0)))
            cells, rgb = cells[:: len(cells) // _MOST_SAMPLES + 1], self.rgb[window]
            mean = np.array([plant.mean_rgb], np.uint8)
            samples.append(rgb[np.divmod(cells, rgb.shape[1])] if len(cells) else mean)
        return leaf_colours(samples)

    def borders(self, plants: Sequence[Plant], owners: Labels) -> list[float]:
        """For each plant, the share of its outline that lies against another."""
        count = len(plants) + 1
        edges, shared = np.zeros(count), np.zeros(count)
        for step in (1, owners.shape[1]):
            one, other = owners.ravel()[step:], owners.ravel()[:-step]
            at = np.flatnonzero(one != other)
            sides = np.array([one[at], other[at]])
            edges += np.bincount(sides.ravel(), minlength=count)
            shared += np.bincount(sides[:, sides.all(axis=0)].ravel(), minlength=count)
        return list((shared / edges.clip(1))[1:].tolist())

    def plant(self, mask: Mask, corner: tuple[int, int]) -> Plant:
        """Its colour is that of the cells which it fills most."""
        window, cover = self.cover(mask, corner)
        colour = (0.0, 0.0, 0.0)
        if cover.any():
            full = (cover > cover.max() // 2).view(np.uint8)
            colour = tuple(np.array(cv2.mean(self.rgb[window], full))[:3].tolist())
        return measure_mask(mask, corner, colour, self.frame)

    @cached_property
    def smooth(self) -> Rgb:
        return np.asarray(cv2.medianBlur(self.rgb, 3), np.uint8)


def look_at(rgb: Rgb, found: PlantMap, px_per_mm: float) -> Miniature:
    step, frame = max(1, round(px_per_mm / _CELLS_PER_MM)), (found.width_px, found.height_px)
    corners = list(found.soil or ((0, 0), frame))
    for x, y, width, height in (plant.bbox for plant in found.plants):
        corners += [(x, y), (x + width, y + height)]
    margin, size = _MARGIN_MM * px_per_mm, np.array(frame) // step
    low = ((np.min(corners, axis=0) - margin) // step).clip(0, size - 1).astype(int)
    high = ((np.max(corners, axis=0) + margin) // step).clip(low + 1, size).astype(int)
    (left, top), (right, bottom) = (step * low).tolist(), (step * high).tolist()
    small = cv2.resize(rgb[top:bottom, left:right], (high - low).tolist())
    return Miniature(np.asarray(small, np.uint8), (left, top), step, px_per_mm, frame)


def _inside(mask: Mask) -> Mask:
    square = np.ones((3, 3), np.uint8)
    inner = cv2.erode(mask.view(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    return np.asarray(inner).view(np.bool_)


def bounds(plants: Sequence[Plant]) -> Bbox:
    boxes = np.array([plant.bbox for plant in plants])
    left, top = boxes[:, :2].min(axis=0).tolist()
    right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).tolist()
    return left, top, right - left, bottom - top


def mask_within(plants: Sequence[Plant], bbox: Bbox) -> Mask:
    left, top, width, height = bbox
    mask = np.zeros((height, width), np.bool_)
    for plant in plants:
        x, y = plant.bbox[0] - left, plant.bbox[1] - top
        there = mask[max(0, y) : max(0, y + plant.bbox[3]), max(0, x) : max(0, x + plant.bbox[2])]
        if there.size:
            there |= plant.mask[max(0, -y) :, max(0, -x) :][: len(there), : there.shape[1]]
    return mask


def shared_px(one: Plant, other: Plant) -> int:
    (x, y, width, height), (left, top, across, down) = one.bbox, other.bbox
    if not (-across < left - x < width and -down < top - y < height):
        return 0
    return int(np.count_nonzero(one.mask & mask_within([other], one.bbox)))


def tones_of(rgb: NDArray[np.generic]) -> Floats:
    """Brightness, redness and blueness, scaled so that 1 is about a difference between leaves."""
    scales = np.array([(0, 30, 0), (12, -30, -12), (0, 0, 12)], np.float32)
    return np.asarray(np.log(rgb.astype(np.float32) + 12) @ scales)


def values_at[Value: np.generic](grid: NDArray[Value], points: Points) -> NDArray[Value]:
    """Beyond the grid, its edge."""
    rows = (points.imag + 0.5).astype(np.int32)
    columns = (points.real + 0.5).astype(np.int32)
    for values, side in zip((rows, columns), grid.shape, strict=False):
        np.minimum(np.maximum(values, 0, out=values), side - 1, out=values)  # quicker than clip
    flat = grid.reshape(-1, *grid.shape[2:])
    return np.asarray(flat.take(rows * grid.shape[1] + columns, axis=0))


def distances_to(mask: Mask) -> Floats:
    distances = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(distances, np.float32) if mask.any() else np.full(mask.shape, 1e4, np.float32)


def spread(labels: Labels) -> Labels:
    """Each 0 takes the nearest other label."""
    _, found = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(np.r_[0, labels[labels != 0]][np.asarray(found, np.int32)], np.int32)
