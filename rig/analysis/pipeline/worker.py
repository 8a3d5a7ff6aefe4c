"""What runs in a child process: all that decodes a photo or needs OpenCV."""

import hashlib
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from rig.analysis.pipeline.cache import MeasurementCache
from rig.analysis.pipeline.jobs import DayJob, PhotoJob, said_of
from rig.analysis.plants.days import FAILED, Day, PackedLook, PackedStones, Tracked
from rig.analysis.plants.following import Follower, Material
from rig.analysis.plants.tracking import REFERENCES
from rig.protocol.problems import Fault, Problem, warns
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.finding import find_plants
from rig.vision.plants.look import Miniature, look_at
from rig.vision.plants.registration import Move, Stones, find_stones
from rig.vision.plants.types import PlantMap

LOOK_QUALITY = 95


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

    def follow(self, box: int, jobs: Sequence[DayJob], failures: Mapping[str, Problem]) -> Tracked:
        """Follow a box's plants through its photos. Days that still hold are used again."""
        kept = self._kept(box, jobs)
        follower, tracked = (
            Follower(jobs[0].photo.ground),
            Tracked([], {}, said_of(jobs)),
        )
        holding = True
        for position, job in enumerate(jobs):
            holding &= position in kept.shapes
            known = (kept.days[position], kept.shapes[position]) if holding else None
            if job.photo.key in failures and not known:
                tracked.days.append(Day(job.key, failures[job.photo.key]))
                continue
            try:
                day, tracked.shapes[position] = follower.follow(job, self._material(job), known)
            except Exception as error:
                day = Day(job.key, _as_problem(error))
            holding &= known is not None and day == known[0]
            tracked.days.append(day)
        self._cache.keep_box(box, tracked)
        return tracked

    def look(self, job: PhotoJob) -> Miniature:
        packed = self._cache.look(job) or self._find(job)[2]
        rgb = np.asarray(simplejpeg.decode_jpeg(packed.jpeg, "RGB"))
        return Miniature(rgb, packed.corner, packed.step, _scale(job), packed.frame)

    def _kept(self, box: int, jobs: Sequence[DayJob]) -> Tracked:
        """With a day that lacks only its last edit, which is quicker to add than all is to redo."""
        held = len(self._cache.tracked(box, jobs, ()).days)
        if held < len(jobs) and (edits := jobs[held].edits):
            jobs = [*jobs[:held], replace(jobs[held], edits=edits[:-1])]
        return self._cache.tracked(box, jobs, range(len(jobs)))

    def _material(self, day: DayJob) -> Material:
        job = day.photo
        found = cache(lambda: self._cache.found(job) or self._find(job)[0])
        return Material(found, partial(self._stones, job), partial(self.look, job))

    def _stones(self, job: PhotoJob) -> Stones:
        packed = self._cache.stones(job) or self._find(job)[1]
        picture = cv2.imdecode(np.frombuffer(packed.png, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Stones(np.asarray(picture, np.uint8), Move(*packed.from_photo), packed.soil)

    def _find_anew(self, job: PhotoJob) -> tuple[PlantMap, PackedStones, PackedLook]:
        # Writable, so that finding its plants leaves it balanced.
        rgb = np.require(decode_rgb(read_original(self._root, job)), requirements=("W", "C"))
        recipe, scale = job.recipe, _scale(job)
        found = find_plants(rgb, recipe.settings, recipe.segmenter, px_per_mm=scale, soil=job.soil)
        stones = find_stones(rgb, found, scale, recipe.settings.box)
        move = stones.from_photo.turn, stones.from_photo.shift
        packed = PackedStones(encode_png(stones.picture), move, stones.soil)
        look = look_at(rgb, found, scale)
        jpeg = simplejpeg.encode_jpeg(look.rgb, LOOK_QUALITY, colorsubsampling="444")
        kept = found, packed, PackedLook(jpeg, look.corner, look.step, look.frame)
        self._cache.keep_photo(job, *kept)
        return kept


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
