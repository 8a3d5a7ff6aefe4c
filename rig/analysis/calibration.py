"""From a photo of the target, or a length that is known, to a calibration of the study."""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from sqlmodel import col, select

from rig.analysis.pipeline.run import photo_reader
from rig.base.errors import BadInput
from rig.base.text import tidy
from rig.protocol.days import session_day
from rig.protocol.facts import Point
from rig.protocol.optics import compute_optics
from rig.protocol.problems import Fault, rejects
from rig.protocol.target import CHECK_BAR_MM, scale_at_soil
from rig.study.corrections.history import Author
from rig.study.db.models import Calibration, HistoryEntry
from rig.study.folder import StudyFolder
from rig.study.intake.live import SIMULATED
from rig.study.photos.calibrations import (
    EVERY_DAY,
    CalibrationView,
    add_calibration,
    list_calibrations,
)
from rig.study.photos.captures import view_capture
from rig.study.photos.dating import date_by_exif
from rig.vision.files.header import read_header
from rig.vision.files.sources import read_source

BAR_RANGE_MM = (150, 250)
FIGURE_RANGE = (0.05, 500)  # px/mm
SHORTEST_SHARE = 0.05  # of the long side; a click is off by a thousandth of that
MAX_DIFFERENCE = 0.2  # from the lens equations; the thin-lens and pinhole ones differ by 0.05


@dataclass(frozen=True)
class Calibrated(CalibrationView):
    entry: int  # in the history
    summary: str
    lay: str  # how the scale was come by, as a sentence


def calibrate(
    study: StudyFolder,
    author: Author,
    photo: Path | int,
    *,
    first_day: date | None = None,
    last_day: date | None = None,
    height_mm: float | None = None,
    bar_mm: float = CHECK_BAR_MM,
) -> Calibrated:
    """`photo` is a file or a capture's id. By default the scale holds from the photo's day on.

    Without `height_mm`, a cut-out target lay on the soil and a whole sheet across the rim.
    Raises a Fault for a photo that cannot give the scale.
    """
    settings = study.settings
    optics = settings.optics
    _check_numbers(height_mm, bar_mm, optics.distance_mm / 2)
    data, name, taken_on = _photo(study, photo)
    with photo_reader() as reader:
        sight = reader.measure_target(data, settings)
    if height_mm is not None:
        lay = f"{height_mm:g} mm above the soil"
    elif sight.whole_sheet:
        height_mm = settings.box.rim_height_mm
        lay = f"across the rim, {height_mm:g} mm above the soil, since the sheet is whole"
    else:
        height_mm, lay = 0, "on the soil, since it is cut out"
    px_per_mm = scale_at_soil(sight.px_per_mm * CHECK_BAR_MM / bar_mm, height_mm, optics)
    if abs(px_per_mm / optics.px_per_mm - 1) > MAX_DIFFERENCE:
        message = (
            f"The target gives {px_per_mm:.2f} px/mm, far from {optics.px_per_mm:.2f}. "
            "Measure its check bar, and check distance_mm in rig.toml."
        )
        raise Fault(rejects("target_implausible", message))
    row = Calibration(
        first_day=first_day or taken_on,
        last_day=last_day,
        px_per_mm=px_per_mm,
        nominal_px_per_mm=optics.px_per_mm,
        thin_lens_px_per_mm=compute_optics(settings).thin_lens_px_per_mm,
        long_side_px=optics.image_width_px,
        focal_length_mm=optics.focal_length_mm,
        height_mm=height_mm,
        bar_mm=bar_mm,
        taken_on=taken_on,
        photo=name,
        sha256=hashlib.sha256(data).hexdigest(),
    )
    return _added(
        study, author, row, f"The target was taken to lie {lay}, with a check bar of {bar_mm:g} mm."
    )


