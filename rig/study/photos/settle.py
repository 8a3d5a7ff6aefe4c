"""All that follows from what photos show and people have said: each photo's box, state and doubt.

Nothing else sets these, so the order in which photos and corrections came does not matter.
"""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from rig.protocol.filing import FiledBy
from rig.protocol.problems import Problem, warns
from rig.protocol.state import GOOD_STATES, State
from rig.protocol.verdict import own_state
from rig.study.db.models import Calibration, Capture, DatedBy
from rig.study.photos.doubts import find_doubts
from rig.study.photos.mislabels import WRONG_LABEL, all_mislabels, box_behind_label

SAME_BOX = "retake_after_others"


class Place(NamedTuple):
    """Where a photo is, or was."""

    box: int | None
    day: date
    taken_at: datetime


def place_of(capture: Capture) -> Place:
    return Place(capture.box, capture.session, capture.taken_at)


def captures_of(db: Session, box: int | None, day: date) -> Sequence[Capture]:
    same = select(Capture).where(Capture.box == box, Capture.session == day)
    return db.exec(same.order_by(col(Capture.taken_at), col(Capture.id))).all()


def follow_labels(db: Session, captures: Iterable[Capture]) -> None:
    """Give its box to each of these photos that its label files."""
    mislabels = all_mislabels(db)
    for capture in captures:
        if capture.filed_by not in (None, FiledBy.PERSON):
            found = box_behind_label(db, capture, mislabels)
            capture.box, problem = (found, None) if isinstance(found, int) else (None, found)
            _set_problem(capture, WRONG_LABEL, problem)


def slots_around(db: Session, places: Iterable[Place]) -> set[tuple[int | None, date]]:
    """Their own boxes and days, and those of the photos that they may have come between."""
    slots = set()
    for box, day, taken_at in places:
        before = select(Capture.box).where(
            Capture.taken_at < taken_at, col(Capture.box).is_not(None)
        )
        neighbour = db.exec(before.order_by(col(Capture.taken_at).desc()).limit(1)).first()
        at_once = db.exec(select(Capture.box).where(Capture.taken_at == taken_at))
        slots |= {(box, day), *((other, day) for other in (neighbour, *at_once) if other)}
    return slots


def settle(db: Session, box: int | None, day: date) -> None:
    """A box has at most one accepted photo in a session."""
    photos, targets = captures_of(db, box, day), set(db.exec(select(Calibration.sha256)))
    good = []
    for capture in photos:
        state = own_state(capture.box, capture.problems, capture.overridden)
        if capture.excluded or capture.sha256 in targets:
            capture.state = State.EXCLUDED
        elif state is State.ACCEPTED:
            good.append(capture)
        else:
            capture.state = state
    chosen = [capture for capture in good if capture.chosen]
    preferred = [c for c in good if all(other.id <= (c.outranks_id or 0) for other in good)]
    winner = latest(chosen or preferred or good)
    for capture in good:
        capture.state = State.ACCEPTED if capture is winner else State.SUPERSEDED
    doubts = find_doubts(db, photos) if box else {}
    for index, capture in enumerate(photos):
        rival = doubts.get(capture.id)
        replaced = rival or (_replaced(capture, photos[:index]) if box else None)
        capture.doubted, capture.replaces_id = bool(rival), replaced.id if replaced else None
        other = rival or next((p for p in photos if doubts.get(p.id) is capture), None)
        present = capture.state is not State.EXCLUDED
        _set_problem(capture, SAME_BOX, _same_box(other) if other and present else None)


def _replaced(capture: Capture, earlier: Sequence[Capture]) -> Capture | None:
    if capture.state is State.EXCLUDED:
        return None
    present = [photo for photo in earlier if photo.state is not State.EXCLUDED]
    return latest([photo for photo in present if photo.state in GOOD_STATES] or present)


def _same_box(rival: Capture) -> Problem:
    return warns(
        SAME_BOX,
        f"Box {rival.box} also has photo {rival.id} that day, and the two may show different "
        "boxes. Compare them in Review.",
    )


def _set_problem(capture: Capture, code: str, problem: Problem | None) -> None:
    others = [each for each in capture.problems if each.code != code]
    capture.problems = [*others, problem] if problem else others


def latest(captures: Sequence[Capture]) -> Capture | None:
    """Live shots go by their order of arrival, which holds even if the clock was set back."""
    live = [capture for capture in captures if capture.dated_by is DatedBy.COMPUTER]
    others = [capture for capture in captures if capture.dated_by is not DatedBy.COMPUTER]
    rivals = [*others, *sorted(live, key=lambda capture: capture.id)[-1:]]
    return max(rivals, key=lambda capture: (capture.taken_at, capture.id), default=None)
