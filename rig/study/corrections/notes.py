"""Dated notes and plant counts."""

from dataclasses import dataclass
from datetime import date

from sqlmodel import Session, col, func, select

from rig.base.errors import BadInput
from rig.base.text import count
from rig.study.corrections.history import Author, Entry, correcting, user_text
from rig.study.db.lookup import get_box, get_capture
from rig.study.db.models import Capture, Note
from rig.study.folder import StudyFolder
from rig.study.schedule.days import Ahead, check_day, study_days

MAX_PLANT_COUNT = 10_000


@dataclass(frozen=True)
class NoteView:
    id: int
    day: date
    box: int | None
    capture: int | None
    text: str
    plant_count: int | None
    who: str


def add_note(
    study: StudyFolder,
    author: Author,
    text: str = "",
    *,
    plant_count: int | None = None,
    box: int | None = None,
    capture_id: int | None = None,
    day: date | None = None,
) -> Entry | None:
    """A note on a photo follows that photo if it is refiled."""
    text = user_text(text, "The note")
    if not text and plant_count is None:
        raise BadInput("The note is empty. Write something, or give a plant count.")
    if plant_count is not None and not 0 <= plant_count <= MAX_PLANT_COUNT:
        raise BadInput(f"A plant count runs from 0 to {MAX_PLANT_COUNT}. Check the number.")
    if plant_count is not None and box is None and capture_id is None:
        raise BadInput("A plant count needs a box or a photo. Name one.")
    with correcting(study, author, "note") as correction:
        if day:
            today = study.today()
            check_day(day, today, study_days(correction.db, today), Ahead.IMPOSSIBLE)
        note = Note(day=day or study.today(), text=text, plant_count=plant_count, who=author.name)
        subject = "the study"
        if capture_id is not None:
            capture = get_capture(correction.db, capture_id)
            if box not in (None, capture.box):
                raise BadInput(f"Photo {capture_id} is not filed under box {box}. Name only one.")
            note.capture_id, note.day = capture.id, day or capture.session
            subject = f"photo {capture_id}"
        elif box is not None:
            note.box = get_box(correction.db, box).number
            subject = f"box {box}"
        correction.add(note)
        counted = "" if plant_count is None else f"{count(plant_count, 'plant')}. "
        correction.summary = f"Noted on {subject}: {counted}{text}".strip()
    return correction.entry


def list_notes(study: StudyFolder, box: int | None = None) -> list[NoteView]:
    with study.read() as db:
        return notes_in(db, box)


def notes_in(db: Session, box: int | None = None) -> list[NoteView]:
    its_box = func.coalesce(Note.box, Capture.box)
    query = select(Note, its_box).outerjoin(Capture, col(Note.capture_id) == Capture.id)
    rows = db.exec(query.order_by(col(Note.day), col(Note.id))).all()
    return [
        NoteView(note.id, note.day, number, note.capture_id, note.text, note.plant_count, note.who)
        for note, number in rows
        if box in (None, number)
    ]
