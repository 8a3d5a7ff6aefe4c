"""Simulated series of photos, taken in through real intake, and their scoring against the truth."""

from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from unittest.mock import patch

import cv2
import numpy as np

from rig.analysis.measurements import masked_boxes
from rig.analysis.pipeline.inputs import read_snapshot
from rig.protocol.state import State
from rig.simulator import frame, painting, seedlings, stones
from rig.simulator.scene import Scene, Shot
from rig.study.intake.importing import Import
from rig.study.photos.captures import list_captures

START = datetime(2026, 2, 2, 9)
TOUCHING_MM = 0.5


@dataclass(frozen=True)
class Moment:
    """A scene on a day, after what the technician did to the box."""

    day: int
    scene: Scene
    pulled: tuple[int, ...] = ()
    stirred: bool = False


@contextmanager
def handled(moment):
    def left(tray, box):
        return tuple(p for p in seedlings.plants(tray, box) if p.id not in moment.pulled)

    def gravel(seed, *rest):
        return stones.stones(seed + 1000 * moment.stirred, *rest)

    with (
        patch.object(painting, "plants", left),
        patch.object(frame, "plants", left),
        patch.object(painting, "stones", gravel),
    ):
        yield


def photo_of(moment, settings):
    at = START + timedelta(days=moment.day, minutes=moment.scene.tray.number)
    with handled(moment):
        return frame.photograph(moment.scene, Shot(at), settings)


def take_in(study, moments, folder):
    """Each moment by the id of its capture."""
    folder.mkdir(exist_ok=True)
    files = {folder / f"{m.scene.tray.number}-{m.day}.jpg": m for m in moments}
    for file, moment in files.items():
        if not file.exists():
            file.write_bytes(photo_of(moment, study.settings))
    return {done.capture.id: files[done.source] for done in Import(study, list(files)).run()}


@dataclass
class Score:
    area_errors: list = field(default_factory=list)  # of lone plants over 20 mm²
    lone: int = 0  # sightings of a plant that touches no other, after its first such
    kept: int = 0  # of those, the ones with the number that it had the first time
    sure: int = 0  # finds called sure
    sure_but_wrong: int = 0  # of those, the ones that hold nothing of their number's first plant
    photos: int = 0
    registered: int = 0
    count_errors: list = field(default_factory=list)
    slips: list = field(default_factory=list)


def score(study, moments, boxes=None):
    """A true plant's find is the one that holds most of its pixels."""
    result = Score()
    accepted = list_captures(study, state=State.ACCEPTED)
    measured = masked_boxes(study, read_snapshot(study, boxes), {photo.id for photo in accepted})
    for box in measured:
        numbers, owners = {}, {}
        for photo in box.photos:
            moment = moments[photo.capture.id]
            with handled(moment):
                truth = frame.truth(moment.scene, study.settings)
            _score_photo(result, photo, truth, numbers, owners)
    return result


def _score_photo(result, photo, truth, numbers, owners):
    result.photos += 1
    result.registered += photo.totals.registered
    result.count_errors.append(photo.totals.count - len(truth.stems))
    shares = defaultdict(Counter)
    for plant in photo.plants:
        row = plant.measurement
        held = np.bincount(truth.plant_ids[plant.shape.window][plant.shape.mask], minlength=2)
        held[0] = 0
        for true_id in np.flatnonzero(held).tolist():
            shares[true_id][row] = held[true_id]
        if row.sure:
            result.sure += 1
            first = owners.setdefault(row.plant, set(np.flatnonzero(held).tolist()))
            if first and not first & set(np.flatnonzero(held).tolist()):
                result.sure_but_wrong += 1
                result.slips.append(("wrong", row))
    for true_id in _lone(truth):
        row = max(shares[true_id], key=shares[true_id].get, default=None)
        if (area := truth.areas_mm2[true_id]) > 20:
            result.area_errors.append(row.area_mm2 / area - 1 if row else -1)
            if abs(result.area_errors[-1]) > 0.03:
                result.slips.append((f"area {area:.1f}", row))
        if true_id in numbers:
            result.lone += 1
            if row and row.plant == numbers[true_id]:
                result.kept += 1
            else:
                result.slips.append((f"was {numbers[true_id]}", row))
        elif row:
            numbers[true_id] = row.plant


def _lone(truth):
    """The plants that lie whole in the frame, and come within 0.5 mm of no other."""
    ids = truth.plant_ids
    reach = np.ones((2 * max(1, round(TOUCHING_MM * truth.px_per_mm)) + 1,) * 2, np.uint8)
    highest = cv2.dilate(ids, reach)
    lowest = cv2.erode(np.where(ids, ids, np.uint16(65535)), reach)
    crowded = ids[(ids > 0) & (highest != lowest)]
    edge = np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]])
    seen = np.flatnonzero(np.bincount(ids[ids > 0]))
    return sorted(set(seen.tolist()) - set(crowded.tolist()) - set(edge.tolist()))
