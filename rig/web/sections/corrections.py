"""Corrections, their history, and notes."""

from fastapi import APIRouter, Response

from rig.api import Study
from rig.api.corrections import CORRECTIONS
from rig.api.records import Entry, NoteView
from rig.web.building import add_correction
from rig.web.dependencies import TheStudy
from rig.web.paging import paged
from rig.web.rendering import Render

ENTRIES_PER_PAGE = 50

router = APIRouter(tags=["corrections"])

for name in CORRECTIONS:
    add_correction(router, f"/api/corrections/{name}", getattr(Study, name))


@router.get("/history", include_in_schema=False)
def history_page(render: Render, study: TheStudy, page: int = 1) -> Response:
    notes = [note for note in study.cached(Study.notes) if not note.box and not note.capture]
    entries = paged(study.cached(Study.history), page, ENTRIES_PER_PAGE)
    return render("history.html", entries=entries, notes=notes)


@router.get("/api/history")
def history(study: TheStudy) -> list[Entry]:
    """As `rig history`, newest first."""
    return study.history()


@router.get("/api/notes")
def notes(study: TheStudy, box: int | None = None) -> list[NoteView]:
    """As `rig notes`."""
    return study.notes(box=box)
