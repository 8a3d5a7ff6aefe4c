"""Bringing the records up to date, in child processes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rig.analysis.records import FAILED, Day, Job
from rig.analysis.snapshot import BoxPhotos
from rig.analysis.store import Store
from rig.base.child import SLOW_S, Child, ChildLost
from rig.base.cores import share_out
from rig.base.progress import Progress, no_progress
from rig.protocol.problems import Fault, Problem
from rig.study.storage_faults import writing_to_disk

if TYPE_CHECKING:
    from rig.analysis.worker import Worker

Failures = Mapping[str, Problem | None]  # by a job's key


def compute(
    root: Path, store: Store, boxes: Sequence[BoxPhotos], progress: Progress = no_progress
) -> Iterator[tuple[BoxPhotos, list[Day]]]:
    """Segment the photos that need it, then follow each box's plants. Failures are tried again."""
    on_every_core = partial(new_worker, root, store)
    jobs = [job for series in boxes for job in series.jobs if not store.holds(job)]
    total, failures = len(jobs) + len(boxes), {}
    with writing_to_disk():
        for index, failure in enumerate(share_out(on_every_core, segment, jobs)):
            failures[jobs[index].key] = failure
            progress(index + 1, total)
        followed = share_out(on_every_core, partial(follow, failures=failures), boxes)
        for index, days in enumerate(followed):
            progress(len(jobs) + index + 1, total)
            yield boxes[index], days


def new_worker(root: Path, store: Store, *, background: bool = False) -> Child[Worker]:
    return Child("rig.analysis.worker:Worker", root, store, background=background)


def segment(worker: Child[Worker], job: Job) -> Problem | None:
    try:
        return worker.within(SLOW_S).segment(job)
    except ChildLost:
        return FAILED


def follow(worker: Child[Worker], series: BoxPhotos, failures: Failures) -> list[Day]:
    own = {job.key: problem for job in series.jobs if (problem := failures.get(job.key))}
    try:
        return worker.within(SLOW_S).follow(series.box, series.jobs, own)
    except ChildLost:
        return [Day(job.key, FAILED) for job in series.jobs]
    except Fault as fault:
        return [Day(job.key, fault.problems[0]) for job in series.jobs]
