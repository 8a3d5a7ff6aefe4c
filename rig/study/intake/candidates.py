"""Looking a file over before import: is it a photo, may it enter, and when was it taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import col, select

from rig.base.errors import BadInput
from rig.protocol.days import from_local, parse_moment
from rig.protocol.facts import Exif
from rig.protocol.problems import Fault, Problem, rejects
from rig.study.db.models import Capture, DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.intake.listing import Listed, date_in_name, local_time
from rig.study.intake.live import SIMULATED
from rig.study.photos.dating import check_plausible, date_by_exif
from rig.study.photos.originals import SUFFIX_OF_FORMAT, Arrival, arrival_of
from rig.vision.files.header import Header, read_header
from rig.vision.files.sources import PHOTO_SUFFIXES, read_source

JPEG_HEADER_BYTES = 256_000
LONGEST_SHIFT = timedelta(days=36_500)  # never plausible, and never past the calendar's end


@dataclass(frozen=True)
class Candidate:
    source: Path
    arrival: Arrival
    suffix: str
    kept_before: bool = False  # a study's own original, which is kept even if it is unreadable
    wrong_time: datetime | None = None  # what its own clock said, where a given time replaces that
    box: int | None = None  # as the importer lists it


@dataclass(frozen=True)
class GivenTime:
    taken_at: datetime
    for_all: bool  # not only for files with no date to trust


def given_time(study: StudyFolder, typed: str | None, *, for_all: bool = False) -> GivenTime | None:
    if typed is None:
        if for_all:
            raise BadInput(
                "No time is given to replace the files' own. Say when the first was taken."
            )
        return None
    moment = parse_moment(typed, study.settings.study)
    return GivenTime(check_plausible(moment, study.clock.now()), for_all)


def examine(
    study: StudyFolder, file: Path, given: GivenTime | None, practice: bool, listed: Listed
) -> Candidate:
    """Raises a Fault that says why the file is skipped."""
    former = arrival_of(file)
    try:
        header = _header(file)
    except Fault:
        if former is None:
            raise
        exif, suffix = Exif(), file.suffix
    else:
        exif, suffix = header.exif, SUFFIX_OF_FORMAT[header.format]
    if exif.simulated and not practice:
        raise Fault(SIMULATED)
    if not (given and given.for_all):
        try:
            arrival = former or _arrival(study, file, exif, listed, by_name=given is None)
            return Candidate(file, arrival, suffix, kept_before=bool(former), box=listed.box)
        except BadInput as error:
            if given is None:
                raise Fault(undated(str(error))) from error
    arrival = Arrival(given.taken_at, former.origin if former else Origin.IMPORT, DatedBy.PERSON)
    wrong_time = former.taken_at.replace(tzinfo=None) if former else exif.camera_time
    return Candidate(file, arrival, suffix, bool(former), wrong_time, listed.box)


def _arrival(
    study: StudyFolder, file: Path, exif: Exif, listed: Listed, *, by_name: bool
) -> Arrival:
    """A listed time goes before EXIF, and that before a date that the name happens to hold."""
    days = study.settings.study
    try:
        taken_at, dated_by = date_by_exif(study, exif)
        if listed.when in (None, taken_at.astimezone(days.zone).date()):
            return Arrival(taken_at, Origin.IMPORT, dated_by)
    except BadInput:
        if listed.when is None and not (by_name and (named := date_in_name(file))):
            raise
        listed = listed if listed.when else replace(listed, when=named, dated_by=DatedBy.NAME)
    local = local_time(listed)
    if local is None or not 1900 < local.year < 9000:
        raise BadInput(f"The date {listed.when} cannot be true.")
    taken_at = check_plausible(from_local(local, days), study.clock.now())
    return Arrival(taken_at, Origin.IMPORT, listed.dated_by)


def undated(cause: str) -> Problem:
    return rejects("undated", f"{cause} Import it again, and say when it was taken.")


def keep_spacing(study: StudyFolder, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """A wrong clock still runs. The given time is the first new photo's, and the rest follow it.

    Photos that an earlier try gave the same time count as new, so that it can simply be repeated.
    """
    if not (shifted := [each for each in candidates if each.wrong_time]):
        yield from candidates
        return
    given = shifted[0].arrival.taken_at
    dated = select(Capture.camera_time).where(Capture.taken_at != given, ~col(Capture.excluded))
    with study.read() as db:
        known = set(db.exec(dated))
    times = [each.wrong_time for each in shifted if each.wrong_time]
    first = min([time for time in times if time not in known] or times)
    for each in candidates:
        shift = max(-LONGEST_SHIFT, min((each.wrong_time or first) - first, LONGEST_SHIFT))
        yield replace(each, arrival=replace(each.arrival, taken_at=each.arrival.taken_at + shift))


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
