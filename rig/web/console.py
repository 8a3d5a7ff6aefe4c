"""Everything behind the pages: the study and its station, or the reason why there is none."""

import logging
import secrets
from collections.abc import Hashable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig.analysis.overview import Overviews
from rig.base.clock import Clock
from rig.base.errors import RigError
from rig.protocol.problems import Fault
from rig.station.health import Finding, study_or_finding
from rig.station.loop import Station
from rig.station.panel import Phase, StationView
from rig.station.practice import PracticeRig
from rig.station.running import Devices, running_station
from rig.study.folder import StudyFolder
from rig.study.locks import AlreadyRunning
from rig.study.photos.review import review_queue
from rig.study.safety.backup_status import backup_status
from rig.study.schedule.agenda import read_agenda
from rig.study.storage_faults import writing_to_disk
from rig.web.access import Access
from rig.web.errors import Unavailable
from rig.web.feed import Feed
from rig.web.jobs import Jobs
from rig.web.listening import Address
from rig.web.previews import Previews
from rig.web.readings import Readings
from rig.web.remote import leave_address

LONGEST_TURN_S = 150  # a turn of the capture loop in which every deadline passes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    study: StudyFolder
    station: Station
    practice: PracticeRig | None
    read: Readings
    previews: Previews
    overviews: Overviews


class Console:
    def __init__(
        self, root: Path, devices: Devices, address: Address, clock: Clock | None = None
    ) -> None:
        self.root, self.devices, self._clock = root, devices, clock or Clock()
        self.access = Access(root, address)
        self.feed, self.jobs = Feed(), Jobs()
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
                read = stack.enter_context(closing(Readings(study)))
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
        self._running = Running(study, rig.station, rig.practice, read, previews, rig.overviews)
        self.failure = None
        with suppress(OSError):  # the station reports a full disk itself
            leave_address(self.root, self.access.address.url)
        rig.station.panel.watch(partial(self.feed.publish, "status"))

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
            running.read.file.check()
        except Fault as fault:
            raise Unavailable(*fault.problems) from fault
        return running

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
                state += [running.read.version(), (backup := backup_status(running.study)).summary]
                state += [*backup.warnings, *backup.study_flaws]
            state += running.overviews.latest.suggestions
            if practice := running.practice:
                state.append((practice.box, practice.mishap))
        return f"{hash(tuple(state)) % 2**64:x}"

    def announce_changes(self) -> None:
        """Whether the station, a page or a command made them."""
        with suppress(RigError, OSError):
            self.jobs.bring_up_to_date()
        if (version := self.version()) == self.announced_version:
            return
        if running := self._running:
            with suppress(RigError):  # read now, so that no page waits for them
                running.read(read_agenda)
                running.read(review_queue)
        self.announced_version = version
        self.feed.publish("study", version)

    def _let_go_if_lost(self) -> None:
        """Keep what a deleted database held, and wait for a new one as at a failed start."""
        if (running := self._running) is None:
            return
        try:
            running.read.file.check()
        except Fault as fault:
            try:
                running.read.rescue()
            except RigError as error:
                log.warning("What rig.db held could not be saved. %s", error)
            self.stop_station()
            self.failure, self._running = Finding("study", fault.problems, ""), None
            self._rest.close()
            self.feed.publish("status", self.view())

    def _fail(self, failure: Finding) -> None:
        if failure != self.failure:
            self.failure = failure
            self.feed.publish("status", self.view())
