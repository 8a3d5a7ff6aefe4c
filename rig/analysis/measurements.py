"""A study's measurements: computed on demand, read as far as they go, or handed to an export."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from rig.analysis.method_changes import note_edited_method
from rig.analysis.pipeline.inputs import Snapshot, read_snapshot
from rig.analysis.pipeline.run import track_boxes
from rig.analysis.plants.rows import (
    BoxMeasurement,
    Failure,
    MeasuredBox,
    PlantMeasurement,
    measure_box,
)
from rig.base.progress import Progress, no_progress
from rig.study.folder import StudyFolder


@dataclass
class Measurements:
    """In order of box, day and plant."""

    plants: list[PlantMeasurement] = field(default_factory=list)
    boxes: list[BoxMeasurement] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    pending: list[int] = field(default_factory=list)  # photos not measured yet
    withheld: list[Failure] = field(default_factory=list)  # their rows come only if asked for


def measure_study(
    study: StudyFolder,
    boxes: Collection[int] | None = None,
    progress: Progress = no_progress,
    *,
    withheld: bool = False,
) -> Measurements:
    """Compute what is missing, on every core."""
    note_edited_method(study)
    return _joined(whole_boxes(study, read_snapshot(study, boxes), (), progress), withheld)


def measured_so_far(study: StudyFolder, boxes: Collection[int] | None = None) -> Measurements:
    return _joined(boxes_so_far(read_snapshot(study, boxes)))


def boxes_so_far(snapshot: Snapshot, shaped: Collection[int] = ()) -> Iterator[MeasuredBox]:
    """What is computed already, with the masks of the `shaped` photos. It decodes nothing."""
    for series in snapshot.boxes:
        tracked = snapshot.cache.tracked(series.box, series.days, series.positions(shaped))
        yield measure_box(series, tracked, snapshot.calibrations)


def masked_boxes(
    study: StudyFolder, snapshot: Snapshot, wanted: set[int], progress: Progress = no_progress
) -> Iterator[MeasuredBox]:
    """The `wanted` photos, one box at a time. Numbers and edits come from all of a box's photos."""
    for box in whole_boxes(study, snapshot, wanted, progress):
        yield replace(
            box,
            photos=[photo for photo in box.photos if photo.capture.id in wanted],
            failures=[failure for failure in box.failures if failure.capture in wanted],
        )


def whole_boxes(
    study: StudyFolder, snapshot: Snapshot, shaped: Collection[int], progress: Progress
) -> Iterator[MeasuredBox]:
    for series, tracked in track_boxes(study.root, snapshot, shaped, progress):
        yield measure_box(series, tracked, snapshot.calibrations)


def _joined(boxes: Iterable[MeasuredBox], withheld: bool = False) -> Measurements:
    joined = Measurements()
    for box in boxes:
        photos = box.photos if withheld else box.believed
        joined.plants += (row for photo in photos for row in photo.rows)
        joined.boxes += (photo.totals for photo in photos)
        joined.withheld += box.withheld
        joined.failures += box.failures
        joined.pending += box.pending
    return joined
