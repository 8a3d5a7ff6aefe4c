"""Dismissing a find as a stray weed or a false find, and taking that back."""

from sqlmodel import Session

from rig.analysis.pipeline.inputs import take_snapshot
from rig.analysis.pipeline.run import followed_until
from rig.analysis.plants.rows import measure_box
from rig.analysis.plants.spots import heart_of
from rig.base.errors import BadInput, NotFound
from rig.protocol.state import State
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.lookup import get_capture
from rig.study.db.models import Dismissal, DismissedFind
from rig.study.folder import StudyFolder


def dismiss_plant(
    study: StudyFolder, author: Author, capture_id: int, plant: int, mark: Dismissal | None
) -> Entry | None:
    """`plant` is its number in that photo. None makes it one of the box's plants again.

    The mark is kept as a pixel of the photo, so it outlives numbers and methods.
    """
    with study.read() as db:
        box = accepted_box(db, capture_id)
        snapshot = take_snapshot(study, db, [box])
    (series,) = snapshot.boxes
    tracked = followed_until(study, series, capture_id, [capture_id])
    measured = measure_box(series, tracked, snapshot.calibrations)
    photo = next((each for each in measured.photos if each.capture.id == capture_id), None)
    if photo is None:
        raise BadInput(f"Photo {capture_id} is not measured yet. Wait until it is measured.")
    seen = next((each for each in photo.plants if each.measurement.plant == plant), None)
    if seen is None:
        raise NotFound(f"Photo {capture_id} shows no plant {plant}. Check the number.")
    if seen.measurement.mark == mark:
        return None
    with correcting(study, author, "plant") as correction:
        for former in measured.edits.about(capture_id, plant):
            if row := correction.db.get(DismissedFind, former.id):
                correction.remove(row)
        if mark:
            x, y = heart_of(seen.shape)
            correction.add(DismissedFind(capture_id=capture_id, x=x, y=y, mark=mark))
        what = f"a {mark.replace('_', ' ')}" if mark else "a sown plant"
        correction.summary = f"Marked plant {plant} of box {box}, in photo {capture_id}, as {what}."
    return correction.entry


def accepted_box(db: Session, capture_id: int) -> int:
    capture = get_capture(db, capture_id)
    if capture.box is None or capture.state is not State.ACCEPTED:
        raise BadInput(f"Photo {capture_id} is {capture.state}. Only accepted ones are measured.")
    return capture.box
