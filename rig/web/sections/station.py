"""The station: its page, its state, and the ways to press."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field
from pydantic_core import to_jsonable_python

from rig.api import Study
from rig.api.console import Console, Unavailable
from rig.api.jobs import Job
from rig.api.records import (
    DRIFT_CODES,
    BodyFault,
    CaptureView,
    Fault,
    Mishap,
    Origin,
    Station,
    StationView,
    StudyStatus,
    Task,
)
from rig.web.dependencies import RequestBody, TheConsole, TheRig, TheSite, TheStudy
from rig.web.feed import Stream, event, events_of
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


def last_photos(study: Study) -> LastPhotos | None:
    if (capture := study.last_shot()) is None:
        return None
    replaced = study.capture(capture.replaces_id) if capture.replaces_id else None
    return LastPhotos(capture, study.previous_photo(capture), replaced)


@router.get("/", include_in_schema=False)
def station_page(
    render: Render, console: TheConsole, rig: TheRig, page: int | None = None
) -> Response:
    agenda, last = rig.study.cached(Study.agenda), rig.study.cached(last_photos)
    work = [box for box in agenda.boxes.values() if box.task is not Task.NONE]
    if page is None:  # the part of the grid that she is working in
        at = last.capture.box if last and last.capture.session == agenda.day else None
        page = sum(box.box < (at or 0) for box in work) // GRID_SIZE + 1
    return render(
        "station.html",
        agenda=agenda,
        last=last,
        grid=paged(work, page, GRID_SIZE),
        questioned={
            item.capture.id for item in rig.study.cached(Study.waiting) if item.doubt == "retake"
        },
        missing=agenda.still_due(),
        practice=rig.practice,
        watching=console.devices.folder,
        faults_on=rig.practice.simulator.body.faults() if rig.practice else (),
        body_faults=BodyFault,
        mishaps=Mishap,
    )


@router.get("/api/status")
async def status(console: TheConsole) -> StationView:
    """`state` is `ready` when a press would be taken."""
    return console.view()


async def _stream(site: TheSite) -> AsyncIterator[Stream]:
    stream = site.feed.open()
    try:
        yield stream
    finally:
        del site.feed.streams[stream]


@router.get("/api/events", response_class=EventSourceResponse)
async def events(
    console: TheConsole, stream: Annotated[Stream, Depends(_stream)]
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `status` as /api/status, `study` when anything changed, and `ping`."""
    yield event("status", console.view())  # so that a reader needs no earlier ones
    yield event("study", console.announced_version)
    async for news in events_of(stream):
        yield news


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
    return study.status()


@router.get("/api/jobs/{kind}")
async def job(console: TheConsole, kind: str) -> Job:
    """The latest long job of a kind, such as `import`."""
    return console.jobs.get(kind)


@router.post("/api/jobs/{kind}/cancel")
def cancel_job(console: TheConsole, kind: str) -> Job:
    """Stop it. What it had finished stays, and nothing is left half done."""
    return console.jobs.cancel(kind)


def _station(console: Console) -> Station:
    try:
        return console.running.station
    except Unavailable as failure:  # to a pedal, one more reason for a refused press
        raise Fault(*failure.problems) from None
