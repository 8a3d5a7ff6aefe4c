"""Plant pixels as small patches that do not cross a leaf's edge, and how alike neighbours are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rig.vision.picture import Floats
from rig.vision.plants.look import Labels, Miniature, tones_of
from rig.vision.plants.registration import Points

_SIDE_MM = 2.3
_AROUND = np.ones((3, 3), np.uint8)
_EDGE = 0.7  # the contrast at which two patches are more likely of different leaves
_LEAST_BOND = 0.01


@dataclass(frozen=True, eq=False)
class Patches:
    cells: tuple[NDArray[np.intp], ...]  # the rows and columns of all plant cells
    of_cell: Labels
    find: Labels  # for each patch, from 0
    size: Floats  # in cells
    place: Points
    tone: Floats
    grain: Points  # twice the direction in which its leaf runs; longer where that is clearer
    pairs: tuple[Labels, Labels]  # neighbours, both ways round
    seam: Floats  # the length of each pair's border
    contrast: Floats

    def __len__(self) -> int:
        return len(self.size)

    def graph(self, weights: NDArray[np.floating]) -> sparse.csr_array:
        return sparse.csr_array((weights, self.pairs), shape=(len(self), len(self)))

    @cached_property
    def bonds(self) -> NDArray[np.floating]:
        return np.asarray(self.seam * (np.exp(-((self.contrast / _EDGE) ** 2)) + _LEAST_BOND))

    @cached_property
    def blend(self) -> sparse.csr_array:
        """Multiplying by it averages each patch with those that look like the same leaf."""
        bonds = self.graph(self.bonds) + sparse.diags_array(0.15 * np.sqrt(self.size))
        return sparse.csr_array(sparse.diags_array(1 / bonds.sum(axis=1)) @ bonds, dtype=np.float32)

    @cached_property
    def leaf_grain(self) -> Points:
        return np.asarray(self.blend @ (self.blend @ self.grain))

    def painted(self, values: NDArray[np.integer], shape: tuple[int, ...]) -> Labels:
        labels = np.zeros(shape, np.int32)
        labels[self.cells] = values[self.of_cell]
        return labels


def find_patches(look: Miniature, owners: Labels) -> Patches:
    """`owners` must show a plant. No patch lies in two finds."""
    mask = (owners > 0).view(np.uint8)
    cells = np.divmod(np.flatnonzero(mask.view(np.bool_)), mask.shape[1])
    side = max(3, round(_SIDE_MM * look.per_mm))
    # Cells at the outline hold some ground, whose colour says nothing of the leaf.
    inner = cv2.erode(mask, _AROUND)[cells] > 0
    grey = cv2.extractChannel(look.rgb, 1)
    rough = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)[cells] + 256 * ~inner
    squares = cells[0] // side * (mask.shape[1] // side + 1) + cells[1] // side
    basins = _flooded(look, mask, cells, squares, rough)
    # What the flood did not reach goes by its square.
    keys = np.where(basins > 0, 2 * basins, 2 * squares + 1) * (int(owners.max()) + 1)
    _, first, of_cell = np.unique(keys + owners[cells], return_index=True, return_inverse=True)
    size = np.bincount(of_cell).astype(np.float32)

    def mean(values: NDArray[Any], weights: NDArray[np.floating] | None = None) -> Floats:
        total = np.bincount(of_cell, values if weights is None else values * weights)
        return np.asarray(total / np.bincount(of_cell, weights), np.float32)

    purity = np.where(inner, 1, 0.02)
    tone = tones_of(np.column_stack([mean(each, purity) for each in look.rgb[cells].T]))
    leaves = cv2.GaussianBlur(cv2.bitwise_and(grey, grey, mask=mask), (3, 3), 0)
    dx, dy = (slope[cells].astype(np.float32) for slope in cv2.spatialGradient(leaves))
    grain = (mean(dy * dy - dx * dx) - 2j * mean(dx * dy)) / (mean(dx * dx + dy * dy) + 30)
    one, other, seam = _neighbours(cells, of_cell, mask.shape)
    pure = np.minimum(1, np.bincount(of_cell, inner) / 6)
    trust = 0.35 + 0.65 * np.minimum(pure[one], pure[other])
    contrast = np.linalg.norm(tone[one] - tone[other], axis=1) * trust
    return Patches(
        cells,
        of_cell.astype(np.int32),
        owners[cells][first] - 1,
        size,
        np.asarray(mean(cells[1]) + 1j * mean(cells[0])),
        tone,
        np.asarray(grain),
        (one, other),
        seam,
        contrast.astype(np.float32),
    )


def _flooded(
    look: Miniature,
    mask: NDArray[np.uint8],
    cells: tuple[NDArray[np.intp], ...],
    squares: NDArray[np.intp],
    rough: NDArray[np.integer],
) -> NDArray[np.int64]:
    """A watershed from the smoothest cell of each square. Cells that it misses are not over 0."""
    best = np.full(int(squares.max()) + 1, 1 << 62)
    np.minimum.at(best, squares, rough.astype(np.int64) << 32 | np.arange(len(squares)))
    seeds = best[best < 1 << 62] & 0xFFFFFFFF
    near = cv2.dilate(mask, _AROUND, iterations=2)
    basins = (near == 0).astype(np.int32)  # 1 is the ground
    basins[cells[0][seeds], cells[1][seeds]] = np.arange(2, len(seeds) + 2)
    cv2.watershed(look.smooth, basins)
    beside = cv2.dilate(basins.astype(np.float32), _AROUND)[cells].astype(np.int64)
    return np.asarray(np.where(basins[cells] > 1, basins[cells], beside) - 1)


def _neighbours(
    cells: tuple[NDArray[np.intp], ...], of_cell: NDArray[np.intp], shape: tuple[int, ...]
) -> tuple[Labels, Labels, Floats]:
    count, width = int(of_cell.max()) + 1, shape[1] + 1
    flat = np.full((shape[0] + 1) * width, -1, np.int32)
    flat[at := cells[0] * width + cells[1]] = of_cell
    ours, theirs = np.tile(of_cell, 2), np.r_[flat[at + 1], flat[at + width]]
    border = (theirs >= 0) & (theirs != ours)
    ours, theirs = ours[border], theirs[border].astype(np.intp)
    keys, seam = np.unique(np.r_[ours * count + theirs, theirs * count + ours], return_counts=True)
    one, other = np.divmod(keys, count)
    return one.astype(np.int32), other.astype(np.int32), seam.astype(np.float32)
