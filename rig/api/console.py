"""Everything behind the pages: the study and its station, or the reason why there is none."""

import logging
import secrets
from collections.abc import Callable, Hashable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig.analysis.overview import Overviews
from rig.api.jobs import Jobs
from rig.api.previews import Previews
from rig.api.study import Study
from rig.api.trials import Trials
from rig.api.uploads import Uploads
from rig.base.clock import Clock
from rig.base.errors import BadInput, RigError
from rig.protocol.problems import Fault, stops
from rig.station.doctor import leave_address
from rig.station.health import Finding, study_or_finding
from rig.station.loop import Station
from rig.station.panel import Phase, StationView
from rig.station.practice import PracticeRig
from rig.station.running import Devices, running_station
from rig.study.locks import AlreadyRunning
from rig.study.safety.lifeline import Lifeline
from rig.study.settings_file import study_root
from rig.study.storage_faults import writing_to_disk

LONGEST_TURN_S = 150  # a turn of the capture loop in which every deadline passes

log = logging.getLogger(__name__)


class Unavailable(Fault):
    """The study cannot be opened. The console keeps trying."""


@dataclass(frozen=True)
class Running:
    study: Study
    station: Station
    practice: PracticeRig | None
    lifeline: Lifeline
    previews: Previews
    uploads: Uploads
    trials: Trials
    overviews: Overviews


class Console:
    def __init__(
        self,
        study: Path,
        devices: Devices,
        url: str,
        publish: Callable[[str, object], None],
        clock: Clock | None = None,
    ) -> None:
        """`publish` is told of each `status` of the station, and each version of the `study`."""
        self.root, self.devices, self._clock = study_root(study), devices, clock or Clock()
        self._url, self._publish = url, publish
        self.jobs = Jobs(self.root, self._clock)
        self.failure: Finding | None = None
        self.announced_version = ""
        self._running: Running | None = None
        self._run_id = secrets.token_hex()
        self._station, self._rest = ExitStack(), ExitStack()

    def start(self) -> None:
        """Try once, unless started. A cause that can pass becomes `failure`; others are raised."""
        self._let_go_if_lost()
        if self._running:
            return
        study = study_or_finding(self.root, self._clock)
        if isinstance(study, Finding):
            self._fail(study)
            return
        try:
            with ExitStack() as stack, writing_to_disk():
                stack.enter_context(study)
                lifeline = stack.enter_context(closing(Lifeline(study)))
                previews = stack.enter_context(closing(Previews(study)))
                rig = self._station.enter_context(running_station(study, self.devices))
                self._rest = stack.pop_all()
        except Fault as fault:
            self._fail(Finding("study", fault.problems, ""))
            return
        except AlreadyRunning:
            if self.failure is None:
                raise
            return  # a command that mends the study holds the lock while it works
        self._running = Running(
            Study(study),
            rig.station,
            rig.practice,
            lifeline,
            previews,
            Uploads(study),
            Trials(study, rig.station),
            rig.overviews,
        )
        self.failure = None
        with suppress(OSError):  # the station reports a full disk itself
            leave_address(self.root, self._url)
        rig.station.panel.watch(partial(self._publish, "status"))

    def stop_station(self) -> None:
        """Returns once the shot in hand is saved."""
        self._station.close()

    def close(self) -> None:
        self.stop_station()
        self.jobs.close()
        self._let_go_if_lost()
        self._rest.close()

    @property
    def running(self) -> Running:
        if (running := self._running) is None:
            raise Unavailable(*self.view().problems)
        try:
            running.lifeline.check()
        except Fault as fault:
            raise Unavailable(*fault.problems) from fault
        return running

    @property
    def usable(self) -> Running:
        """As `running`, and with a rig.toml that can be read."""
        try:
            _ = self.running.study.settings
        except BadInput as error:
            raise Unavailable(stops("bad_settings", str(error))) from error
        return self.running

    @property
    def alive(self) -> bool:
        """False once the capture loop has stood still for longer than any deadline explains."""
        station = self._running and self._running.station
        return not station or self._clock.monotonic() - station.heartbeat < LONGEST_TURN_S

    def view(self) -> StationView:
        if running := self._running:
            return running.station.panel.view()
        problems = self.failure.problems if self.failure else ()
        phase = Phase.BLOCKED if problems else Phase.STARTING
        return StationView(phase, 0, 0, None, None, problems, (), None)

    def findings(self) -> list[Finding]:
        if running := self._running:
            return running.station.health.findings()
        return [self.failure] if self.failure else []

    def version(self) -> str:
        """Changes whenever a page might."""
        state: list[Hashable] = [self._run_id, *self.findings(), *self.jobs.latest.values()]
        if running := self._running:
            with suppress(RigError, OSError):
                state += [
                    running.study.revision(),
                    (backup := running.study.backup_status()).summary,
                ]
                state += [*backup.warnings, *backup.study_flaws]
            state += running.overviews.latest.suggestions
            state.append(running.trials.latest and running.trials.latest.number)
            state += running.overviews.latest.withheld
            if practice := running.practice:
                state.append((practice.box, practice.mishap))
        return f"{hash(tuple(state)) % 2**64:x}"

    def announce_changes(self) -> None:
        """Whether the station, a page or a command made them."""
        with suppress(RigError, OSError):
            self._outdate_reports()
        if (version := self.version()) == self.announced_version:
            return
        if running := self._running:
            with suppress(RigError):  # read now, so that no page waits for them
                running.study.cached(Study.agenda)
                running.study.cached(Study.waiting)
        self.announced_version = version
        self._publish("study", version)

    def _outdate_reports(self) -> None:
        """Automatic backups, and commands, go on after a job has reported."""
        status = self.running.study.backup_status()
        causes = {"backup": status.error, "verification": status.study_flaws}
        for kind, cause in causes.items():
            self.jobs.outdate(kind, troubled=bool(status.flaw or cause))

    def _let_go_if_lost(self) -> None:
        """Keep what a deleted database held, and wait for a new one as at a failed start."""
        if (running := self._running) is None:
            return
        try:
            running.lifeline.check()
        except Fault as fault:
            try:
                running.lifeline.rescue()
            except RigError as error:
                log.warning("What rig.db held could not be saved. %s", error)
            self.stop_station()
            self.failure, self._running = Finding("study", fault.problems, ""), None
            self._rest.close()
            self._publish("status", self.view())

    def _fail(self, failure: Finding) -> None:
        if failure != self.failure:
            self.failure = failure
            self._publish("status", self.view())
