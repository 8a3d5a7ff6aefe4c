"""What in a photo makes any measurement of it doubtful."""

import math
from collections.abc import Iterator

from rig.analysis.plants.plausibility import Withholding
from rig.protocol.picture_checks import COLOUR_CODES
from rig.protocol.problems import Problem, warns
from rig.study.photos.calibrations import Scale, ScaleSource
from rig.study.photos.captures import CaptureView

SCALES_AGREE = 0.06


def flaws_of(photo: CaptureView, scale: Scale) -> Iterator[Problem]:
    codes = {problem.code for problem in photo.problems}
    if codes & COLOUR_CODES:
        yield warns(Withholding.POOR_COLOUR, "Its colours are too poor to find plants by.")
    if not photo.rim_px_per_mm:
        if codes & {"wrong_size", "wrong_focal_length"}:
            message = "Its size or lens is not the study's, and no rim gives its scale."
            yield warns(Withholding.UNSURE_SCALE, message)
    elif scale.source is ScaleSource.CALIBRATED and not math.isclose(
        photo.rim_px_per_mm, scale.px_per_mm, rel_tol=SCALES_AGREE
    ):
        yield warns(
            Withholding.UNSURE_SCALE,
            f"Its rim gives {photo.rim_px_per_mm:.2f} px/mm, and the calibration "
            f"{scale.px_per_mm:.2f}. Calibrate again, or check the box's size in rig.toml.",
        )
