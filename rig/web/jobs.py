"""Long work, run in the background with progress. The `job_panel` macro shows it on a page."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Protocol

from rig.base.errors import OWN_ERROR, NotFound, RigError
from rig.base.text import showable

STOP_WAIT_S = 5.0
PUT_RIGHT = "What was wrong has been put right since."

log = logging.getLogger(__name__)


class JobProgress(Protocol):
    def __call__(self, done: int, total: int, doing: str = "") -> None:
        """`doing` names the step, in a job that has several."""


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    ATTENTION = "attention"  # it ran to its end, and found something for a person
    FAILED = "failed"


@dataclass(frozen=True)
class FileOutcome:
    name: str
    outcome: str
    photo: int | None


@dataclass(frozen=True)
class Report:
    summary: str
    lines: tuple[str, ...] = ()
    attention: bool = False
    files: tuple[FileOutcome, ...] = ()  # of an import


@dataclass(frozen=True)
class Job:
    kind: str
    state: JobState
    summary: str
    done: int = 0
    total: int = 0  # 0 until it is known
    lines: tuple[str, ...] = ()
    files: tuple[FileOutcome, ...] = ()


class Jobs:
    """One job of each kind at a time. The last of each kind is remembered."""

    def __init__(self) -> None:
        self.latest: dict[str, Job] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._subjects: dict[str, tuple[Job, Callable[[], bool], bool]] = {}
        self._lock = threading.Lock()
        self._stopping = False

    def start(
        self,
        kind: str,
        doing: str,
        work: Callable[[JobProgress], Report],
        troubled: Callable[[], bool] | None = None,
    ) -> Job:
        """`work` must be safe to stop at any call of its progress function.

        `troubled` says whether what the job reports on is amiss now, if that can change without it.
        """
        with self._lock:
            if (last := self.latest.get(kind)) and last.state is JobState.RUNNING:
                raise RigError(f"The last {kind} is still running. Wait for it.")
            job = Job(kind, JobState.RUNNING, doing)
            self.latest = self.latest | {kind: job}
            self._threads[kind] = threading.Thread(
                target=self._run, args=(kind, work, troubled), daemon=True
            )
            self._threads[kind].start()
        return job

    def get(self, kind: str) -> Job:
        if kind not in self.latest:
            raise NotFound("No such job has run since the station started.")
        return self.latest[kind]

    def bring_up_to_date(self) -> None:
        """No report of trouble outlasts the trouble, and no good news stands beside it."""
        for kind, (job, troubled, was) in list(self._subjects.items()):
            if self.latest.get(kind) is not job or troubled() == was:
                continue
            with self._lock:
                if self.latest.get(kind) is job and job.state is JobState.DONE and not was:
                    self.latest = {k: other for k, other in self.latest.items() if k != kind}
                elif self.latest.get(kind) is job and job.state is not JobState.DONE and was:
                    self.latest = self.latest | {kind: Job(kind, JobState.DONE, PUT_RIGHT)}

    def close(self) -> None:
        self._stopping = True
        for thread in list(self._threads.values()):
            thread.join(STOP_WAIT_S)

    def _run(
        self, kind: str, work: Callable[[JobProgress], Report], troubled: Callable[[], bool] | None
    ) -> None:
        def progress(done: int, total: int, doing: str = "") -> None:
            if self._stopping:
                raise RigError("The station was stopped. Start this again.")
            self._update(kind, done=done, total=total, summary=doing or self.latest[kind].summary)

        try:
            report = work(progress)
        except (RigError, OSError) as error:
            self._update(kind, state=JobState.FAILED, summary=showable(str(error)))
        except Exception:
            log.exception("Unexpected error in the %s", kind)
            self._update(kind, state=JobState.FAILED, summary=OWN_ERROR)
        else:
            state = JobState.ATTENTION if report.attention else JobState.DONE
            lines = tuple(map(showable, report.lines))
            self._update(
                kind, state=state, summary=showable(report.summary), lines=lines, files=report.files
            )
        if troubled and (job := self.latest[kind]).state is not JobState.RUNNING:
            with suppress(RigError, OSError):
                self._subjects[kind] = (job, troubled, troubled())

    def _update(self, kind: str, **changes: Any) -> None:
        with self._lock:
            self.latest = self.latest | {kind: replace(self.latest[kind], **changes)}
