"""Marking a find as a stray weed or a false find, and taking that back."""

import numpy as np
from sqlmodel import Session

from rig.analysis.looking import measured_box
from rig.analysis.results import marked_finds
from rig.analysis.snapshot import take_snapshot
from rig.base.errors import BadInput, NotFound
from rig.protocol.state import State
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.lookup import get_capture
from rig.study.db.models import Mark, PlantMark
from rig.study.folder import StudyFolder
from rig.vision.plants.types import Plant


def mark_plant(
    study: StudyFolder, author: Author, capture_id: int, plant: int, mark: Mark | None
) -> Entry | None:
    """`plant` is its number in that photo. None makes it one of the box's plants again.

    The mark is kept as a pixel of the photo, so it outlives numbers and methods.
    """
    with study.read() as db:
        box = _accepted_box(db, capture_id)
        snapshot = take_snapshot(study, db, [box])
    if (measured := measured_box(snapshot, capture_id)) is None:
        raise BadInput(f"Photo {capture_id} is not measured yet. Wait until it is measured.")
    photos, findings = measured
    numbers = [each.plant for each in photos[capture_id].plants]
    if plant not in numbers:
        raise NotFound(f"Photo {capture_id} shows no plant {plant}. Check the number.")
    index = numbers.index(plant)
    seen = photos[capture_id].plants[index]
    if seen.mark == mark:
        return None
    former = [
        row.id
        for photo in photos.values()
        for row, at in marked_finds(snapshot, photo.capture, photo.job)
        if photo.plants[at].plant == plant
        and (photo.capture.id == capture_id or photo.plants[at].sure)
    ]
    with correcting(study, author, "plant") as correction:
        for row_id in former:
            if row := correction.db.get(PlantMark, row_id):
                correction.remove(row)
        if mark:
            x, y = _heart(findings.found.plants[index])
            correction.add(PlantMark(capture_id=capture_id, x=x, y=y, mark=mark))
        what = f"a {mark.replace('_', ' ')}" if mark else "a sown plant"
        correction.summary = f"Marked plant {plant} of box {box}, in photo {capture_id}, as {what}."
    return correction.entry


def _accepted_box(db: Session, capture_id: int) -> int:
    capture = get_capture(db, capture_id)
    if capture.box is None or capture.state is not State.ACCEPTED:
        raise BadInput(f"Photo {capture_id} is {capture.state}. Mark the plant in an accepted one.")
    return capture.box


def _heart(plant: Plant) -> tuple[int, int]:
    """Its own pixel nearest to its centroid, which may itself lie between two leaves."""
    rows, columns = np.nonzero(plant.mask)
    x, y = columns + plant.bbox[0], rows + plant.bbox[1]
    nearest = np.hypot(x - plant.centroid[0], y - plant.centroid[1]).argmin()
    return int(x[nearest]), int(y[nearest])