def calibrate_by_figure(
    study: StudyFolder,
    author: Author,
    px_per_mm: float,
    days: tuple[date | None, date | None] = (None, None),
    source: str = "a given figure",
) -> Calibrated:
    """For pictures of the study's own size. By default it holds for every day."""
    check_figure(px_per_mm)
    settings = study.settings
    row = Calibration(
        first_day=days[0] or EVERY_DAY,
        last_day=days[1],
        px_per_mm=px_per_mm,
        nominal_px_per_mm=settings.optics.px_per_mm,
        thin_lens_px_per_mm=compute_optics(settings).thin_lens_px_per_mm,
        long_side_px=settings.optics.image_width_px,
        focal_length_mm=settings.optics.focal_length_mm,
        height_mm=0,
        bar_mm=0,
        taken_on=study.today(),
        photo=source,
        sha256="",  # no photo is a target, so none is excluded
    )
    return _added(study, author, row, f"It comes from {source}, and is taken to hold at the soil.")


def check_figure(px_per_mm: float) -> None:
    if not FIGURE_RANGE[0] <= px_per_mm <= FIGURE_RANGE[1]:
        raise BadInput(
            f"The scale cannot be {px_per_mm:g} px/mm. Give the pixels in one millimetre at the "
            f"soil, from {FIGURE_RANGE[0]:g} to {FIGURE_RANGE[1]:g}."
        )


def calibrate_by_length(
    study: StudyFolder,
    author: Author,
    photo: int,
    ends: Sequence[Point],
    length_mm: float,
    days: tuple[date | None, date | None],
) -> Calibrated:
    capture = view_capture(study, photo)
    width, height = capture.width_px or 0, capture.height_px or 0
    if len(ends) != 2 or not all(0 <= x <= width and 0 <= y <= height for x, y in ends):
        raise BadInput(f"Mark two ends within the photo, which is {width} × {height} px.")
    share = math.dist(*ends) / max(width, height, 1)
    if share < SHORTEST_SHARE:
        raise BadInput("Those ends are too close to measure by. Mark a longer length.")
    if not length_mm > 0:
        raise BadInput("The length must be above 0. Give it in millimetres.")
    px_per_mm = share * study.settings.optics.image_width_px / length_mm
    return calibrate_by_figure(study, author, px_per_mm, days, f"{length_mm:g} mm in photo {photo}")


def _added(study: StudyFolder, author: Author, row: Calibration, lay: str) -> Calibrated:
    entry = add_calibration(study, author, row)
    view = next(each for each in list_calibrations(study) if each.id == row.id)
    return Calibrated(**vars(view), entry=entry.id, summary=entry.summary, lay=lay)


def calibration_entries(study: StudyFolder) -> dict[int, int]:
    query = select(HistoryEntry).where(col(HistoryEntry.action).in_(("calibrate", "undo")))
    with study.read() as db:
        return {
            change["key"]: entry.id
            for entry in db.exec(query.order_by(col(HistoryEntry.id)))
            for change in entry.changes
            if change["table"] == Calibration.__tablename__ and change["after"]
        }


def _check_numbers(height_mm: float | None, bar_mm: float, highest_mm: float) -> None:
    if not BAR_RANGE_MM[0] <= bar_mm <= BAR_RANGE_MM[1]:
        raise BadInput(
            f"The check bar cannot be {bar_mm:g} mm long; it should be near {CHECK_BAR_MM:g}. "
            "Give its length in millimetres, or print the target at 100 %."
        )
    if height_mm is not None and not abs(height_mm) <= highest_mm:
        raise BadInput(
            f"The target cannot lie {height_mm:g} mm above the soil. "
            "Give its height over the soil, not its distance from the camera."
        )


def _photo(study: StudyFolder, photo: Path | int) -> tuple[bytes, str, date]:
    """Its bytes, its name and its day."""
    if isinstance(photo, int):
        capture = view_capture(study, photo)
        return read_source(study.root / capture.path), f"photo {photo}", capture.session
    if not photo.is_file():
        raise BadInput(f"{photo} is not a file. Name a photo of the target, or give its id.")
    data = read_source(photo)
    exif = read_header(data).exif
    if exif.simulated and not study.identity.practice:
        raise Fault(SIMULATED)
    taken_on = study.today()
    with suppress(BadInput):
        taken_on = min(taken_on, session_day(date_by_exif(study, exif)[0], study.settings.study))
    return data, tidy(photo.name), taken_on
