"""Warning when the rig no longer looks as it did: a bumped camera, a tiring flash, a lamp."""

import math
from collections.abc import Iterator
from statistics import median

from sqlmodel import Session, col, func, select

from rig.protocol.colour import Colour, cast_percent, tint_name
from rig.protocol.problems import Problem, warns
from rig.protocol.settings import DriftSettings
from rig.protocol.state import State
from rig.study.db.models import Capture, HistoryEntry

REFERENCE_PHOTOS = 30
GAMMA = 2.2
DRIFT_CODES = frozenset({"scale_drift", "brightness_drift", "colour_drift"})


def drift_problems(db: Session, capture: Capture, limits: DriftSettings) -> Iterator[Problem]:
    scales, levels, whites = _reference(db, capture)
    if capture.rim_px_per_mm and capture.px_per_mm and scales:
        percent = 100 * (capture.rim_px_per_mm / capture.px_per_mm / median(scales) - 1)
        if abs(percent) > limits.scale_percent:
            yield warns(
                "scale_drift",
                f"The box looks {abs(percent):.1f} % {'larger' if percent > 0 else 'smaller'} than "
                "in earlier photos. Check the camera's height, or make this the new baseline.",
            )
    if capture.white_level and levels:
        stops = GAMMA * math.log2(capture.white_level / median(levels))
        if abs(stops) > limits.brightness_stops:
            yield warns(
                "brightness_drift",
                f"The photo is {abs(stops):.1f} stops {'brighter' if stops > 0 else 'darker'} than "
                "in earlier photos. Check flash and diffuser, or make this the new baseline.",
            )
    if capture.white and whites:
        white, usual = _median_tint([capture.white]), _median_tint(whites)
        if (percent := cast_percent(white, usual)) > limits.colour_percent:
            yield warns(
                "colour_drift",
                f"The photo is {percent:.0f} % more {tint_name(white, usual)} than earlier photos. "
                "Check lamps and white balance, or make this the new baseline.",
            )


def _median_tint(whites: list[list[float]]) -> Colour:
    return median(r / g for r, g, _ in whites), 1, median(b / g for _, g, b in whites)


def _reference(db: Session, capture: Capture) -> tuple[list[float], list[float], list[list[float]]]:
    """The first photos since the baseline, not the latest, so that a slow drift adds up."""
    over_nominal = col(Capture.rim_px_per_mm) / col(Capture.px_per_mm)
    query = select(over_nominal, Capture.white_level, col(Capture.session), col(Capture.white))
    # likely() keeps SQLite to the index on taken_at, so that it reads only these few.
    earlier = query.where(
        func.likely(col(Capture.state) == State.ACCEPTED),
        ~col(Capture.overridden),
        col(Capture.taken_at) <= capture.taken_at,
    )
    rows = []
    if baseline := _baseline(db, capture):
        rows.append(db.exec(query.where(Capture.id == baseline.id)).one())
        earlier = earlier.where(col(Capture.taken_at) > baseline.taken_at)
    first = db.exec(earlier.order_by(col(Capture.taken_at)).limit(REFERENCE_PHOTOS)).all()
    rows += [row for row in first if row[2] < capture.session] or first  # today's, if no others
    whites = [row[3] for row in rows if row[3]]
    if rows and not whites:  # they are from before colour was recorded
        coloured = earlier.where(func.json_type(Capture.white) == "array")
        oldest = db.exec(coloured.order_by(col(Capture.taken_at)).limit(1))
        whites = [row[3] for row in oldest if row[3]]
    return [row[0] for row in rows if row[0]], [row[1] for row in rows if row[1]], whites


def _baseline(db: Session, capture: Capture) -> Capture | None:
    """The history names each photo that was ever made one, which saves looking at them all."""
    named = select(func.json_extract(HistoryEntry.changes, "$[0].key")).where(
        HistoryEntry.action == "baseline"
    )
    baselines = db.exec(select(Capture).where(col(Capture.id).in_(named), col(Capture.baseline)))
    in_time = (photo for photo in baselines if photo.taken_at <= capture.taken_at)
    return max(in_time, key=lambda photo: photo.taken_at, default=None)
