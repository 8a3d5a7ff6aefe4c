"""Sessions past and planned, and the days on which they may fall."""

from datetime import date, timedelta

from fastapi import APIRouter, Response
from pydantic import Field

from rig.api import Study
from rig.api.records import WEEKDAYS, ScheduleSettings, SessionView, Weekday
from rig.api.schedule import Closed
from rig.base.errors import BadInput
from rig.web.dependencies import RequestBody, TheStudy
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
def schedule_page(render: Render, study: TheStudy, page: int = 1) -> Response:
    past = paged(study.cached(Study.sessions)[::-1], page, SESSIONS_PER_PAGE)
    return render("schedule.html", agenda=study.cached(Study.agenda), past=past, weekdays=WEEKDAYS)


@router.get("/api/sessions")
def sessions(study: TheStudy) -> list[SessionView]:
    """As `rig sessions`."""
    return study.sessions()


@router.post("/api/session/operator")
def operator(study: TheStudy, body: Operator) -> SessionView | None:
    """Start today's session under a name, or hand it over."""
    return study.operator(body.name)


@router.post("/api/session/close")
def close(study: TheStudy, body: Closing) -> Closed:
    """Close today's session. If boxes are `missing`, it needs a reason."""
    return study.close(why=body.reason)


@router.post("/api/schedule/days-off")
def days_off(study: TheStudy, body: DaysOff) -> ScheduleSettings:
    """Take days off, or with `off` false make them working days again."""
    length = ((body.last_day or body.first_day) - body.first_day).days + 1
    if not 1 <= length <= LONGEST_ABSENCE_DAYS:
        raise BadInput(f"Days off run forwards, {LONGEST_ABSENCE_DAYS} at most. Check the dates.")
    days = [body.first_day + timedelta(day) for day in range(length)]
    study.days_off(days, remove=not body.off, unusual_date=body.unusual_date)
    return study.settings.schedule


@router.post("/api/schedule/working-days")
def working_days(study: TheStudy, body: WorkingDays) -> ScheduleSettings:
    study.set_working_days([day for day in WEEKDAYS if day in body.days])
    return study.settings.schedule


@router.get("/api/calendar.ics", response_class=Response)
def calendar(study: TheStudy) -> Response:
    """The planned sessions."""
    return Response(
        study.calendar_ics(), headers=saved_as("sessions.ics"), media_type="text/calendar"
    )
