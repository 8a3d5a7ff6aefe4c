"""The study's local days."""

from datetime import UTC, date, datetime, timedelta

from rig.base.errors import BadInput
from rig.protocol.settings import StudySettings


def session_day(moment: datetime, study: StudySettings) -> date:
    # Wall-clock arithmetic, so the day turns at the same local hour when summer time changes.
    local = moment.astimezone(study.zone).replace(tzinfo=None)
    return (local - timedelta(hours=study.day_turns_at_hour)).date()


def from_local(moment: datetime, study: StudySettings) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=study.zone)).astimezone(UTC)


def parse_moment(text: str, study: StudySettings) -> datetime:
    """An ISO time, local unless it names an offset. A bare date is noon, safely inside its day."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text)
        return from_local(moment.replace(hour=12) if len(text) <= 10 else moment, study)
    except ValueError, OverflowError:
        raise BadInput(f'"{text}" is not a time. Write it like "2027-03-25 09:30".') from None
