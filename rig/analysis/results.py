"""Records turned into measurements: the scale and people's marks are applied here, on reading."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from rig.analysis.records import VERSION, Day, Doubt, Job, Sighting
from rig.analysis.snapshot import BoxPhotos, Snapshot
from rig.base.errors import RigError
from rig.protocol.problems import Problem
from rig.study.db.models import Mark, PlantMark
from rig.study.photos.calibrations import Scale, ScaleSource, scale_of
from rig.study.photos.captures import CaptureView
from rig.vision.plants.types import Method, Plant

MARK_REACH_MM = 2.0
SECONDS_A_DAY = 86_400


@dataclass(frozen=True, slots=True)
class PlantMeasurement:
    """One plant on one day. Positions are in the photo's stored pixels."""

    capture: int
    box: int
    species: str
    day: date
    plant: int  # its number within the box, the same on every day
    sure: bool
    doubt: Doubt | None
    merged_with: tuple[int, ...]  # other plants within this outline
    mark: Mark | None
    area_mm2: float
    width_mm: float
    perimeter_mm: float
    hull_area_mm2: float
    red: float
    green: float
    blue: float
    touching: bool
    leaves_frame: bool
    x_px: float
    y_px: float
    bbox: tuple[int, int, int, int]  # x, y, width, height
    px_per_mm: float
    scale_source: ScaleSource
    method: Method
    version: str

    @property
    def numbers(self) -> tuple[int, ...]:
        """Of every plant within this outline."""
        return self.plant, *self.merged_with

    @property
    def alone(self) -> bool:
        return not (self.touching or self.merged_with)


@dataclass(frozen=True, slots=True)
class BoxMeasurement:
    """One box on one day, without its marked plants."""

    capture: int
    box: int
    species: str
    day: date
    count: int  # plants that have grown together count one each, and specks and loose leaves none
    unsure: int  # how many of those have an unsure identity
    marked: int
    area_mm2: float
    green_cover: float  # the share of the soil under plants
    growth_rate_per_day: float | None  # relative: of ln(area) since the box's last photo
    registered: bool
    px_per_mm: float
    scale_source: ScaleSource
    method: Method
    version: str


@dataclass(frozen=True)
class Failure:
    capture: int
    box: int
    problem: Problem


@dataclass
class Measurements:
    """In order of box, day and plant."""

    plants: list[PlantMeasurement] = field(default_factory=list)
    boxes: list[BoxMeasurement] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    pending: list[int] = field(default_factory=list)  # photos not measured yet


@dataclass(frozen=True)
class MeasuredPhoto:
    capture: CaptureView
    job: Job
    scale: Scale
    totals: BoxMeasurement
    _finds: list[tuple[Sighting, Mark | None]]
    _shared: dict[str, Any]  # the columns that are the same in each of its rows

    @cached_property
    def plants(self) -> list[PlantMeasurement]:
        """In the order of its findings. Made on demand, since an overview needs only totals."""
        return [_plant(seen, mark, self.scale, self._shared) for seen, mark in self._finds]


class RecordLost(RigError):
    """A photo's findings were deleted or damaged after its box was computed."""

    def __str__(self) -> str:
        return "The files in derived/ changed while they were being read. Try again."


def measure_photos(
    snapshot: Snapshot, series: BoxPhotos, days: Sequence[Day]
) -> Iterator[MeasuredPhoto]:
    """Those of the box's photos that `days` reaches, except the ones that failed."""
    triples = zip(series.photos, series.jobs, days, strict=False)
    good = [(photo, job, day) for photo, job, day in triples if not day.failure]
    marks = _Marks()
    for photo, job, day in good:
        for mark, index in marked_finds(snapshot, photo, job):
            marks.add(photo, day.plants[index], mark.mark)
    previous = None
    for photo, job, day in good:
        scale = scale_of(photo, snapshot.calibrations)
        assert scale
        shared: dict[str, Any] = {
            "capture": photo.id,
            "box": series.box,
            "species": photo.species,
            "day": photo.session,
            "px_per_mm": round(scale.px_per_mm, 4),
            "scale_source": scale.source,
            "method": job.recipe.method,
            "version": VERSION,
        }
        finds = [(seen, marks.on(photo, seen)) for seen in day.plants]
        kept = [seen for seen, mark in finds if not mark]
        counted = [seen for seen in kept if not seen.identity.provisional]
        area_px = sum(seen.area_px for seen in kept)
        area_mm2 = area_px / scale.px_per_mm**2
        totals = BoxMeasurement(
            count=sum(map(marks.count, counted)),
            unsure=sum(marks.count(seen) for seen in counted if seen.identity.doubt),
            marked=len(finds) - len(kept),
            area_mm2=round(area_mm2, 2),
            green_cover=round(_cover(day, job, area_px, area_mm2), 5),
            growth_rate_per_day=_growth_rate(previous, photo, area_px, scale),
            registered=day.registered,
            **shared,
        )
        previous = (photo, area_px, scale)
        yield MeasuredPhoto(photo, job, scale, totals, finds, shared)


