"""Keeping a study's records up to date beside a station, one photo at a time."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from rig.analysis.computing import follow, new_worker, segment
from rig.analysis.overviews import Overviews
from rig.analysis.snapshot import BoxPhotos, read_snapshot, store_of
from rig.base.child import Child
from rig.study.folder import StudyFolder
from rig.study.safety.change_marks import current_mark
from rig.study.storage_faults import writing_to_disk

if TYPE_CHECKING:
    from rig.analysis.worker import Worker


class Measurer:
    """Its child process lives only while there is work. A failed photo waits for `rig measure`."""

    def __init__(self, study: StudyFolder, overviews: Overviews) -> None:
        self._study, self._overviews, self._store = study, overviews, store_of(study)
        self._tried: object = None

    def catch_up(self, give_way: Callable[[], None]) -> None:
        """`give_way` is called before each step, and may wait or raise."""
        give_way()
        state = current_mark(self._study), self._overviews.read()
        if state == self._tried:
            return
        self._tried = state
        # One child for all boxes, since starting it costs more than measuring a photo.
        with closing(new_worker(self._study.root, self._store, background=True)) as worker:
            for box in self._overviews.unmeasured_boxes():
                for series in read_snapshot(self._study, [box]).boxes:
                    self._measure(worker, series, give_way)
                give_way()
                self._overviews.read()

    def _measure(
        self, worker: Child[Worker], series: BoxPhotos, give_way: Callable[[], None]
    ) -> None:
        failures = {}
        with writing_to_disk():
            for job in series.jobs:
                give_way()
                if not self._store.holds(job):
                    failures[job.key] = segment(worker, job)
            give_way()
            follow(worker, series, failures)
