"""All that measurements depend on, read in one transaction, and each box's revision of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlmodel import Session, col, func, select

from rig.analysis.pipeline.cache import MeasurementCache
from rig.analysis.pipeline.jobs import DayJob, Judgement, PhotoJob, Recipe, digest
from rig.analysis.plants.drawn import Redrawing
from rig.analysis.plants.flaws import flaws_of
from rig.base.errors import BadInput
from rig.protocol.rulebook import Rulebook
from rig.protocol.settings import Settings
from rig.protocol.state import State
from rig.study.db.lookup import get_box
from rig.study.db.models import Box, Calibration, Capture, DismissedFind, LabelledPixel, OutlineEdit
from rig.study.folder import StudyFolder
from rig.study.photos.calibrations import all_calibrations, scale_of
from rig.study.photos.captures import CaptureView, views
from rig.study.schedule.past_rules import read_rulebook
from rig.vision.plants import bayes
from rig.vision.plants.method import Method
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import PAPER_BAYES, BayesModel

_REDRAWING: TypeAdapter[Redrawing] = TypeAdapter(Redrawing)


@dataclass(frozen=True)
class BoxPhotos:
    """A box's accepted photos, oldest first, a job for each, and what people said of them."""

    box: int
    photos: list[CaptureView] = field(default_factory=list)
    jobs: list[PhotoJob] = field(default_factory=list)
    dismissed: dict[int, list[DismissedFind]] = field(default_factory=dict)  # by photo
    judged: dict[int, Judgement] = field(default_factory=dict)
    edits: dict[int, list[Redrawing]] = field(default_factory=dict)
    emerged_on: date | None = None

    @cached_property
    def days(self) -> list[DayJob]:
        days = []
        for photo, job in zip(self.photos, self.jobs, strict=True):
            scale = scale_of(photo, (), job.recipe.settings)
            flaw = next(flaws_of(photo, scale), None) if scale else None
            marks = tuple((row.x, row.y) for row in self.dismissed.get(photo.id, ()))
            judged, edits = self.judged.get(photo.id), tuple(self.edits.get(photo.id, ()))
            days.append(DayJob(job, photo.id, photo.taken_at, flaw, judged, marks, edits))
        return days

    def positions(self, shaped: Collection[int] = ()) -> set[int]:
        """Of the photos whose masks are needed: the `shaped` ones, and those with marks."""
        ids = enumerate(photo.id for photo in self.photos)
        return {position for position, each in ids if each in shaped or each in self.dismissed}


@dataclass(frozen=True)
class Snapshot:
    recipe: Recipe
    cache: MeasurementCache
    boxes: list[BoxPhotos]  # in order of number; only those with photos
    calibrations: Sequence[Calibration]
    rulebook: Rulebook


class BoxRevision(NamedTuple):
    """While it stays the same, so does all that can be read of a box's plants."""

    plants: str  # of its species, photos, edits and recipe
    context: str  # of its dates, the scale, the settings and the day
    edition: int | None  # of its days in the cache


def cache_of(study: StudyFolder) -> MeasurementCache:
    return MeasurementCache(study.measurements)


