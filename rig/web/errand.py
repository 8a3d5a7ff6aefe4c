"""Heavy work in a child process, which gives way to the station and takes its memory with it."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rig.base.child import SLOW_S, Child, ChildLost
from rig.base.errors import RigError

if TYPE_CHECKING:
    from rig.web.jobs import JobProgress, Report

LOOK_EVERY_S = 0.5

Task = Callable[..., "Report"]  # takes the study, a JobProgress, and arguments of its own


def run_errand(root: Path, progress: JobProgress, task: Task, *args: object) -> Report:
    """If `progress` raises, the child is killed, so `task` must be safe to kill."""
    with Child[Errand](f"{__name__}:Errand", background=True) as child:
        try:
            child.within(SLOW_S).begin(root, task, args)
            while True:
                reached, report = child.within(SLOW_S).look()
                if report:
                    return report
                progress(*reached)
        except ChildLost:
            raise RigError("It was cut off, perhaps for lack of memory. Try again.") from None


class Errand:
    """The child's side."""

    _work: Future[Report]

    def __init__(self) -> None:
        # One core stays free for the verdict.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[1:] or cores)
        self._reached = (0, 0, "")

    def begin(self, root: Path, task: Task, args: tuple[Any, ...]) -> None:
        self._work = ThreadPoolExecutor(1).submit(self._run, root, task, args)

    def look(self) -> tuple[tuple[int, int, str], Report | None]:
        done = wait([self._work], LOOK_EVERY_S).done
        return self._reached, self._work.result() if done else None

    def _run(self, root: Path, task: Task, args: tuple[Any, ...]) -> Report:
        from rig.study.folder import StudyFolder

        def progress(done: int, total: int, doing: str = "") -> None:
            self._reached = (done, total, doing)

        try:
            with StudyFolder(root) as study:
                return task(study, progress, *args)
        except RigError as error:  # unpickling its own class would load its module in the station
            raise RigError(str(error)) from None
