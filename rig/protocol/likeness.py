"""The settings under which photos like a given one are at home."""

import math
from typing import Any

from rig.protocol.exposure_checks import missing_exposure, shutter_text
from rig.protocol.facts import Exif, PhotoFacts
from rig.protocol.profiles import is_eos, profile_of, same_model
from rig.protocol.settings import OpticsSettings, Settings
from rig.protocol.target import scale_at_soil

SAME_DISTANCE = 0.06  # the thin-lens and pinhole equations differ by 0.05, so a tape may be right
BLUR_ALLOWANCE = 2


def camera_changes(
    exif: Exif, size_px: tuple[int, int], settings: Settings
) -> dict[str, dict[str, Any]]:
    """The camera, its lens and its picture size."""
    short, long = sorted(size_px)
    optics = {"image_width_px": long, "image_height_px": short} | _sensor(
        exif, long / short, settings
    )
    if exif.focal_length_mm:
        optics["focal_length_mm"] = round(exif.focal_length_mm, 2)
    model = exif.camera or ("unknown camera" if exif.focal_length_mm else "")
    return {"camera": {"model": model}, "optics": optics}


def exposure_changes(exif: Exif) -> dict[str, Any]:
    """For `[camera]`. Empty unless the photo records it all."""
    if missing_exposure(exif) or not (exif.exposure_s and exif.f_number):
        return {}
    return {
        "iso": exif.iso,
        "shutter": shutter_text(exif.exposure_s),
        "aperture": round(exif.f_number, 2),
        "flash": exif.flash_fired,
    }


def can_hold_exposure(exif: Exif) -> bool:
    """The station holds an EOS's. Another camera on automatic would fail with every photo."""
    return not exif.automatic or is_eos(exif.camera or "")


def distance_for(px_per_mm: float, optics: OpticsSettings) -> float:
    """At which the nominal scale would be this."""
    return optics.distance_mm * optics.px_per_mm / px_per_mm


def measured_optics(rim_px_per_mm: float, settings: Settings) -> tuple[float, float]:
    """The scale at the soil, and the distance to record."""
    optics, rim_mm = settings.optics, settings.box.rim_height_mm
    distance = distance_for(rim_px_per_mm, optics) + rim_mm
    if math.isclose(distance, optics.distance_mm, rel_tol=SAME_DISTANCE):
        distance = optics.distance_mm
    there = optics.model_copy(update={"distance_mm": distance})
    return scale_at_soil(rim_px_per_mm, rim_mm, there), round(distance)


def blur_limit_mm(facts: PhotoFacts, settings: Settings) -> float:
    """With no rim, nothing says how large a pixel is, so the example sets the limit."""
    allowed = min(round(BLUR_ALLOWANCE * (facts.blur_mm or 0), 2), 10)
    return max(allowed, settings.picture.max_blur_mm)


def _sensor(exif: Exif, shape: float, settings: Settings) -> dict[str, float]:
    optics, model = settings.optics, exif.camera or ""
    if same_model(model, settings.camera.model):
        width = optics.sensor_width_mm
    elif known := profile_of(model).sensor_mm:
        width = known[0]
    elif exif.sensor_diagonal_mm and 1.5 < exif.sensor_diagonal_mm < 100:
        width = round(exif.sensor_diagonal_mm / math.hypot(1, 1 / shape), 1)
    else:  # a phone's lens before the old sensor would make a tray metres wide, so keep the view
        zoom = (exif.focal_length_mm or optics.focal_length_mm) / optics.focal_length_mm
        width = min(max(round(optics.sensor_width_mm * zoom, 2), 1), 100)
    if width == optics.sensor_width_mm and math.isclose(
        width / shape, optics.sensor_height_mm, rel_tol=0.02
    ):
        return {}
    spot = optics.circle_of_confusion_mm * width / optics.sensor_width_mm
    return {
        "sensor_width_mm": width,
        "sensor_height_mm": max(round(width / shape, 1), 1),
        "circle_of_confusion_mm": min(max(round(spot, 4), 0.001), 0.2),
    }
