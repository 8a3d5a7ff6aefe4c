"""One box through its photos: each is placed, its plants are told apart, and its totals weighed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from rig.analysis.pipeline.jobs import DayJob
from rig.analysis.plants.days import Day, Shapes, Sighting
from rig.analysis.plants.plausibility import SECONDS_A_DAY, Reading, Sceptic
from rig.analysis.plants.spots import REACH_MM, plant_at
from rig.analysis.plants.tracking import Followed, Tracker, Visit
from rig.protocol.settings import BoxSettings
from rig.vision.plants.forecast import Canopy
from rig.vision.plants.look import Miniature
from rig.vision.plants.registration import Move, Stones
from rig.vision.plants.types import Plant, PlantMap

OUTLINE_TOLERANCE_MM = 0.1


class Material(NamedTuple):
    """What segmenting a photo gave. Each is loaded only when needed."""

    found: Callable[[], PlantMap]
    stones: Callable[[], Stones]
    look: Callable[[], Miniature]


class Follower:
    def __init__(self, box: BoxSettings) -> None:
        self._tracker, self._sceptic = Tracker(box), Sceptic(box)
        self._dismissed: set[int] = set()

    def follow(
        self, job: DayJob, material: Material, known: tuple[Day, Shapes] | None
    ) -> tuple[Day, Shapes]:
        """The next day. One that is `known` is only weighed again, and remembered."""

        @cache
        def canopy() -> Canopy:
            look = material.look()
            return Canopy(look, look.owners(material.found().plants))

        found = material.found()
        placed = (Move(*known[0].pose), known[0].registered) if known else None
        pose, registered = self._tracker.place(material.stones, found.soil, canopy, placed)
        visit = Visit(found, canopy, pose, registered, job.taken_at.timestamp() / SECONDS_A_DAY)
        day, shapes = known or self._measured(job, visit, self._tracker.follow(visit))
        heeded = self._is_believed(job, day, shapes)
        identities = (seen.identity for seen in day.plants)
        plants = list(map(Followed, shapes.found.plants, identities, strict=True))
        self._tracker.remember(visit, plants, heeded=heeded)
        return replace(day, heeded=heeded), shapes

    def _measured(
        self, job: DayJob, visit: Visit, plants: Sequence[Followed]
    ) -> tuple[Day, Shapes]:
        plants, look = sorted(plants, key=lambda plant: plant.identity.number), visit.look
        borders = look.borders([plant.shape for plant in plants])
        shapes, seen = [], []
        for plant, border in zip(plants, borders, strict=True):
            identity = self._tracker.doubted(plant, border, visit)
            shapes.append(shape := replace(plant.shape, touching=border > 0))
            seen.append(Sighting.of(shape, identity=identity, border=round(border, 3)))
        pose = visit.pose.turn, visit.pose.shift
        day = Day(job.key, None, pose, visit.registered, visit.found.green_cover, tuple(seen))
        outlines = [_outline(shape, look.px_per_mm) for shape in shapes]
        return day, Shapes(replace(visit.found, plants=tuple(shapes)), outlines)

    def _is_believed(self, job: DayJob, day: Day, shapes: Shapes) -> bool:
        """As its rows will be judged, but by nothing that is said of later photos."""
        px_per_mm = job.photo.px_per_mm or 1
        for x, y in job.marks:
            index = plant_at(shapes.found.plants, x, y, REACH_MM * px_per_mm)
            if index is not None:
                self._dismissed.add(day.plants[index].identity.number)
        sown = [seen for seen in day.plants if seen.identity.number not in self._dismissed]
        count = sum(not seen.identity.provisional for seen in sown)
        area_mm2 = sum(seen.area_px for seen in sown) / px_per_mm**2
        reading = Reading(job.capture, job.taken_at, job.flaw, count, area_mm2)
        return self._sceptic.doubt(reading, job.judged) is None


def _outline(plant: Plant, px_per_mm: float) -> list[list[tuple[int, int]]]:
    edges, _ = cv2.findContours(
        plant.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=plant.bbox[:2]
    )
    simple = (cv2.approxPolyDP(edge, OUTLINE_TOLERANCE_MM * px_per_mm, True) for edge in edges)
    return [[(int(x), int(y)) for x, y in edge.reshape(-1, 2).tolist()] for edge in simple]
