"""The Bayes classifier: labelling drawn pixels, what is fitted on them, and the study's method."""

from base64 import b64encode
from dataclasses import dataclass

from fastapi import APIRouter, Response
from pydantic import Field

from rig.analysis import pixel_labels
from rig.api.console import Running
from rig.base.errors import BadInput
from rig.protocol.state import State
from rig.study.corrections.history import Entry
from rig.study.photos.captures import CaptureView, list_captures, view_capture
from rig.vision.plants.types import PAPER_BAYES, BayesModel, Method
from rig.web.dependencies import RequestBody, Signed, TheRig, TheStudy
from rig.web.rendering import Render
from rig.web.sections.photos import ThePhoto

router = APIRouter(tags=["pixels"])


class Drawing(RequestBody):
    photo: int
    number: int = pixel_labels.PAPER_PIXELS


@dataclass(frozen=True)
class Drawn:
    x: int
    y: int
    rgb: tuple[int, ...]
    patch: str  # a PNG in base64, with the pixel in its very middle


class PixelLabel(RequestBody):
    x: int
    y: int
    plant: bool


class Labelling(Signed):
    photo: int
    pixels: list[PixelLabel] = Field(min_length=1, max_length=pixel_labels.MAX_PIXELS_AT_ONCE)


class Choice(RequestBody):
    method: Method


@router.get("/plants/pixels", include_in_schema=False)
def pixels_page(render: Render, rig: TheRig, photo: int | None = None) -> Response:
    labelled = rig.read(pixel_labels.labelled_pixels)
    if photo is None and labelled:
        photo = labelled[-1].capture_id
    try:
        model, unfitted = pixel_labels.study_bayes(rig.study), ""
    except BadInput as error:
        model, unfitted = None, str(error)
    return render(
        "pixels.html",
        capture=_good_to_label(rig) if photo is None else view_capture(rig.study, photo),
        labelled=labelled,
        model=model,
        model_key=f"{hash(model) % 2**32:x}",
        unfitted=unfitted,
        paper=PAPER_BAYES,
        paper_pixels=pixel_labels.PAPER_PIXELS,
        most_pixels=pixel_labels.MAX_PIXELS_AT_ONCE,
    )


@router.post("/api/pixels/draw")
def draw(study: TheStudy, body: Drawing) -> list[Drawn]:
    """Draw pixels at random from a photo, to be labelled. Nothing is stored."""
    drawn = pixel_labels.draw_pixels(study, body.photo, body.number)
    return [Drawn(each.x, each.y, each.rgb, b64encode(each.patch_png).decode()) for each in drawn]


@router.post("/api/corrections/pixels", tags=["corrections"])
def label(study: TheStudy, body: Labelling) -> Entry | None:
    """Add to the labelled pixels that the study's Bayes classifier is fitted on."""
    is_plant = {(pixel.x, pixel.y): pixel.plant for pixel in body.pixels}
    return pixel_labels.label_pixels(study, body.author(study), body.photo, is_plant)


@router.post("/api/corrections/forget-pixels", tags=["corrections"])
def forget(study: TheStudy, body: Signed) -> Entry | None:
    """Go back to the paper's parameters."""
    return pixel_labels.forget_pixels(study, body.author(study))


@router.get("/api/bayes")
def bayes(study: TheStudy) -> BayesModel:
    """The study's model, as `rig segment --bayes` reads it."""
    return pixel_labels.study_bayes(study)


@router.get("/api/captures/{photo}/posterior", response_class=Response)
async def posterior(rig: TheRig, capture: ThePhoto) -> Response:
    """Each pixel's probability of being plant, from black to white, as a PNG of up to 1296 px."""
    return Response(await rig.previews.posterior(capture), media_type="image/png")


@router.post("/api/method", status_code=204)
def use_method(study: TheStudy, body: Choice) -> None:
    """Set `analysis.method`. The station then measures every photo by it."""
    pixel_labels.use_method(study, body.method)


def _good_to_label(rig: Running) -> CaptureView | None:
    """Pixels drawn from a bare box are all soil, so the cover should be near the paper's."""
    days = [day for curve in rig.overviews.read().box_curves for day in curve.days]
    if best := min(days, key=lambda d: abs(d.green_cover - PAPER_BAYES.plant_prior), default=None):
        return view_capture(rig.study, best.capture)
    return next((c for c in reversed(rig.read(list_captures)) if c.state is State.ACCEPTED), None)
