"""Sessions past and planned, and the days on which they may fall."""

from datetime import date, timedelta

from fastapi import APIRouter, Response
from pydantic import Field

from rig.base.errors import BadInput
from rig.protocol.settings import WEEKDAYS, ScheduleSettings, Weekday
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.calendar import calendar_ics
from rig.study.schedule.sessions import (
    SessionView,
    close_session,
    list_sessions,
    set_operator,
    todays_session,
)
from rig.study.settings_changes import change_settings, set_days_off
from rig.web.dependencies import RequestBody, TheRig, TheStudy
from rig.web.downloads import saved_as
from rig.web.paging import paged
from rig.web.rendering import Render

SESSIONS_PER_PAGE = 40
LONGEST_ABSENCE_DAYS = 92

router = APIRouter(tags=["schedule"])


class Operator(RequestBody):
    name: str


class Closing(RequestBody):
    reason: str = ""


class DaysOff(RequestBody):
    first_day: date
    last_day: date | None = None
    off: bool = True
    unusual_date: bool = Field(False, description="Confirms days over half a year away.")


class WorkingDays(RequestBody):
    days: set[Weekday]


@router.get("/schedule", include_in_schema=False)
def schedule_page(render: Render, rig: TheRig, page: int = 1) -> Response:
    past = paged(rig.read(list_sessions)[::-1], page, SESSIONS_PER_PAGE)
    return render("schedule.html", agenda=rig.read(read_agenda), past=past, weekdays=WEEKDAYS)


@router.get("/api/sessions")
def sessions(study: TheStudy) -> list[SessionView]:
    """As `rig sessions`."""
    return list_sessions(study)


@router.post("/api/session/operator")
def operator(study: TheStudy, body: Operator) -> SessionView | None:
    """Start today's session under a name, or hand it over."""
    set_operator(study, body.name)
    return todays_session(study)


@router.post("/api/session/close")
def close(study: TheStudy, body: Closing) -> dict[str, list[int]]:
    """Close today's session. If boxes are `missing`, it needs a reason."""
    return {"missing": close_session(study, body.reason)}


@router.post("/api/schedule/days-off")
def days_off(study: TheStudy, body: DaysOff) -> ScheduleSettings:
    """Take days off, or with `off` false make them working days again."""
    length = ((body.last_day or body.first_day) - body.first_day).days + 1
    if not 1 <= length <= LONGEST_ABSENCE_DAYS:
        raise BadInput(f"Days off run forwards, {LONGEST_ABSENCE_DAYS} at most. Check the dates.")
    days = [body.first_day + timedelta(day) for day in range(length)]
    set_days_off(study, days, off=body.off, unusual_date=body.unusual_date)
    return study.settings.schedule


@router.post("/api/schedule/working-days")
def working_days(study: TheStudy, body: WorkingDays) -> ScheduleSettings:
    if not body.days:
        raise BadInput("No weekday is ticked. Tick at least one.")
    in_order = [day for day in WEEKDAYS if day in body.days]
    change_settings(study, {"schedule": {"working_days": in_order}})
    return study.settings.schedule


@router.get("/api/calendar.ics", response_class=Response)
def calendar(study: TheStudy) -> Response:
    """The planned sessions."""
    return Response(
        calendar_ics(study), headers=saved_as("sessions.ics"), media_type="text/calendar"
    )
