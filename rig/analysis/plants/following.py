"""One box through its photos: each is placed, its plants are told apart, and its totals weighed."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from rig.analysis.pipeline.jobs import DayJob
from rig.analysis.plants.days import Day, Shapes, Sighting
from rig.analysis.plants.drawn import Drawn
from rig.analysis.plants.overlaying import overlay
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
        self._days: dict[int, list[Followed]] = {}  # by photo
        self._px_per_mm = 1.0

    def follow(
        self, job: DayJob, material: Material, known: tuple[Day, Shapes] | None
    ) -> tuple[Day, Shapes]:
        """The next day. One that is `known` may lack the job's last edit, and nothing else."""

        @cache
        def canopy() -> Canopy:
            look = material.look()
            return Canopy(look, look.owners(material.found().plants))

        found, self._px_per_mm = material.found(), job.photo.px_per_mm or 1
        placed = (Move(*known[0].pose), known[0].registered) if known else None
        pose, registered = self._tracker.place(material.stones, found.soil, canopy, placed)
        visit = Visit(found, canopy, pose, registered, job.taken_at.timestamp() / SECONDS_A_DAY)
        if known and known[0].key == job.key:
            day, shapes = known
        else:
            plants = _plants_of(*known) if known else self._tracker.follow(visit)
            for edit in job.edits[-1:] if known else job.edits:
                plants = overlay(plants, edit, self._number_followed, self._tracker, visit)
            day, shapes = _measured(job, visit, plants)
        heeded = self._is_believed(job, day, shapes)
        self._days[job.capture] = plants = _plants_of(day, shapes)
        self._tracker.remember(visit, plants, heeded=heeded)
        return replace(day, heeded=heeded), shapes

    def _number_followed(self, drawn: Drawn) -> int | None:
        if not drawn.follows:
            return None
        capture, x, y = drawn.follows
        plants = self._days.get(capture, [])
        index = plant_at([plant.shape for plant in plants], x, y, REACH_MM * self._px_per_mm)
        return None if index is None else plants[index].identity.number

    def _is_believed(self, job: DayJob, day: Day, shapes: Shapes) -> bool:
        """As its rows will be judged, but by nothing that is said of later photos."""
        px_per_mm = self._px_per_mm
        for x, y in job.marks:
            index = plant_at(shapes.found.plants, x, y, REACH_MM * px_per_mm)
            if index is not None:
                self._dismissed.add(day.plants[index].identity.number)
        sown = [seen for seen in day.plants if seen.identity.number not in self._dismissed]
        count = sum(not seen.identity.provisional for seen in sown)
        area_mm2 = sum(seen.area_px for seen in sown) / px_per_mm**2
        reading = Reading(job.capture, job.taken_at, job.flaw, count, area_mm2)
        return self._sceptic.doubt(reading, job.judged) is None


def _plants_of(day: Day, shapes: Shapes) -> list[Followed]:
    pairs = zip(shapes.found.plants, day.plants, strict=True)
    return [Followed(shape, seen.identity) for shape, seen in pairs]


def _measured(job: DayJob, visit: Visit, plants: Sequence[Followed]) -> tuple[Day, Shapes]:
    plants, look = sorted(plants, key=lambda plant: plant.identity.number), visit.look
    shapes, seen = [], []
    owners = look.owners(masks := [plant.shape for plant in plants])
    borders, colours = look.borders(masks, owners), look.colours(masks, owners)
    for plant, border, colour in zip(plants, borders, colours, strict=True):
        shapes.append(shape := replace(plant.shape, touching=border > 0))
        seen.append(
            Sighting.of(shape, identity=plant.identity, border=round(border, 3), colour=colour)
        )
    cover, area_mm2 = visit.found.green_cover, sum(map(visit.area_of, shapes))
    if job.edits:  # which may have painted or erased
        cover = min(1, cover * area_mm2 / visit.area_mm2) if cover else None
    pose = visit.pose.turn, visit.pose.shift
    day = Day(job.key, None, pose, visit.registered, cover, tuple(seen))
    outlines = [_outline(shape, look.px_per_mm) for shape in shapes]
    return day, Shapes(replace(visit.found, plants=tuple(shapes)), outlines)


def _outline(plant: Plant, px_per_mm: float) -> str:
    edges, _ = cv2.findContours(
        plant.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=plant.bbox[:2]
    )
    simple = (cv2.approxPolyDP(edge, OUTLINE_TOLERANCE_MM * px_per_mm, True) for edge in edges)
    return json.dumps([edge.reshape(-1, 2).tolist() for edge in simple], separators=(",", ":"))
