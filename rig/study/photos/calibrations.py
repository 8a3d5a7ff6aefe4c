"""Measured scales, each for a range of days. Where ranges overlap, the newest one holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from itertools import product

from sqlmodel import Session, col, func, select

from rig.base.errors import BadInput
from rig.protocol.settings import Settings
from rig.protocol.state import GOOD_STATES, State
from rig.protocol.target import scale_at_soil
from rig.study.corrections.history import Author, Correction, Entry, correcting
from rig.study.db.models import Calibration, Capture
from rig.study.folder import StudyFolder
from rig.study.photos.captures import CaptureView, views
from rig.study.schedule.days import Ahead, check_day, study_days

EVERY_DAY = date(2000, 1, 1)  # as a first day: before any photo's
RIM_TOLERANCE = 0.025  # the rim is 1 % nearer than the soil, and boxes vary


class ScaleSource(StrEnum):
    CALIBRATED = "calibrated"
    RIM = "rim"  # from the box's known size
    NOMINAL = "nominal"  # from the lens equations


@dataclass(frozen=True)
class Scale:
    """At the soil."""

    px_per_mm: float
    source: ScaleSource
    calibration: int | None = None


@dataclass(frozen=True)
class CalibrationView:
    id: int
    first_day: date
    last_day: date | None
    px_per_mm: float
    nominal_px_per_mm: float
    difference_percent: float  # from the pinhole equation
    thin_lens_difference_percent: float
    height_mm: float
    bar_mm: float
    photo: str
    photos_covered: int  # accepted photos that take their scale from it
    photos_nominal: int  # accepted photos that no calibration covers

    @property
    def from_the_start(self) -> bool:
        return self.first_day == EVERY_DAY


def all_calibrations(db: Session) -> Sequence[Calibration]:
    """Newest first."""
    return db.exec(select(Calibration).order_by(col(Calibration.id).desc())).all()


def scale_of(
    capture: CaptureView, calibrations: Sequence[Calibration], settings: Settings
) -> Scale | None:
    """None for a file that could not be read."""
    if not (capture.px_per_mm and capture.width_px and capture.height_px):
        return None
    for each in calibrations:
        same_lens = capture.focal_length_mm in (None, each.focal_length_mm)
        if _covers(each, capture.session) and same_lens:
            if _camera_moved(capture, each):
                break
            return Scale(_px_per_mm(capture, each), ScaleSource.CALIBRATED, each.id)
    if capture.rim_px_per_mm:
        at_soil = scale_at_soil(capture.rim_px_per_mm, settings.box.rim_height_mm, settings.optics)
        return Scale(at_soil, ScaleSource.RIM)
    return Scale(capture.px_per_mm, ScaleSource.NOMINAL)


def end_outdated_calibrations(correction: Correction, baseline: Capture) -> None:
    """Photos after a new baseline carry no warning of drift, so nothing else would end them."""
    db, day = correction.db, baseline.session
    measured = select(Capture.id).where(
        col(Capture.rim_px_per_mm).is_not(None),
        col(Capture.state).in_(GOOD_STATES),
        Capture.taken_at <= baseline.taken_at,
    )
    latest = measured.order_by(col(Capture.taken_at).desc()).limit(1).scalar_subquery()
    for photo, each in product(views(db, col(Capture.id) == latest), all_calibrations(db)):
        if _covers(each, day) and _camera_moved(photo, each):
            if each.first_day == day:
                correction.remove(each)
            else:
                correction.update(each, last_day=day - timedelta(1))
            correction.summary += (
                f" Calibration {each.id} no longer holds from {day}. Calibrate again."
            )


def _covers(calibration: Calibration, day: date) -> bool:
    return calibration.first_day <= day <= (calibration.last_day or date.max)


def _px_per_mm(capture: CaptureView, calibration: Calibration) -> float:
    long_side_px = max(capture.width_px or 0, capture.height_px or 0)
    return calibration.px_per_mm * (long_side_px / calibration.long_side_px)


def _camera_moved(capture: CaptureView, calibration: Calibration) -> bool:
    """The box has changed its apparent size, and this calibration is not of the new one."""
    if not (capture.rim_px_per_mm and capture.px_per_mm):
        return False
    calibrated = _px_per_mm(capture, calibration)
    nominal_then = calibrated * calibration.nominal_px_per_mm / calibration.px_per_mm
    # A rim that disagrees is not enough: the box's size in the settings may be what is wrong.
    changed = abs(capture.px_per_mm / nominal_then - 1) > RIM_TOLERANCE or any(
        problem.code in ("scale_drift", "wrong_size") for problem in capture.problems
    )
    return changed and abs(capture.rim_px_per_mm / calibrated - 1) > RIM_TOLERANCE


def add_calibration(study: StudyFolder, author: Author, calibration: Calibration) -> Entry:
    """A photo of the target that is in the study is excluded, since it shows no plants."""
    first, last = calibration.first_day, calibration.last_day
    if last and last < first:
        raise BadInput(f"The calibration would run from {first} back to {last}. Check both dates.")
    with correcting(study, author, "calibrate") as correction:
        db, today = correction.db, study.today()
        near = {*study_days(db, today), calibration.taken_on}
        for day in {first, last or first} - {EVERY_DAY}:
            check_day(day, today, near, Ahead.USUAL)
        if last is None:
            # An old photo says nothing of the days since the rig was measured again.
            later = select(func.min(Calibration.first_day)).where(
                Calibration.taken_on > calibration.taken_on, Calibration.first_day > first
            )
            if following := db.exec(later).one():
                last = calibration.last_day = following - timedelta(1)
        correction.add(calibration)
        start = "the start" if first == EVERY_DAY else first
        correction.summary = (
            f"Calibrated to {calibration.px_per_mm:.3f} px/mm from {start} "
            f"{f'to {last}' if last else 'on'}."
        )
        photo = db.exec(select(Capture).filter_by(sha256=calibration.sha256)).first()
        if photo and photo.state is not State.EXCLUDED:
            correction.summary += f" Photo {photo.id} shows the target, and is excluded."
    assert correction.entry
    return correction.entry


def list_calibrations(study: StudyFolder) -> list[CalibrationView]:
    """Oldest first."""
    settings = study.settings
    with study.read() as db:
        if not (calibrations := all_calibrations(db)):
            return []
        scales = (
            scale_of(c, calibrations, settings) for c in views(db, Capture.state == State.ACCEPTED)
        )
        used = [scale.calibration for scale in scales if scale]
    return [
        CalibrationView(
            id=each.id,
            first_day=each.first_day,
            last_day=each.last_day,
            px_per_mm=each.px_per_mm,
            nominal_px_per_mm=each.nominal_px_per_mm,
            difference_percent=100 * (each.px_per_mm / each.nominal_px_per_mm - 1),
            thin_lens_difference_percent=100 * (each.px_per_mm / each.thin_lens_px_per_mm - 1),
            height_mm=each.height_mm,
            bar_mm=each.bar_mm,
            photo=each.photo,
            photos_covered=used.count(each.id),
            photos_nominal=used.count(None),
        )
        for each in reversed(calibrations)
    ]
