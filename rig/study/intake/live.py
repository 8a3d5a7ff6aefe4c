"""Taking in a photo straight from the camera."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rig.base.errors import BadInput
from rig.protocol.facts import Exif
from rig.protocol.problems import Fault, Problem, rejects
from rig.protocol.settings import Settings
from rig.study.db.models import DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import Inspector
from rig.study.intake.record import record
from rig.study.photos.captures import CaptureView
from rig.study.photos.dating import date_by_exif
from rig.study.photos.originals import Arrival, is_raw, keep, store_original
from rig.vision.files.header import read_header

SIMULATED = rejects(
    "simulated",
    "This photo comes from the simulator, and this is a real study, so it was not kept. "
    "Use a study made with `rig init --practice`.",
)


@dataclass(frozen=True)
class LiveShot:
    files: Sequence[tuple[str, bytes]]  # names and contents, the JPEG first
    at: datetime
    origin: Origin
    settings: Settings  # in force at the shot
    scanned_box: int | None = None
    warnings: Sequence[Problem] = ()


def take_in(
    study: StudyFolder, inspector: Inspector, shot: LiveShot, practice: bool
) -> CaptureView:
    """Safe to repeat after a failure: each step finds what an earlier try left."""
    (name, data), *raws = shot.files
    exif = Exif()
    with suppress(Fault):  # whatever the camera sent is kept
        exif = read_header(data).exif
    if exif.simulated and not practice:
        raise Fault(SIMULATED)
    taken_at, dated_by = shot.at, DatedBy.COMPUTER
    if shot.origin is Origin.CAMERA:  # it may have waited on the card
        with suppress(BadInput):
            taken_at, dated_by = date_by_exif(study, exif)
    suffix = Path(name).suffix.lower() if is_raw(Path(name)) else ".jpg"
    arrival = Arrival(taken_at, shot.origin, dated_by)
    original = store_original(study, shot.settings.study, data, suffix, arrival)
    for raw_name, raw in raws:
        keep(original.path.with_suffix(Path(raw_name).suffix.lower()), raw)
    return record(
        study,
        shot.settings,
        original,
        inspector.look(original.path, shot.settings),
        original_name=name,
        scanned_box=shot.scanned_box,
        remarks=shot.warnings,
    )
