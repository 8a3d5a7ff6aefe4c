"""The capture loop: one thread that owns the camera, from press to verdict."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime

from rig.devices.camera.client import Camera
from rig.devices.camera.messages import FOUND_BY_PRESSING
from rig.devices.camera.types import CameraFile, Deadlines
from rig.protocol.exposure_checks import SETTING_CODES
from rig.protocol.filing import admit
from rig.protocol.payload import parse_label
from rig.protocol.problems import Effect, Fault, Problem, stops, warns
from rig.station.health import UNEXPECTED, Health, caught
from rig.station.panel import Panel, Phase, Press
from rig.station.restart import resume
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import SIMULATED, LiveShot, take_in
from rig.study.intake.record import roster_at
from rig.study.photos.captures import CaptureView
from rig.study.photos.dating import record_camera_clock

IDLE_CHECK_S = 1.0
CHECK_BEFORE_SHOT_S = 1.0  # late enough to catch a turned dial, early enough to end in time
NOT_A_LABEL = stops(
    "not_a_label", "That scan was no box label, or only part of one. Scan the strip on the rim."
)
PLAIN_NUMBER = warns(
    "plain_number_scanned",
    "The scan gave a plain number, which may be part of a longer one, so it names no box. "
    "A label in the photo must do that.",
)
UNSEEN_BY_CHECKS = FOUND_BY_PRESSING | {SIMULATED, UNEXPECTED}


class Station:
    def __init__(
        self, study: StudyFolder, camera_port: str, deadlines: Deadlines | None = None
    ) -> None:
        self.study = study
        self.panel = Panel(study.clock)
        self.health = Health(study)
        self.heartbeat = study.clock.monotonic()
        self.extra_checks: dict[str, Callable[[], Sequence[Problem]]] = {}
        self.after_capture: list[Callable[[CaptureView], None]] = []
        self.settings = study.settings
        self._practice = study.identity.practice
        self._camera = Camera(camera_port, self.settings.camera, deadlines or Deadlines())
        self._inspector = Inspector()
        self._unsaved: deque[LiveShot] = deque()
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
        return not self._unsaved

    def press(self, origin: Origin) -> None:
        self.panel.press(origin, self.settings.camera.delay_s)

    def scan(self, text: str) -> None:
        """A hand scan starts the countdown. A coded label names the box for that one shot.

        Only check digits prove a scan whole: 36 is a box, and also the end of 2020001236.
        """
        try:
            if (label := parse_label(text.strip())) is None:
                raise Fault(NOT_A_LABEL)
            if label.study_code:
                with self.study.read() as db:
                    admit(label, roster_at(db, self.study.clock.now()))
        except Fault as fault:
            self.panel.fail(fault.problems)
            raise
        box = label.box if label.study_code else None
        self.panel.press(Origin.SCANNER, self.settings.camera.delay_s, box)
        if box is None:
            self.panel.notify(PLAIN_NUMBER)

    def _run(self) -> None:
        self._inspector.warm_up()
        while not self.panel.finished:
            self.heartbeat = self.study.clock.monotonic()
            press = self.panel.await_countdown(CHECK_BEFORE_SHOT_S)
            self._check_everything()
            if press and self.panel.release(press):
                self._shoot(press)
            self.panel.await_press(IDLE_CHECK_S)
        with caught():
            self._save_shots()
        self._camera.close()
        self._inspector.close()
        self.panel.enter(Phase.STOPPED)

    def _check_everything(self) -> None:
        health = self.health
        with health.checking("settings"):
            self._follow_settings()
        health.check_rig(self._camera, self._inspector)
        with health.checking("database"):
            self._write_records()
        for part, find_problems in list(self.extra_checks.items()):
            with health.checking(part) as check:
                check.problems += find_problems()
        self.panel.report(health.problems())

    def _follow_settings(self) -> None:
        self.settings = self.study.settings
        self._camera.wanted = self.settings.camera

    def _write_records(self) -> None:
        if not self._resumed:
            self.panel.notify(*resume(self.study, self._inspector))
            self._resumed = True
        self._save_shots()  # first, for while the disk fails the rest are safer on the card
        if (status := self.health.camera_status) and status.camera_time:
            record_camera_clock(self.study, status.serial, status.camera_time)
        self._unsaved += [self._shot(files, Origin.CAMERA) for files in self._camera.collect()]
        self._save_shots()

    def _shoot(self, press: Press) -> None:
        taken_at = self.study.clock.now()
        with caught() as check:
            files = self.health.shoot(self._camera)
            self._unsaved.append(self._shot(files, press.origin, press.scanned_box, taken_at))
            self.panel.enter(Phase.CHECKING)
            self._save_shots()
        if check.problems:
            seen = UNSEEN_BY_CHECKS.isdisjoint(check.problems)
            self.panel.fail(check.problems, checks_see_cause=seen)
            self._check_everything()

    def _shot(
        self,
        files: Sequence[CameraFile],
        origin: Origin,
        scanned_box: int | None = None,
        taken_at: datetime | None = None,
    ) -> LiveShot:
        return LiveShot(
            [(file.name, file.data) for file in files],
            taken_at or self.study.clock.now(),
            origin,
            self.settings,
            scanned_box,
            [
                problem
                for problem in self.health.parts["clock"].problems
                if problem.effect is Effect.WARNS
            ],
        )

    def _save_shots(self) -> None:
        """A shot stays in memory until its row is committed, however often that takes."""
        while self._unsaved:
            try:
                capture = take_in(self.study, self._inspector, self._unsaved[0], self._practice)
            except Fault as fault:
                if SIMULATED in fault.problems:
                    self._unsaved.popleft()
                raise
            self._unsaved.popleft()
            self.panel.announce(capture)
            if SETTING_CODES & {problem.code for problem in capture.problems}:
                self._camera.reset()  # the library's cache says that all is well
            for follow_up in self.after_capture:
                with caught():  # the verdict stands, whatever becomes of these
                    follow_up(capture)
