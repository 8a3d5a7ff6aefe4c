"""Changing rig.toml from a page or a command."""

from collections.abc import Collection
from datetime import date

from rig.protocol.settings_file import Changes
from rig.protocol.settings_writer import change_settings_file
from rig.study.database import LOCK_WAIT_S
from rig.study.folder import Study
from rig.study.locks import exclusively
from rig.study.storage_faults import writing_to_disk


def change_settings(study: Study, changes: Changes) -> None:
    with exclusively(study.root, "settings", LOCK_WAIT_S), writing_to_disk():
        change_settings_file(study.settings_file, changes)


def set_days_off(study: Study, days: Collection[date], *, off: bool = True) -> None:
    current = set(study.settings.schedule.days_off)
    changed = current | set(days) if off else current - set(days)
    change_settings(study, {"schedule": {"days_off": sorted(changed)}})
