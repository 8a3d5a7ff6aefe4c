"""Where every box stands on a given day, and what comes next."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from sqlmodel import col, select

from rig.protocol.problems import Problem
from rig.protocol.rulebook import Rulebook
from rig.protocol.schedule import plan_sessions
from rig.protocol.series import Series
from rig.protocol.state import Stage, State
from rig.study.db.models import Box, Capture
from rig.study.folder import StudyFolder
from rig.study.photos.mislabels import relabelling_needed, still_worn
from rig.study.plans.changes import PLAN_FIELDS, all_boxes
from rig.study.schedule.past_rules import read_rulebook


class Task(StrEnum):
    """A box's place in the day's work."""

    DONE = "done"
    RETAKE = "retake"
    OVERDUE = "overdue"
    DUE = "due"
    NONE = "none"


@dataclass(frozen=True)
class BoxStatus:
    box: int
    species: str
    state: Stage
    next_due: date | None  # in the past when the box is overdue
    task: Task
    latin: str
    danish: str
    eppo: str
    extra: dict[str, str]
    sown_on: date | None
    emerged_on: date | None
    first_day: date | None
    last_day: date | None
    ended_on: date | None
    photos: dict[date, int]  # the accepted photo of each session
    missed: list[date]


@dataclass(frozen=True)
class Agenda:
    day: date
    boxes: dict[int, BoxStatus]
    sessions: dict[date, list[int]]  # planned, from `day` on
    warnings: list[Problem]
    rulebook: Rulebook
    to_relabel: list[int]  # boxes that still wear another's label

    def still_due(self) -> list[int]:
        open_tasks = (Task.RETAKE, Task.OVERDUE, Task.DUE)
        return [number for number, box in self.boxes.items() if box.task in open_tasks]


def read_agenda(study: StudyFolder, day: date | None = None) -> Agenda:
    """As it stands today, or stood at the end of an earlier `day`."""
    day = day or study.today()
    accepted = select(Capture.box, col(Capture.session), Capture.id).filter_by(state=State.ACCEPTED)
    photos: dict[int | None, dict[date, int]] = defaultdict(dict)
    with study.read() as db:
        boxes, rules = all_boxes(db), read_rulebook(db, study).as_of(day)
        worn = still_worn(db, day)
        for box, session, capture in db.exec(accepted.order_by(col(Capture.session))):
            photos[box][session] = capture
        rejected = set(db.exec(select(Capture.box).filter_by(session=day, state=State.REJECTED)))
    series = {
        number: series_of(box, rules, (session for session in photos[number] if session <= day))
        for number, box in boxes.items()
    }
    schedule = plan_sessions(series, rules, day)
    next_due: dict[int, date] = {}
    for session, numbers in reversed(schedule.sessions.items()):
        next_due |= {number: session for number in numbers if session not in photos[number]}
    next_due |= schedule.overdue

    def task(number: int) -> Task:
        if day in photos[number]:
            return Task.DONE
        if number in rejected and not series[number].ended_by(day):
            return Task.RETAKE
        if number in schedule.overdue:
            return Task.OVERDUE
        return Task.DUE if next_due.get(number) == day else Task.NONE

    statuses = {
        number: _status(
            box, series[number], day, next_due.get(number), task(number), photos[number]
        )
        for number, box in boxes.items()
    }
    warnings = [*map(relabelling_needed, worn), *schedule.warnings]
    to_relabel = sorted({box for each in worn for box in each.moves.values()})
    return Agenda(day, statuses, schedule.sessions, warnings, rules, to_relabel)


def series_of(box: Box, rules: Rulebook, photo_days: Iterable[date]) -> Series:
    steps = (box.sown_on, box.emerged_on, box.started_on, box.ended_on)
    return Series(rules, *steps, box.ending, tuple(photo_days))


def due_boxes(study: StudyFolder, day: date | None = None) -> list[BoxStatus]:
    """What is left to photograph. For a day to come, the sessions before it are taken as kept."""
    if day and day > study.today():
        agenda = read_agenda(study)
        numbers = agenda.sessions.get(day, [])
        return [replace(agenda.boxes[number], next_due=day, task=Task.DUE) for number in numbers]
    agenda = read_agenda(study, day)
    return [agenda.boxes[number] for number in agenda.still_due()]


def _status(
    box: Box, series: Series, day: date, next_due: date | None, task: Task, photos: dict[date, int]
) -> BoxStatus:
    return BoxStatus(
        box=box.number,
        state=series.stage(day),
        next_due=next_due,
        task=task,
        first_day=series.first_day,
        last_day=series.last_day,
        photos=photos,
        missed=series.missed_days(day),
        **{name: getattr(box, name) for name in (*PLAN_FIELDS, "ended_on")},
    )
