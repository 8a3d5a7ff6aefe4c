"""Whether photos that share a box and a day are known to show the same box."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from sqlalchemy import tuple_
from sqlmodel import Session, col, select

from rig.protocol.filing import FiledBy
from rig.protocol.state import State
from rig.study.db.models import Capture

IN_ORDER_TAKEN = tuple_(col(Capture.taken_at), col(Capture.id))


def find_doubts(db: Session, photos: Sequence[Capture]) -> dict[int, Capture]:
    """By the id of each photo that is in doubt, the one to compare it with.

    `photos` are those of one box and day, in the order taken. Two show the same box if a person
    has seen so, or if one label was read in both with no other box between, or through others.
    """
    group = {photo.id: {photo.id} for photo in photos}
    for one, other in _known_alike(db, photos):
        if other in group:
            joined = group[one] | group[other]
            group |= dict.fromkeys(joined, joined)
    present = [photo for photo in photos if photo.state is not State.EXCLUDED]
    doubts: dict[int, Capture] = {}
    for earlier, later in pairwise(present):
        # A first try needs no question while it does not count.
        idle = earlier.first_try_of == later.id and earlier.state is not State.ACCEPTED
        if later.id not in group[earlier.id] and not idle:
            if _by_hand(earlier) and not _by_hand(later) and earlier.id not in doubts:
                doubts[earlier.id] = later
            else:
                doubts[later.id] = earlier
    # Excluding the labelled photo does not bear a typed number out.
    gone = [p for p in photos if p.state is State.EXCLUDED and not _against_its_label(p)]
    for typed, labelled in product(filter(_against_its_label, present), gone):
        if labelled.id not in group[typed.id]:
            doubts.setdefault(typed.id, labelled)
    return doubts


def _known_alike(db: Session, photos: Sequence[Capture]) -> Iterator[tuple[int, int]]:
    yield from ((photo.id, other) for photo in photos for other in photo.same_box_as)
    listed = [p.id for p in photos if p.filed_by is FiledBy.LISTED]  # a person's word for each
    yield from pairwise(listed)
    for earlier, later in pairwise(photos):
        if earlier.label_box and earlier.label_box == later.label_box:
            between = select(Capture.id).where(
                col(Capture.taken_at).between(earlier.taken_at, later.taken_at),
                (earlier.taken_at, earlier.id) < IN_ORDER_TAKEN,
                (later.taken_at, later.id) > IN_ORDER_TAKEN,
                Capture.box != later.box,
            )
            if not db.exec(between.limit(1)).first():
                yield earlier.id, later.id


def _by_hand(photo: Capture) -> bool:
    return photo.filed_by is FiledBy.PERSON


def _against_its_label(photo: Capture) -> bool:
    return _by_hand(photo) and photo.label_box != photo.box
