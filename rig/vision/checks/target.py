"""The scale, from a photo of the printed target."""

import math

import cv2
import numpy as np

from rig.protocol.exposure_checks import exposure_problems
from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Fault, rejects
from rig.protocol.settings import Settings
from rig.protocol.target import (
    MARGIN_MARKERS,
    MARKER_MM,
    SQUARE_MM,
    SQUARES,
    TargetSight,
)
from rig.vision.checks.markers import DICTIONARY, LEAST_MARKERS
from rig.vision.checks.sharpness import measure_blur_mm
from rig.vision.files.header import Header, read_header
from rig.vision.files.pixels import decode_grey
from rig.vision.picture import Floats, Picture, power_of_two_below

MAX_TILT_DEG = 1.2  # an edge lifted this much raises the middle enough to add 0.2 %
MAX_BEND_MM = 0.12  # how far the corners may lie from a flat grid, as a root mean square
LEAST_SEEN = 0.95
_WORK_PX_PER_MM = 5

_NO_TARGET = rejects(
    "no_target", "There is no scale target in the photo. Print the target, and lay it in."
)
_BLURRED = rejects(
    "target_blurred", "The photo is blurred. Let go of the rig, check the focus, and retake."
)
_HIDDEN = rejects(
    "target_hidden",
    "Part of the target is hidden, in glare or outside the photo. Clear and centre it, and retake.",
)
_BENT = rejects("target_bent", "The target is not flat. Glue it to card, and retake.")


def measure_target(data: bytes, settings: Settings) -> TargetSight:
    """Raises a Fault unless the photo can give the scale of this rig's photos."""
    header = read_header(data)
    _check_camera(header, settings)
    optics = settings.optics
    reduction = min(8, power_of_two_below(optics.px_per_mm / _WORK_PX_PER_MM))
    grey = decode_grey(data, header, reduction)
    board = cv2.aruco.CharucoBoard(SQUARES, SQUARE_MM, MARKER_MM, DICTIONARY)
    corners, corner_ids, _, marker_ids = cv2.aruco.CharucoDetector(board).detectBoard(grey)
    markers = set() if marker_ids is None else set(np.ravel(marker_ids).tolist())

    blur_mm = measure_blur_mm(Picture(grey, optics.px_per_mm / reduction), None)
    blurred = blur_mm is not None and blur_mm > settings.picture.max_blur_mm
    if len(markers) < LEAST_MARKERS:
        raise Fault(_BLURRED if blurred else _NO_TARGET)
    if blurred:
        raise Fault(_BLURRED)
    printed = np.reshape(board.getChessboardCorners(), (-1, 3))[:, :2].astype(float)
    if corner_ids is None or len(corner_ids) < LEAST_SEEN * len(printed):
        raise Fault(_HIDDEN)
    on_sheet = (printed - printed.mean(axis=0))[np.ravel(corner_ids)]
    in_photo = np.reshape(corners, (-1, 2)).astype(float) * reduction
    px_per_mm, tilt_deg = _fit(on_sheet, in_photo, optics.px_per_mm * optics.distance_mm)
    return TargetSight(px_per_mm, not markers.isdisjoint(MARGIN_MARKERS), tilt_deg)


def _check_camera(header: Header, settings: Settings) -> None:
    """Exposure does not change the scale; the lens and the size of the photo do."""
    facts = PhotoFacts(
        header.width_px, header.height_px, header.exif, (), False, False, None, None, None
    )
    changes_scale = ("wrong_size", "wrong_focal_length")
    if found := [p for p in exposure_problems(facts, settings) if p.code in changes_scale]:
        raise Fault(*found)


def _fit(on_sheet: Floats, in_photo: Floats, focal_length_px: float) -> tuple[float, float]:
    """The scale at the board's middle, and the tilt that its perspective shows."""
    homography = np.asarray(cv2.findHomography(on_sheet, in_photo)[0])
    middle, perspective = homography[:2, 2], homography[2, :2]
    # Along the check bar only: a printer's paper feed can stretch the other direction.
    px_per_mm = float(np.linalg.norm(homography[:2, 0] - middle * perspective[0]))
    fitted = cv2.perspectiveTransform(on_sheet[None], homography)[0]
    if np.sqrt(((fitted - in_photo) ** 2).sum(axis=1).mean()) > MAX_BEND_MM * px_per_mm:
        raise Fault(_BENT)
    slope = float(np.linalg.norm(perspective)) * focal_length_px / px_per_mm
    tilt_deg = math.degrees(math.asin(min(slope, 1)))
    if tilt_deg > MAX_TILT_DEG:
        message = f"Target and camera are {tilt_deg:.1f}° out of level. Level both, and retake."
        raise Fault(rejects("target_tilted", message))
    return px_per_mm, tilt_deg
