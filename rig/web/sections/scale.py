"""The scale: its target, and calibrations from photos of it."""

import shutil
from datetime import date
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import Field

from rig.analysis.calibration import BAR_RANGE_MM, calibrate, calibration_entries
from rig.api.uploads import BATCH_PATTERN, Uploads
from rig.base.errors import BadInput
from rig.labels.pages import Paper
from rig.protocol.target import CHECK_BAR_MM
from rig.study.corrections.history import Entry
from rig.study.photos.calibrations import CalibrationView, list_calibrations
from rig.study.photos.captures import view_capture
from rig.study.photos.review import review_queue
from rig.web.dependencies import Signed, TheRig, TheStudy
from rig.web.downloads import saved_as
from rig.web.rendering import Render

CANDIDATES_SHOWN = 4

router = APIRouter(tags=["scale"])


class Calibrating(Signed):
    photo: int | None = Field(None, description="One that is in the study.")
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of one uploaded file.")
    first_day: date | None = Field(None, description="Default: the photo's.")
    last_day: date | None = None
    height_mm: float | None = Field(None, description="Of the target, above the soil.")
    bar_mm: float = Field(CHECK_BAR_MM, description="The check bar's length as printed.")


@router.get("/plants/scale", include_in_schema=False)
def scale_page(render: Render, rig: TheRig, photo: int | None = None) -> Response:
    boxless = [item.capture for item in rig.read(review_queue) if not item.capture.box]
    return render(
        "scale.html",
        calibrations=rig.read(list_calibrations)[::-1],
        entries=rig.read(calibration_entries),
        chosen=None if photo is None else view_capture(rig.study, photo),
        candidates=sorted(boxless, key=lambda capture: -capture.id)[:CANDIDATES_SHOWN],
        bar_mm=CHECK_BAR_MM,
        bar_range_mm=BAR_RANGE_MM,
    )


@router.get("/api/target.pdf", response_class=Response)
def target(paper: Paper = "a4") -> Response:
    """As `rig target`."""
    from rig.labels.target import target_pdf  # it loads OpenCV, which no other page needs

    return Response(target_pdf(paper), headers=saved_as("target.pdf"), media_type="application/pdf")


@router.get("/api/calibrations")
def calibrations(study: TheStudy) -> list[CalibrationView]:
    """As `rig calibrations`."""
    return list_calibrations(study)


@router.post("/api/corrections/calibrate", tags=["corrections"])
def calibrate_scale(study: TheStudy, body: Calibrating) -> Entry:
    """Measure the scale from a photo of the target, in the study or uploaded."""
    uploaded = (Uploads(study).batches / body.batch) if body.batch else None
    try:
        photos: list[Path | int] = [
            *(uploaded.glob("*") if uploaded else ()),
            *(() if body.photo is None else [body.photo]),
        ]
        if len(photos) != 1:
            raise BadInput("Choose one file or give a photo's number, one of the two.")
        options = body.model_dump(include={"first_day", "last_day", "height_mm", "bar_mm"})
        return calibrate(study, body.author(study), photos[0], **options).entry
    finally:
        if uploaded:
            shutil.rmtree(uploaded, ignore_errors=True)
