"""Corrections to photos. They touch only the database, never an original."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from sqlmodel import Session, col, select

from rig.base.errors import BadInput
from rig.base.text import name_boxes
from rig.protocol.filing import FiledBy
from rig.protocol.state import GOOD_STATES, State
from rig.protocol.verdict import own_state
from rig.study.corrections.history import Author, Correction, Entry, correcting
from rig.study.db.lookup import get_box, get_capture, get_captures
from rig.study.db.models import Box, Capture, DatedBy
from rig.study.folder import StudyFolder
from rig.study.photos.calibrations import end_outdated_calibrations
from rig.study.photos.dating import before_sowing, check_plausible
from rig.study.photos.review import follows_at_once
from rig.study.photos.settle import captures_of
from rig.study.schedule.sessions import session_for


def file_photos(study: StudyFolder, author: Author, ids: Sequence[int], box: int) -> Entry | None:
    with correcting(study, author, "file") as correction:
        target, captures = get_box(correction.db, box), _captures(correction, ids)
        moving = [capture for capture in captures if capture.box != box]
        cautions = list(_cautions(correction.db, moving, target))
        for capture in moving:
            after = correction.db.get(Capture, capture.id + 1)
            if capture.box is None and after and follows_at_once(capture, after):
                correction.update(capture, first_try_of=after.id)
            move_photo(correction, capture, box=box, filed_by=FiledBy.PERSON)
        correction.summary = " ".join([f"Filed {correction.photos} under box {box}.", *cautions])
    return correction.entry


def move_photo(correction: Correction, capture: Capture, **place: object) -> None:
    """Its rank among the photos of one box and day says nothing of another's."""
    correction.update(capture, **place, chosen=False, outranks_id=None)


def exclude_photos(study: StudyFolder, author: Author, ids: Sequence[int]) -> Entry | None:
    author.needs_reason("excluding a photo")
    with correcting(study, author, "exclude") as correction:
        for capture in _captures(correction, ids):
            correction.update(capture, excluded=True)
        correction.summary = f"Excluded {correction.photos}."
    return correction.entry


def restore_photos(study: StudyFolder, author: Author, ids: Sequence[int]) -> Entry | None:
    with correcting(study, author, "restore") as correction:
        captures = _captures(correction, ids)
        for capture in captures:
            correction.update(capture, excluded=False)
        correction.settle()
        if len(captures) == 1 and captures[0].state is State.EXCLUDED:
            raise BadInput(f"Photo {ids[0]} gives a calibration. Undo that, to bring it back.")
        correction.summary = f"Restored {correction.photos}."
    return correction.entry


def accept_photos(study: StudyFolder, author: Author, ids: Sequence[int]) -> Entry | None:
    """Accept rejected photos anyway. A good retake made afterwards still replaces them."""
    author.needs_reason("accepting a rejected photo")
    with correcting(study, author, "accept") as correction:
        captures = _captures(correction, ids)
        for capture in captures:
            _check_usable(capture)
            if own_state(capture.box, capture.problems) is State.REJECTED:
                correction.update(capture, overridden=True)
        correction.summary = f"Accepted {correction.photos} in spite of the checks."
        correction.settle()
        if len(captures) == 1 and (only := captures[0]).state is State.SUPERSEDED:
            rivals = captures_of(correction.db, only.box, only.session)
            for rival in rivals:
                rank = max(each.id for each in rivals) if rival is only else None
                correction.update(rival, chosen=False, outranks_id=rank)
            correction.summary = f"Accepted photo {only.id} in spite of the checks."
    return correction.entry


def choose_photo(study: StudyFolder, author: Author, capture_id: int) -> Entry | None:
    """Make this the box's photo of its session, whatever retakes come."""
    with correcting(study, author, "choose") as correction:
        capture = get_capture(correction.db, capture_id)
        _check_usable(capture)
        if capture.state is State.REJECTED:
            raise BadInput(f"Photo {capture_id} was rejected. Accept it anyway, with a reason.")
        rivals = captures_of(correction.db, capture.box, capture.session)
        for rival in rivals:
            correction.update(rival, chosen=rival is capture)
        if any(rival.doubted for rival in rivals):
            _seen_alike(correction, capture, (rival.id for rival in rivals if rival is not capture))
        correction.summary = f"Chose photo {capture_id} for box {capture.box} on {capture.session}."
    return correction.entry


