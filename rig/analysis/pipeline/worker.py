"""What runs in a child process: all that decodes a photo or needs OpenCV."""

import hashlib
import traceback
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from rig.analysis.pipeline.cache import MeasurementCache
from rig.analysis.pipeline.jobs import PhotoJob
from rig.analysis.plants.days import (
    FAILED,
    Day,
    PackedStones,
    Shapes,
    Sighting,
    Tracked,
)
from rig.analysis.plants.tracking import REFERENCES, Canopy, Tracker
from rig.protocol.problems import Fault, Problem, warns
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.finding import find_plants
from rig.vision.plants.registration import Move, Stones, find_stones
from rig.vision.plants.types import Plant, PlantMap

OUTLINE_TOLERANCE_MM = 0.1


class Worker:
    def __init__(self, root: Path, cache: MeasurementCache) -> None:
        self._root, self._cache = root, cache
        self._find = lru_cache(REFERENCES + 2)(self._find_anew)  # for a cache that keeps nothing

    def segment(self, job: PhotoJob) -> Problem | None:
        """Keep this photo's plants, or say why it has none."""
        try:
            self._find_anew(job)
        except Exception as error:
            return _as_problem(error)
        return None

    def follow(
        self, box: int, jobs: Sequence[PhotoJob], failures: Mapping[str, Problem]
    ) -> Tracked:
        """Number the plants of a box's photos, in order. Days that still hold are used again."""
        kept = self._cache.tracked(box, jobs, range(len(jobs)))
        holding = len(list(takewhile(lambda day: not day.failure, kept.days)))
        never_moves = any(job.recipe.settings.box.never_moves for job in jobs)
        tracker, tracked = Tracker(never_moves=never_moves), Tracked([], {})
        for position, job in enumerate(jobs):
            if job.key in failures and position >= holding:
                tracked.days.append(Day(job.key, failures[job.key]))
                continue
            try:
                shapes = kept.shapes.get(position) or self._shapes(job)
                day = self._day(job, shapes.found, kept.days[position:holding], tracker)
                tracked.shapes[position] = shapes
            except Exception as error:
                day = Day(job.key, _as_problem(error))
            tracked.days.append(day)
        self._cache.keep_box(box, tracked)
        return tracked

    def _shapes(self, job: PhotoJob) -> Shapes:
        """All that tracking sees of a photo's plants comes through here."""
        found = self._cache.found(job) or self._find(job)[0]
        return Shapes(found, [_outline(plant, _scale(job)) for plant in found.plants])

    def _day(self, job: PhotoJob, found: PlantMap, kept: list[Day], tracker: Tracker) -> Day:
        canopy, stones = Canopy(found, _scale(job)), partial(self._stones, job)
        known = (Move(*kept[0].pose), kept[0].registered) if kept else None
        pose, registered = tracker.place(stones, found.soil, canopy, known)
        identities = tracker.follow(canopy, pose, registered=registered)
        pairs = zip(found.plants, identities, strict=True)
        plants = tuple(Sighting.of(plant, identity=identity) for plant, identity in pairs)
        return Day(job.key, None, (pose.turn, pose.shift), registered, found.green_cover, plants)

    def _stones(self, job: PhotoJob) -> Stones:
        packed = self._cache.stones(job) or self._find(job)[1]
        picture = cv2.imdecode(np.frombuffer(packed.png, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Stones(np.asarray(picture, np.uint8), Move(*packed.from_photo), packed.soil)

    def _find_anew(self, job: PhotoJob) -> tuple[PlantMap, PackedStones]:
        rgb = decode_rgb(read_original(self._root, job))
        recipe, scale = job.recipe, _scale(job)
        found = find_plants(rgb, recipe.settings, recipe.segmenter, px_per_mm=scale, soil=job.soil)
        stones = find_stones(rgb, found, scale, recipe.settings.box)
        move = stones.from_photo.turn, stones.from_photo.shift
        packed = PackedStones(encode_png(stones.picture), move, stones.soil)
        self._cache.keep_photo(job, found, packed)
        return found, packed


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Fault):
        return error.problems[0]
    traceback.print_exception(error)
    return FAILED


def read_original(root: Path, job: PhotoJob) -> bytes:
    try:
        data = (root / job.path).read_bytes()
    except OSError as error:
        message = f"{job.path} cannot be read: {error.strerror}. Verify the study."
        raise Fault(warns("original_unreadable", message)) from None
    if hashlib.sha256(data).hexdigest() != job.sha256:
        raise Fault(warns("original_changed", f"{job.path} has changed on disk. Verify the study."))
    return data


def _scale(job: PhotoJob) -> float:
    if job.px_per_mm is None:
        message = "The photo could not be read when it came in, so it has no scale. Exclude it."
        raise Fault(warns("no_scale", message))
    return job.px_per_mm


def _outline(plant: Plant, px_per_mm: float) -> list[list[tuple[int, int]]]:
    edges, _ = cv2.findContours(
        plant.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=plant.bbox[:2]
    )
    simple = (cv2.approxPolyDP(edge, OUTLINE_TOLERANCE_MM * px_per_mm, True) for edge in edges)
    return [[(int(x), int(y)) for x, y in edge.reshape(-1, 2).tolist()] for edge in simple]
