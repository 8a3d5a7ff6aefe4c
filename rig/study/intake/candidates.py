"""Looking a file over before import: is it a photo, may it enter, and when was it taken."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from rig.base.errors import BadInput
from rig.protocol.days import parse_moment
from rig.protocol.facts import Exif
from rig.protocol.problems import Fault, rejects
from rig.study.dating import check_plausible, date_by_exif
from rig.study.folder import Study
from rig.study.intake.live import SIMULATED
from rig.study.models import DatedBy, Origin
from rig.study.originals import SUFFIX_OF_FORMAT, Arrival, arrival_of
from rig.vision.header import Header, read_header
from rig.vision.sources import PHOTO_SUFFIXES, read_source

JPEG_HEADER_BYTES = 256_000


@dataclass(frozen=True)
class Candidate:
    source: Path
    arrival: Arrival
    suffix: str
    kept_before: bool = False  # a study's own original, which is kept even if it is unreadable


@dataclass(frozen=True)
class GivenTime:
    taken_at: datetime
    for_all: bool  # not only for files with no date to trust


def given_time(study: Study, typed: str | None, *, for_all: bool = False) -> GivenTime | None:
    if typed is None:
        if for_all:
            raise BadInput("No time is given to use in place of the files' own (--taken-at).")
        return None
    moment = parse_moment(typed, study.settings.study)
    return GivenTime(check_plausible(moment, study.clock.now()), for_all)


def examine(study: Study, file: Path, given: GivenTime | None, practice: bool) -> Candidate:
    """Raises a Fault that says why the file is skipped."""
    former = arrival_of(file)
    if former and given and given.for_all:
        former = replace(former, taken_at=given.taken_at, dated_by=DatedBy.PERSON)
    try:
        header = _header(file)
    except Fault:
        if former is None:
            raise
        return Candidate(file, former, file.suffix, kept_before=True)
    if header.exif.simulated and not practice:
        raise Fault(SIMULATED)
    arrival = former or _arrival(study, header.exif, given)
    return Candidate(file, arrival, SUFFIX_OF_FORMAT[header.format], kept_before=bool(former))


def _arrival(study: Study, exif: Exif, given: GivenTime | None) -> Arrival:
    if not (given and given.for_all):
        try:
            taken_at, dated_by = date_by_exif(study, exif)
            return Arrival(taken_at, Origin.IMPORT, dated_by)
        except BadInput as error:
            if given is None:
                message = f"{error} Say when it was taken (--taken-at)."
                raise Fault(rejects("undated", message)) from error
    return Arrival(given.taken_at, Origin.IMPORT, DatedBy.PERSON)


def _header(file: Path) -> Header:
    """A card is slow, so only a JPEG's start is read. PNG and TIFF may keep their tags last."""
    try:
        header = read_header(read_source(file, JPEG_HEADER_BYTES))
        if header.format == "jpeg":
            return header
    except Fault:
        if file.suffix.lower() not in PHOTO_SUFFIXES:
            raise
    return read_header(read_source(file))
