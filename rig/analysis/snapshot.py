"""All that measurements depend on, read from the study in one transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from rig.analysis.records import Job, Recipe
from rig.analysis.store import Store
from rig.base.errors import BadInput
from rig.protocol.rulebook import Rulebook
from rig.protocol.settings import Settings
from rig.protocol.state import State
from rig.study.db.lookup import get_box
from rig.study.db.models import Calibration, Capture, LabelledPixel, PlantMark
from rig.study.folder import StudyFolder
from rig.study.photos.calibrations import all_calibrations
from rig.study.photos.captures import CaptureView, views
from rig.study.schedule.past_rules import read_rulebook
from rig.vision.plants import bayes
from rig.vision.plants.types import BayesModel, Method


@dataclass(frozen=True)
class BoxPhotos:
    """A box's accepted photos, oldest first, and a job for each."""

    box: int
    photos: list[CaptureView]
    jobs: list[Job]


@dataclass(frozen=True)
class Snapshot:
    recipe: Recipe
    store: Store
    boxes: list[BoxPhotos]  # in order of number; only those with photos
    calibrations: Sequence[Calibration]
    marks: dict[int, list[PlantMark]]  # by photo, oldest first
    rulebook: Rulebook


def store_of(study: StudyFolder) -> Store:
    return Store(study.derived / "measurements")


def take_snapshot(
    study: StudyFolder, db: Session, boxes: Collection[int] | None = None
) -> Snapshot:
    recipe = _recipe(db, study.settings)
    wanted = [col(Capture.state) == State.ACCEPTED]
    if boxes is not None:
        wanted.append(col(Capture.box).in_([get_box(db, number).number for number in boxes]))
    soils = dict(db.exec(select(Capture.id, Capture.soil).where(*wanted)).all())
    series: dict[int, BoxPhotos] = {}
    for photo in sorted(views(db, *wanted), key=lambda photo: (photo.box, photo.session)):
        assert photo.box is not None
        own = series.setdefault(photo.box, BoxPhotos(photo.box, [], []))
        soil = tuple((x, y) for x, y in soils[photo.id] or ()) or None
        own.photos.append(photo)
        own.jobs.append(Job(photo.path, photo.sha256, photo.px_per_mm, soil, recipe))
    marks: dict[int, list[PlantMark]] = defaultdict(list)
    for mark in db.exec(select(PlantMark).order_by(col(PlantMark.id))):
        marks[mark.capture_id].append(mark)
    return Snapshot(
        recipe,
        store_of(study),
        list(series.values()),
        all_calibrations(db),
        dict(marks),
        read_rulebook(db, study),
    )


def read_snapshot(study: StudyFolder, boxes: Collection[int] | None = None) -> Snapshot:
    with study.read() as db:
        return take_snapshot(study, db, boxes)


def fitted_bayes(db: Session) -> BayesModel | None:
    """None if no pixel is labelled. Raises BadInput if the labels give no model."""
    pixels = db.exec(select(LabelledPixel).order_by(col(LabelledPixel.id))).all()
    if not pixels:
        return None
    return bayes.fit([(p.red, p.green, p.blue) for p in pixels], [p.plant for p in pixels])


def _recipe(db: Session, settings: Settings) -> Recipe:
    method = Method(settings.analysis.method)
    try:
        return Recipe(settings, method, fitted_bayes(db) if method is Method.BAYES else None)
    except BadInput as error:
        raise BadInput(f'The method is "bayes", but it cannot be fitted. {error}') from None
