"""Corrections to photos. They touch only the database, never an original."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime

from sqlmodel import Session, col, select

from rig.base.errors import BadInput
from rig.base.text import name_boxes, name_photos
from rig.protocol.filing import FiledBy
from rig.protocol.state import GOOD_STATES, State
from rig.protocol.verdict import own_state
from rig.study.calibrations import end_outdated_calibrations
from rig.study.corrections.doubts import doubt_clashes, hand_on_doubts
from rig.study.corrections.history import Author, Correction, Entry, correcting
from rig.study.dating import check_plausible
from rig.study.folder import Study
from rig.study.lookup import get_box, get_capture, get_captures
from rig.study.models import Box, Capture, DatedBy
from rig.study.sessions import session_for
from rig.study.settle import photos_of


def file_photos(study: Study, author: Author, ids: Sequence[int], box: int) -> Entry | None:
    with correcting(study, author, "file") as correction:
        target, captures = get_box(correction.db, box), _captures(correction, ids)
        moving = [capture for capture in captures if capture.box != box]
        cautions = list(_cautions(correction.db, moving, target))
        hand_on_doubts(correction, moving)
        cautions += _move(correction, [(capture, box) for capture in moving])
        correction.summary = " ".join([f"Filed {name_photos(ids)} under box {box}.", *cautions])
    return correction.entry


def refile_box(
    study: Study,
    author: Author,
    box: int,
    to_box: int,
    first_day: date | None = None,
    last_day: date | None = None,
    *,
    both_ways: bool = False,
) -> Entry | None:
    """For a mislabelled box. With `both_ways`, two boxes wore each other's labels."""
    if box == to_box:
        raise BadInput(f"Both boxes are {box}. Name the box that the photos really show.")
    moves = {box: to_box, to_box: box} if both_ways else {box: to_box}
    with correcting(study, author, "refile") as correction:
        db = correction.db
        moving = [
            (capture, target)
            for source, target in moves.items()
            for capture in db.exec(select(Capture).filter_by(box=get_box(db, source).number)).all()
            if (first_day or date.min) <= capture.session <= (last_day or date.max)
        ]
        get_box(db, to_box)
        if not moving:
            raise BadInput(f"Box {box} has no photos between those dates. Check the dates.")
        clashes = _move(correction, moving)
        moved = name_photos([capture.id for capture, _ in moving])
        way = f"between boxes {box} and {to_box}" if both_ways else f"from box {box} to {to_box}"
        correction.summary = " ".join([f"Refiled {moved} {way}.", *clashes])
    return correction.entry


def exclude_photos(study: Study, author: Author, ids: Sequence[int]) -> Entry | None:
    author.needs_reason("excluding a photo")
    with correcting(study, author, "exclude") as correction:
        captures = _captures(correction, ids)
        hand_on_doubts(correction, captures)
        for capture in captures:
            correction.update(capture, excluded=True)
        correction.summary = f"Excluded {name_photos(ids)}."
    return correction.entry


def restore_photos(study: Study, author: Author, ids: Sequence[int]) -> Entry | None:
    with correcting(study, author, "restore") as correction:
        captures = _captures(correction, ids)
        for capture in captures:
            correction.update(capture, excluded=False)
        clashes = doubt_clashes(correction, _filed_by_hand(captures))
        correction.summary = " ".join([f"Restored {name_photos(ids)}.", *clashes])
    return correction.entry


def accept_photos(study: Study, author: Author, ids: Sequence[int]) -> Entry | None:
    """Accept rejected photos anyway. A good retake made afterwards still replaces them."""
    author.needs_reason("accepting a rejected photo")
    with correcting(study, author, "accept") as correction:
        captures = _captures(correction, ids)
        for capture in captures:
            _check_usable(capture)
            if own_state(capture.box, capture.problems) is State.REJECTED:
                correction.update(capture, overridden=True)
        correction.settle()
        if len(captures) == 1 and captures[0].state is State.SUPERSEDED:
            _choose(correction, captures[0])
        clashes = doubt_clashes(correction, _filed_by_hand(captures))
        accepted = f"Accepted {name_photos(ids)} in spite of the checks."
        correction.summary = " ".join([accepted, *clashes])
    return correction.entry


