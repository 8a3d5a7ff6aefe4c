"""Curves, plant counts and suggestions, kept current by reading only the boxes that changed."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from sqlmodel import col, select

from rig.analysis.growth.curves import BoxCurve, GrowthPoint, box_curve, species_curves
from rig.analysis.measurements import boxes_so_far
from rig.analysis.method_changes import note_edited_method
from rig.analysis.pipeline.inputs import (
    BoxPhotos,
    BoxRevision,
    box_revisions,
    cache_of,
    take_snapshot,
)
from rig.analysis.pipeline.run import track_in_background
from rig.analysis.plants.queue import DoubtfulPlant, doubtful_plants, in_order
from rig.analysis.plants.rows import BoxMeasurement, Failure
from rig.base.errors import BadInput
from rig.protocol.series import Series
from rig.protocol.settings import BoxSettings
from rig.protocol.state import Stage, Step
from rig.study.db.models import Box
from rig.study.folder import StudyFolder
from rig.study.safety.change_marks import current_mark
from rig.study.schedule.agenda import series_of


@dataclass(frozen=True)
class SpeciesCount:
    species: str
    plants: int
    wanted: int
    by_box: dict[int, int | None]  # None for a box with no measured photo

    @property
    def missing(self) -> int:
        return max(0, self.wanted - self.plants)

    def among(self, boxes: Collection[int]) -> SpeciesCount:
        own = {box: plants for box, plants in self.by_box.items() if box in boxes}
        return replace(self, plants=sum(filter(None, own.values())), by_box=own)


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
    withheld: list[Failure] = field(default_factory=list)
    doubtful: list[DoubtfulPlant] = field(default_factory=list)  # the gravest first
    obstacle: str = ""  # why nothing can be measured


@dataclass(frozen=True)
class BoxSummary:
    """One box's share of the overview."""

    revision: BoxRevision
    curve: BoxCurve
    suggestions: list[Suggestion]
    failures: list[Failure]
    pending: list[int]
    withheld: list[Failure]
    stale: bool
    doubtful: list[DoubtfulPlant]


class Overviews:
    def __init__(self, study: StudyFolder) -> None:
        self.latest = Overview()  # as of the last `read`, for those who must not wait
        self._study, self._lock = study, threading.Lock()
        self._read_at: object = None
        self._summaries: dict[int, BoxSummary] = {}

    def read(self) -> Overview:
        with self._lock:
            study = self._study
            # Far cheaper than the boxes' revisions, none of which can change unless this does.
            now = current_mark(study), study.settings, study.today(), cache_of(study).editions()
            if now != self._read_at:
                try:
                    self._refresh()
                except BadInput as error:
                    self._summaries, self.latest = {}, Overview(obstacle=str(error))
                self._read_at = now
            return self.latest

    def revisions(self) -> dict[int, BoxRevision]:
        self.read()
        return {box: summary.revision for box, summary in self._summaries.items()}

    def curves(self) -> list[BoxCurve]:
        """Of the boxes that are measured so far."""
        if (overview := self.read()).obstacle:
            raise BadInput(overview.obstacle)
        return overview.box_curves

    def catch_up(self, give_way: Callable[[], None]) -> None:
        """Measure the photos that wait. One that fails waits for `rig measure` instead."""

        def between_steps() -> None:
            give_way()
            self.read()

        between_steps()
        waiting = [box for box, summary in self._summaries.items() if summary.stale]
        if waiting:
            note_edited_method(self._study)
        track_in_background(self._study, waiting, between_steps)

    def _refresh(self) -> None:
        study, before = self._study, {box: own.revision for box, own in self._summaries.items()}
        with study.read() as db:
            if (revisions := box_revisions(study, db)) == before:
                return
            stale = [box for box in revisions if revisions[box] != before.get(box)]
            boxes = db.exec(select(Box).where(col(Box.number).in_(stale))).all()
            snapshot = take_snapshot(study, db, stale)
        by_number, summaries = {box.number: box for box in boxes}, {}
        covered, today = study.settings.analysis.covered_percent / 100, study.today()
        photographed = {own.box: own for own in snapshot.boxes}
        snapshot = replace(snapshot, boxes=[photographed.get(n, BoxPhotos(n)) for n in stale])
        for own, measured in zip(snapshot.boxes, boxes_so_far(snapshot), strict=True):
            box, days = by_number[own.box], [photo.totals for photo in measured.believed]
            series = series_of(box, snapshot.rulebook, (photo.session for photo in own.photos))
            summaries[own.box] = BoxSummary(
                revisions[own.box],
                box_curve(box.number, box.species, days),
                _suggestions(box, days, covered, _worth_ending(series, today)),
                measured.failures,
                measured.pending,
                measured.withheld,
                measured.stale,
                list(doubtful_plants(measured)),
            )
        gone = (own for box, own in self._summaries.items() if revisions.get(box) != own.revision)
        changed = {own.curve.species for own in (*gone, *summaries.values())}
        kept = {
            name: own for name, own in self.latest.species_curves.items() if name not in changed
        }
        self._summaries = {box: summaries.get(box) or self._summaries[box] for box in revisions}
        self.latest = _joined(list(self._summaries.values()), study.settings.box, kept)


def _joined(
    summaries: Sequence[BoxSummary], settings: BoxSettings, kept: dict[str, list[GrowthPoint]]
) -> Overview:
    curves = [summary.curve for summary in summaries]
    counted: dict[str, dict[int, int | None]] = defaultdict(dict)
    for curve in curves:
        counted[curve.species][curve.box] = _count(curve.days)
    return Overview(
        box_curves=[curve for curve in curves if curve.days],
        species_curves=kept | species_curves(own for own in curves if own.species not in kept),
        counts=[
            SpeciesCount(name, sum(filter(None, own.values())), settings.plants_wanted, own)
            for name, own in counted.items()
        ],
        suggestions=[each for summary in summaries for each in summary.suggestions],
        failures=[each for summary in summaries for each in summary.failures],
        pending=[each for summary in summaries for each in summary.pending],
        withheld=[each for summary in summaries for each in summary.withheld],
        doubtful=in_order(each for summary in summaries for each in summary.doubtful),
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
