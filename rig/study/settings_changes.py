"""Changing rig.toml from a page or a command."""

from collections.abc import Collection
from contextlib import nullcontext, suppress
from datetime import date

from rig.protocol.problems import Fault
from rig.protocol.settings_checks import Changes
from rig.study.db.connection import LOCK_WAIT_S
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively
from rig.study.schedule.days import Ahead, check_day, study_days
from rig.study.schedule.past_rules import remember_rules
from rig.study.settings_file import change_settings_file
from rig.study.storage_faults import writing_to_disk


def change_settings(study: StudyFolder, changes: Changes) -> None:
    with exclusively(study.root, "settings", LOCK_WAIT_S), writing_to_disk():
        # The rules about to be replaced must be kept. Other changes may not wait on rig.db.
        with nullcontext() if "schedule" in changes else suppress(Fault):
            _remember_rules(study)
        change_settings_file(study.settings_file, changes)
        if "schedule" in changes:
            with suppress(Fault):  # until a write gets through, the file's date tells since when
                _remember_rules(study)


def change_plain_settings(study: StudyFolder, changes: Changes) -> None:
    """For use within a transaction, and so not for the schedule."""
    with exclusively(study.root, "settings", LOCK_WAIT_S), writing_to_disk():
        change_settings_file(study.settings_file, changes)


def _remember_rules(study: StudyFolder) -> None:
    with study.write() as db:
        remember_rules(db, study)


def set_days_off(
    study: StudyFolder, days: Collection[date], *, off: bool = True, unusual_date: bool = False
) -> None:
    if off:
        with study.read() as db:
            near = study_days(db, today := study.today())
        for day in days:
            check_day(day, today, near, Ahead.USUAL, confirmed=unusual_date)
    current = set(study.settings.schedule.days_off)
    changed = current | set(days) if off else current - set(days)
    change_settings(study, {"schedule": {"days_off": sorted(changed)}})
