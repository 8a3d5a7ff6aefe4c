"""The Bayes classifier: labelling drawn pixels, what is fitted on them, and the study's method."""

from fastapi import APIRouter, Response
from pydantic import Field

from rig.api import Study
from rig.api.console import Running
from rig.api.records import (
    MAX_PIXELS_AT_ONCE,
    PAPER_BAYES,
    PAPER_PIXELS,
    BayesModel,
    CaptureView,
    DrawnPixel,
    Entry,
    Method,
    State,
)
from rig.base.errors import BadInput
from rig.web.building import add_correction
from rig.web.dependencies import RequestBody, Signed, TheRig, TheStudy, signer
from rig.web.rendering import Render
from rig.web.sections.photos import ThePhoto

router = APIRouter(tags=["pixels"])
add_correction(router, "/api/corrections/method", Study.use_method)


class Drawing(RequestBody):
    photo: int
    number: int = PAPER_PIXELS


class Picking(RequestBody):
    photo: int
    x: int
    y: int


class PixelLabel(RequestBody):
    x: int
    y: int
    plant: bool


class PixelLabels(Signed):
    photo: int
    pixels: list[PixelLabel] = Field(min_length=1, max_length=MAX_PIXELS_AT_ONCE)


class Choice(RequestBody):
    method: Method


@router.get("/plants/pixels", include_in_schema=False)
def pixels_page(render: Render, rig: TheRig, photo: int | None = None) -> Response:
    labelled = rig.study.cached(Study.labelled_pixels)
    if photo is None and labelled:
        photo = labelled[-1].capture_id
    try:
        model, unfitted = rig.study.bayes(), ""
    except BadInput as error:
        model, unfitted = None, str(error)
    return render(
        "pixels.html",
        capture=_good_to_label(rig) if photo is None else rig.study.capture(photo),
        labelled=labelled,
        model=model,
        model_key=f"{hash(model) % 2**32:x}",
        unfitted=unfitted,
        paper=PAPER_BAYES,
        paper_pixels=PAPER_PIXELS,
        most_pixels=MAX_PIXELS_AT_ONCE,
    )


@router.post("/api/pixels/draw")
def draw(study: TheStudy, body: Drawing) -> list[DrawnPixel]:
    """Draw pixels at random from a photo's soil, to be labelled. Nothing is stored."""
    return study.draw_pixels(body.photo, body.number)


@router.post("/api/pixels/pick")
def pick(study: TheStudy, body: Picking) -> DrawnPixel:
    """One pixel of your choice, to be labelled. Nothing is stored."""
    return study.pick_pixel(body.photo, body.x, body.y)


@router.post("/api/corrections/pixels", tags=["corrections"])
def label(study: TheStudy, body: PixelLabels) -> Entry | None:
    """Add to the labelled pixels that the study's Bayes classifier is fitted on."""
    is_plant = {(pixel.x, pixel.y): pixel.plant for pixel in body.pixels}
    return study.label_pixels(body.photo, is_plant, who=signer(study, body.who), why=body.why)


@router.post("/api/corrections/forget-pixels", tags=["corrections"])
def forget(study: TheStudy, body: Signed) -> Entry | None:
    """Go back to the paper's parameters."""
    return study.forget_pixels(who=signer(study, body.who), why=body.why)


@router.get("/api/bayes")
def bayes(study: TheStudy) -> BayesModel:
    """The study's model, as `rig segment --bayes` reads it."""
    return study.bayes()


@router.get("/api/captures/{photo}/posterior", response_class=Response)
async def posterior(rig: TheRig, capture: ThePhoto) -> Response:
    """Each pixel's probability of being plant, from black to white, as a PNG of up to 1296 px."""
    return Response(await rig.previews.posterior(capture), media_type="image/png")


@router.post("/api/method", status_code=204)
def set_method(study: TheStudy, body: Choice) -> None:
    """As `/api/corrections/method`, signed by today's operator."""
    study.use_method(body.method, who=signer(study, ""))


def _good_to_label(rig: Running) -> CaptureView | None:
    """Pixels drawn from a bare box are all soil, so the cover should be near the paper's."""
    days = [day for curve in rig.overviews.read().box_curves for day in curve.days]
    if best := min(days, key=lambda d: abs(d.green_cover - PAPER_BAYES.plant_prior), default=None):
        return rig.study.capture(best.capture)
    accepted = rig.study.capture_ids(state=State.ACCEPTED)
    return rig.study.capture(accepted[-1]) if accepted else None
