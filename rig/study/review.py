"""The photos that wait for a person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement
from sqlalchemy.orm import aliased
from sqlmodel import Session, and_, col, func, select

from rig.protocol.filing import FiledBy
from rig.protocol.state import State
from rig.study.captures import CaptureView, view_captures, views
from rig.study.folder import Study
from rig.study.models import Capture

RETAKE_WITHIN = timedelta(minutes=5)


class Doubt(StrEnum):
    UNFILED = "unfiled"
    REJECTED = "rejected"  # and not retaken
    RETAKE = "retake"  # other boxes came between, or a person filed it over a good photo


@dataclass(frozen=True)
class ReviewItem:
    doubt: Doubt
    capture: CaptureView

    @property
    def clashes_by_hand(self) -> bool:
        """A person filed it under a box that has another good photo that day."""
        return self.doubt is Doubt.RETAKE and self.capture.filed_by is FiledBy.PERSON


def review_queue(study: Study) -> list[ReviewItem]:
    with study.read() as db:
        return waiting_for_review(db)


def doubtful_retakes(items: Iterable[ReviewItem]) -> list[CaptureView]:
    return [item.capture for item in items if item.doubt is Doubt.RETAKE]


def likely_retakes(study: Study, items: Iterable[ReviewItem]) -> dict[int, CaptureView]:
    """By unfiled photo: the accepted one that came right after it, as a retake would."""
    unfiled = {item.capture.id: item.capture for item in items if item.doubt is Doubt.UNFILED}
    return {
        after.id - 1: after
        for after in view_captures(study, [capture_id + 1 for capture_id in unfiled])
        if after.state is State.ACCEPTED
        and timedelta() <= after.taken_at - unfiled[after.id - 1].taken_at <= RETAKE_WITHIN
    }


def waiting_for_review(db: Session) -> list[ReviewItem]:
    other = aliased(Capture)
    # likely() keeps SQLite to the index on box; by session or state the work is quadratic.
    same_day = func.likely(other.session == Capture.session)
    same_slot = select(other.id).where(other.box == Capture.box, same_day)
    retaken = same_slot.where(func.likely(other.state == State.ACCEPTED)).exists()
    rival = same_slot.where(other.id == Capture.replaces_id, ~col(other.excluded)).exists()
    conditions: dict[Doubt, ColumnElement[bool]] = {
        Doubt.UNFILED: col(Capture.state) == State.UNFILED,
        Doubt.REJECTED: and_(Capture.state == State.REJECTED, ~retaken),
        Doubt.RETAKE: and_(col(Capture.doubted), ~col(Capture.excluded), rival),
    }
    items = {
        capture.id: ReviewItem(doubt, capture)
        for doubt, condition in reversed(conditions.items())
        for capture in views(db, condition)
    }
    return [items[capture_id] for capture_id in sorted(items)]
