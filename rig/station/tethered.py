"""A station that works the camera itself, from press to verdict."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from datetime import datetime

from rig.devices.camera.client import Camera
from rig.devices.camera.messages import FOUND_BY_PRESSING
from rig.devices.camera.types import CameraFile, Deadlines
from rig.protocol.exposure_checks import SETTING_CODES
from rig.protocol.filing import admit
from rig.protocol.payload import parse_label
from rig.protocol.problems import Effect, Fault, stops, warns
from rig.station.health import UNEXPECTED, caught
from rig.station.loop import IDLE_CHECK_S, Station
from rig.station.panel import NOT_READY, Phase, Press
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.live import SIMULATED, LiveShot, take_in
from rig.study.intake.record import roster_at
from rig.study.photos.dating import record_camera_clock

CHECK_BEFORE_SHOT_S = 1.0  # late enough to catch a turned dial, early enough to end in time
TEST_SHOT_WAIT_S = 150
NOT_A_LABEL = stops(
    "not_a_label", "That scan was no box label, or only part of one. Scan the strip on the rim."
)
PLAIN_NUMBER = warns(
    "plain_number_scanned",
    "The scan gave a plain number, which may be part of a longer one, so it names no box. "
    "A label in the photo must do that.",
)
UNSEEN_BY_CHECKS = FOUND_BY_PRESSING | {SIMULATED, UNEXPECTED}


class TetheredStation(Station):
    def __init__(
        self, study: StudyFolder, camera_port: str, deadlines: Deadlines | None = None
    ) -> None:
        super().__init__(study)
        self._practice = study.identity.practice
        self._camera = Camera(camera_port, self.settings.camera, deadlines or Deadlines())
        self._unsaved: deque[LiveShot] = deque()
        self._test_shots: deque[Future[bytes]] = deque()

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

    def test_shot(self) -> bytes:
        self._test_shots.append(photo := Future[bytes]())
        try:
            return photo.result(TEST_SHOT_WAIT_S)
        except TimeoutError:
            photo.cancel()
            raise Fault(NOT_READY) from None

    def _take_test_shot(self, photo: Future[bytes]) -> None:
        if not photo.set_running_or_notify_cancel():
            return
        with caught() as check:
            self.panel.begin_test_shot()
            time.sleep(self.settings.camera.delay_s)
            photo.set_result(self.health.shoot(self._camera)[0].data)
        if check.problems:
            photo.set_exception(Fault(*check.problems))
        self._check_everything()

    def _turn(self) -> None:
        press = self.panel.await_countdown(CHECK_BEFORE_SHOT_S)
        self._check_everything()
        if press and self.panel.release(press):
            self._shoot(press)
        if self._test_shots:
            self._take_test_shot(self._test_shots.popleft())
        self.panel.await_press(IDLE_CHECK_S)

    def _finish(self) -> None:
        with caught():
            self._save_shots()
        self._camera.close()
        for photo in self._test_shots:
            if photo.set_running_or_notify_cancel():
                photo.set_exception(Fault(NOT_READY))

    def _check_source(self) -> None:
        self._camera.wanted = self.settings.camera
        self.health.check_camera(self._camera)

    def _write_records(self) -> None:
        super()._write_records()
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
            self._announce(capture)
            if SETTING_CODES & {problem.code for problem in capture.problems}:
                self._camera.reset()  # the library's cache says that all is well
