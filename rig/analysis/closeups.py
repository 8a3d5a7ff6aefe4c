"""Single photos and single plants, for pages. No photo is decoded for them."""

from dataclasses import dataclass

from rig.analysis.measurements import measured_so_far
from rig.analysis.pipeline.inputs import read_snapshot
from rig.analysis.pipeline.run import followed_until
from rig.analysis.plants.rows import (
    BoxMeasurement,
    MaskedPlant,
    PlantMeasurement,
    measure_box,
)
from rig.protocol.problems import Problem
from rig.protocol.state import State
from rig.study.folder import StudyFolder
from rig.study.photos.captures import view_capture
from rig.vision.plants.types import PlantMap

CROP_MARGIN = 1.2
LEAST_CROP_MM = 15.0
VIEW_MARGIN = 0.04


@dataclass(frozen=True)
class OutlinedPhoto:
    width_px: int
    height_px: int
    view: tuple[int, int, int, int]  # x, y, width, height: the soil and all that leans over it
    totals: BoxMeasurement
    plants: list[MaskedPlant]
    doubt: Problem | None  # why its measurements are withheld
    pose: list[tuple[float, float]]  # a turn and a shift, as complex numbers: to mm in the box


@dataclass(frozen=True)
class PlantDay:
    measurement: PlantMeasurement
    crop: tuple[int, int, int, int]  # x, y, width, height: a square within the photo


def outlined_photo(study: StudyFolder, capture_id: int) -> OutlinedPhoto | None:
    """None unless the photo is accepted and measured."""
    capture = view_capture(study, capture_id)
    if capture.box is None or capture.state is not State.ACCEPTED:
        return None
    snapshot = read_snapshot(study, [capture.box])
    boxes = [
        measure_box(
            own, followed_until(study, own, capture_id, {capture_id}), snapshot.calibrations
        )
        for own in snapshot.boxes
    ]
    for photo in (photo for box in boxes for photo in box.photos):
        if photo.capture.id == capture_id and photo.shapes:
            found = photo.shapes.found
            size = found.width_px, found.height_px
            pose = [(part.real, part.imag) for part in photo.pose]
            return OutlinedPhoto(*size, _view(found), photo.totals, photo.plants, photo.doubt, pose)
    return None


def _view(found: PlantMap) -> tuple[int, int, int, int]:
    corners = list(found.soil or ((0, 0), (found.width_px, found.height_px)))
    for x, y, width, height in (plant.bbox for plant in found.plants):
        corners += [(x, y), (x + width, y + height)]
    xs, ys = zip(*corners, strict=True)
    margin = VIEW_MARGIN * (max(xs) - min(xs))
    left, right = max(0, min(xs) - margin), min(found.width_px, max(xs) + margin)
    top, bottom = max(0, min(ys) - margin), min(found.height_px, max(ys) + margin)
    return round(left), round(top), round(right - left), round(bottom - top)


def plant_days(study: StudyFolder, box: int, plant: int) -> list[PlantDay]:
    """One plant through its days. While it is told apart, its crops show the same millimetres."""
    rows = [p for p in measured_so_far(study, [box]).plants if plant in p.numbers]
    alone = [row for row in rows if row.apart] or rows
    side_mm = max([LEAST_CROP_MM, *(CROP_MARGIN * max(r.bbox[2:]) / r.px_per_mm for r in alone)])
    days = []
    for row in rows:
        photo = view_capture(study, row.capture)
        photo_width, photo_height = photo.width_px or 0, photo.height_px or 0
        x, y, width, height = row.bbox
        side = min(max(round(side_mm * row.px_per_mm), width, height), photo_width, photo_height)
        left = min(max(0, x + (width - side) // 2), photo_width - side)
        top = min(max(0, y + (height - side) // 2), photo_height - side)
        days.append(PlantDay(row, (left, top, side, side)))
    return days
