"""Computing what the cache lacks, in child processes, so that no photo can crash this one."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rig.analysis.pipeline.cache import MeasurementCache
from rig.analysis.pipeline.inputs import BoxPhotos, Snapshot, cache_of, read_snapshot
from rig.analysis.pipeline.jobs import PhotoJob, said_of
from rig.analysis.plants.days import FAILED, Day, Tracked
from rig.base.child import SLOW_S, Child, ChildLost
from rig.base.cores import share_out
from rig.base.progress import Progress
from rig.protocol.problems import Problem
from rig.study.folder import StudyFolder
from rig.study.storage_faults import DISK_FULL, disk_problems

if TYPE_CHECKING:
    from rig.analysis.pipeline.photo_reader import PhotoReader
    from rig.analysis.pipeline.worker import Worker


def track_boxes(
    root: Path, snapshot: Snapshot, shaped: Collection[int], progress: Progress
) -> Iterator[tuple[BoxPhotos, Tracked]]:
    """Every box whole, with the masks of the `shaped` photos. Failures are tried again.

    What a worker computes comes straight back, so the result holds whatever befalls the cache.
    """
    cache, boxes = snapshot.cache, snapshot.boxes
    new_worker = partial(_new_worker, root, cache)
    segmented, failures = cache.segmented(), {}
    jobs = [job for series in boxes for job in series.jobs if job.key not in segmented]
    if jobs and not cache.takes_writes():
        jobs = []  # nothing could be kept for the next step, which segments what it lacks
    total = len(jobs) + len(boxes)
    for index, failure in enumerate(share_out(new_worker, _segment, jobs)):
        failures[jobs[index].key] = failure
        progress(index + 1, total)

    def whole(worker: Child[Worker], series: BoxPhotos) -> Tracked:
        days = series.days
        kept = cache.tracked(series.box, days, series.positions(shaped))
        settled = len(kept.days) == len(days) and kept.said == said_of(days)
        if settled and not any(day.failure for day in kept.days):
            return kept
        return _follow(worker, cache, series, failures)

    for index, tracked in enumerate(share_out(new_worker, whole, boxes)):
        progress(len(jobs) + index + 1, total)
        yield boxes[index], tracked


def track_in_background(
    study: StudyFolder, boxes: Collection[int], give_way: Callable[[], object]
) -> None:
    """Fill the cache, a photo at a time. `give_way` comes between steps, and may wait or raise."""
    cache = cache_of(study)
    if not boxes or DISK_FULL in disk_problems(study.root) or not cache.takes_writes():
        return
    # One child for all boxes, since starting it costs more than measuring a photo.
    with closing(_new_worker(study.root, cache, background=True)) as worker:
        for box in boxes:
            for series in read_snapshot(study, [box]).boxes:
                segmented, failures = cache.segmented(), {}
                for job in series.jobs:
                    if job.key not in segmented:
                        failures[job.key] = _segment(worker, job)
                        give_way()
                _follow(worker, cache, series, failures)
            give_way()


def followed_until(
    study: StudyFolder, series: BoxPhotos, capture: int, shaped: Collection[int]
) -> Tracked:
    """A box's days so far. What edits have outdated is made anew up to that photo, at once.

    That needs only the cache, so it decodes no photo and is safe in this process.
    """
    cache = cache_of(study)
    tracked = cache.tracked(series.box, series.days, series.positions(shaped))
    wanted = max((n for n, photo in enumerate(series.photos, 1) if photo.id == capture), default=0)
    missing = {job.key for job in series.jobs[len(tracked.days) : wanted]}
    if not missing or not missing <= cache.segmented():
        return tracked
    from rig.analysis.pipeline.worker import Worker

    pairs = zip(series.jobs, tracked.days, strict=False)
    failures = {job.key: day.failure for job, day in pairs if day.failure}
    return Worker(study.root, cache).follow(series.box, series.days[:wanted], failures)


@contextmanager
def photo_reader() -> Iterator[PhotoReader]:
    factory = "rig.analysis.pipeline.photo_reader:PhotoReader"
    child: Child[PhotoReader] = Child(factory, background=True)
    with child:
        yield child.within(SLOW_S)


def _new_worker(root: Path, cache: MeasurementCache, *, background: bool = False) -> Child[Worker]:
    return Child("rig.analysis.pipeline.worker:Worker", root, cache, background=background)


def _segment(worker: Child[Worker], job: PhotoJob) -> Problem | None:
    try:
        return worker.within(SLOW_S).segment(job)
    except ChildLost:
        return FAILED


def _follow(
    worker: Child[Worker],
    cache: MeasurementCache,
    series: BoxPhotos,
    failures: Mapping[str, Problem | None],
) -> Tracked:
    own = {job.key: problem for job in series.jobs if (problem := failures.get(job.key))}
    days = series.days
    try:
        return worker.within(SLOW_S).follow(series.box, days, own)
    except ChildLost:
        # Kept as failed, or a station would try the box again for ever.
        tracked = replace(cache.tracked(series.box, days, range(len(days))), said=said_of(days))
        tracked.days.extend(Day(job.key, FAILED) for job in days[len(tracked.days) :])
        cache.keep_box(series.box, tracked)
        return tracked
