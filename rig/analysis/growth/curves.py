"""Each box's curve, which can be read at the ages at which other boxes were photographed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import exp, log
from operator import attrgetter
from statistics import fmean

from rig.analysis.growth.interpolation import interpolated
from rig.analysis.plants.rows import AgeFrom, BoxMeasurement

LONGEST_GAP_DAYS = 14
LEAST_COVER = 1e-6  # a speck's is rounded to 0


@dataclass(frozen=True)
class GrowthPoint:
    age_days: int
    area_per_plant_mm2: float
    green_cover: float
    green_share: float
    boxes: int = 1  # how many it is the mean of


@dataclass(frozen=True)
class BoxCurve:
    box: int
    species: str
    days: list[BoxMeasurement]
    points: list[GrowthPoint]  # of the days with plants

    def at(self, age: int) -> GrowthPoint | None:
        """Read between two of its photos. Beyond them nothing is said."""
        place = bisect_left(self.points, age, key=attrgetter("age_days"))
        if place == len(self.points):
            return None
        if (after := self.points[place]).age_days == age:
            return after
        if not place or after.age_days - self.points[place - 1].age_days > LONGEST_GAP_DAYS:
            return None
        near = self.points[max(0, place - 2) : place + 2]
        ages = [point.age_days for point in near]
        return GrowthPoint(
            age,
            exp(interpolated(ages, [log(point.area_per_plant_mm2) for point in near], age)),
            exp(interpolated(ages, [log(max(p.green_cover, LEAST_COVER)) for p in near], age)),
            interpolated(ages, [point.green_share for point in near], age),
        )


@dataclass(frozen=True)
class BoxAtAge:
    box: int
    species: str
    age_days: int
    age_from: AgeFrom
    photographed: bool  # at this very age; else it is read between two photos
    area_mm2: float  # the mean for a plant
    green_cover: float
    green_share: float


def box_curve(box: int, species: str, days: list[BoxMeasurement]) -> BoxCurve:
    points = [
        GrowthPoint(day.age_days, day.area_mm2 / day.count, day.green_cover, day.green_share or 0)
        for day in days
        if day.count and day.area_mm2 and day.age_days is not None
    ]
    return BoxCurve(box, species, days, points)


def box_curves(days: Iterable[BoxMeasurement]) -> list[BoxCurve]:
    """`days` are in order of box."""
    boxes = groupby(days, attrgetter("box", "species"))
    return [box_curve(box, species, list(own)) for (box, species), own in boxes]


def by_species(curves: Iterable[BoxCurve]) -> dict[str, list[BoxCurve]]:
    found = defaultdict(list)
    for curve in curves:
        found[curve.species].append(curve)
    return found


def ages_of(curves: Iterable[BoxCurve]) -> list[int]:
    return sorted({point.age_days for curve in curves for point in curve.points})


def at_common_ages(curves: Sequence[BoxCurve]) -> Iterator[BoxAtAge]:
    """Each box at every age at which any box of its species was photographed."""
    ages = {species: ages_of(own) for species, own in by_species(curves).items()}
    for curve in curves:
        for point in filter(None, map(curve.at, ages[curve.species])):
            yield BoxAtAge(
                curve.box,
                curve.species,
                point.age_days,
                curve.days[0].age_from,
                any(point is own for own in curve.points),
                round(point.area_per_plant_mm2, 3),
                round(point.green_cover, 5),
                round(point.green_share, 4),
            )


def species_curves(curves: Iterable[BoxCurve]) -> dict[str, list[GrowthPoint]]:
    def mean(own: list[BoxCurve], age: int) -> GrowthPoint:
        same = [point for curve in own if (point := curve.at(age))]
        values = ((p.area_per_plant_mm2, p.green_cover, p.green_share) for p in same)
        area, cover, green = map(fmean, zip(*values, strict=True))
        return GrowthPoint(age, area, cover, green, len(same))

    grown = by_species(curve for curve in curves if curve.points)
    return {species: [mean(own, age) for age in ages_of(own)] for species, own in grown.items()}
