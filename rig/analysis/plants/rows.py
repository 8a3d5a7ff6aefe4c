"""Tracked days turned into rows: the scale and people's edits are applied here, on reading."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any

from rig.analysis.pipeline.inputs import BoxPhotos
from rig.analysis.pipeline.jobs import VERSION, PhotoJob, said_of
from rig.analysis.plants.days import Day, IdentityDoubt, PlantIdentity, Shapes, Sighting, Tracked
from rig.analysis.plants.drawn import MaskOrigin
from rig.analysis.plants.edits import Edits
from rig.analysis.plants.flaws import flaws_of
from rig.analysis.plants.plausibility import Reading, Sceptic, Withholding
from rig.analysis.plants.spots import heart_of
from rig.protocol.problems import Problem
from rig.study.db.models import Calibration, Dismissal
from rig.study.photos.calibrations import Scale, ScaleSource, scale_of
from rig.study.photos.captures import CaptureView
from rig.vision.plants.leaf_colour import LeafColour
from rig.vision.plants.types import Method, Plant

LABEL_MM = 4
COLOUR_COLUMNS = (*LeafColour._fields, "hue_deg")


class AgeFrom(StrEnum):
    EMERGENCE = "emergence"  # as recorded for the box
    FIRST_GREEN = "first_green"  # its first photo with a plant


@dataclass(frozen=True, slots=True)
class PlantMeasurement:
    """One plant on one day. Positions are in the photo's stored pixels."""

    capture: int
    box: int
    species: str
    day: date
    age_days: int | None  # None before the first green, if no emergence is recorded
    age_from: AgeFrom
    plant: int  # its number within the box, the same on every day
    sure: bool
    doubt: IdentityDoubt | None
    merged_with: tuple[int, ...]  # plants that lie hidden under it
    mark: Dismissal | None
    mask_origin: MaskOrigin
    area_mm2: float
    width_mm: float
    perimeter_mm: float
    hull_area_mm2: float
    red: float
    green: float
    blue: float
    lab_l: float
    lab_a: float
    lab_b: float
    hue_deg: float
    green_share: float
    yellow_share: float
    red_share: float
    brown_share: float
    touching: bool
    border_share: float  # of its outline, which lies against another plant
    leaves_frame: bool
    x_px: float
    y_px: float
    bbox: tuple[int, int, int, int]  # x, y, width, height
    px_per_mm: float
    scale_source: ScaleSource
    method: Method
    version: str
    withheld: Withholding | None = None

    @property
    def numbers(self) -> tuple[int, ...]:
        """Of every plant within this outline."""
        return self.plant, *self.merged_with

    @property
    def apart(self) -> bool:
        """Its mask can be taken for one plant."""
        return not (self.doubt and self.doubt.inseparable)


@dataclass(frozen=True, slots=True)
class BoxMeasurement:
    """One box on one day, without its marked plants."""

    capture: int
    box: int
    species: str
    day: date
    age_days: int | None
    age_from: AgeFrom
    count: int  # hidden plants too; a speck or a loose leaf only if a later photo bears it out
    unsure: int  # how many of those have an unsure identity
    marked: int
    area_mm2: float
    green_cover: float  # the share of the soil under plants
    growth_rate_per_day: float | None  # relative: of ln(area) since the box's last photo
    lab_l: float | None  # these are its plants' colours, weighted by their areas
    lab_a: float | None
    lab_b: float | None
    hue_deg: float | None
    green_share: float | None
    yellow_share: float | None
    red_share: float | None
    brown_share: float | None
    registered: bool
    px_per_mm: float
    scale_source: ScaleSource
    method: Method
    version: str
    withheld: Withholding | None = None


@dataclass(frozen=True)
class Failure:
    """A photo that gives no numbers, or none to use."""

    capture: int
    box: int
    problem: Problem

    @property
    def waits(self) -> bool:
        return self.problem.code != Withholding.DISTRUSTED