def confirm_retakes(study: StudyFolder, author: Author, ids: Sequence[int]) -> Entry | None:
    """A person has seen that a doubtful photo shows the same box as the one beside it in Review."""
    with correcting(study, author, "confirm") as correction:
        for capture in _captures(correction, ids):
            if capture.doubted and capture.replaces_id:
                _seen_alike(correction, capture, [capture.replaces_id])
        correction.summary = f"Confirmed {correction.photos} as a retake of the same box."
    return correction.entry


def redate_photos(
    study: StudyFolder, author: Author, ids: Sequence[int], taken_at: datetime
) -> Entry | None:
    """For a wrong clock: the earliest photo gets `taken_at`, and the rest shift with it."""
    with correcting(study, author, "redate") as correction:
        captures = _captures(correction, ids)
        check_plausible(taken_at, study.clock.now())
        shift = taken_at - min(capture.taken_at for capture in captures)
        for capture in captures:
            moment = check_plausible(capture.taken_at + shift, study.clock.now())
            day = session_for(correction.db, study, moment).day
            if too_early := before_sowing(correction.db, capture.box, day):
                raise BadInput(f"That would date photo {capture.id} {too_early}. Check both dates.")
            move_photo(correction, capture, taken_at=moment, session=day, dated_by=DatedBy.PERSON)
        local = taken_at.astimezone(study.settings.study.zone)
        correction.summary = f"Dated {correction.photos} from {local:%Y-%m-%d %H:%M}."
    return correction.entry


def set_baseline(study: StudyFolder, author: Author, capture_id: int) -> Entry | None:
    """From this photo on, scale, brightness and colour are compared with the rig as it now is."""
    with correcting(study, author, "baseline") as correction:
        capture = get_capture(correction.db, capture_id)
        if capture.state not in GOOD_STATES:
            raise BadInput(f"Photo {capture_id} is {capture.state}. Use an accepted photo.")
        correction.update(capture, baseline=True)
        correction.summary = f"Made photo {capture_id} the baseline for scale and light."
        end_outdated_calibrations(correction, capture)
    return correction.entry


def _captures(correction: Correction, ids: Sequence[int]) -> list[Capture]:
    if not ids:
        raise BadInput("No photo was named. Pick at least one.")
    return get_captures(correction.db, ids)


def _seen_alike(correction: Correction, capture: Capture, others: Iterable[int]) -> None:
    correction.update(capture, same_box_as=sorted({*capture.same_box_as, *others}))


def _cautions(db: Session, moving: Sequence[Capture], target: Box) -> Iterator[str]:
    """What makes a typed number look like a slip."""
    by_label = (FiledBy.CODED_LABEL, FiledBy.BARE_LABEL)
    if read := [capture.box for capture in moving if capture.box and capture.filed_by in by_label]:
        yield f"The labels were read as {name_boxes(read)}."
    if too_early := moving and before_sowing(db, target.number, min(c.session for c in moving)):
        yield f"That is a photo of {too_early}."
    elif target.ending and any(c.session > (target.ended_on or date.max) for c in moving):
        yield f"That box had ended by then, as {target.ending.replace('_', ' ')}."
    elif not (target.sown_on or target.emerged_on or target.started_on) and _any_sown(db):
        yield "That box is not marked sown."


def _any_sown(db: Session) -> bool:
    return bool(db.exec(select(Box.number).where(col(Box.sown_on).is_not(None)).limit(1)).first())


def _check_usable(capture: Capture) -> None:
    if capture.box is None:
        raise BadInput(f"Photo {capture.id} has no box. File it under one first.")
    if capture.state is State.EXCLUDED:
        raise BadInput(f"Photo {capture.id} is excluded. Restore it first.")
