"""A practice study in its second week, made by the same intake as any other."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from rig.base.clock import Clock
from rig.protocol.aarhus import BOXES_PER_SPECIES
from rig.protocol.days import from_local, session_day
from rig.protocol.settings import WEEKDAYS, Settings
from rig.protocol.settings_checks import Changes, changed_settings
from rig.protocol.state import Step
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot
from rig.station.practice import Mishap, scene_of
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.creation import create_study
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import LiveShot, take_in
from rig.study.plans.file import aarhus_plan
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import close_session, set_operator

OPERATOR = Author("Demo technician")
SOWN_DAYS_AGO = 16
NEVER_CAME_UP = (29, 45)
SECOND_SOWING = range(2, 57, BOXES_PER_SPECIES)
# Days ago, and what went wrong with which box.
SESSIONS: dict[int, dict[int, Mishap]] = {
    8: {},
    6: {9: Mishap.SHAKEN},
    3: {21: Mishap.LABELS_LOST, 41: Mishap.DARK},
}
RETAKEN = (9,)
PAST_FRAME_SHRINK = 3  # earlier sessions get small frames, so that the demo starts in seconds


class _PastClock(Clock):
    def __init__(self, moment: datetime) -> None:
        self.moment = moment

    def now(self) -> datetime:
        return self.moment


def create_demo(root: Path, timezone: str, now: datetime) -> None:
    changes: Changes = {
        "study": {"name": "Demo study", "timezone": timezone},
        "schedule": {"working_days": WEEKDAYS},  # so that there is work on any day of the week
    }
    settings = changed_settings(Settings(), changes, "demo")
    today = session_day(now, settings.study)

    def morning(days_ago: int) -> datetime:
        day = today - timedelta(days_ago)
        return from_local(datetime(day.year, day.month, day.day, 9), settings.study)

    clock = _PastClock(morning(SOWN_DAYS_AGO))
    with (
        closing(Inspector()) as inspector,
        create_study(root, settings, aarhus_plan(), practice=True, clock=clock) as study,
    ):
        inspector.warm_up()
        sown = range(1, 57, BOXES_PER_SPECIES)
        growing = [box for box in sown if box not in NEVER_CAME_UP]
        mark_boxes(study, OPERATOR, sown, Step.SOWN)
        clock.moment = morning(10)
        mark_boxes(study, OPERATOR, growing, Step.EMERGED)
        for days_ago, mishaps in SESSIONS.items():
            clock.moment = morning(days_ago)
            _hold_session(study, clock, inspector, growing, mishaps)
        mark_boxes(study, OPERATOR, NEVER_CAME_UP, Step.NOT_GERMINATED)
        mark_boxes(study, OPERATOR, SECOND_SOWING, Step.SOWN)
        add_note(study, OPERATOR, "Some stones are green with algae.", box=17)


def _hold_session(
    study: StudyFolder,
    clock: _PastClock,
    inspector: Inspector,
    boxes: list[int],
    mishaps: dict[int, Mishap],
) -> None:
    optics, agenda = study.settings.optics, read_agenda(study)
    size = {
        "image_width_px": optics.image_width_px // PAST_FRAME_SHRINK,
        "image_height_px": optics.image_height_px // PAST_FRAME_SHRINK,
    }
    small = changed_settings(study.settings, {"optics": size}, "demo")
    scenes: list[Scene] = []
    for box in boxes:
        tries = (
            [mishaps.get(box), None] if box in mishaps and box in RETAKEN else [mishaps.get(box)]
        )
        for mishap in tries:
            placement = agenda.day.toordinal() * 100 + len(scenes)
            scene = scene_of(study, agenda.boxes[box], agenda.day, placement, mishap)
            scenes.append(replace(scene, blur_px=scene.blur_px / PAST_FRAME_SHRINK))
    moments = [clock.moment + timedelta(seconds=25 * index) for index in range(len(scenes))]

    def frame(scene: Scene, moment: datetime) -> bytes:
        local = moment.astimezone(small.study.zone).replace(tzinfo=None)
        return photograph(scene, Shot(local), small)

    set_operator(study, OPERATOR.who)
    with ThreadPoolExecutor(1) as camera:  # draws the next frame while this one is checked
        for clock.moment, data in zip(moments, camera.map(frame, scenes, moments), strict=True):
            shot = LiveShot([("demo.jpg", data)], clock.moment, Origin.PEDAL, small)
            take_in(study, inspector, shot, practice=True)
    close_session(study, "Ran out of time." if read_agenda(study).still_due() else "")
