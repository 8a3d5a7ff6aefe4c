"""The boxes, and each one over time."""

from collections import Counter
from datetime import date

from fastapi import APIRouter, Response

from rig.api import Study
from rig.api.records import Agenda, BoxStatus, Stage
from rig.web.dependencies import Filtered, TheRig, TheStudy
from rig.web.paging import paged
from rig.web.rendering import Render

BOXES_PER_PAGE = 60

router = APIRouter(tags=["boxes"])


@router.get("/boxes", include_in_schema=False)
def boxes_page(
    render: Render, rig: TheRig, only: Filtered, stage: Stage | None = None, page: int = 1
) -> Response:
    agenda = rig.study.cached(Study.agenda)
    passing = [box for box in agenda.boxes.values() if only is None or box.box in only]
    found = [box for box in passing if stage in (None, box.state)]
    tally = Counter(box.state for box in passing)
    return render(
        "boxes.html",
        boxes=paged(found, page, BOXES_PER_PAGE),
        found=found,
        stages={stage: tally[stage] for stage in Stage if tally[stage]},
        stage=stage,
        suggestions=rig.overviews.read().suggestions,
        species=_species(agenda),
    )


@router.get("/boxes/{number}", include_in_schema=False)
def box_page(render: Render, rig: TheRig, number: int) -> Response:
    captures, agenda = rig.study.captures(box=number), rig.study.cached(Study.agenda)
    box = agenda.boxes[number]
    accepted = {c.session: c for c in captures if c.id in box.photos.values()}
    return render(
        "box.html",
        box=box,
        series={day: accepted.get(day) for day in sorted({*accepted, *box.missed})},
        others=[capture for capture in captures if capture.id not in box.photos.values()],
        earlier=max((other for other in agenda.boxes if other < number), default=None),
        later=min((other for other in agenda.boxes if other > number), default=None),
        suggestions=[each for each in rig.overviews.read().suggestions if each.box == number],
        notes=rig.study.notes(box=number),
        species=_species(agenda),
    )


@router.get("/api/boxes")
def boxes(study: TheStudy) -> list[BoxStatus]:
    """As `rig boxes`."""
    return study.boxes()


@router.get("/api/due")
def due(study: TheStudy, on: date | None = None) -> list[BoxStatus]:
    """As `rig due`."""
    return study.due(on=on)


def _species(agenda: Agenda) -> list[str]:
    return sorted({box.species for box in agenda.boxes.values()})
