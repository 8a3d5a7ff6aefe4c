"""The charts of growth: of groups, of boxes, and of one plant."""

from collections.abc import Iterable
from operator import attrgetter

from rig.analysis.charts.figure import ChartPoint, Figure
from rig.analysis.growth.choices import TRAIT_NAMES, CurveTrait
from rig.analysis.growth.comparison import Comparison
from rig.analysis.plants.rows import AgeFrom, PlantMeasurement


def groups_figure(comparison: Comparison, trait: CurveTrait, *, log: bool) -> Figure:
    points = [
        ChartPoint(
            r.species, r.group, r.group, r.age_days or 0, r.mean, r.ci_low, r.ci_high, r.boxes
        )
        for r in comparison.over_age(trait)
    ]
    columns = {"species": "panel", "group": "kind", "age_days": "x", "boxes": "boxes", trait: "y"}
    return _figure(comparison, trait, points, columns | {"ci_low": "low", "ci_high": "high"}, log)


def boxes_figure(comparison: Comparison, trait: CurveTrait, *, log: bool) -> Figure:
    """A line for each box through its own photos, in its group's colour."""
    value, groups = attrgetter(trait), comparison.grouping.of_box
    points = [
        ChartPoint(row.species, groups[row.box], row.box, row.age_days, value(row))
        for row in comparison.series
        if row.photographed
    ]
    columns = {"species": "panel", "group": "kind", "box": "line", "age_days": "x", trait: "y"}
    return _figure(comparison, trait, points, columns, log)


def plant_figure(plant: int, rows: Iterable[PlantMeasurement]) -> Figure:
    """Without the days when it cannot be told from its neighbours."""
    apart = [row for row in rows if row.apart and row.age_days is not None]
    points = [
        ChartPoint(f"Plant {plant} of box {row.box}", None, None, row.age_days or 0, row.area_mm2)
        for row in apart
    ]
    columns = {"plant": "panel", "age_days": "x", "area_mm2": "y"}
    return Figure(points, _across(row.age_from for row in apart), "Area, mm²", columns)


def _figure(
    comparison: Comparison,
    trait: CurveTrait,
    points: list[ChartPoint],
    columns: dict[str, str],
    log: bool,
) -> Figure:
    across = _across(row.age_from for row in comparison.series)
    return Figure(points, across, TRAIT_NAMES[trait], columns, comparison.grouping.groups, log)


def _across(origins: Iterable[AgeFrom]) -> str:
    since = sorted({origin.replace("_", " ") for origin in origins})
    return f"Days since {' or '.join(since)}"
