"""The practice rig: a simulated camera, and a pair of hands that put boxes under it."""

import secrets
import threading
from dataclasses import replace
from datetime import date
from enum import StrEnum

from rig.base.errors import BadInput, NotFound
from rig.protocol.profiles import same_model
from rig.protocol.settings_checks import changed_settings
from rig.protocol.state import State
from rig.simulator.models import EOS_600D, MODELS
from rig.simulator.process import Simulator
from rig.simulator.scene import Scene, Target, Tray
from rig.station.sowings import as_sown
from rig.study.folder import StudyFolder
from rig.study.photos.captures import CaptureView
from rig.study.schedule.agenda import BoxStatus, Task, read_agenda

DAYS_TO_EMERGE = 5
AGE_WITH_NO_DATES = 8
SHAKE_MM = 0.31  # too blurred to pass, and the label can still be read


class Mishap(StrEnum):
    """What can go wrong in putting a box down. It lasts for one photo."""

    SHAKEN = "shaken"
    DARK = "dark"
    GLARE = "glare"
    GROW_LIGHT = "grow_light"
    COOL_DAYLIGHT = "cool_daylight"
    MONOCHROME = "monochrome"
    OFF_CENTRE = "off_centre"
    LEAVES_OVER_LABELS = "leaves_over_labels"
    LABELS_LOST = "labels_lost"
    SECOND_LABEL = "second_label"
    OTHER_STUDY = "other_study"
    CAMERA_BUMPED = "camera_bumped"
    SCALE_TARGET = "scale_target"  # no mishap, but it too lasts for one photo


def scene_of(
    study: StudyFolder, box: BoxStatus, day: date, placement: int, mishap: Mishap | None = None
) -> Scene:
    code = study.identity.code
    tray = as_sown(study.root, Tray(box.box, box.species, _age(box, day), "coded", code))
    scene = Scene(tray, placement)
    spoiled = {
        None: scene,
        Mishap.SHAKEN: replace(scene, blur_px=study.settings.optics.px_per_mm * SHAKE_MM),
        Mishap.DARK: replace(scene, exposure_stops=-1.7),
        Mishap.GLARE: replace(scene, exposure_stops=1.7),
        Mishap.GROW_LIGHT: replace(scene, tint=(2, 0.6, 1.5)),
        Mishap.COOL_DAYLIGHT: replace(scene, tint=(0.8, 1, 1.2)),
        Mishap.MONOCHROME: replace(scene, monochrome=True),
        Mishap.OFF_CENTRE: replace(scene, offset_mm=(20, 100)),
        Mishap.LEAVES_OVER_LABELS: replace(scene, leaves_over_rim=25),
        Mishap.LABELS_LOST: replace(scene, tray=replace(tray, label="none")),
        Mishap.SECOND_LABEL: replace(scene, stray_label=box.box % 56 + 1),
        Mishap.OTHER_STUDY: replace(
            scene, tray=replace(tray, study_code=str(1000 + (int(code) + 1) % 9000))
        ),
        Mishap.CAMERA_BUMPED: replace(scene, scale=1.05),
        Mishap.SCALE_TARGET: replace(scene, target=Target()),
    }
    return spoiled[mishap]


def _age(box: BoxStatus, day: date) -> float | None:
    if box.emerged_on:
        age = (day - box.emerged_on).days
    elif box.sown_on:
        age = (day - box.sown_on).days - DAYS_TO_EMERGE
    else:
        age = (day - (box.first_day or day)).days + AGE_WITH_NO_DATES
    return age if age >= 0 else None


class PracticeRig:
    def __init__(self, study: StudyFolder, body: str = "") -> None:
        """It plays `body`, or else the study's own if it can, or else a 600D."""
        if not study.identity.practice:
            raise BadInput(
                "This is a real study, and the simulator serves practice studies only. "
                "Try `rig demo`, or make one with `rig init --practice DIR`."
            )
        self._study = study
        self._hands = threading.RLock()
        settings = study.settings
        model = MODELS.get(body or settings.camera.model.rpartition(" ")[2], EOS_600D)
        if body and not same_model(model.name, settings.camera.model):
            size = dict(zip(("image_width_px", "image_height_px"), model.size_px, strict=True))
            settings = changed_settings(settings, {"optics": size}, "simulator")
        self.simulator = Simulator(settings, model)
        if settings.camera.flash and not model.flash_rises:
            self.simulator.body.lift_flash()
        self.box: int | None = None
        self.mishap: Mishap | None = None
        self.put(self._next_box())

    def put(self, box: int | None, mishap: Mishap | None = None) -> None:
        """Put this box in the rig, or leave the rig empty."""
        agenda, placement = read_agenda(self._study), secrets.randbits(31)
        if box is None:
            scene = Scene(None, placement)
        elif box in agenda.boxes:
            scene = scene_of(self._study, agenda.boxes[box], agenda.day, placement, mishap)
        else:
            raise NotFound(f"Box {box} is not in the plan. Pick another.")
        with self._hands:
            self.simulator.body.place(scene)
            self.box, self.mishap = box, mishap

    def after_capture(self, capture: CaptureView) -> None:
        """Go on to the next box after a good photo; else put the same one down properly."""
        with self._hands:
            stays = capture.state is not State.ACCEPTED and self.box in self._boxes()
            self.put(self.box if stays else self._next_box())

    def close(self) -> None:
        self.simulator.close()

    def _boxes(self) -> dict[int, BoxStatus]:
        return read_agenda(self._study).boxes

    def _next_box(self) -> int | None:
        def urgency(box: BoxStatus) -> tuple[bool, bool, bool]:
            return box.task is Task.DONE, box.task is Task.NONE, box.box <= (self.box or 0)

        return min(boxes.values(), key=urgency).box if (boxes := self._boxes()) else None
