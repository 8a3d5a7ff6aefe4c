"""An import as an entry in the history. No original is ever deleted, so its undo excludes them."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, select

from rig.protocol.filing import FiledBy
from rig.study.corrections.history import Author, correcting, history_in
from rig.study.corrections.photos import move_photo
from rig.study.db.lookup import get_capture, get_captures
from rig.study.db.models import Capture, HistoryEntry
from rig.study.folder import StudyFolder
from rig.study.photos.originals import Arrival
from rig.study.schedule.sessions import session_for

ACTION = "import"


def record_import(
    study: StudyFolder,
    author: Author,
    new: Sequence[int],
    returning: Mapping[int, Arrival],
    relisted: Mapping[int, int],
) -> None:
    """`returning` are photos of an undone import, each with the time that it is given now.

    `relisted` were in the study already, and are given their box now.
    """
    if not (new or returning or relisted):
        return
    with correcting(study, author, ACTION) as correction:
        db = correction.db
        for capture in get_captures(db, new):
            correction.remember(capture, {"excluded": True}, {"excluded": False})
        for capture_id, arrival in returning.items():
            day = session_for(db, study, arrival.taken_at).day
            when = {"taken_at": arrival.taken_at, "session": day, "dated_by": arrival.dated_by}
            move_photo(correction, get_capture(db, capture_id), excluded=False, **when)
        for capture_id, box in relisted.items():
            filing = {"box": box, "label_box": box, "filed_by": FiledBy.LISTED}
            move_photo(correction, get_capture(db, capture_id), **filing)
        correction.summary = f"Imported {correction.photos}."


def withdrawn_photos(db: Session) -> dict[str, int]:
    """By hash, the photos that are excluded because their last import was undone."""
    undone: dict[int, bool] = {}
    for entry in history_in(db):
        if entry.action == ACTION:
            for change in db.get_one(HistoryEntry, entry.id).changes:
                undone.setdefault(change["key"], bool(entry.undone_by))
    excluded = db.exec(select(Capture.sha256, Capture.id).where(col(Capture.excluded)))
    return {sha256: capture for sha256, capture in excluded if undone.get(capture)}
