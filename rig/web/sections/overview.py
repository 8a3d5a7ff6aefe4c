"""The whole study as a chart of boxes against days."""

from dataclasses import dataclass
from datetime import date, timedelta

from fastapi import APIRouter, Response

from rig.api import Study
from rig.api.records import Agenda, BoxStatus
from rig.web.dependencies import TheStudy
from rig.web.paging import paged
from rig.web.rendering import Render
from rig.web.sections.boxes import BOXES_PER_PAGE

DAYS_SHOWN = 35
DAYS_AHEAD = 10

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class BoxLine:
    box: BoxStatus
    marks: dict[date | None, str]


@router.get("/overview")
def overview_page(
    render: Render, study: TheStudy, span: int | None = None, page: int = 1
) -> Response:
    agenda = study.cached(Study.agenda)
    boxes = paged(list(agenda.boxes.values()), page, BOXES_PER_PAGE)
    rows = [BoxLine(box, _marks(box, agenda)) for box in boxes.rows]
    marked = [day for row in rows for day in row.marks if day] or [agenda.day]
    first, last = min(marked), max(marked)
    # Spans are counted from the one that shows today, or the end of a study that is over.
    home = max(first, min(last, agenda.day + timedelta(DAYS_AHEAD)) - timedelta(DAYS_SHOWN - 1))
    earliest, latest = (first - home).days // DAYS_SHOWN, (last - home).days // DAYS_SHOWN
    span = min(max(span or 0, earliest), latest)
    days = [home + timedelta(span * DAYS_SHOWN + offset) for offset in range(DAYS_SHOWN)]
    return render(
        "overview.html",
        boxes=boxes,
        rows=rows,
        days=days,
        days_off={day for day in days if not agenda.rulebook.is_working_day(day)},
        span=span,
        earliest=earliest,
        latest=latest,
    )


def _marks(box: BoxStatus, agenda: Agenda) -> dict[date | None, str]:
    """What each day shows. Where two fall on one day, the later in this list wins."""
    return {
        box.sown_on: "sown",
        box.emerged_on: "emerged",
        box.ended_on: "ended",
        **{day: "planned" for day, numbers in agenda.sessions.items() if box.box in numbers},
        **dict.fromkeys(box.missed, "missed"),
        **dict.fromkeys(box.photos, "taken"),
    }
