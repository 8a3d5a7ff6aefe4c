"""Growth curves, of each box and of each species."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from statistics import fmean

from rig.analysis.plants.rows import BoxMeasurement
from rig.study.db.models import Box


@dataclass(frozen=True)
class GrowthPoint:
    age_days: int  # since the box's emergence, or else since its first green
    area_per_plant_mm2: float
    green_cover: float
    boxes: int  # how many it is the mean of

    @property
    def cover_percent(self) -> float:
        return 100 * self.green_cover


@dataclass(frozen=True)
class BoxCurve:
    box: int
    species: str
    days: list[BoxMeasurement]
    points: list[GrowthPoint]


@dataclass(frozen=True)
class SpeciesGrowth:
    species: str
    age_days: int  # since emergence, or else since the box's first green
    boxes: int
    area_mm2: float  # the mean for a plant: first within each box, then over the boxes


def growth_rows(boxes: Mapping[int, Box], days: Iterable[BoxMeasurement]) -> list[SpeciesGrowth]:
    """`days` are in order of box."""
    curves = (box_curve(boxes[box], list(own)) for box, own in groupby(days, attrgetter("box")))
    return [
        SpeciesGrowth(species, point.age_days, point.boxes, round(point.area_per_plant_mm2, 2))
        for species, points in species_curves(curves).items()
        for point in points
    ]


def box_curve(box: Box, days: list[BoxMeasurement]) -> BoxCurve:
    green = [day for day in days if day.count]
    points = [
        GrowthPoint(
            (day.day - (box.emerged_on or green[0].day)).days,
            day.area_mm2 / day.count,
            day.green_cover,
            1,
        )
        for day in green
    ]
    return BoxCurve(box.number, box.species, days, points)


def species_curves(curves: Iterable[BoxCurve]) -> dict[str, list[GrowthPoint]]:
    points: dict[str, dict[int, list[GrowthPoint]]] = defaultdict(lambda: defaultdict(list))
    for curve in curves:
        for point in curve.points:
            points[curve.species][point.age_days].append(point)
    return {
        species: [
            GrowthPoint(
                age,
                fmean(point.area_per_plant_mm2 for point in same),
                fmean(point.green_cover for point in same),
                len(same),
            )
            for age, same in sorted(by_age.items())
        ]
        for species, by_age in points.items()
    }
