"""How far a study has come, to tell whether a snapshot or a backup is behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rig.study.folder import StudyFolder
from rig.study.schedule.sessions import todays_session

_QUERY = (
    "SELECT user_version, (SELECT max(id) FROM history), "
    "(SELECT id FROM capture WHERE origin = 'import' ORDER BY id DESC LIMIT 1) "
    "FROM pragma_user_version"
)


@dataclass(frozen=True)
class ChangeMark:
    revision: int  # counts every transaction that changed any table
    last_correction: int | None
    last_import: int | None


def mark_of(rows: Callable[[str], Any]) -> ChangeMark:
    return ChangeMark(*rows(_QUERY)[0])


def current_mark(study: StudyFolder) -> ChangeMark:
    with study.read() as db:
        return mark_of(lambda query: db.connection().exec_driver_sql(query).all())


def copy_is_due(study: StudyFolder, copied: ChangeMark | None, *, closing: bool = False) -> bool:
    """Corrections and imports are copied at once; live photos when their session closes."""
    now = current_mark(study)
    if now == copied:
        return False
    if closing or copied is None:
        return True
    if (now.last_correction, now.last_import) != (copied.last_correction, copied.last_import):
        return True
    session = todays_session(study)
    return session is None or not session.open
