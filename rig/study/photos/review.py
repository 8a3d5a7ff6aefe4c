"""The photos that wait for a person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement
from sqlalchemy.orm import aliased
from sqlmodel import Session, and_, col, func, select

from rig.protocol.state import State
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from rig.study.photos.captures import CaptureView, list_captures, view_captures, views
from rig.study.schedule.agenda import read_agenda

RETAKE_WITHIN = timedelta(minutes=5)
BOXES_SUGGESTED = 3


class ReviewReason(StrEnum):
    UNFILED = "unfiled"
    REJECTED = "rejected"  # and not retaken
    RETAKE = "retake"  # it shares its box and day with a photo that may show another box
    MEASUREMENTS = "measurements"  # they cannot be true; `rig.analysis` adds these to the queue


@dataclass(frozen=True)
class ReviewItem:
    doubt: ReviewReason
    capture: CaptureView
    missing_boxes: tuple[int, ...] = ()  # that it may show, likeliest first; see `with_suggestions`
    next_shot: CaptureView | None = None  # after an unfiled one, if it looks like its retake


def review_queue(study: StudyFolder) -> list[ReviewItem]:
    with study.read() as db:
        return waiting_for_review(db)


def one_each(*queues: Iterable[ReviewItem]) -> list[ReviewItem]:
    """In order of photo, each with its first doubt. The next shows when that one is settled."""
    items = {item.capture.id: item for queue in reversed(queues) for item in queue}
    return [items[photo] for photo in sorted(items)]


def doubtful_retakes(items: Iterable[ReviewItem]) -> list[CaptureView]:
    return [item.capture for item in items if item.doubt is ReviewReason.RETAKE]


def follows_at_once(first: Capture | CaptureView, second: Capture | CaptureView) -> bool:
    """As the retake that the station asks for does."""
    return timedelta() <= second.taken_at - first.taken_at <= RETAKE_WITHIN


def with_suggestions(study: StudyFolder, items: Sequence[ReviewItem]) -> list[ReviewItem]:
    """For photos whose box is in question, the boxes that were expected that day and have none."""
    of_box = (ReviewReason.UNFILED, ReviewReason.RETAKE)
    asked = {i.capture.id: i.capture.session for i in items if i.doubt in of_box}
    missing = {}
    for day in set(asked.values()):
        agenda, photos = read_agenda(study, day), list_captures(study, day=day)
        unseen = agenda.boxes.keys() - {p.box for p in photos if p.state is not State.EXCLUDED}
        last = 0
        for photo in sorted(photos, key=lambda photo: photo.taken_at):
            if photo.id in asked:  # boxes mostly go by in order, so the next number is likeliest
                expected = sorted(unseen & {*agenda.still_due(), last and last + 1})
                missing[photo.id] = tuple(sorted(expected, key=last.__ge__)[:BOXES_SUGGESTED])
            last = photo.box or last
    unfiled = {i.capture.id: i.capture for i in items if i.doubt is ReviewReason.UNFILED}
    retakes = {
        after.id - 1: after
        for after in view_captures(study, [photo + 1 for photo in unfiled])
        if after.state is State.ACCEPTED and follows_at_once(unfiled[after.id - 1], after)
    }
    return [
        replace(i, missing_boxes=missing.get(i.capture.id, ()), next_shot=retakes.get(i.capture.id))
        for i in items
    ]


def waiting_for_review(db: Session) -> list[ReviewItem]:
    other = aliased(Capture)
    # likely() keeps SQLite to the index on box; by session or state the work is quadratic.
    same_day = func.likely(other.session == Capture.session)
    same_slot = select(other.id).where(other.box == Capture.box, same_day)
    retaken = same_slot.where(func.likely(other.state == State.ACCEPTED)).exists()
    conditions: dict[ReviewReason, ColumnElement[bool]] = {
        ReviewReason.UNFILED: col(Capture.state) == State.UNFILED,
        ReviewReason.REJECTED: and_(Capture.state == State.REJECTED, ~retaken),
        ReviewReason.RETAKE: col(Capture.doubted).is_(True),
    }
    items = {
        capture.id: ReviewItem(doubt, capture)
        for doubt, condition in reversed(conditions.items())
        for capture in views(db, condition)
    }
    return [items[capture_id] for capture_id in sorted(items)]
