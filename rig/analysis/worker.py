"""What runs in a child process: all that decodes a photo or needs OpenCV."""

import hashlib
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from rig.analysis.placing import Placed, place
from rig.analysis.records import FAILED, Day, Findings, Identity, Job, Sighting, StonesRecord
from rig.analysis.store import Store
from rig.analysis.tracking import Canopy, Tracker
from rig.protocol.problems import Fault, Problem, warns
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.finding import find_plants
from rig.vision.plants.registration import Move, Stones, find_stones
from rig.vision.plants.types import Plant

OUTLINE_TOLERANCE_MM = 0.1


class Worker:
    def __init__(self, root: Path, store: Store) -> None:
        self._root, self._store = root, store

    def segment(self, job: Job) -> Problem | None:
        """Keep this photo's findings, or say why it has none."""
        try:
            records = self._find(job)
        except Fault as fault:
            return fault.problems[0]
        except Exception:
            traceback.print_exc()
            return FAILED
        self._store.keep_photo(job, *records)
        return None

    def follow(self, box: int, jobs: Sequence[Job], failures: Mapping[str, Problem]) -> list[Day]:
        """Number the plants of a box's photos, in order. Poses that still hold are used again."""
        kept = self._store.days(box, jobs)
        tracker, days = Tracker(), []
        earlier: list[Placed] = []
        for index, job in enumerate(jobs):
            if index < len(kept) and kept[index].failure != failures.get(job.key):
                del kept[index:]
            if job.key in failures:
                days.append(Day(job.key, failures[job.key]))
                continue
            found = (self._store.findings(job) or self._find(job)[0]).found
            canopy = Canopy(found, _scale(job))
            if not tracker.tracks:
                earlier.clear()
            if index < len(kept):
                pose, registered = Move(*kept[index].pose), kept[index].registered
            else:
                pose, registered = place(self._stones(job), canopy, earlier, tracker)
            earlier.append(Placed(partial(self._stones, job), found.soil, pose, registered))
            identities = tracker.follow(canopy, pose, registered=registered)
            plants = tuple(map(_sighting, found.plants, identities, strict=True))
            days.append(
                Day(job.key, None, (pose.turn, pose.shift), registered, found.green_cover, plants)
            )
        self._store.keep_days(box, days)
        return days

    def _find(self, job: Job) -> tuple[Findings, StonesRecord]:
        rgb = decode_rgb(read_original(self._root, job))
        recipe, scale = job.recipe, _scale(job)
        found = find_plants(
            rgb, recipe.settings, recipe.method, bayes=recipe.bayes, px_per_mm=scale, soil=job.soil
        )
        stones = find_stones(rgb, found, scale, recipe.settings.box)
        png = encode_png(stones.picture)
        return (
            Findings(found, [_outline(plant, scale) for plant in found.plants]),
            StonesRecord(png, (stones.from_photo.turn, stones.from_photo.shift), stones.soil),
        )

    def _stones(self, job: Job) -> Stones:
        record = self._store.stones(job) or self._find(job)[1]
        picture = cv2.imdecode(np.frombuffer(record.png, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Stones(np.asarray(picture, np.uint8), Move(*record.from_photo), record.soil)


def read_original(root: Path, job: Job) -> bytes:
    try:
        data = (root / job.path).read_bytes()
    except OSError as error:
        message = f"{job.path} cannot be read: {error.strerror}. Verify the study."
        raise Fault(warns("original_unreadable", message)) from None
    if hashlib.sha256(data).hexdigest() != job.sha256:
        raise Fault(warns("original_changed", f"{job.path} has changed on disk. Verify the study."))
    return data


def _scale(job: Job) -> float:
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


def _sighting(plant: Plant, identity: Identity) -> Sighting:
    return Sighting(identity, *(getattr(plant, field.name) for field in fields(Sighting)[1:]))