def marked_finds(snapshot: Snapshot, photo: CaptureView, job: Job) -> list[tuple[PlantMark, int]]:
    """Each of the photo's marks with the find that it points at. It may point at none."""
    if photo.id not in snapshot.marks:
        return []
    if (findings := snapshot.store.findings(job)) is None:
        raise RecordLost
    pairs = ((m, find_at(findings.found.plants, m.x, m.y, job)) for m in snapshot.marks[photo.id])
    return [(mark, index) for mark, index in pairs if index is not None]


def find_at(plants: Sequence[Plant], x: int, y: int, job: Job) -> int | None:
    """The nearest find within reach of this pixel."""
    reach = MARK_REACH_MM * (job.px_per_mm or 0)
    distances = {}
    for index, plant in enumerate(plants):
        left, top, width, height = plant.bbox
        if left - reach <= x <= left + width + reach and top - reach <= y <= top + height + reach:
            rows, columns = np.nonzero(plant.mask)
            distances[index] = float(np.hypot(columns + left - x, rows + top - y).min())
    return min(
        (i for i, d in distances.items() if d <= reach), key=distances.__getitem__, default=None
    )


class _Marks:
    """A mark follows its plant through the days, if it was set where the identity is sure."""

    def __init__(self) -> None:
        self._by_plant: dict[int, Mark] = {}
        self._by_sighting: dict[tuple[int, int], Mark] = {}

    def add(self, photo: CaptureView, seen: Sighting, mark: Mark) -> None:
        self._by_sighting[photo.id, seen.identity.number] = mark
        if not seen.identity.doubt:
            self._by_plant[seen.identity.number] = mark

    def on(self, photo: CaptureView, seen: Sighting) -> Mark | None:
        """A weed that has grown together with a sown plant does not take that plant with it."""
        number = seen.identity.number
        followed = None if self.count(seen) else self._by_plant[number]
        return self._by_sighting.get((photo.id, number), followed)

    def count(self, seen: Sighting) -> int:
        numbers = (seen.identity.number, *seen.identity.merged_with)
        return sum(number not in self._by_plant for number in numbers)


def _plant(
    seen: Sighting, mark: Mark | None, scale: Scale, shared: dict[str, Any]
) -> PlantMeasurement:
    mm, identity = 1 / scale.px_per_mm, seen.identity
    red, green, blue = seen.mean_rgb
    return PlantMeasurement(
        plant=identity.number,
        sure=identity.doubt is None,
        doubt=identity.doubt,
        merged_with=identity.merged_with,
        mark=mark,
        area_mm2=round(seen.area_px * mm**2, 2),
        width_mm=round(seen.width_px * mm, 2),
        perimeter_mm=round(seen.perimeter_px * mm, 2),
        hull_area_mm2=round(seen.hull_area_px * mm**2, 2),
        red=round(red, 1),
        green=round(green, 1),
        blue=round(blue, 1),
        touching=seen.touching,
        leaves_frame=seen.leaves_frame,
        x_px=round(seen.centroid[0], 1),
        y_px=round(seen.centroid[1], 1),
        bbox=seen.bbox,
        **shared,
    )


def _cover(day: Day, job: Job, area_px: int, area_mm2: float) -> float:
    if day.green_cover is not None and area_px:
        return day.green_cover * area_px / sum(seen.area_px for seen in day.plants)
    return min(1, area_mm2 / job.recipe.settings.box.soil_mm2)


def _growth_rate(
    previous: tuple[CaptureView, int, Scale] | None,
    photo: CaptureView,
    area_px: int,
    scale: Scale,
) -> float | None:
    if previous is None or not (area_px and previous[1]):
        return None
    before, area_before, scale_before = previous
    days = (photo.taken_at - before.taken_at).total_seconds() / SECONDS_A_DAY
    enlarged = scale.px_per_mm / scale_before.px_per_mm
    if scale.source is not scale_before.source and photo.px_per_mm and before.px_per_mm:
        enlarged = photo.px_per_mm / before.px_per_mm  # the first calibration is no growth
    return round(math.log(area_px / area_before / enlarged**2) / days, 4) if days > 0 else None
