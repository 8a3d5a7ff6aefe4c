"""A spraying trial in its second week, made by the same intake as any other."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from rig.base.clock import Clock
from rig.protocol.days import from_local, session_day
from rig.protocol.settings import WEEKDAYS, Settings
from rig.protocol.settings_checks import Changes, changed_settings
from rig.protocol.state import Step
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot
from rig.station.practice import Mishap, scene_of
from rig.station.sowings import Sowing, keep_sowings
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.creation import create_study
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import LiveShot, take_in
from rig.study.plans.file import PlannedBox
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import close_session, set_operator

OPERATOR = Author("Demo technician")
SOWN_DAYS_AGO = 16
GROWING = {"Charlock": range(1, 7), "Cleavers": range(7, 13), "Sugar beet": range(13, 19)}
EMERGED = {11: range(1, 7), 8: range(7, 19)}  # by days ago
NEVER_CAME_UP, SECOND_SOWING = (19, 20), range(23, 27)  # of Redshank
OVERLOOKED = (21, 22)  # of Fat Hen, which is overdue
SWAPPED = {7: 13, 13: 7}  # at sowing, and nobody knows yet
TWINS_IN = 1
TWINS_NOTE = "Two seeds came up side by side. Split them in the first photo's outlines."
# Days ago, and what went wrong with which box.
SESSIONS: dict[int, dict[int, Mishap]] = {
    9: {},
    6: {2: Mishap.LABELS_LOST, 5: Mishap.DARK, 9: Mishap.SHAKEN},
    3: {},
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

    clock, plan = _PastClock(morning(SOWN_DAYS_AGO)), _plan()
    with (
        closing(Inspector()) as inspector,
        create_study(root, settings, [*plan.values()], practice=True, clock=clock) as study,
    ):
        inspector.warm_up()
        keep_sowings(root, {number: _sowing(number, plan) for number in plan})
        mark_boxes(study, OPERATOR, sorted({*plan} - {*SECOND_SOWING}), Step.SOWN)
        growing: list[int] = []
        for days_ago in sorted({*EMERGED, *SESSIONS}, reverse=True):
            clock.moment = morning(days_ago)
            if days_ago in EMERGED:
                mark_boxes(study, OPERATOR, EMERGED[days_ago], Step.EMERGED)
                growing += EMERGED[days_ago]
            else:
                _hold_session(study, clock, inspector, growing, SESSIONS[days_ago])
        mark_boxes(study, OPERATOR, NEVER_CAME_UP, Step.NOT_GERMINATED)
        mark_boxes(study, OPERATOR, OVERLOOKED, Step.EMERGED, today - timedelta(6))
        mark_boxes(study, OPERATOR, SECOND_SOWING, Step.SOWN)
        add_note(study, OPERATOR, TWINS_NOTE, box=TWINS_IN)


def _plan() -> dict[int, PlannedBox]:
    sown = {**GROWING, "Redshank": (*NEVER_CAME_UP, *SECOND_SOWING), "Fat Hen": OVERLOOKED}
    return {
        box: PlannedBox(box, species, extra={"treatment": "control" if box % 2 else "sprayed"})
        for species, boxes in sown.items()
        for box in boxes
    }


def _sowing(box: int, plan: dict[int, PlannedBox]) -> Sowing:
    sprayed = plan[box].extra["treatment"] == "sprayed"
    return Sowing(plan[SWAPPED.get(box, box)].species, sprayed, twins=box == TWINS_IN)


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
            placement = len(agenda.boxes[box].photos) * 100 + len(scenes)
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
