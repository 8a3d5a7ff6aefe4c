"""What people have said of a box's finds. It is bound to pixels, so it outlives any method."""

from typing import NamedTuple

from rig.analysis.pipeline.inputs import BoxPhotos
from rig.analysis.plants.days import Tracked
from rig.analysis.plants.spots import REACH_MM, plant_at
from rig.study.db.models import Dismissal, DismissedFind


class _Said(NamedTuple):
    row: DismissedFind
    number: int
    follows: bool


class Edits:
    """A dismissal follows its plant through the days, unless its number was a guess there."""

    def __init__(self, series: BoxPhotos, tracked: Tracked) -> None:
        self._said: list[_Said] = []
        for position, shapes in sorted(tracked.shapes.items()):
            photo, day = series.photos[position], tracked.days[position]
            reach_px = REACH_MM * (series.jobs[position].px_per_mm or 0)
            for row in series.dismissed.get(photo.id, ()):
                if (index := plant_at(shapes.found.plants, row.x, row.y, reach_px)) is not None:
                    who = day.plants[index].identity
                    follows = day.registered and (not who.doubt or who.doubt.keeps_number)
                    self._said.append(_Said(row, who.number, follows))
        self._by_sighting = {(row.capture_id, number): row.mark for row, number, _ in self._said}
        self._by_plant = {number: row.mark for row, number, follows in self._said if follows}

    def dismissal(self, capture: int, number: int) -> Dismissal | None:
        return self._by_sighting.get((capture, number), self._by_plant.get(number))

    def about(self, capture: int, plant: int) -> list[DismissedFind]:
        """What was said of this plant, here or in a photo that is sure of its number."""
        return [
            row
            for row, number, follows in self._said
            if number == plant and (row.capture_id == capture or follows)
        ]
