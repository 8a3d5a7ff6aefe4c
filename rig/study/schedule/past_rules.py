"""Keeping the schedule's earlier rules, since rig.toml holds only the present ones."""

import json
from datetime import UTC, date, datetime

from sqlmodel import Session, col, delete, func, select

from rig.protocol.days import session_day
from rig.protocol.rulebook import Rulebook
from rig.protocol.settings import ScheduleSettings
from rig.study.db.models import Box, Capture, Protocol, ScheduleRules
from rig.study.folder import StudyFolder


def read_rulebook(db: Session, study: StudyFolder) -> Rulebook:
    """Writes nothing: an edit of rig.toml not yet remembered counts from the file's date."""
    present = study.settings.schedule
    known = _remembered(db) or _as_photos_saw_it(db, study) or Rulebook(present)
    if known.latest == present and known.on(study.today()) == present:
        return known
    # A file can be given any date, but the last photo and the last change came before this one.
    moments = (
        datetime.fromtimestamp(study.settings_file.stat().st_mtime, UTC),
        db.exec(select(func.max(Capture.recorded_at))).one(),
    )
    days = [session_day(moment, study.settings.study) for moment in moments if moment]
    days += (since for since, _ in known.changes)
    return known.changed(min(max(days), study.today()), present)


def remember_rules(db: Session, study: StudyFolder) -> None:
    """For any write that can start a series or follow an edit of rig.toml."""
    remembered = _remembered(db)
    if not (remembered or _any_series(db)):
        return  # no day has been judged, so the rules are still being set up
    if (rulebook := read_rulebook(db, study)) != remembered:
        db.exec(delete(ScheduleRules))
        for since, _, rules in rulebook.periods():
            db.add(ScheduleRules(first_day=since, rules=rules.model_dump_json()))
        db.flush()


def _any_series(db: Session) -> bool:
    begun = select(Box.number).where(func.coalesce(Box.emerged_on, Box.started_on).is_not(None))
    return any(db.exec(query.limit(1)).first() for query in (select(Capture.id), begun))


def _remembered(db: Session) -> Rulebook | None:
    rows = select(col(ScheduleRules.first_day), ScheduleRules.rules).order_by("first_day")
    return _rulebook(
        [(since, ScheduleSettings.model_validate_json(rules)) for since, rules in db.exec(rows)]
    )


def _as_photos_saw_it(db: Session, study: StudyFolder) -> Rulebook | None:
    """For a study from before rules were remembered."""
    rules = {
        protocol.id: ScheduleSettings.model_validate(json.loads(protocol.settings)["schedule"])
        for protocol in db.exec(select(Protocol))
    }
    photos = select(Capture.recorded_at, Capture.protocol_id).order_by(col(Capture.id))
    local = study.settings.study
    return _rulebook([(session_day(at, local), rules[key]) for at, key in db.exec(photos)])


def _rulebook(seen: list[tuple[date, ScheduleSettings]]) -> Rulebook | None:
    if not seen:
        return None
    rulebook = Rulebook(seen[0][1])
    for day, rules in seen:
        if rules != rulebook.latest:
            rulebook = rulebook.changed(day, rules)
    return rulebook
