"""What people have said of a box's finds. It is bound to pixels, so it outlives any method."""

from collections.abc import Sequence

import numpy as np

from rig.analysis.pipeline.inputs import BoxPhotos
from rig.analysis.plants.days import Sighting, Tracked
from rig.study.db.models import Dismissal, DismissedFind
from rig.vision.plants.types import Plant

REACH_MM = 2.0


class Edits:
    """A dismissal follows its plant through the days, if it was set where the identity is sure."""

    def __init__(self, series: BoxPhotos, tracked: Tracked) -> None:
        self._said: list[tuple[DismissedFind, Sighting]] = []
        for position, shapes in sorted(tracked.shapes.items()):
            photo = series.photos[position]
            reach_px = REACH_MM * (series.jobs[position].px_per_mm or 0)
            for row in series.dismissed.get(photo.id, ()):
                if (index := _find_at(shapes.found.plants, row.x, row.y, reach_px)) is not None:
                    self._said.append((row, tracked.days[position].plants[index]))
        said = [(row, seen.identity) for row, seen in self._said]
        self._by_sighting = {(row.capture_id, who.number): row.mark for row, who in said}
        self._by_plant = {who.number: row.mark for row, who in said if not who.doubt}

    def dismissal(self, capture: int, seen: Sighting) -> Dismissal | None:
        """A weed that has grown together with a sown plant does not take that plant with it."""
        number = seen.identity.number
        followed = None if self.count(seen) else self._by_plant[number]
        return self._by_sighting.get((capture, number), followed)

    def count(self, seen: Sighting) -> int:
        """Of the sown plants within its outline."""
        numbers = (seen.identity.number, *seen.identity.merged_with)
        return sum(number not in self._by_plant for number in numbers)

    def about(self, capture: int, plant: int) -> list[DismissedFind]:
        """What was said of this plant, here or in a photo that is sure of it."""
        return [
            row
            for row, seen in self._said
            if seen.identity.number == plant
            and (row.capture_id == capture or not seen.identity.doubt)
        ]


def heart_of(plant: Plant) -> tuple[int, int]:
    """Its own pixel nearest to its centroid, which may itself lie between two leaves."""
    rows, columns = np.nonzero(plant.mask)
    x, y = columns + plant.bbox[0], rows + plant.bbox[1]
    nearest = np.hypot(x - plant.centroid[0], y - plant.centroid[1]).argmin()
    return int(x[nearest]), int(y[nearest])


def _find_at(plants: Sequence[Plant], x: int, y: int, reach: float) -> int | None:
    """The nearest find within reach of this pixel."""
    distances = {}
    for index, plant in enumerate(plants):
        left, top, width, height = plant.bbox
        if left - reach <= x <= left + width + reach and top - reach <= y <= top + height + reach:
            rows, columns = np.nonzero(plant.mask)
            distances[index] = float(np.hypot(columns + left - x, rows + top - y).min())
    return min(
        (i for i, d in distances.items() if d <= reach), key=distances.__getitem__, default=None
    )
