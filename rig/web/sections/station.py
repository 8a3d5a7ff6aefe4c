"""The station: its page, its state, and the ways to press."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field
from pydantic_core import to_jsonable_python

from rig.protocol.problems import Fault
from rig.simulator.faults import BodyFault
from rig.station.loop import Station
from rig.station.panel import StationView
from rig.station.practice import Mishap
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.drift import DRIFT_CODES
from rig.study.photos.captures import CaptureView, last_live_capture, previous_photo, view_capture
from rig.study.photos.review import doubtful_retakes, review_queue
from rig.study.schedule.agenda import Task, read_agenda
from rig.study.status import StudyStatus, study_status
from rig.web.console import Console
from rig.web.dependencies import RequestBody, TheConsole, TheRig, TheStudy
from rig.web.errors import Unavailable
from rig.web.feed import EventStream
from rig.web.jobs import Job
from rig.web.paging import paged
from rig.web.rendering import Render

GRID_SIZE = 60

router = APIRouter(tags=["station"])


@dataclass(frozen=True)
class LastPhotos:
    capture: CaptureView
    previous: CaptureView | None
    replaced: CaptureView | None  # while both still compete for one box and day

    @property
    def as_it_stands(self) -> object:
        """For the banner, which has only the photo as it was at its verdict."""
        return to_jsonable_python(self.capture)

    @property
    def drifted(self) -> bool:
        return any(problem.code in DRIFT_CODES for problem in self.capture.problems)


def last_photos(study: StudyFolder) -> LastPhotos | None:
    if (capture := last_live_capture(study)) is None:
        return None
    replaced = view_capture(study, capture.replaces_id) if capture.replaces_id else None
    return LastPhotos(capture, previous_photo(study, capture), replaced)


@router.get("/", include_in_schema=False)
def station_page(render: Render, rig: TheRig, page: int | None = None) -> Response:
    agenda, last = rig.read(read_agenda), rig.read(last_photos)
    work = [box for box in agenda.boxes.values() if box.task is not Task.NONE]
    if page is None:  # the part of the grid that she is working in
        at = last.capture.box if last and last.capture.session == agenda.day else None
        page = sum(box.box < (at or 0) for box in work) // GRID_SIZE + 1
    return render(
        "station.html",
        agenda=agenda,
        last=last,
        grid=paged(work, page, GRID_SIZE),
        questioned={capture.id for capture in doubtful_retakes(rig.read(review_queue))},
        missing=agenda.still_due(),
        practice=rig.practice,
        faults_on=rig.practice.simulator.body.faults() if rig.practice else (),
        body_faults=BodyFault,
        mishaps=Mishap,
    )


@router.get("/api/status")
async def status(console: TheConsole) -> StationView:
    """`state` is `ready` when a press would be taken."""
    return console.view()


@router.get("/api/events", response_class=EventStream, status_code=200)
async def events(console: TheConsole) -> EventStream:
    """Server-sent events: `status` as /api/status, `study` when anything changed, and `ping`."""
    return EventStream(
        console.feed, lambda: {"status": console.view(), "study": console.announced_version}
    )


@router.post("/api/trigger")
async def trigger(
    console: TheConsole, origin: Literal["http", "page", "keyboard"] = "http"
) -> StationView:
    """Start or restart the countdown. 409 with the cause if the press is not taken."""
    _station(console).press(Origin(origin))
    return console.view()


@router.post("/api/cancel")
async def cancel(console: TheConsole) -> dict[str, bool]:
    """`cancelled` is false if no countdown was running."""
    return {"cancelled": _station(console).panel.cancel()}


class Scan(RequestBody):
    text: Annotated[str, Field(max_length=4096)]


@router.post("/api/scan")
def scan(console: TheConsole, body: Scan) -> StationView:
    """A hand scanner's read: starts the countdown. A coded label names the box for that shot."""
    _station(console).scan(body.text)
    return console.view()


@router.get("/api/study")
def study_at_a_glance(study: TheStudy) -> StudyStatus:
    """As `rig status`."""
    return study_status(study)


@router.get("/api/jobs/{kind}")
async def job(console: TheConsole, kind: str) -> Job:
    """The latest long job of a kind, such as `import`."""
    return console.jobs.get(kind)


def _station(console: Console) -> Station:
    try:
        return console.running.station
    except Unavailable as failure:  # to a pedal, one more reason for a refused press
        raise Fault(*failure.problems) from None