def choose_photo(study: Study, author: Author, capture_id: int) -> Entry | None:
    """Make this the box's photo of its session, whatever retakes come."""
    with correcting(study, author, "choose") as correction:
        capture = get_capture(correction.db, capture_id)
        _check_usable(capture)
        if capture.state is State.REJECTED:
            raise BadInput(f"Photo {capture_id} was rejected. Accept it anyway, with a reason.")
        _choose(correction, capture)
        correction.summary = f"Chose photo {capture_id} for box {capture.box} on {capture.session}."
    return correction.entry


def confirm_retakes(study: Study, author: Author, ids: Sequence[int]) -> Entry | None:
    """A person has seen that a retake after other boxes does show the same box."""
    with correcting(study, author, "confirm") as correction:
        for capture in _captures(correction, ids):
            correction.update(capture, doubted=False)
        correction.summary = f"Confirmed {name_photos(ids)} as a retake of the same box."
    return correction.entry


def redate_photos(
    study: Study, author: Author, ids: Sequence[int], taken_at: datetime
) -> Entry | None:
    """For a wrong clock: the earliest photo gets `taken_at`, and the rest shift with it."""
    with correcting(study, author, "redate") as correction:
        captures = _captures(correction, ids)
        check_plausible(taken_at, study.clock.now())
        shift = taken_at - min(capture.taken_at for capture in captures)
        for capture in captures:
            moment = check_plausible(capture.taken_at + shift, study.clock.now())
            day = session_for(correction.db, study, moment).day
            correction.update(
                capture, taken_at=moment, session=day, dated_by=DatedBy.PERSON, chosen=False
            )
        local = taken_at.astimezone(study.settings.study.zone)
        correction.summary = f"Dated {name_photos(ids)} from {local:%Y-%m-%d %H:%M}."
    return correction.entry


def set_baseline(study: Study, author: Author, capture_id: int) -> Entry | None:
    """From this photo on, scale and brightness are compared with the rig as it now is."""
    with correcting(study, author, "baseline") as correction:
        capture = get_capture(correction.db, capture_id)
        if capture.state not in GOOD_STATES:
            raise BadInput(f"Photo {capture_id} is {capture.state}. Use an accepted photo.")
        correction.update(capture, baseline=True)
        correction.summary = f"Made photo {capture_id} the baseline for scale and brightness."
        end_outdated_calibrations(correction, capture)
    return correction.entry


def _captures(correction: Correction, ids: Sequence[int]) -> list[Capture]:
    if not ids:
        raise BadInput("No photo was named. Pick at least one.")
    return get_captures(correction.db, ids)


def _move(correction: Correction, moves: Sequence[tuple[Capture, int]]) -> list[str]:
    """Returns what there is to say of clashes. A doubt goes along only with its other photo."""
    came_from = {capture.id: capture.box for capture, _ in moves}
    for capture, box in moves:
        doubted = capture.doubted and came_from.get(capture.replaces_id or 0, -1) == capture.box
        correction.update(capture, box=box, filed_by=FiledBy.PERSON, chosen=False, doubted=doubted)
    return doubt_clashes(correction, came_from)


def _filed_by_hand(captures: Sequence[Capture]) -> dict[int, int | None]:
    return {capture.id: None for capture in captures if capture.filed_by is FiledBy.PERSON}


def _cautions(db: Session, moving: Sequence[Capture], target: Box) -> Iterator[str]:
    """What makes a typed number look like a slip."""
    by_label = (FiledBy.CODED_LABEL, FiledBy.BARE_LABEL)
    if read := [capture.box for capture in moving if capture.box and capture.filed_by in by_label]:
        yield f"The labels were read as {name_boxes(read)}."
    if target.ending and any(c.session > (target.ended_on or date.max) for c in moving):
        yield f"That box had ended by then, as {target.ending.replace('_', ' ')}."
    elif not (target.sown_on or target.emerged_on or target.started_on) and _any_sown(db):
        yield "That box is not marked sown."


def _any_sown(db: Session) -> bool:
    return bool(db.exec(select(Box.number).where(col(Box.sown_on).is_not(None)).limit(1)).first())


def _choose(correction: Correction, capture: Capture) -> None:
    for rival in photos_of(correction.db, capture.box, capture.session):
        correction.update(rival, chosen=rival is capture, doubted=False)


def _check_usable(capture: Capture) -> None:
    if capture.box is None:
        raise BadInput(f"Photo {capture.id} has no box. File it under one first.")
    if capture.excluded:
        raise BadInput(f"Photo {capture.id} is excluded. Restore it first.")
