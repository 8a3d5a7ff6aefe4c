"""Where barcodes may be: bands of parallel bars, and spots of dense print."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats, Patch, percentile
from rig.vision.texture import STONE_ENERGY, Texture

MAX_PATCHES = 48  # of each kind; a box shows about a dozen
_MIN_BAR_ENERGY = 0.0012
_PRINT_ENERGY = (0.003, 0.01)  # the range in which print is told from stones
_SAME_DIRECTION = math.radians(12)
_QUIET_CELLS = 5  # added at each end, for the quiet zone and for wide bars, which have no gradient


@dataclass(frozen=True)
class _Bars:
    cells: Floats  # centres, in cells
    vector: complex  # the summed gradient energy, at twice its angle

    @cached_property
    def patch(self) -> Patch:
        origin = Patch(0, 0, math.atan2(self.vector.imag, self.vector.real) / 2, 0, 0)
        offsets = origin.to_offsets(self.cells)
        low, high = offsets.min(axis=0), offsets.max(axis=0)
        return origin.moved(*(low + high) / 2, *(high - low + 1))


def bar_bands(texture: Texture) -> list[Patch]:
    """Strongest first, with their length across the bars. Pieces in one line are joined."""
    lines: list[tuple[Patch, _Bars]] = []
    for piece in sorted(_pieces(texture), key=lambda piece: -abs(piece.vector))[: 4 * MAX_PATCHES]:
        patch = piece.patch
        for index, (line, bars) in enumerate(lines):
            if _in_line(line, patch):
                joined = _Bars(np.vstack([bars.cells, piece.cells]), bars.vector + piece.vector)
                lines[index] = joined.patch, joined
                break
        else:
            lines.append((patch, piece))
    cell = texture.cell
    return [
        Patch(
            line.x * cell,
            line.y * cell,
            line.angle,
            (line.length + 2 * _QUIET_CELLS) * cell,
            (line.height + 0.5) * cell,
        )
        for line, bars in lines
        if len(bars.cells) >= 4 and line.length >= 2.5
    ][:MAX_PATCHES]


def onto_rim(bands: Sequence[Patch], rim_sides: Sequence[Patch], cell: float) -> list[Patch]:
    """Bands along the rim give way to its whole side, whose angle and height are exact."""
    patches: dict[Patch, None] = {}
    for band in bands:
        covered = False
        for side in rim_sides:
            parallel = abs(math.sin(side.angle - band.angle)) < math.sin(_SAME_DIRECTION)
            if parallel and side.holds(np.array([band.x, band.y])):
                patches[side.moved(0, 0, side.length + 2 * cell, 0.9 * side.height)] = None
                room = side.moved(
                    0, 0, side.length + 3 * _QUIET_CELLS * cell, side.height + 4 * cell
                )
                covered = bool(room.holds(band.corners).all())
        if not covered:
            patches[band] = None
    return list(patches)


def print_spots(texture: Texture) -> list[Patch]:
    """Upright patches around strong contrast in every direction, strongest first."""
    energy = texture.undirected
    textured = energy[energy > STONE_ENERGY]
    stones = percentile(textured, 50) if len(textured) else 0
    least = np.clip(2.5 * stones, *_PRINT_ENERGY)
    printed = (energy > least) & (energy > 0.3 * texture.energy)
    # The ends of bars make lines one cell thick; a QR code fills an area.
    neighbours = cv2.boxFilter(printed.astype(np.uint8), -1, (3, 3), normalize=False)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((neighbours >= 4).astype(np.uint8))
    core = neighbours >= 6
    strength = np.bincount(labels[core], energy[core], count)
    spots = []
    for index in np.argsort(-strength)[: min(np.count_nonzero(strength), MAX_PATCHES)]:
        left, top, width, height, _ = stats[index]
        margin = 5 + 0.4 * min(width, height)
        x, y, length, height = texture.cell * np.array(
            [left + width / 2, top + height / 2, width + margin, height + margin]
        )
        spots.append(Patch(x, y, 0, length, height))
    return spots


def _pieces(texture: Texture) -> Iterator[_Bars]:
    """Connected cells of bars that point one way."""
    rows, columns, vectors = _bar_cells(texture)
    centres = np.column_stack([columns, rows]) + 0.5

    def connected(cells: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        mask = np.zeros(texture.energy.shape, np.uint8)
        mask[rows[cells], columns[cells]] = 1
        labels = np.asarray(cv2.connectedComponents(mask)[1], np.int32)[rows[cells], columns[cells]]
        return [cells[labels == label] for label in np.flatnonzero(np.bincount(labels) >= 3)]

    groups = connected(np.arange(len(rows)))
    while groups:
        cells = groups.pop()
        own = vectors[cells]
        turn = np.abs(np.angle(own * own[np.abs(own).argmax()].conjugate())) / 2
        same = turn <= 1.5 * _SAME_DIRECTION
        if not same.all():
            groups += connected(cells[same]) + connected(cells[~same])
            continue
        bars = _Bars(centres[cells], complex(own.sum()))
        if bars.patch.height <= 3 * bars.patch.length:
            yield bars
            continue
        # Grooves in a profile, or a leaf's edges. A sticker lying on them stands out as a bulge.
        across = bars.patch.to_offsets(bars.cells)[:, 1]
        heights = (across - across.min()).round().astype(int)
        energy = np.bincount(heights, np.abs(own))
        if (bulge := energy[heights] > 1.6 * percentile(energy[energy > 0], 50)).any():
            groups += connected(cells[bulge])


def _bar_cells(
    texture: Texture,
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.complexfloating]]:
    """Cells with one gradient direction that goes on to both sides, as a lone edge's does not."""
    directed = texture.directed
    rows, columns = np.nonzero((directed > _MIN_BAR_ENERGY) & (directed > 0.75 * texture.energy))
    field = np.pad(texture.cos2 + 1j * texture.sin2, 3)
    vectors = field[rows + 3, columns + 3]
    strength = np.abs(vectors)
    step = np.sqrt(vectors / strength) * np.array([-3, -2, 2, 3])[:, None] * 0.9
    beside = field[
        rows + 3 + step.imag.round().astype(int), columns + 3 + step.real.round().astype(int)
    ]
    alike = (beside * vectors.conjugate()).real / strength
    goes_on = alike > np.maximum(0.6 * _MIN_BAR_ENERGY, 0.1 * strength)
    goes_on &= alike > 0.85 * np.abs(beside)
    keep = goes_on.sum(axis=0) >= 2
    return rows[keep], columns[keep], vectors[keep]


def _in_line(line: Patch, piece: Patch) -> bool:
    if abs(math.sin(line.angle - piece.angle)) > math.sin(_SAME_DIRECTION):
        return False
    along, across = np.abs(line.to_offsets(np.array([piece.x, piece.y])))
    gap = along - (line.length + piece.length) / 2
    return bool(gap < 30 and across < max(1.5, line.height / 2) and piece.height < line.height + 3)