def take_snapshot(
    study: StudyFolder, db: Session, boxes: Collection[int] | None = None
) -> Snapshot:
    recipe = _recipe(db, study.settings)
    wanted = [col(Capture.state) == State.ACCEPTED]
    if boxes is not None:
        wanted.append(col(Capture.box).in_([get_box(db, number).number for number in boxes]))
    soils = dict(db.exec(select(Capture.id, Capture.soil).where(*wanted)).all())
    calibrations = all_calibrations(db)
    emerged = dict(db.exec(select(Box.number, col(Box.emerged_on))).all())
    series: dict[int | None, BoxPhotos] = {}
    for photo in sorted(views(db, *wanted), key=lambda photo: (photo.box, photo.session)):
        assert photo.box is not None
        own = series.setdefault(photo.box, BoxPhotos(photo.box, emerged_on=emerged[photo.box]))
        soil = tuple((x, y) for x, y in soils[photo.id] or ()) or None
        own.photos.append(photo)
        # With no rim the nominal scale may be far off, and finding plants goes by their size.
        scale = scale_of(
            photo, () if recipe.settings.box.has_rim else calibrations, recipe.settings
        )
        px_per_mm = scale.px_per_mm if scale else None
        own.jobs.append(PhotoJob(photo.path, photo.sha256, px_per_mm, soil, recipe))
    edits = select(Capture.box, DismissedFind).join_from(DismissedFind, Capture).where(*wanted)
    for box, row in db.exec(edits.order_by(col(DismissedFind.id))):
        series[box].dismissed.setdefault(row.capture_id, []).append(row)
    drawn = select(Capture.box, OutlineEdit).join_from(OutlineEdit, Capture).where(*wanted)
    for box, edit in db.exec(drawn.order_by(col(OutlineEdit.id))):
        outlines = _REDRAWING.validate_python(edit.outlines)
        series[box].edits.setdefault(edit.capture_id, []).append(outlines)
    judged = select(Capture).where(*wanted, col(Capture.trusted).is_not(None))
    for each in db.exec(judged):
        series[each.box].judged[each.id] = Judgement(bool(each.trusted), each.judged_mm2 or 0)
    rulebook = read_rulebook(db, study)
    return Snapshot(recipe, cache_of(study), list(series.values()), calibrations, rulebook)


def read_snapshot(study: StudyFolder, boxes: Collection[int] | None = None) -> Snapshot:
    with study.read() as db:
        return take_snapshot(study, db, boxes)


def box_revisions(study: StudyFolder, db: Session) -> dict[int, BoxRevision]:
    """Of every box, in order. They follow from the values, so an undo brings one back."""

    def by_box(*columns: Any) -> Any:
        each = func.group_concat(func.json_array(*columns))
        return select(Capture.box, each).filter_by(state=State.ACCEPTED).group_by(col(Capture.box))

    recipe, editions = _recipe(db, study.settings).key, cache_of(study).editions()
    scales = [each.model_dump() for each in all_calibrations(db)]
    if not study.settings.box.has_rim:
        recipe = digest(recipe, scales)
    shared = digest(scales, study.settings, study.today())
    said = Capture.session, Capture.taken_at, Capture.trusted, Capture.judged_mm2
    photos = dict(db.exec(by_box(Capture.id, *said)).all())
    edits = dict(db.exec(by_box(DismissedFind.id).join_from(DismissedFind, Capture)).all())
    drawn = dict(db.exec(by_box(OutlineEdit.id).join_from(OutlineEdit, Capture)).all())
    dates = func.json_array(Box.sown_on, Box.emerged_on, Box.started_on, Box.ended_on, Box.ending)
    return {
        box: BoxRevision(
            digest(species, photos.get(box), edits.get(box), drawn.get(box), recipe),
            f"{own_dates} {shared}",
            editions.get(box),
        )
        for box, species, own_dates in db.exec(
            select(Box.number, Box.species, dates).order_by("number")
        )
    }


def fitted_bayes(db: Session) -> BayesModel:
    """The paper's until pixels are labelled. Raises BadInput if the labels give no model."""
    pixels = db.exec(select(LabelledPixel).order_by(col(LabelledPixel.id))).all()
    if not pixels:
        return PAPER_BAYES
    return bayes.fit([(p.red, p.green, p.blue) for p in pixels], [p.plant for p in pixels])


def _recipe(db: Session, settings: Settings) -> Recipe:
    if (method := Method(settings.analysis.method)) is not Method.BAYES:
        return Recipe(settings, Segmenter(method))
    try:
        return Recipe(settings, Segmenter(method, fitted_bayes(db)))
    except BadInput as error:
        raise BadInput(f'The method is "bayes", but it cannot be fitted. {error}') from None
