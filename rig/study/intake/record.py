"""The one transaction that turns a stored original into a capture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime

from sqlmodel import Session, col, select

from rig import __version__
from rig.base.durable import sha256_of
from rig.protocol.facts import PhotoFacts
from rig.protocol.filing import FiledBy, Filing, Roster
from rig.protocol.problems import Effect, Problem, rejects, unfiles
from rig.protocol.settings import OpticsSettings, Settings
from rig.protocol.state import State
from rig.protocol.verdict import Sight, checks_not_made, judge, own_state
from rig.study.db.models import Box, Capture, Identity, Origin, Protocol, RawFile
from rig.study.folder import StudyFolder
from rig.study.intake.drift import drift_problems
from rig.study.photos.captures import CaptureView, views
from rig.study.photos.originals import Original, raws_beside, relative
from rig.study.photos.settle import follow_labels, place_of, settle, slots_around
from rig.study.schedule.sessions import join_session

FROM_FILES = (Origin.IMPORT, Origin.FOLDER)
UNKNOWN_DELAY = rejects(
    "unknown_delay",
    "This photo came from the camera's own button, or late after a fault, so the rig may have "
    "been shaking. Press the pedal again.",
)


class _Matching:
    """The box numbers for which a query finds a row, looked up one at a time."""

    def __init__(self, finds: Callable[[int], object]) -> None:
        self._finds = finds

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and bool(self._finds(number))


def roster_at(db: Session, moment: datetime) -> Roster:
    coded = select(Capture.id).where(
        Capture.filed_by == FiledBy.CODED_LABEL,
        Capture.label_box == Capture.box,
        Capture.taken_at <= moment,
        ~col(Capture.excluded),
    )
    return Roster(
        boxes=_Matching(lambda number: db.get(Box, number)),
        study_code=db.exec(select(Identity.code)).one(),
        coded_boxes=_Matching(lambda number: db.exec(coded.where(Capture.box == number)).first()),
    )


def record(
    study: StudyFolder,
    settings: Settings,
    original: Original,
    sight: Sight,
    *,
    original_name: str = "",
    scanned_box: int | None = None,
    listed_box: int | None = None,
    remarks: Sequence[Problem] = (),
) -> CaptureView:
    """Committed when this returns. Recording the same bytes again changes nothing.

    `remarks` are problems that the photo itself cannot show.
    """
    with study.write() as db:
        capture = db.exec(select(Capture).filter_by(sha256=original.sha256)).first()
        if capture is None:
            capture = _new_capture(db, study, settings, original)
            capture.original_name = original_name
            filing = judge(
                sight, settings, roster_at(db, capture.taken_at), scanned_box, listed_box
            )
            if isinstance(sight, PhotoFacts):
                _copy_facts(db, capture, sight, settings.optics)
            ours = capture.origin not in (Origin.CAMERA, *FROM_FILES)
            capture.not_checked = checks_not_made(sight, settings, our_delay=ours)
            _file(db, capture, filing, remarks)
            if capture.state is State.ACCEPTED:
                capture.problems = [*capture.problems, *drift_problems(db, capture, settings.drift)]
            db.add(capture)
            db.flush()
            for box, day in slots_around(db, [place_of(capture)]):
                settle(db, box, day)
        record_raws(db, study, capture)
        return views(db, Capture.id == capture.id)[0]


def record_raws(db: Session, study: StudyFolder, capture: Capture) -> None:
    for raw in raws_beside(study.root / capture.path):
        if db.get(RawFile, path := relative(study, raw)) is None:
            size = raw.stat().st_size
            db.add(
                RawFile(path=path, capture_id=capture.id, sha256=sha256_of(raw), size_bytes=size)
            )


def _new_capture(
    db: Session, study: StudyFolder, settings: Settings, original: Original
) -> Capture:
    session = join_session(db, study, original.arrival.taken_at)
    return Capture(
        path=relative(study, original.path),
        sha256=original.sha256,
        size_bytes=original.path.stat().st_size,
        recorded_at=study.clock.now(),
        session=session.day,
        operator="" if original.arrival.origin is Origin.IMPORT else session.operator,
        protocol_id=_protocol_id(db, settings),
        software_version=__version__,
        **asdict(original.arrival),
    )


def _protocol_id(db: Session, settings: Settings) -> int:
    text = settings.model_dump_json(exclude={"backup": True, "analysis": True, "study": {"name"}})
    protocol = db.exec(select(Protocol).filter_by(settings=text)).first()
    if protocol is None:
        db.add(protocol := Protocol(settings=text))
        db.flush()
    return protocol.id


def _copy_facts(db: Session, capture: Capture, facts: PhotoFacts, optics: OpticsSettings) -> None:
    capture.sqlmodel_update(asdict(facts.exif))  # only the keys that are columns
    capture.width_px, capture.height_px = facts.width_px, facts.height_px
    capture.px_per_mm = (
        optics.px_per_mm
        * (max(facts.width_px, facts.height_px) / optics.image_width_px)
        * _lens_ratio(db, facts, optics)
    )
    capture.blur_mm, capture.white_level = facts.blur_mm, facts.white_level
    capture.white = list(facts.white) if facts.white else None
    if facts.box and facts.box.sure:
        capture.outline, capture.soil = list(facts.box.outline), list(facts.box.soil)
        capture.rim_px_per_mm = facts.box.rim_px_per_mm


def _lens_ratio(db: Session, facts: PhotoFacts, optics: OpticsSettings) -> float:
    """A focal length means something only on its own sensor, so another camera's is not used."""
    ratio = (facts.exif.focal_length_mm or optics.focal_length_mm) / optics.focal_length_mm
    size = {facts.width_px, facts.height_px}
    if ratio == 1 or size != {optics.image_width_px, optics.image_height_px}:
        return 1
    passed = select(Capture.camera).filter_by(state=State.ACCEPTED, overridden=False)
    return ratio if db.exec(passed.limit(1)).first() in (None, facts.exif.camera) else 1


def _file(db: Session, capture: Capture, filing: Filing, remarks: Sequence[Problem]) -> None:
    capture.label_box = filing.box
    found = (*filing.problems, *remarks, *_twin_problems(db, capture))
    capture.problems = list({problem.code: problem for problem in found}.values())
    if capture.origin is Origin.CAMERA:
        capture.problems.append(UNKNOWN_DELAY)
    if not any(problem.effect is Effect.UNFILES for problem in capture.problems):
        capture.filed_by = filing.filed_by
    follow_labels(db, [capture])
    capture.state = own_state(capture.box, capture.problems)


def _twin_problems(db: Session, capture: Capture) -> Iterator[Problem]:
    """A camera takes one photo at a time, so a second file of that moment is no retake."""
    if capture.origin not in FROM_FILES or capture.label_box is None:
        return
    moment = col(Capture.taken_at) == capture.taken_at
    if exact := capture.camera_time:
        second = exact.replace(microsecond=0)  # an editor may drop the fraction
        same_second = col(Capture.camera_time).between(second, second.replace(microsecond=999_999))
        moment |= col(Capture.camera_time).in_([exact, second]) if exact != second else same_second
    twins = select(Capture.id).where(moment, Capture.label_box == capture.label_box)
    if twin := db.exec(twins.limit(1)).first():
        yield unfiles(
            "same_moment",
            f"Photo {twin} has the same label and the very same time, so one of the two is an "
            "edited copy or wrongly dated. Exclude that one, or correct its time.",
        )
