"""A study's overview, kept current by reading only the boxes that have changed."""

import threading
from typing import Any

from sqlmodel import Session, col, func, select

from rig.analysis.basis import Basis, basis_of
from rig.analysis.overview import BoxSummary, Overview, join_summaries, summarise
from rig.analysis.results import BoxMeasurement
from rig.analysis.snapshot import store_of, take_snapshot
from rig.base.errors import BadInput
from rig.protocol.state import State
from rig.study.db.lookup import get_box
from rig.study.db.models import Box, Capture, PlantMark
from rig.study.folder import StudyFolder
from rig.study.safety.change_marks import current_mark


class Overviews:
    def __init__(self, study: StudyFolder) -> None:
        self.latest = Overview()  # as of the last `read`, for those who must not wait
        self._study, self._lock = study, threading.Lock()
        self._revision: object = None
        self._shared_inputs: object = None
        self._inputs: dict[int, object] = {}
        self._summaries: dict[int, BoxSummary] = {}
        self._basis: Basis = {}

    def read(self) -> Overview:
        with self._lock:
            study = self._study
            stamps, general = store_of(study).stamps(), (study.settings, study.today())
            if (revision := (current_mark(study), stamps, general)) != self._revision:
                try:
                    self._refresh(stamps, general)
                except BadInput as error:
                    self._inputs, self._summaries, self._basis = {}, {}, {}
                    self.latest = Overview(obstacle=str(error))
                self._revision = revision
            return self.latest

    def basis(self) -> Basis:
        """What an audit made now would rest on."""
        self.read()
        return self._basis

    def box_days(self, box: int | None = None) -> list[BoxMeasurement]:
        """The rows of `rig measure --boxes` so far, of every box or of one."""
        if (overview := self.read()).obstacle:
            raise BadInput(overview.obstacle)
        if box is not None:
            with self._study.read() as db:
                get_box(db, box)
        return [day for own in overview.box_curves if box in (None, own.box) for day in own.days]

    def unmeasured_boxes(self) -> list[int]:
        return [box for box, summary in self._summaries.items() if summary.pending]

    def _refresh(self, stamps: dict[int, object], general: object) -> None:
        study = self._study
        with study.read() as db:
            bare = take_snapshot(study, db, ())
            shared = general, bare.recipe.key, [each.model_dump() for each in bare.calibrations]
            before = self._inputs if shared == self._shared_inputs else {}
            inputs: dict[int, object] = {
                box: (own, stamps.get(box)) for box, own in _fingerprints(db).items()
            }
            if inputs == before:
                return
            stale = [box for box in inputs if inputs[box] != before.get(box)]
            boxes = db.exec(select(Box).where(col(Box.number).in_(stale))).all()
            snapshot = take_snapshot(study, db, stale)
        summaries = self._summaries | summarise(snapshot, boxes, study.today())
        self._summaries = {box: summaries[box] for box in inputs}
        basis = self._basis | basis_of(snapshot, boxes)
        self._basis = {box: basis[box] for box in inputs}
        self._shared_inputs, self._inputs = shared, inputs
        self.latest = join_summaries(list(self._summaries.values()), study.settings.box)


def _fingerprints(db: Session) -> dict[int, object]:
    """For each box in order, all that a correction or a photo can change of its measurements."""

    def by_box(*columns: Any) -> Any:
        each = func.group_concat(func.json_array(*columns))
        return select(Capture.box, each).filter_by(state=State.ACCEPTED).group_by(col(Capture.box))

    photos = dict(db.exec(by_box(Capture.id, Capture.session, Capture.taken_at)).all())
    marks = dict(db.exec(by_box(PlantMark.id).join_from(PlantMark, Capture)).all())
    steps = (Box.sown_on, Box.emerged_on, Box.started_on, Box.ended_on, Box.ending)
    rows = db.exec(select(Box.number, func.json_array(Box.species, *steps)).order_by("number"))
    return {box: (own, photos.get(box), marks.get(box)) for box, own in rows}
