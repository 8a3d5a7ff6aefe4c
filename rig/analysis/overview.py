"""Growth curves, plant counts and suggestions, from what is computed already."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import fmean

from rig.analysis.measurements import box_so_far
from rig.analysis.results import BoxMeasurement, Failure
from rig.analysis.snapshot import BoxPhotos, Snapshot
from rig.protocol.series import Series
from rig.protocol.settings import BoxSettings
from rig.protocol.state import Stage, Step
from rig.study.db.models import Box
from rig.study.schedule.agenda import series_of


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
class SpeciesCount:
    species: str
    plants: int
    wanted: int
    by_box: dict[int, int | None]  # None for a box with no measured photo

    @property
    def missing(self) -> int:
        return max(0, self.wanted - self.plants)


@dataclass(frozen=True)
class Suggestion:
    """For `mark_boxes(study, author, [box], step, day)`, if a person agrees."""

    box: int
    step: Step
    day: date
    capture: int
    reason: str


@dataclass(frozen=True)
class Overview:
    box_curves: list[BoxCurve] = field(default_factory=list)
    species_curves: dict[str, list[GrowthPoint]] = field(default_factory=dict)
    counts: list[SpeciesCount] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    pending: list[int] = field(default_factory=list)  # photos not measured yet
    obstacle: str = ""  # why nothing can be measured


@dataclass(frozen=True)
class BoxSummary:
    """One box's share of the overview."""

    curve: BoxCurve
    suggestions: list[Suggestion]
    failures: list[Failure]
    pending: list[int]


def summarise(snapshot: Snapshot, boxes: Iterable[Box], today: date) -> dict[int, BoxSummary]:
    settings, summaries = snapshot.recipe.settings, {}
    photographed = {own.box: own for own in snapshot.boxes}
    for box in boxes:
        own = photographed.get(box.number, BoxPhotos(box.number, [], []))
        measured = box_so_far(snapshot, own, plants=False)
        series = series_of(box, snapshot.rulebook, (photo.session for photo in own.photos))
        covered = settings.analysis.covered_percent / 100
        summaries[box.number] = BoxSummary(
            box_curve(box, measured.boxes),
            _suggestions(box, measured.boxes, covered, _worth_ending(series, today)),
            measured.failures,
            measured.pending,
        )
    return summaries


def join_summaries(summaries: Sequence[BoxSummary], settings: BoxSettings) -> Overview:
    curves = [summary.curve for summary in summaries]
    counted: dict[str, dict[int, int | None]] = defaultdict(dict)
    for curve in curves:
        counted[curve.species][curve.box] = _count(curve.days)
    return Overview(
        box_curves=[curve for curve in curves if curve.days],
        species_curves=_species_curves(curves),
        counts=[
            SpeciesCount(name, sum(filter(None, own.values())), settings.plants_wanted, own)
            for name, own in counted.items()
        ],
        suggestions=[each for summary in summaries for each in summary.suggestions],
        failures=[each for summary in summaries for each in summary.failures],
        pending=[each for summary in summaries for each in summary.pending],
    )


def _worth_ending(series: Series, today: date) -> bool:
    """One that has run out needs no ending, unless its photos stop early and would show a gap."""
    if series.ending:
        return False
    latest = series.photographed_by(today) or date.max
    stopped_early = any(day > latest for day in series.missed_days(today))
    return stopped_early or series.stage(today) is not Stage.FINISHED


def _count(days: list[BoxMeasurement]) -> int | None:
    """From the latest photo that is registered, since a closed canopy hides its plants."""
    return next((day.count for day in reversed(days) if day.registered), None)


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


def _species_curves(curves: list[BoxCurve]) -> dict[str, list[GrowthPoint]]:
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


def _suggestions(
    box: Box, days: list[BoxMeasurement], covered: float, to_end: bool
) -> list[Suggestion]:
    found = []
    days = [day for day in days if day.day >= (box.sown_on or date.min)]
    green = next((day for day in days if day.count), None)
    if green and box.emerged_on is None and box.ending in (None, Stage.NOT_GERMINATED):
        reason = f"Box {box.number} first shows green on {green.day}."
        found.append(Suggestion(box.number, Step.EMERGED, green.day, green.capture, reason))
    if days and to_end and (last := days[-1]).green_cover >= covered:
        reason = f"Plants cover {last.green_cover:.0%} of box {box.number} on {last.day}."
        found.append(Suggestion(box.number, Step.COVERED, last.day, last.capture, reason))
    return found