@dataclass(frozen=True)
class MaskedPlant:
    measurement: PlantMeasurement
    shape: Plant  # its bbox, its mask (unpacked on demand) and its traits in pixels
    outlines: list[list[list[int]]]  # a polygon for each part, in the photo's pixels

    @property
    def label_at(self) -> tuple[int, int]:
        """Above it, which hides none of it; or on it, where that could be a neighbour."""
        if self.shape.touching:
            return heart_of(self.shape)
        x, y = min((point for part in self.outlines for point in part), key=lambda at: at[1])
        return x, y - round(LABEL_MM * self.measurement.px_per_mm)


@dataclass(frozen=True)
class MeasuredPhoto:
    """Its plants are made on demand, since an overview needs only totals."""

    capture: CaptureView
    scale: Scale
    totals: BoxMeasurement
    doubt: Problem | None  # why it is withheld
    pose: tuple[complex, complex]  # from pixels to mm in the box
    shapes: Shapes | None  # if they were asked for
    _finds: list[tuple[Sighting, Dismissal | None]]
    _shared: dict[str, Any]  # the columns that are the same in each of its rows

    @property
    def unmarked(self) -> list[PlantIdentity]:
        return [seen.identity for seen, mark in self._finds if not mark]

    @cached_property
    def rows(self) -> list[PlantMeasurement]:
        """In order of number, dismissed ones too."""
        finds = sorted(self._finds, key=lambda find: find[0].identity.number)
        return [_plant(seen, mark, self.scale, self._shared) for seen, mark in finds]

    @cached_property
    def plants(self) -> list[MaskedPlant]:
        """The rows with their shapes."""
        assert self.shapes
        found, outlines = self.shapes.found.plants, self.shapes.outlines
        places = {seen.identity.number: index for index, (seen, _) in enumerate(self._finds)}
        return [
            MaskedPlant(row, found[places[row.plant]], json.loads(outlines[places[row.plant]]))
            for row in self.rows
        ]


@dataclass(frozen=True)
class MeasuredBox:
    box: int
    photos: list[MeasuredPhoto]  # oldest first
    failures: list[Failure]
    pending: list[int]  # photos not measured yet
    edits: Edits
    stale: bool  # photos are pending, or what people have said may change its later days

    @property
    def believed(self) -> list[MeasuredPhoto]:
        return [photo for photo in self.photos if not photo.doubt]

    @property
    def withheld(self) -> list[Failure]:
        return [Failure(p.capture.id, self.box, p.doubt) for p in self.photos if p.doubt]


@dataclass(frozen=True)
class _Scaled(Reading):
    photo: CaptureView
    scale: Scale


def measure_box(
    series: BoxPhotos, tracked: Tracked, calibrations: Sequence[Calibration]
) -> MeasuredBox:
    edits, pairs = Edits(series, tracked), zip(series.photos, tracked.days, strict=False)
    return MeasuredBox(
        series.box,
        list(_measure_photos(series, tracked, calibrations, edits)),
        [Failure(photo.id, series.box, day.failure) for photo, day in pairs if day.failure],
        [photo.id for photo in series.photos[len(tracked.days) :]],
        edits,
        len(tracked.days) < len(series.jobs)
        or (bool(series.jobs) and tracked.said != said_of(series.days)),
    )


