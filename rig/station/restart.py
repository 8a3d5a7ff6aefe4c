"""Picking up after a kill or a power cut."""

from contextlib import suppress
from pathlib import Path

from rig.base.dates import name_day
from rig.base.durable import write_durably
from rig.base.text import count
from rig.protocol.problems import Problem, warns
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.recovery import recover, recover_if_idle
from rig.study.locks import LOCK_FOLDER
from rig.study.photos.captures import last_live_capture
from rig.study.storage_faults import writing_to_disk


def _marker(study: StudyFolder) -> Path:
    return study.root / LOCK_FOLDER / "unfinished"


def resume(study: StudyFolder, inspector: Inspector) -> list[Problem]:
    """Take in what reached the disk, and say where to go on. Needs the station's lock."""
    recovered = recover(study, inspector, set(Origin) - {Origin.IMPORT})
    recovered += recover_if_idle(study, inspector, "import")
    interrupted = _marker(study).exists()
    with writing_to_disk():
        write_durably(_marker(study), b"")
    notices = []
    if recovered:
        message = f"Took in {count(len(recovered), 'photo')} that had not been recorded."
        notices.append(warns("recovered", message))
    if interrupted:
        notices.append(warns("interrupted", _where_to_go_on(study)))
    return notices


def mark_clean_stop(study: StudyFolder) -> None:
    with suppress(OSError):  # on a failed disk, the next start says "interrupted", which is true
        _marker(study).unlink()


def _where_to_go_on(study: StudyFolder) -> str:
    saved = "No photo had been saved."
    if last := last_live_capture(study):
        subject = "photo saved has no box" if last.box is None else f"box saved was {last.box}"
        local = last.taken_at.astimezone(study.settings.study.zone)
        day = name_day(local.date(), study.today())
        saved = f"The last {subject} ({last.state}, {day} {local:%H:%M})."
    return f"The station was interrupted. {saved} If a box is in the rig, photograph it again."
