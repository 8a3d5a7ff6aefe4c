"""What the lens sees and holds sharp, by the formulas of Giselsson et al. (2017)."""

import math
from dataclasses import dataclass

from rig.base.errors import BadInput
from rig.protocol.settings import F_NUMBERS, Settings


@dataclass(frozen=True)
class Optics:
    """Distances run from the sensor plane. `far_mm` and the depth are None when infinite."""

    focal_length_mm: float
    aperture: float
    plant_height_mm: float
    distance_mm: float
    focus_mm: float
    view_angle_wide_deg: float
    view_angle_high_deg: float
    field_width_mm: float
    field_height_mm: float
    px_per_mm: float
    thin_lens_px_per_mm: float
    hyperfocal_mm: float
    near_mm: float
    far_mm: float | None
    depth_of_field_mm: float | None
    box_fits: bool
    box_margin_mm: float  # the least room between a straight, centred rim and the frame's edge
    soil_sharp: bool
    sharp_height_mm: float  # how far above the soil the near limit lies
    plants_sharp: bool
    best_focus_mm: float  # shares the depth between the soil and the tallest plant's top
    aperture_at_best_focus: float | None  # the widest that holds them all; None if none does
    aperture_at_this_focus: float | None


def compute_optics(settings: Settings, focus_mm: float | None = None) -> Optics:
    """Focused on the soil, unless `focus_mm` says otherwise."""
    optics, box = settings.optics, settings.box
    focal, soil = optics.focal_length_mm, optics.distance_mm
    focus = soil if focus_mm is None else focus_mm
    if not 2 * focal < focus < math.inf:
        raise BadInput(f"The focus must lie beyond {2 * focal:g} mm, twice the focal length.")
    top = soil - optics.plant_height_mm

    def hyperfocal(f_number: float) -> float:
        return focal**2 / (optics.circle_of_confusion_mm * f_number)

    def limits(at: float, f_number: float) -> tuple[float, float]:
        h = hyperfocal(f_number)
        return at * (h + focal) / (h + at), at * (h - focal) / (h - at) if at < h else math.inf

    def holds_all(at: float, f_number: float) -> bool:
        near, far = limits(at, f_number)
        return near <= top and far >= soil

    def widest_aperture(at: float) -> float | None:
        return next((float(n) for n in F_NUMBERS if holds_all(at, n)), None)

    near, far = limits(focus, settings.camera.aperture)
    best_focus = 2 * top * soil / (top + soil)
    field_per_sensor_at_rim = (soil - box.rim_height_mm) / focal
    margin = (
        min(
            optics.sensor_width_mm * field_per_sensor_at_rim - box.length_mm,
            optics.sensor_height_mm * field_per_sensor_at_rim - box.width_mm,
        )
        / 2
    )
    return Optics(
        focal_length_mm=focal,
        aperture=settings.camera.aperture,
        plant_height_mm=optics.plant_height_mm,
        distance_mm=soil,
        focus_mm=focus,
        view_angle_wide_deg=math.degrees(2 * math.atan(optics.sensor_width_mm / (2 * focal))),
        view_angle_high_deg=math.degrees(2 * math.atan(optics.sensor_height_mm / (2 * focal))),
        field_width_mm=optics.sensor_width_mm * soil / focal,
        field_height_mm=optics.sensor_height_mm * soil / focal,
        px_per_mm=optics.px_per_mm,
        thin_lens_px_per_mm=optics.px_per_mm * soil / (soil - focal),
        hyperfocal_mm=hyperfocal(settings.camera.aperture),
        near_mm=near,
        far_mm=far if math.isfinite(far) else None,
        depth_of_field_mm=far - near if math.isfinite(far) else None,
        box_fits=margin >= 0,
        box_margin_mm=margin,
        soil_sharp=near <= soil <= far,
        sharp_height_mm=max(soil - near, 0),
        plants_sharp=holds_all(focus, settings.camera.aperture),
        best_focus_mm=best_focus,
        aperture_at_best_focus=widest_aperture(best_focus),
        aperture_at_this_focus=widest_aperture(focus),
    )
