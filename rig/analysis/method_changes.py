"""Changes of the study's method, each with its entry in the history."""

from contextlib import suppress

from sqlmodel import Session, col, select

from rig.analysis.pipeline.inputs import fitted_bayes
from rig.base.errors import RigError
from rig.study.corrections.history import Author, Correction, Entry, correcting
from rig.study.db.models import HistoryEntry
from rig.study.folder import StudyFolder
from rig.study.settings_file import SETTINGS_FILE
from rig.vision.plants.method import Method

_SETTING = "analysis.method"


def use_method(study: StudyFolder, author: Author, method: Method) -> Entry | None:
    note_edited_method(study)
    with correcting(study, author, "method") as correction:
        if method is Method.BAYES:
            fitted_bayes(correction.db)
        _change(correction, study.settings.analysis.method, method.value)
    return correction.entry


def note_edited_method(study: StudyFolder) -> None:
    """For a method that was changed in rig.toml itself. A study that cannot be written waits."""
    with study.read() as db:
        if _on_record(db) == study.settings.analysis.method:
            return
    with suppress(RigError), correcting(study, Author(SETTINGS_FILE), "method") as correction:
        _change(correction, _on_record(correction.db), study.settings.analysis.method)


def _change(correction: Correction, before: str, after: str) -> None:
    correction.change_setting(_SETTING, before, after)
    correction.summary = f"Changed the method from {before} to {after}."


def _on_record(db: Session) -> str:
    first = col(HistoryEntry.changes)[0]
    newest = select(first["after"]["value"].as_string()).where(
        col(HistoryEntry.action).in_(("method", "undo")), first["key"].as_string() == _SETTING
    )
    return db.exec(newest.order_by(col(HistoryEntry.id).desc())).first() or Method.DEFAULT.value
