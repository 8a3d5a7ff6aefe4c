"""Which versions a study has. They are in releases/, and its history tells when one is missing."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rig.base.errors import RigError
from rig.study.corrections.history import Author, record_event
from rig.study.db.migrations.format_0001 import old_records
from rig.study.folder import StudyFolder
from rig.study.safety.database_image import image_of
from rig.study.safety.version_store import VersionRecord, read_record, recorded_versions

_ENTRIES = "SELECT summary FROM history WHERE action = 'release'"


def note_freezing(study: StudyFolder, author: Author, version: str) -> None:
    with study.write() as db:
        record_event(db, study, author, "release", f"Froze version {version}.")


def versions_in_history(rows: Callable[[str], Any]) -> set[str]:
    return {
        m[1] for (text,) in rows(_ENTRIES) if (m := re.fullmatch(r"Froze version (.+)\.", text))
    }


def version_records(study: StudyFolder) -> list[VersionRecord]:
    """Those that can be read, oldest first."""
    records = {}
    for version in recorded_versions(study.root):
        with suppress(RigError):
            records[version] = read_record(study.root, version)
    if _noted(study) - records.keys():  # perhaps on a disk where no migration could write
        with image_of(study.database) as image:
            records = {record.version: record for record in old_records(image)} | records
    return sorted(records.values(), key=lambda record: record.order)


def known_versions(study: StudyFolder) -> set[str]:
    return recorded_versions(study.root) | _noted(study)


def forgotten_versions(study: StudyFolder) -> list[str]:
    """Those that the database is older than, so that it may number their photos otherwise."""
    return sorted(recorded_versions(study.root) - _noted(study))


def _noted(study: StudyFolder) -> set[str]:
    with study.read() as db:
        return versions_in_history(db.connection().exec_driver_sql)
