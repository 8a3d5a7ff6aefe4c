"""Photos as commands and pages show them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, case, literal
from sqlmodel import Session, col, select

from rig.protocol.filing import FiledBy
from rig.protocol.problems import Effect, Problem
from rig.protocol.state import State
from rig.study.db.lookup import get_box, get_capture
from rig.study.db.models import Box, Capture, DatedBy, Origin, by_value
from rig.study.folder import StudyFolder


@dataclass(frozen=True)
class CaptureView:
    id: int
    box: int | None
    species: str | None
    session: date
    taken_at: datetime
    state: State
    problems: list[Problem]
    not_checked: list[str] | None  # None for photos from before that was recorded
    sha256: str
    path: str  # relative to the study
    size_bytes: int
    replaces_id: int | None
    filed_by: FiledBy | None
    origin: Origin
    dated_by: DatedBy
    operator: str
    overridden: bool
    chosen: bool
    original_name: str
    width_px: int | None
    height_px: int | None
    iso: int | None
    exposure_s: float | None
    f_number: float | None
    focal_length_mm: float | None
    flash_fired: bool | None
    camera: str | None
    serial: str | None
    lens: str | None
    px_per_mm: float | None
    rim_px_per_mm: float | None
    protocol_id: int
    software_version: str

    @property
    def open_problems(self) -> list[Problem]:
        """Once it has a box, why it had none is only on record."""
        return [each for each in self.problems if not (self.box and each.effect is Effect.UNFILES)]


_SHOWN_AS: dict[str, Any] = {
    "species": Box.species,
    # A refiling is a person's word against the label, also for photos that came in after it.
    "filed_by": case(
        (col(Capture.box).is_(None), None),
        (col(Capture.box) != Capture.label_box, literal(FiledBy.PERSON, by_value(FiledBy))),
        else_=Capture.filed_by,
    ),
}
_COLUMNS = [
    _SHOWN_AS[f.name] if f.name in _SHOWN_AS else getattr(Capture, f.name)
    for f in fields(CaptureView)
]


def views(db: Session, *conditions: ColumnElement[bool] | bool) -> list[CaptureView]:
    query = select(*_COLUMNS).select_from(Capture).outerjoin(Box).where(*conditions)
    return [CaptureView(*row) for row in db.exec(query.order_by(col(Capture.id)))]


def list_captures(
    study: StudyFolder, box: int | None = None, day: date | None = None, state: State | None = None
) -> list[CaptureView]:
    with study.read() as db:
        if box is not None:
            get_box(db, box)
        return views(db, *_matching(box, day, state))


def capture_ids(
    study: StudyFolder,
    day: date | None = None,
    state: State | None = None,
    boxes: Sequence[int] | None = None,
) -> list[int]:
    among = [] if boxes is None else [col(Capture.box).in_(boxes)]
    with study.read() as db:
        return sorted(db.exec(select(Capture.id).where(*_matching(None, day, state), *among)))


def view_captures(study: StudyFolder, ids: Sequence[int]) -> list[CaptureView]:
    with study.read() as db:
        return views(db, col(Capture.id).in_(ids))


def _matching(box: int | None, day: date | None, state: State | None) -> list[ColumnElement[bool]]:
    wanted = ((Capture.box, box), (Capture.session, day), (Capture.state, state))
    return [col(column) == value for column, value in wanted if value is not None]


def view_capture(study: StudyFolder, capture_id: int) -> CaptureView:
    with study.read() as db:
        return views(db, Capture.id == get_capture(db, capture_id).id)[0]


def last_live_capture(study: StudyFolder) -> CaptureView | None:
    live = select(Capture.id).where(Capture.origin != Origin.IMPORT)
    newest = live.order_by(col(Capture.id).desc()).limit(1).scalar_subquery()
    with study.read() as db:
        return next(iter(views(db, col(Capture.id) == newest)), None)


def previous_photo(study: StudyFolder, capture: CaptureView) -> CaptureView | None:
    """The box's accepted photo from its last session before this one."""
    with study.read() as db:
        earlier = views(
            db,
            Capture.box == capture.box,
            Capture.state == State.ACCEPTED,
            Capture.session < capture.session,
        )
    return max(earlier, key=lambda photo: photo.session, default=None)
