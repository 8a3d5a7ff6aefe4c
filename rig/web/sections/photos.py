"""Looking at photos: all of them, one of them, and those that wait for a person."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse

from rig.protocol.state import State
from rig.study.corrections.notes import list_notes
from rig.study.photos.captures import (
    CaptureView,
    capture_ids,
    list_captures,
    previous_photo,
    view_capture,
    view_captures,
)
from rig.study.photos.review import ReviewItem, likely_retakes, review_queue, with_suggestions
from rig.web.dependencies import TheRig, TheStudy
from rig.web.downloads import FOR_GOOD
from rig.web.paging import Page, paged
from rig.web.previews import Size
from rig.web.rendering import Render

PHOTOS_PER_PAGE = 48
REVIEWS_PER_PAGE = 24

router = APIRouter(tags=["photos"])


def _capture(study: TheStudy, photo: int) -> CaptureView:
    return view_capture(study, photo)


ThePhoto = Annotated[CaptureView, Depends(_capture)]


async def _caching(
    capture: ThePhoto,
    v: Annotated[str, Query(description="The start of its hash, to let a browser keep it.")] = "",
) -> dict[str, str]:
    return FOR_GOOD if v and capture.sha256.startswith(v) else {}


Caching = Annotated[dict[str, str], Depends(_caching)]


@router.get("/photos", include_in_schema=False)
def photos_page(
    render: Render, rig: TheRig, state: State | None = None, on: date | None = None, page: int = 1
) -> Response:
    found = capture_ids(rig.study, on, state)
    ids = paged(found[::-1], page, PHOTOS_PER_PAGE)
    photos = Page(view_captures(rig.study, ids.rows)[::-1], ids.number, ids.last, ids.total)
    return render("photos.html", photos=photos, found=found, states=State, state=state, on=on)


@router.get("/photos/{photo}", include_in_schema=False)
def photo_page(render: Render, rig: TheRig, capture: ThePhoto) -> Response:
    study, queue = rig.study, rig.read(review_queue)
    rivals = list_captures(study, capture.box, capture.session) if capture.box else []
    return render(
        "photo.html",
        capture=capture,
        doubt=next((item.doubt for item in queue if item.capture.id == capture.id), None),
        rivals=[rival for rival in rivals if rival.id != capture.id],
        previous=previous_photo(study, capture),
        notes=[note for note in rig.read(list_notes) if note.capture == capture.id],
    )


@router.get("/review", include_in_schema=False)
def review_page(render: Render, rig: TheRig, page: int = 1) -> Response:
    everything = rig.read(review_queue)
    queue = paged(everything, page, REVIEWS_PER_PAGE)
    replaced = {
        item.capture.id: view_capture(rig.study, item.capture.replaces_id)
        for item in queue.rows
        if item.capture.replaces_id
    }
    return render(
        "review.html",
        queue=replace(queue, rows=with_suggestions(rig.study, queue.rows)),
        everything=everything,
        replaced=replaced,
        next_shots=likely_retakes(rig.study, queue.rows),
    )


@router.get("/api/captures")
def captures(
    study: TheStudy, box: int | None = None, on: date | None = None, state: State | None = None
) -> list[CaptureView]:
    """As `rig captures`."""
    return list_captures(study, box, on, state)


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
def review(study: TheStudy) -> list[ReviewItem]:
    """As `rig review`."""
    return with_suggestions(study, review_queue(study))
