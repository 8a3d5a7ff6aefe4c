"""A study's measurements: computed on demand, read as far as they go, or handed to an export."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rig.analysis.computing import compute
from rig.analysis.records import Day
from rig.analysis.results import (
    BoxMeasurement,
    Failure,
    MeasuredPhoto,
    Measurements,
    PlantMeasurement,
    RecordLost,
    measure_photos,
)
from rig.analysis.snapshot import BoxPhotos, Snapshot, read_snapshot
from rig.base.progress import Progress, no_progress
from rig.study.folder import StudyFolder
from rig.study.photos.calibrations import Scale
from rig.study.photos.captures import CaptureView
from rig.vision.plants.types import Plant


@dataclass(frozen=True)
class MaskedPlant:
    measurement: PlantMeasurement
    shape: Plant  # its bbox, its mask (unpacked on demand) and its traits in pixels


@dataclass(frozen=True)
class MaskedPhoto:
    capture: CaptureView
    scale: Scale
    totals: BoxMeasurement
    plants: list[MaskedPlant]  # in order of number, marked ones too


@dataclass(frozen=True)
class MaskedBox:
    box: int
    photos: list[MaskedPhoto]  # oldest first
    failures: list[Failure]


def measure_study(
    study: StudyFolder, boxes: Collection[int] | None = None, progress: Progress = no_progress
) -> Measurements:
    """Compute what is missing, on every core."""
    snapshot = read_snapshot(study, boxes)
    parts = {series.box: box_so_far(snapshot, series) for series in snapshot.boxes}
    stale = [s for s in snapshot.boxes if parts[s.box].pending or parts[s.box].failures]
    for series, days in compute(study.root, snapshot.store, stale, progress):
        parts[series.box] = _tabulate(snapshot, series, days)
    return _joined(parts.values())


def measured_so_far(study: StudyFolder, boxes: Collection[int] | None = None) -> Measurements:
    """What is computed already. It decodes nothing and waits for nothing."""
    return _joined(list(each_box_so_far(study, boxes)))


def each_box_so_far(study: StudyFolder, boxes: Collection[int] | None) -> Iterator[Measurements]:
    """The same, a box at a time, so that a large study's rows need never be held together."""
    snapshot = read_snapshot(study, boxes)
    return (box_so_far(snapshot, series) for series in snapshot.boxes)


def masked_boxes(
    study: StudyFolder, snapshot: Snapshot, wanted: set[int], progress: Progress = no_progress
) -> Iterator[MaskedBox]:
    """The `wanted` photos, one box at a time. Numbers and marks come from all of a box's photos."""
    store = snapshot.store

    def complete(series: BoxPhotos) -> bool:
        days = store.days(series.box, series.jobs)
        whole = len(days) == len(series.jobs) and not any(day.failure for day in days)
        return whole and all(map(store.holds, series.jobs))

    stale = [series for series in snapshot.boxes if not complete(series)]
    for _ in compute(study.root, store, stale, progress):
        pass
    for series in snapshot.boxes:
        try:
            box = _masked_box(snapshot, series, store.days(series.box, series.jobs), wanted)
        except RecordLost:  # another process, with a newer view of the study, wrote over it
            ((_, days),) = compute(study.root, store, [series])
            box = _masked_box(snapshot, series, days, wanted)
        yield box


def _masked_box(
    snapshot: Snapshot, series: BoxPhotos, days: list[Day], wanted: set[int]
) -> MaskedBox:
    def masked(photo: MeasuredPhoto) -> MaskedPhoto:
        if (findings := snapshot.store.findings(photo.job)) is None:
            raise RecordLost
        plants = map(MaskedPlant, photo.plants, findings.found.plants, strict=True)
        ordered = sorted(plants, key=lambda plant: plant.measurement.plant)
        return MaskedPhoto(photo.capture, photo.scale, photo.totals, ordered)

    if len(days) < len(series.jobs):
        raise RecordLost
    photos = [masked(p) for p in measure_photos(snapshot, series, days) if p.capture.id in wanted]
    return MaskedBox(
        series.box, photos, [f for f in _failures(series, days) if f.capture in wanted]
    )


def box_so_far(snapshot: Snapshot, series: BoxPhotos, *, plants: bool = True) -> Measurements:
    return _tabulate(snapshot, series, snapshot.store.days(series.box, series.jobs), plants=plants)


def _tabulate(
    snapshot: Snapshot, series: BoxPhotos, days: list[Day], *, plants: bool = True
) -> Measurements:
    try:
        photos = list(measure_photos(snapshot, series, days))
    except RecordLost:
        snapshot.store.forget_days(series.box)
        photos, days = [], []
    return Measurements(
        plants=[
            p for photo in photos if plants for p in sorted(photo.plants, key=lambda p: p.plant)
        ],
        boxes=[photo.totals for photo in photos],
        failures=_failures(series, days),
        pending=[photo.id for photo in series.photos[len(days) :]],
    )


def _failures(series: BoxPhotos, days: list[Day]) -> list[Failure]:
    pairs = zip(series.photos, days, strict=False)
    return [Failure(photo.id, series.box, day.failure) for photo, day in pairs if day.failure]


def _joined(parts: Collection[Measurements]) -> Measurements:
    return Measurements(
        plants=[plant for part in parts for plant in part.plants],
        boxes=[box for part in parts for box in part.boxes],
        failures=[failure for part in parts for failure in part.failures],
        pending=[photo for part in parts for photo in part.pending],
    )
