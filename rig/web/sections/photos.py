"""Looking at photos: all of them, one of them, and those that wait for a person."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse

from rig.api import Study
from rig.api.previews import Size
from rig.api.records import CaptureView, ReviewItem, State
from rig.web.dependencies import Filtered, TheRig, TheStudy
from rig.web.downloads import FOR_GOOD
from rig.web.paging import Page, paged
from rig.web.rendering import Render

PHOTOS_PER_PAGE = 48
REVIEWS_PER_PAGE = 24

router = APIRouter(tags=["photos"])


def _capture(study: TheStudy, photo: int) -> CaptureView:
    return study.capture(photo)


ThePhoto = Annotated[CaptureView, Depends(_capture)]


async def _caching(
    capture: ThePhoto,
    v: Annotated[str, Query(description="The start of its hash, to let a browser keep it.")] = "",
) -> dict[str, str]:
    return FOR_GOOD if v and capture.sha256.startswith(v) else {}


Caching = Annotated[dict[str, str], Depends(_caching)]


@router.get("/photos", include_in_schema=False)
def photos_page(
    render: Render,
    study: TheStudy,
    boxes: Filtered,
    state: State | None = None,
    on: date | None = None,
    page: int = 1,
) -> Response:
    found = study.capture_ids(on=on, state=state, boxes=boxes)
    ids = paged(found[::-1], page, PHOTOS_PER_PAGE)
    photos = Page([*study.captures_by_id(ids.rows).values()][::-1], ids.number, ids.last, ids.total)
    return render("photos.html", photos=photos, found=found, states=State, state=state, on=on)


@router.get("/photos/{photo}", include_in_schema=False)
def photo_page(render: Render, study: TheStudy, rig: TheRig, capture: ThePhoto) -> Response:
    queue = study.cached(Study.waiting)
    rivals = study.captures(box=capture.box, on=capture.session) if capture.box else []
    return render(
        "photo.html",
        capture=capture,
        doubt=next((item.doubt for item in queue if item.capture.id == capture.id), None),
        withheld=[
            each.problem for each in rig.overviews.latest.withheld if each.capture == capture.id
        ],
        rivals=[rival for rival in rivals if rival.id != capture.id],
        previous=study.previous_photo(capture),
        notes=[note for note in study.cached(Study.notes) if note.capture == capture.id],
    )


@router.get("/review", include_in_schema=False)
def review_page(render: Render, study: TheStudy, rig: TheRig, page: int = 1) -> Response:
    everything = study.all_waiting(rig.overviews.read().withheld)
    queue = paged(everything, page, REVIEWS_PER_PAGE)
    replaced = [item.capture.replaces_id for item in queue.rows if item.capture.replaces_id]
    return render(
        "review.html",
        queue=replace(queue, rows=study.review(queue.rows)),
        everything=everything,
        replaced=study.captures_by_id(replaced),
    )


@router.get("/api/captures")
def captures(
    study: TheStudy, box: int | None = None, on: date | None = None, state: State | None = None
) -> list[CaptureView]:
    """As `rig captures`."""
    return study.captures(box=box, on=on, state=state)


@router.get("/api/captures/{photo}")
def capture(capture: ThePhoto) -> CaptureView:
    return capture


@router.get("/api/captures/{photo}/image", response_class=Response)
async def image(
    rig: TheRig, capture: ThePhoto, headers: Caching, size: Size = Size.MEDIUM
) -> Response:
    """A JPEG of 480, 1280 or 2592 px, or at full size; a full-size PNG stays a PNG."""
    found = await rig.previews.get(capture, size)
    if isinstance(found, Path):
        return FileResponse(found, headers=headers)
    return Response(found, headers=headers, media_type="image/jpeg")


@router.get("/api/captures/{photo}/original", response_class=Response)
def original(rig: TheRig, capture: ThePhoto) -> Response:
    """The file, byte for byte."""
    path = rig.previews.original(capture)
    return FileResponse(path, filename=f"photo-{capture.id}{path.suffix}")


@router.get("/api/review")
def review(rig: TheRig) -> list[ReviewItem]:
    """As `rig review`."""
    return rig.study.review(rig.study.all_waiting(rig.overviews.read().withheld))
