"""The history of corrections, undoing them, and notes."""

from datetime import date

from fastapi import APIRouter, Response

from rig.study.corrections.history import Entry, list_history
from rig.study.corrections.notes import NoteView, add_note, list_notes
from rig.study.corrections.undo import undo
from rig.web.dependencies import Signed, TheRig, TheStudy
from rig.web.paging import paged
from rig.web.rendering import Render

ENTRIES_PER_PAGE = 50

router = APIRouter(tags=["history"])


class Undoing(Signed):
    entry: int


class NewNote(Signed):
    text: str = ""
    plant_count: int | None = None
    box: int | None = None
    photo: int | None = None
    on: date | None = None


@router.get("/history", include_in_schema=False)
def history_page(render: Render, rig: TheRig, page: int = 1) -> Response:
    notes = [note for note in rig.read(list_notes) if not note.box and not note.capture]
    entries = paged(rig.read(list_history), page, ENTRIES_PER_PAGE)
    return render("history.html", entries=entries, notes=notes)


@router.get("/api/history")
def history(study: TheStudy) -> list[Entry]:
    """As `rig history`, newest first."""
    return list_history(study)


@router.post("/api/corrections/undo")
def undo_entry(study: TheStudy, body: Undoing) -> Entry | None:
    """Undo an entry. An undo can be undone."""
    return undo(study, body.author(study), body.entry)


@router.get("/api/notes")
def notes(study: TheStudy, box: int | None = None) -> list[NoteView]:
    """As `rig notes`."""
    return list_notes(study, box)


@router.post("/api/corrections/note")
def note(study: TheStudy, body: NewNote) -> Entry | None:
    """Add a dated note or plant count to a photo, a box or the study."""
    return add_note(
        study,
        body.author(study),
        body.text,
        plant_count=body.plant_count,
        box=body.box,
        capture_id=body.photo,
        day=body.on,
    )
