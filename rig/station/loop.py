"""The capture loop: one thread that checks the rig, and gives each photo its verdict."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from rig.protocol.problems import Problem
from rig.station.health import Health, caught
from rig.station.panel import Panel, Phase
from rig.station.restart import resume
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.photos.captures import CaptureView

IDLE_CHECK_S = 1.0


class Station(ABC):
    def __init__(self, study: StudyFolder) -> None:
        self.study = study
        self.panel = Panel(study.clock)
        self.health = Health(study)
        self.heartbeat = study.clock.monotonic()
        self.extra_checks: dict[str, Callable[[], Sequence[Problem]]] = {}
        self.after_capture: list[Callable[[CaptureView], None]] = []
        self.settings = study.settings
        self._inspector = Inspector()
        self._resumed = False
        self._thread = threading.Thread(target=self._run, name="station", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns once the shot in hand is saved."""
        self.panel.stop()
        self._thread.join()

    @property
    def all_saved(self) -> bool:
        return True

    @abstractmethod
    def press(self, origin: Origin) -> None: ...

    @abstractmethod
    def scan(self, text: str) -> None: ...

    @abstractmethod
    def test_shot(self) -> bytes:
        """A photo that does not enter the study. From any thread; it waits for the photo."""

    @abstractmethod
    def _turn(self) -> None:
        """Check everything, and deal with about a second's presses or photos."""

    @abstractmethod
    def _check_source(self) -> None: ...

    def _finish(self) -> None:
        return

    def _run(self) -> None:
        self._inspector.warm_up()
        while not self.panel.finished:
            self.heartbeat = self.study.clock.monotonic()
            self._turn()
        self._finish()
        self._inspector.close()
        self.panel.enter(Phase.STOPPED)

    def _check_everything(self) -> None:
        health = self.health
        with health.checking("settings"):
            self.settings = self.study.settings
        self._check_source()
        health.check_computer(self._inspector)
        with health.checking("database"):
            self._write_records()
        for part, find_problems in list(self.extra_checks.items()):
            with health.checking(part) as check:
                check.problems += find_problems()
        self.panel.report(health.problems())

    def _write_records(self) -> None:
        if not self._resumed:
            self.panel.notify(*resume(self.study, self._inspector))
            self._resumed = True

    def _announce(self, capture: CaptureView) -> None:
        self.panel.announce(capture)
        for follow_up in self.after_capture:
            with caught():  # the verdict stands, whatever becomes of these
                follow_up(capture)
