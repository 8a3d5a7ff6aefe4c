"""Taking in the photos that reached the disk, but not the database, before a crash."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sqlmodel import col, select

from rig.base.durable import PART_SUFFIX, publish, sha256_of, sync, whole_of
from rig.study.db.models import Capture, Origin, RawFile
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.record import record, record_raws
from rig.study.locks import AlreadyRunning, Work, exclusively
from rig.study.photos.captures import CaptureView
from rig.study.photos.originals import (
    arrival_of,
    is_raw,
    name_fits,
    read_original,
    relative,
    writer_of,
)
from rig.study.storage_faults import writing_to_disk


def recover(
    study: StudyFolder, inspector: Inspector, origins: Collection[Origin]
) -> list[CaptureView]:
    """The caller holds the lock of whoever writes photos of these origins."""

    def ours(path: Path) -> bool:
        arrival = arrival_of(path)
        return arrival is not None and arrival.origin in origins

    with writing_to_disk():
        for part in study.photos.glob(f"*/.*{PART_SUFFIX}"):
            if ours(whole_of(part)):
                _finish_or_drop(part)
    with study.read() as db:
        known = {*db.exec(select(Capture.path)), *db.exec(select(RawFile.path))}
        hashes = set(db.exec(select(Capture.sha256)))
    waiting = sorted(
        path
        for path in study.photos.glob("*/*")
        if relative(study, path) not in known and ours(path)
    )
    settings, recovered = study.settings, []
    for path in waiting:
        with writing_to_disk():
            original = read_original(path)
            sync(path.parent)  # the crash may have come between the rename and its sync
        if original and original.sha256 not in hashes:
            hashes.add(original.sha256)
            recovered.append(record(study, settings, original, inspector.look(path, settings)))
    for raw in filter(is_raw, waiting):
        with study.write() as db:
            stem = relative(study, raw.with_suffix(""))
            for capture in db.exec(select(Capture).where(col(Capture.path).startswith(stem))).all():
                record_raws(db, study, capture)
    return recovered


def recover_if_idle(study: StudyFolder, inspector: Inspector, *writers: Work) -> list[CaptureView]:
    """For each of these writers that is not at work. One that is recovers its own."""
    recovered = []
    for writer in writers:
        with suppress(AlreadyRunning), exclusively(study.root, writer, wait_s=0):
            recovered += recover(study, inspector, [o for o in Origin if writer_of(o) == writer])
    return recovered


def _finish_or_drop(part: Path) -> None:
    whole = whole_of(part)
    if name_fits(whole, sha256_of(part)) and not whole.exists():
        publish(part, whole)
    else:
        part.unlink()  # cut short, and so never acknowledged
