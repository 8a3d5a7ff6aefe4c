"""Taking in a photo that another program has put in a folder."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sqlmodel import select

from rig.base.errors import BadInput
from rig.base.text import showable
from rig.devices.watched_folder import RestingFile
from rig.protocol.days import session_day
from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Fault, Problem, rejects, warns
from rig.protocol.settings import Settings
from rig.protocol.verdict import SCALE_TARGET, Sight, judge
from rig.study.db.models import Capture, DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.intake.importing import RAW_ALONE, pairing
from rig.study.intake.inspector import DECODER_CRASHED, Inspector
from rig.study.intake.live import SIMULATED
from rig.study.intake.record import record, record_raws, roster_at
from rig.study.photos.captures import CaptureView
from rig.study.photos.dating import EARLIEST_PLAUSIBLE, before_sowing, date_by_exif
from rig.study.photos.originals import (
    RAW_SUFFIXES,
    SUFFIX_OF_FORMAT,
    Arrival,
    keep,
    store_original,
)
from rig.vision.files.header import Header, read_header
from rig.vision.files.sources import PHOTO_SUFFIXES, PICTURE_SUFFIXES, read_source
from rig.vision.files.structure import CUT_SHORT, has_its_end

WATCHED_SUFFIXES = PICTURE_SUFFIXES | RAW_SUFFIXES
RAW_CHANGED = warns(
    "raw_changed", "It has changed since the study kept it, so that copy may be cut short."
)


class FolderIntake:
    """A file is known by its bytes, so no rename, copy or restart takes it twice."""

    def __init__(self, study: StudyFolder, inspector: Inspector) -> None:
        self._study, self._inspector = study, inspector

    def knows(self, data: bytes) -> bool:
        return self._capture_of(data) is not None

    def take(self, file: RestingFile, data: bytes, settings: Settings) -> CaptureView | Problem:
        """The new capture, or why there is none. Raises a Fault only if the study fails."""
        sight = self._inspector.look(file.path, settings) if has_its_end(data) else (CUT_SHORT,)
        if not file.unchanged:
            return CUT_SHORT
        if not isinstance(sight, PhotoFacts) and sight != DECODER_CRASHED:
            return sight[0]
        header = read_header(data)
        if header.exif.simulated and not self._study.identity.practice:
            return SIMULATED
        arrival = self._arrival(header, file.modified)
        suffix = SUFFIX_OF_FORMAT[header.format]
        original = store_original(self._study, settings.study, data, suffix, arrival)
        remarks = self._remarks(arrival, file.modified, settings)
        remarks += self._too_early(arrival.taken_at, sight, settings)
        name = showable(file.path.name)
        return record(self._study, settings, original, sight, original_name=name, remarks=remarks)

    def take_raw(self, raw: Path, data: bytes) -> Problem | None:
        for photo in _photos_beside(raw):
            if capture := self._capture_of(photo):
                place = (self._study.root / capture.path).with_suffix(raw.suffix.lower())
                if place.exists() and read_source(place) != data:
                    return RAW_CHANGED
                keep(place, data)
                with self._study.write() as db:
                    record_raws(db, self._study, capture)
                return None
        return RAW_ALONE

    def _capture_of(self, data: bytes) -> Capture | None:
        sha256 = hashlib.sha256(data).hexdigest()
        with self._study.read() as db:
            capture = db.exec(select(Capture).filter_by(sha256=sha256)).first()
            db.expunge_all()
        return capture

    def _arrival(self, header: Header, modified: datetime) -> Arrival:
        """A phone may sync hours later, so the photo's own date goes first."""
        try:
            taken_at, dated_by = date_by_exif(self._study, header.exif)
        except BadInput:
            now = self._study.clock.now()
            taken_at = modified if EARLIEST_PLAUSIBLE < modified < now else now
            dated_by = DatedBy.COMPUTER
        return Arrival(taken_at, Origin.FOLDER, dated_by)

    def _too_early(self, taken_at: datetime, sight: Sight, settings: Settings) -> list[Problem]:
        """A sync can bring an earlier study's photos, and keeps their files' old dates too."""
        with self._study.read() as db:
            filing = judge(sight, settings, roster_at(db, taken_at))
            too_early = before_sowing(db, filing.box, session_day(taken_at, settings.study))
        if not too_early or SCALE_TARGET in filing.problems:
            return []
        message = (
            f"It is dated {too_early}. If it is of this study, correct its time or the sowing "
            "date, and accept it. If not, exclude it."
        )
        return [rejects("before_sowing", message)]

    @staticmethod
    def _remarks(arrival: Arrival, modified: datetime, settings: Settings) -> list[Problem]:
        taken, written = (session_day(at, settings.study) for at in (arrival.taken_at, modified))
        if arrival.dated_by is DatedBy.COMPUTER or taken == written:
            return []
        message = (
            f"Its camera dates it {taken}, so it counts for that day, though the file is from "
            f"{written}. If the camera's clock is wrong, set it, and correct this photo's time."
        )
        return [warns("dated_apart", message)]


def _photos_beside(raw: Path) -> Iterator[bytes]:
    with suppress(OSError, Fault):
        for path in raw.parent.iterdir():
            if pairing(path) == pairing(raw) and path.suffix.lower() in PHOTO_SUFFIXES:
                yield read_source(path)
