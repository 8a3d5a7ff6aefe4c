"""Sessions: one local day at the rig each."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, func, select

from rig.base.errors import BadInput
from rig.base.text import spans
from rig.protocol.days import session_day
from rig.protocol.state import State
from rig.study.corrections.history import MAX_NAME_LENGTH, user_text
from rig.study.db.models import Capture, DaySession
from rig.study.folder import StudyFolder
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.past_rules import remember_rules


@dataclass(frozen=True)
class SessionView:
    day: date
    open: bool
    operator: str  # who is at the rig, or was last
    operators: list[str]  # everyone who took a photo, in order
    opened_at: datetime
    closed_at: datetime | None
    close_reason: str
    photos: int
    accepted: int


def session_for(db: Session, study: StudyFolder, moment: datetime) -> DaySession:
    day = session_day(moment, study.settings.study)
    session = db.get(DaySession, day)
    if session is None:
        session = DaySession(day=day, opened_at=moment, active_at=moment)
        db.add(session)
        db.flush()
    return session


def join_session(db: Session, study: StudyFolder, moment: datetime) -> DaySession:
    """The session of that moment, opened or reopened."""
    remember_rules(db, study)
    session = session_for(db, study, moment)
    touched = study.clock.now() if session.day == study.today() else moment
    session.opened_at = min(session.opened_at, moment)
    session.active_at = max(session.active_at, touched)
    session.closed_at = None
    return session


def set_operator(study: StudyFolder, name: str) -> None:
    """Start today's session under this name, or hand it over."""
    if not (name := user_text(name, "The name", MAX_NAME_LENGTH)):
        raise BadInput("The name is empty. Type who is at the rig.")
    with study.write() as db:
        join_session(db, study, study.clock.now()).operator = name


def close_session(study: StudyFolder, reason: str = "") -> list[int]:
    """Close today's session, and return the boxes that were due and have no accepted photo."""
    reason = user_text(reason, "The reason")
    missing = read_agenda(study).still_due()
    if missing and not reason:
        raise BadInput(f"Still due today: {spans(missing)}. Photograph them, or give a reason.")
    held = todays_session(study)
    with study.write() as db:
        if not missing and not held:
            raise BadInput("There is no session today, so there is nothing to close.")
        session = session_for(db, study, study.clock.now())
        session.closed_at, session.close_reason = study.clock.now(), reason
    return missing


def list_sessions(study: StudyFolder, day: date | None = None) -> list[SessionView]:
    sessions = select(DaySession).order_by(col(DaySession.day))
    tallies = (
        select(col(Capture.session), Capture.operator, col(Capture.state), func.count())
        .group_by(col(Capture.session), col(Capture.operator), col(Capture.state))
        .order_by(func.min(Capture.id))
    )
    if day:
        sessions, tallies = sessions.filter_by(day=day), tallies.where(Capture.session == day)
    by_day: dict[date, list[tuple[str, State, int]]] = {}
    with study.read() as db:
        rows = db.exec(sessions).all()
        for session, operator, state, number in db.exec(tallies):
            by_day.setdefault(session, []).append((operator, state, number))
    today = study.today()
    # A day whose photos were all dated otherwise was never a session.
    held = (r for r in rows if r.day in by_day or r.close_reason or (r.day == today and r.operator))
    return [_view(study, row, by_day.get(row.day, [])) for row in held]


def todays_session(study: StudyFolder) -> SessionView | None:
    return next(iter(list_sessions(study, study.today())), None)


def _view(
    study: StudyFolder, row: DaySession, tallies: list[tuple[str, State, int]]
) -> SessionView:
    idle_at = row.active_at + timedelta(hours=study.settings.study.idle_close_hours)
    over = study.clock.now() >= idle_at or row.day < study.today()
    closed_at = row.closed_at or (min(idle_at, study.clock.now()) if over else None)
    return SessionView(
        day=row.day,
        open=closed_at is None,
        operator=row.operator,
        operators=list(dict.fromkeys(name for name, _, _ in tallies if name)),
        opened_at=row.opened_at,
        closed_at=closed_at,
        close_reason=row.close_reason,
        photos=sum(number for _, _, number in tallies),
        accepted=sum(number for _, state, number in tallies if state is State.ACCEPTED),
    )
