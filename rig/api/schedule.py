"""The weeks: where boxes stand, what is due, and the sessions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated

from rig.api.parameters import About, File, On, UnusualDate, Why, Written, output_file
from rig.api.photos import Photographing
from rig.base.durable import write_durably
from rig.base.errors import BadInput

if TYPE_CHECKING:
    from rig.api.records import Agenda, BoxStatus, SessionView, StudyStatus


@dataclass(frozen=True)
class Closed:
    missing: list[int]  # boxes that were due, and have no accepted photo


class Scheduling(Photographing):
    def status(self) -> StudyStatus:
        """Show the study at a glance."""
        from rig.study.status import study_status

        return study_status(self._folder, len(self.all_waiting()))

    def agenda(self) -> Agenda:
        """Every box as it stands today, the planned sessions, and what threatens them."""
        from rig.study.schedule.agenda import read_agenda

        return read_agenda(self._folder)

    def boxes(self) -> list[BoxStatus]:
        """List the boxes, and where each stands."""
        return list(self.agenda().boxes.values())

    def due(self, *, on: On = None) -> list[BoxStatus]:
        """List the boxes still to photograph, today or on another day."""
        from rig.study.schedule.agenda import due_boxes

        return due_boxes(self._folder, self._day(on))

    def days_off(
        self,
        dates: Annotated[Sequence[date | str] | None, About("Dates with no session.")] = None,
        *,
        remove: Annotated[bool, About("Make them working days again.")] = False,
        unusual_date: UnusualDate = False,
    ) -> tuple[date, ...]:
        """List or change the days off. Days that are past keep the rules of their time."""
        from rig.study.settings_changes import set_days_off

        if days := list(filter(None, map(self._day, dates or ()))):
            set_days_off(self._folder, days, off=not remove, unusual_date=unusual_date)
        return self.settings.schedule.days_off

    def set_working_days(self, days: Collection[str]) -> None:
        """Such as ["Mon", "Wed", "Fri"]."""
        from rig.study.settings_changes import change_settings

        if not days:
            raise BadInput("No weekday is ticked. Tick at least one.")
        change_settings(self._folder, {"schedule": {"working_days": list(days)}})

    def calendar(
        self, out: Annotated[File, About("The file to write.", metavar="OUT.ics")]
    ) -> Written:
        """Write the planned sessions as a calendar file."""
        write_durably(path := output_file(out, ".ics"), self.calendar_ics())
        return Written(path)

    def calendar_ics(self) -> bytes:
        from rig.study.schedule.calendar import calendar_ics

        return calendar_ics(self._folder)

    def operator(self, name: Annotated[str, About("Who is at the rig.")]) -> SessionView | None:
        """Start today's session under a name, or hand it over."""
        from rig.study.schedule.sessions import set_operator

        set_operator(self._folder, name)
        return self.session()

    def close(self, *, why: Why = "") -> Closed:
        """Close today's session. If boxes are missing, it names them and needs a reason."""
        from rig.study.schedule.sessions import close_session

        missing = close_session(self._folder, why)
        self._keep_safe()
        return Closed(missing)

    def session(self) -> SessionView | None:
        """Today's."""
        from rig.study.schedule.sessions import todays_session

        return todays_session(self._folder)

    def sessions(self) -> list[SessionView]:
        """List the sessions."""
        from rig.study.schedule.sessions import list_sessions

        return list_sessions(self._folder)
