"""A pixel that stands for a plant. Unlike its number, it means the same under any method."""

from collections.abc import Sequence

import numpy as np

from rig.vision.plants.types import Plant

REACH_MM = 2.0


def heart_of(plant: Plant) -> tuple[int, int]:
    """Its own pixel nearest to its centroid, which may itself lie between two leaves."""
    rows, columns = np.divmod(np.flatnonzero(plant.mask), plant.bbox[2])
    x, y = columns + plant.bbox[0], rows + plant.bbox[1]
    nearest = ((x - plant.centroid[0]) ** 2 + (y - plant.centroid[1]) ** 2).argmin()
    return int(x[nearest]), int(y[nearest])


def plant_at(plants: Sequence[Plant], x: int, y: int, reach: float) -> int | None:
    """The nearest plant within reach of this pixel."""
    distances = {}
    for index, plant in enumerate(plants):
        left, top, width, height = plant.bbox
        if left - reach <= x <= left + width + reach and top - reach <= y <= top + height + reach:
            rows, columns = np.nonzero(plant.mask)
            distances[index] = float(np.hypot(columns + left - x, rows + top - y).min())
    return min(
        (i for i, d in distances.items() if d <= reach), key=distances.__getitem__, default=None
    )