def _measure_photos(
    series: BoxPhotos, tracked: Tracked, calibrations: Sequence[Calibration], edits: Edits
) -> Iterator[MeasuredPhoto]:
    if not series.jobs:
        return
    settings, previous = series.jobs[0].recipe.settings, None
    sceptic, birthday = Sceptic(series.jobs[0].ground), series.emerged_on
    borne_out = {
        seen.identity.number
        for day in tracked.days
        for seen in day.plants
        if day.heeded and not seen.identity.provisional
    }
    for position, day in enumerate(tracked.days):
        if day.failure:
            continue
        photo, job = series.photos[position], series.jobs[position]
        scale = scale_of(photo, calibrations, settings)
        assert scale
        finds = [(seen, edits.dismissal(photo.id, seen.identity.number)) for seen in day.plants]
        kept = [seen for seen, mark in finds if not mark]
        counted = [
            who
            for who in (seen.identity for seen in day.plants)
            if not who.provisional or who.number in borne_out
            for number in (who.number, *who.merged_with)
            if not edits.dismissal(photo.id, number)
        ]
        area_px = sum(seen.area_px for seen in kept)
        flaw, area_mm2 = next(flaws_of(photo, scale), None), area_px / scale.px_per_mm**2
        now = _Scaled(photo.id, photo.taken_at, flaw, len(counted), area_mm2, photo, scale)
        doubt = sceptic.doubt(now, series.judged.get(photo.id))
        if now.count and not (birthday or doubt):
            birthday = photo.session
        shared: dict[str, Any] = {
            "capture": photo.id,
            "box": series.box,
            "species": photo.species,
            "day": photo.session,
            "age_days": (photo.session - birthday).days if birthday else None,
            "age_from": AgeFrom.EMERGENCE if series.emerged_on else AgeFrom.FIRST_GREEN,
            "px_per_mm": round(scale.px_per_mm, 4),
            "scale_source": scale.source,
            "method": job.recipe.method,
            "version": VERSION,
            "withheld": Withholding(doubt.code) if doubt else None,
        }
        totals = BoxMeasurement(
            count=now.count,
            unsure=sum(bool(doubt or who.doubt) for who in counted),
            marked=len(finds) - len(kept),
            area_mm2=round(now.area_mm2, 2),
            green_cover=round(_cover(day, job, area_px, now.area_mm2), 5),
            growth_rate_per_day=_growth_rate(previous, now) if previous else None,
            registered=day.registered,
            **_colour_columns(_mean_colour(kept, area_px) if area_px else None),
            **shared,
        )
        previous = previous if doubt else now
        shapes = tracked.shapes.get(position)
        yield MeasuredPhoto(photo, scale, totals, doubt, day.pose, shapes, finds, shared)


def _plant(
    seen: Sighting, mark: Dismissal | None, scale: Scale, shared: dict[str, Any]
) -> PlantMeasurement:
    mm, identity = 1 / scale.px_per_mm, seen.identity
    red, green, blue = seen.mean_rgb
    return PlantMeasurement(
        plant=identity.number,
        sure=identity.doubt is None and not shared["withheld"],
        doubt=identity.doubt,
        merged_with=identity.merged_with,
        mark=mark,
        mask_origin=identity.origin,
        area_mm2=round(seen.area_px * mm**2, 2),
        width_mm=round(seen.width_px * mm, 2),
        perimeter_mm=round(seen.perimeter_px * mm, 2),
        hull_area_mm2=round(seen.hull_area_px * mm**2, 2),
        red=round(red, 1),
        green=round(green, 1),
        blue=round(blue, 1),
        touching=seen.touching,
        border_share=seen.border,
        leaves_frame=seen.leaves_frame,
        x_px=round(seen.centroid[0], 1),
        y_px=round(seen.centroid[1], 1),
        bbox=seen.bbox,
        **_colour_columns(seen.colour),
        **shared,
    )


def _colour_columns(colour: LeafColour | None) -> dict[str, Any]:
    if colour is None:
        return dict.fromkeys(COLOUR_COLUMNS)
    return colour._asdict() | {"hue_deg": round(colour.hue_deg, 1)}


def _mean_colour(plants: Sequence[Sighting], area_px: int) -> LeafColour:
    areas, columns = (
        [seen.area_px for seen in plants],
        zip(*(s.colour for s in plants), strict=True),
    )
    return LeafColour(*(round(math.sumprod(areas, values) / area_px, 4) for values in columns))


def _cover(day: Day, job: PhotoJob, area_px: int, area_mm2: float) -> float:
    if day.green_cover is not None and area_px:
        return day.green_cover * area_px / sum(seen.area_px for seen in day.plants)
    return min(1, area_mm2 / job.recipe.settings.box.soil_mm2)


def _growth_rate(before: _Scaled, now: _Scaled) -> float | None:
    days = now.days_since(before)
    if not (now.area_mm2 and before.area_mm2 and days > 0):
        return None
    ratio = now.area_mm2 / before.area_mm2
    if now.scale.source is not before.scale.source:  # another way to the scale is no growth
        scales = now.photo.rim_px_per_mm, before.photo.rim_px_per_mm
        new, old = scales if all(scales) else (now.photo.px_per_mm, before.photo.px_per_mm)
        assert new and old
        ratio *= (now.scale.px_per_mm / before.scale.px_per_mm * old / new) ** 2
    return round(math.log(ratio) / days, 4)
