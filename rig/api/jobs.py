"""Long work beside a station, with progress and cancelling.

Each job runs in a child process, which gives way to the station and takes its memory with it. It
may be interrupted or killed at any moment, as any command may.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from rig.api.study import Study
from rig.base.child import SLOW_S, Child, ChildInterrupted, ChildLost, report_progress
from rig.base.clock import Clock
from rig.base.errors import OWN_ERROR, NotFound, RigError, in_words
from rig.base.report import FileOutcome, Report
from rig.base.text import showable
from rig.study.folder import StudyFolder

STOP_WAIT_S = 5.0
DOING = {
    "import": "Importing",
    "import-preview": "Looking at the files",
    "backup": "Backing up",
    "verification": "Verifying",
    "export": "Exporting",
    "release-check": "Verifying",
    "audit": "Auditing",
}
HEAVY = ("export", "audit")  # these leave one core to the verdict

log = logging.getLogger(__name__)


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    ATTENTION = "attention"  # it ran to its end, and found something for a person
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    kind: str
    state: JobState
    summary: str
    done: int = 0
    total: int = 0  # 0 until it is known
    lines: tuple[str, ...] = ()
    files: tuple[FileOutcome, ...] = ()


class Errand:
    """The child's side."""

    def run[Result](
        self,
        kind: str,
        root: Path,
        clock: Clock,
        task: Callable[[Study], Result],
        report: Callable[[Result], Report],
    ) -> Report:
        if kind in HEAVY:
            cores = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, cores[1:] or cores)
        try:
            with Study(StudyFolder(root, clock), report_progress) as study:
                return report(task(study))
        except (RigError, OSError) as error:  # its own class would load its module in the station
            raise RigError(in_words(error)) from None


class Jobs:
    """One job of each kind at a time. The last of each kind is remembered."""

    def __init__(self, root: Path, clock: Clock) -> None:
        self.latest: dict[str, Job] = {}
        self._root, self._clock, self._lock = root, clock, threading.RLock()
        self._troubled: dict[str, bool] = {}
        self._running: dict[str, tuple[threading.Thread, Child[Errand]]] = {}

    def start[Result](
        self, kind: str, task: Callable[[Study], Result], report: Callable[[Result], Report]
    ) -> Job:
        """Both travel by pickle, so each is a method, a module's function or a `partial` of one."""
        with self._lock:
            if kind in self._running:
                raise RigError(f"The last {kind} is still running. Wait for it.")
            child = Child[Errand](f"{__name__}:Errand", background=True)
            child.start()
            thread = threading.Thread(
                target=self._run, args=(kind, child, task, report), daemon=True
            )
            self._running[kind] = thread, child
            # The work itself outdates its preview.
            spent = {f"{kind}-preview"} - self._running.keys()
            kept = {other: job for other, job in self.latest.items() if other not in spent}
            self.latest = kept | {kind: (job := Job(kind, JobState.RUNNING, DOING[kind]))}
            thread.start()
        return job

    def get(self, kind: str) -> Job:
        if kind not in self.latest:
            raise NotFound("No such job has run since the station started.")
        return self.latest[kind]

    def cancel(self, kind: str) -> Job:
        """Returns once it has ended. What it had finished stays, and nothing is left half done."""
        if running := self._running.get(kind):
            thread, child = running
            for how in (signal.SIGINT, signal.SIGKILL):  # the first lets it tidy up
                child.interrupt(how)
                thread.join(STOP_WAIT_S)
        return self.get(kind)

    def outdate(self, kind: str, *, troubled: bool) -> None:
        """Told how things stand now. Once that changes, no report may say otherwise."""
        with self._lock:
            if kind in self._running or self._troubled.setdefault(kind, troubled) == troubled:
                return
            self._troubled[kind] = troubled
            state = self.latest[kind].state if kind in self.latest else None
            if troubled and state is JobState.DONE:
                self.latest = {other: job for other, job in self.latest.items() if other != kind}
            elif not troubled and state in (JobState.ATTENTION, JobState.FAILED):
                summary = "What was wrong has been put right since."
                self._update(kind, state=JobState.DONE, summary=summary, lines=())

    def close(self) -> None:
        for kind in list(self._running):
            self.cancel(kind)

    def _run(self, kind: str, child: Child[Errand], *work: Any) -> None:
        def progress(done: int, total: int, /, doing: str = "") -> None:
            self._update(kind, done=done, total=total, summary=doing or DOING[kind])

        state = JobState.FAILED
        try:
            with child:
                report = child.within(SLOW_S, progress).run(kind, self._root, self._clock, *work)
            state = JobState.ATTENTION if report.attention else JobState.DONE
        except ChildInterrupted:
            state, report = JobState.CANCELLED, Report("It was stopped before its end.")
        except ChildLost:
            report = Report("It was cut off, perhaps for lack of memory. Try again.")
        except RigError as error:
            report = Report(str(error))
        except Exception:
            log.exception("Unexpected error in the %s", kind)
            report = Report(OWN_ERROR)
        summary, *lines = map(showable, (report.summary, *report.lines, *report.warnings))
        with self._lock:
            self._update(kind, state=state, summary=summary, lines=tuple(lines), files=report.files)
            self._troubled.pop(kind, None)
            del self._running[kind]

    def _update(self, kind: str, **changes: Any) -> None:
        with self._lock:
            self.latest = self.latest | {kind: replace(self.latest[kind], **changes)}
