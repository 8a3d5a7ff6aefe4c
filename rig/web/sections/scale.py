"""The scale: its target, and calibrations from photos of it."""

from contextlib import nullcontext

from fastapi import APIRouter, Response
from pydantic import Field

from rig.api import Study
from rig.api.records import BAR_RANGE_MM, CHECK_BAR_MM, CalibrationView, Entry, State
from rig.api.scale import target_pdf
from rig.api.setup import PaperSize
from rig.api.uploads import BATCH_PATTERN
from rig.base.errors import BadInput
from rig.web.building import body_for
from rig.web.dependencies import TheRig, TheStudy, signer
from rig.web.downloads import saved_as
from rig.web.rendering import Render

CANDIDATES_SHOWN = 4

router = APIRouter(tags=["scale"])


class TargetPhoto(body_for(Study.calibrate, without=("photo",))):  # type: ignore[misc]
    photo: int | None = Field(None, description="One that is in the study.")
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of one uploaded file.")


@router.get("/plants/scale", include_in_schema=False)
def scale_page(render: Render, study: TheStudy, photo: int | None = None) -> Response:
    boxless = [item.capture for item in study.cached(Study.waiting) if not item.capture.box]
    return render(
        "scale.html",
        calibrations=study.cached(Study.calibrations)[::-1],
        entries=study.cached(Study.calibration_entries),
        chosen=None if photo is None else study.capture(photo),
        candidates=sorted(boxless, key=lambda capture: -capture.id)[:CANDIDATES_SHOWN],
        bar_mm=CHECK_BAR_MM,
        bar_range_mm=BAR_RANGE_MM,
    )


@router.get("/plants/scale/marks", include_in_schema=False)
def marks_page(render: Render, study: TheStudy, photo: int | None = None) -> Response:
    shown = [photo] if photo is not None else study.capture_ids(state=State.ACCEPTED)[-1:]
    return render("marks.html", capture=study.capture(shown[0]) if shown else None)


@router.get("/api/target.pdf", response_class=Response)
def target(paper: PaperSize = PaperSize.A4) -> Response:
    """As `rig target`."""
    return Response(target_pdf(paper), headers=saved_as("target.pdf"), media_type="application/pdf")


@router.get("/api/calibrations")
def calibrations(study: TheStudy) -> list[CalibrationView]:
    """As `rig calibrations`."""
    return study.calibrations()


@router.post("/api/corrections/calibrate", tags=["corrections"])
def calibrate_scale(rig: TheRig, study: TheStudy, body: TargetPhoto) -> Entry:
    """As `rig calibrate`. A photo of the target may be in the study, or uploaded."""
    if (body.batch is None) == (body.photo is None) and body.px_per_mm is None:
        raise BadInput("Choose one file or give a photo's number, one of the two.")
    with rig.uploads.one_file(body.batch) if body.batch else nullcontext(body.photo) as photo:
        options = body.model_dump(exclude={"photo", "batch", "who"})
        made = study.calibrate(photo, who=signer(study, body.who), **options)
    return next(entry for entry in study.history() if entry.id == made.entry)
