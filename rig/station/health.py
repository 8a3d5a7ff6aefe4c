"""The standing problems of each part of the rig."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rig.base.child import ChildLost
from rig.base.clock import Clock
from rig.base.errors import BadInput
from rig.devices.camera.client import Camera
from rig.devices.camera.messages import FOUND_BY_PRESSING
from rig.devices.camera.types import CameraFile, CameraStatus
from rig.protocol.filing import INSTALL_ZBAR
from rig.protocol.problems import Effect, Fault, Problem, stops, warns
from rig.station.clock_watch import ClockWatch
from rig.station.first_camera import adopt_first_camera
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.photos.dating import clock_problems
from rig.study.storage_faults import disk_problems, writing_to_disk

ZBAR_MISSING = warns(
    "zbar_missing", f"libzbar is missing, so only coded labels can be filed. {INSTALL_ZBAR}"
)
DECODER_DOWN = stops(
    "decoder_down", "The photo decoder does not start. Restart the computer, or reinstall."
)
UNEXPECTED = stops(
    "internal_error",
    "The station met an error of its own, and tries again. Report it with the log.",
)
SHOT_FAILED = warns(
    "shot_failed",
    "The last shot failed. Press again when the camera is fine. "
    "If it repeats, check the camera's cable and power.",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finding:
    part: str
    problems: tuple[Problem, ...]
    detail: str  # what was seen, such as the battery's level


@dataclass
class Check:
    problems: list[Problem]
    detail: str = ""


class Health:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._clock_watch = ClockWatch(study.clock)
        self.camera_status: CameraStatus | None = None
        self.parts = {"pedal": Finding("pedal", (), "`rig serve --trigger PORT` connects one.")}
        self._failed_shot: list[Finding] = []

    def findings(self) -> list[Finding]:
        return [*self.parts.values(), *self._failed_shot]

    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(p for finding in self.parts.values() for p in finding.problems))

    def shoot(self, camera: Camera) -> list[CameraFile]:
        """A failure is a finding until a shot works. It stops nothing, or none ever could."""
        try:
            files = camera.shoot()
        except Fault as fault:
            lasting = [p for p in fault.problems if p in FOUND_BY_PRESSING] or [SHOT_FAILED]
            problems = tuple(replace(problem, effect=Effect.WARNS) for problem in lasting)
            self._failed_shot = [Finding("last shot", problems, "A shot that works clears this.")]
            raise
        self._failed_shot = []
        return files

    @contextmanager
    def checking(self, part: str) -> Iterator[Check]:
        """Whatever goes wrong becomes that part's standing problem, and goes no further."""
        with caught() as check:
            yield check
        # A new dict each time, since pages read it from other threads.
        self.parts = self.parts | {part: Finding(part, tuple(check.problems), check.detail)}

    def check_camera(self, camera: Camera) -> None:
        study = self._study
        with self.checking("camera") as check:
            try:
                status = camera.prepare()
                if adopt_first_camera(study, status.model):
                    camera.wanted = study.settings.camera
                    status = camera.prepare()
                self.camera_status = status
            except Fault:
                self.camera_status = None
                raise
            check.problems += status.warnings
            body = f"{status.model} {status.serial}"
            check.detail = f"{body}, {status.lens}, dial on M, battery {status.battery}"

    def check_computer(self, inspector: Inspector) -> None:
        study = self._study
        with self.checking("libzbar") as check:
            check.problems += _decoder_problems(inspector)
        with self.checking("disk") as check:
            check.problems += disk_problems(study.photos)
            with writing_to_disk():
                check.detail = f"{shutil.disk_usage(study.root).free / 1e9:.0f} GB free"
        with self.checking("clock") as check:
            check.problems += self._clock_watch.problems() + clock_problems(study)
            local = study.clock.now().astimezone(study.settings.study.zone)
            check.detail = f"{local:%a %Y-%m-%d %H:%M %Z}"


def study_or_finding(root: Path, clock: Clock | None = None) -> StudyFolder | Finding:
    """The open study, or what keeps it from opening."""
    with caught() as check, writing_to_disk():
        return StudyFolder(root, clock)
    return Finding("study", tuple(check.problems), "")


def _decoder_problems(inspector: Inspector) -> list[Problem]:
    for _ in range(2):  # one that was killed is replaced, and nobody need know
        with suppress(ChildLost):
            return [] if inspector.zbar_available() else [ZBAR_MISSING]
    return [DECODER_DOWN]


@contextmanager
def caught() -> Iterator[Check]:
    check = Check([])
    try:
        yield check
    except Fault as fault:
        check.problems += fault.problems
    except BadInput as error:
        check.problems.append(stops("bad_settings", str(error)))
    except Exception:
        log.exception("Unexpected error")
        check.problems.append(UNEXPECTED)
