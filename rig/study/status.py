"""The study at a glance."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from sqlmodel import col, func, select

from rig.protocol.problems import Problem
from rig.protocol.state import Stage, State
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from rig.study.safety.backup_status import BackupStatus, backup_status
from rig.study.schedule.agenda import Task, read_agenda
from rig.study.schedule.sessions import SessionView, todays_session


@dataclass(frozen=True)
class StudyStatus:
    name: str
    code: str
    practice: bool
    today: date
    boxes: dict[Stage, int]
    photos: dict[State, int]
    session: SessionView | None
    due: list[int]  # still to photograph today, the overdue included
    overdue: list[int]
    next_session: date | None  # after today
    missed_days: int
    to_review: int
    backup: BackupStatus
    warnings: list[Problem]


def study_status(study: StudyFolder, to_review: int) -> StudyStatus:
    agenda, identity = read_agenda(study), study.identity
    boxes = agenda.boxes.values()
    with study.read() as db:
        photos = dict(
            db.exec(select(Capture.state, func.count()).group_by(col(Capture.state))).all()
        )
    backup = backup_status(study)
    stages = Counter(box.state for box in boxes)
    return StudyStatus(
        name=study.name,
        code=identity.code,
        practice=identity.practice,
        today=agenda.day,
        boxes={stage: stages[stage] for stage in Stage},
        photos={state: photos.get(state, 0) for state in State},
        session=todays_session(study),
        due=agenda.still_due(),
        overdue=[box.box for box in boxes if box.task is Task.OVERDUE],
        next_session=next((day for day in agenda.sessions if day > agenda.day), None),
        missed_days=sum(len(box.missed) for box in boxes),
        to_review=to_review,
        backup=backup,
        warnings=[*agenda.warnings, *backup.warnings],
    )
