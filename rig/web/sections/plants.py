"""The plants: their counts and growth, their outlines in a photo, and each through its days."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, BackgroundTasks, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from pydantic import Field

from rig.api.outlines import Gesture, Tool
from rig.api.plants import MARKS
from rig.api.previews import LONG_SIDE_PX, Size
from rig.api.records import CurveTrait, Dismissal, Entry, Overview, State
from rig.base.errors import BadInput, NotFound
from rig.web.dependencies import Filtered, Signed, TheRig, TheStudy, signer
from rig.web.downloads import saved_as
from rig.web.paging import paged
from rig.web.rendering import Render
from rig.web.sections.photos import Caching, ThePhoto

SPECIES_PER_PAGE = 30
DOUBTS_PER_PAGE = 50

router = APIRouter(tags=["plants"])


class PlantMarking(Signed):
    photo: int
    plant: int = Field(description="Its number in that photo.")
    mark: Dismissal | None = Field(description="Null takes a mark back.")


class OutlineChange(Signed):
    photo: int
    tool: Tool
    points: list[tuple[float, float]] = Field([], description="x and y, in its stored pixels.")
    radius_px: int = Field(Gesture.radius_px, description="Of the brush, to paint or erase.")
    plant: int | None = Field(None, description="The one to confirm, or to number anew.")
    number: int | None = Field(None, description="The number that it had in an earlier photo.")


@router.get("/plants", include_in_schema=False)
def counts_page(render: Render, rig: TheRig, boxes: Filtered, page: int = 1) -> Response:
    overview = rig.overviews.read()
    counts = overview.counts
    if boxes is not None:
        counts = [own for each in counts if (own := each.among(set(boxes))).by_box]
    return render("plants.html", overview=overview, counts=paged(counts, page, SPECIES_PER_PAGE))


@router.get("/plants/doubts", include_in_schema=False)
def doubts_page(render: Render, rig: TheRig, page: int = 1) -> Response:
    overview = rig.overviews.read()
    doubts = paged(overview.doubtful, page, DOUBTS_PER_PAGE)
    return render("doubts.html", overview=overview, doubts=doubts)


@router.get("/plants/doubts/next", include_in_schema=False)
def next_doubt(rig: TheRig, box: int = 0, plant: int = 0) -> Response:
    """The one after this plant, or the first if that is settled."""
    queue = rig.overviews.read().doubtful
    after = next(
        (n for n, each in enumerate(queue, 1) if (each.box, each.plant) == (box, plant)), 0
    )
    for each in queue[after : after + 1]:
        return RedirectResponse(f"/plants/photos/{each.capture}?plant={each.plant}")
    return RedirectResponse("/plants/doubts")


@router.get("/plants/boxes/{number}", include_in_schema=False)
def box_plants_page(render: Render, study: TheStudy, rig: TheRig, number: int) -> Response:
    if obstacle := rig.overviews.read().obstacle:
        return render("unmeasured.html", title=f"Plants of box {number}", obstacle=obstacle)
    measured, curve = study.box_so_far(number)
    last_seen = {plant: row for row in measured.plants for plant in row.numbers}
    return render(
        "box_plants.html",
        measured=measured,
        curve=curve,
        comparison=study.compare([curve], [number]),
        traits=list(CurveTrait),
        plants=dict(sorted(last_seen.items())),
    )


@router.get("/plants/boxes/{number}/{plant}", include_in_schema=False)
def plant_page(render: Render, study: TheStudy, rig: TheRig, number: int, plant: int) -> Response:
    if obstacle := rig.overviews.read().obstacle:
        return render("unmeasured.html", title=f"Plant {plant} of box {number}", obstacle=obstacle)
    if not (days := study.plant_days(number, plant)):
        raise NotFound(f"No measured photo of box {number} shows a plant {plant}.")
    return render(
        "plant.html",
        plant=plant,
        days=days,
        captures={capture.id: capture for capture in study.captures(box=number)},
        areas=study.plant_figure(number, plant),
    )


@router.get("/plants/photos/{photo}", include_in_schema=False)
def outlines_page(
    render: Render,
    study: TheStudy,
    capture: ThePhoto,
    later: BackgroundTasks,
    plant: int | None = None,
) -> Response:
    try:
        outlined = study.outlined_photo(capture.id)
    except BadInput as obstacle:
        return render(
            "unmeasured.html", title=f"Plants in photo {capture.id}", obstacle=str(obstacle)
        )
    later.add_task(study.warm_up_editor)
    failures = [] if outlined or not capture.box else study.box_so_far(capture.box)[0].failures
    return render(
        "outlines.html",
        capture=capture,
        outlined=outlined,
        plant=plant,
        large_px=LONG_SIDE_PX[Size.LARGE],
        failures=[failure for failure in failures if failure.capture == capture.id],
        series=sorted(
            study.captures(box=capture.box, state=State.ACCEPTED) if capture.box else [],
            key=lambda other: other.session,
        ),
    )


@router.get("/api/plants")
def plants_overview(rig: TheRig) -> Overview:
    """Curves, counts and suggestions from what is measured so far, and what is not."""
    return rig.overviews.read()


@router.get("/api/plants.csv", response_class=Response)
def plants_table(study: TheStudy, box: int | None = None, where: str = "") -> Response:
    """As `rig measure --csv`, from what is measured so far."""
    return _table("plants", box, study.plants_csv(study.chosen_boxes(box, where)))


@router.get("/api/boxes.csv", response_class=Response)
def boxes_table(rig: TheRig, box: int | None = None, where: str = "") -> Response:
    """As `rig measure --boxes --csv`, from what is measured so far."""
    boxes = rig.study.chosen_boxes(box, where)
    return _table("boxes", box, rig.study.boxes_csv(rig.overviews.curves(), boxes))


@router.get("/api/captures/{photo}/square", response_class=Response)
async def square(
    rig: TheRig, capture: ThePhoto, left: int, top: int, side: int, headers: Caching
) -> Response:
    """A square of the photo, given in its stored pixels, as a JPEG of 360 px."""
    jpeg = await rig.previews.square(capture, left, top, side)
    return Response(jpeg, headers=headers, media_type="image/jpeg")


@router.post("/api/corrections/plant", tags=["corrections"])
def plant(study: TheStudy, body: PlantMarking) -> Entry | None:
    """Mark a find as a stray weed or a false find, or take that back."""
    (verdict,) = (verdict for verdict, mark in MARKS.items() if mark == body.mark)
    return study.plant(body.photo, body.plant, verdict, who=signer(study, body.who), why=body.why)


@router.post("/api/corrections/outline", tags=["corrections"])
def outline(study: TheStudy, body: OutlineChange) -> Entry | None:
    """Change a photo's plants with one of the editor's tools. Later days follow."""
    given: dict[str, Any] = dict(body) | {"who": signer(study, body.who)}
    return study.edit_plants(**given)


def _table(name: str, box: int | None, csv: Iterable[bytes]) -> Response:
    file = name if box is None else f"box-{box}-{name}"
    return StreamingResponse(csv, headers=saved_as(f"{file}.csv"), media_type="text/csv")
