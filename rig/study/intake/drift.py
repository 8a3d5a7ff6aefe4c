"""Warning when the rig no longer looks as it did: a bumped camera, a tiring flash."""

import math
from collections.abc import Iterator
from statistics import median

from sqlmodel import Session, col, func, select

from rig.protocol.problems import Problem, warns
from rig.protocol.settings import DriftSettings
from rig.protocol.state import State
from rig.study.db.models import Capture, HistoryEntry

REFERENCE_PHOTOS = 30
GAMMA = 2.2
DRIFT_CODES = frozenset({"scale_drift", "brightness_drift"})


def drift_problems(db: Session, capture: Capture, limits: DriftSettings) -> Iterator[Problem]:
    scales, levels = _reference(db, capture)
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


def _reference(db: Session, capture: Capture) -> tuple[list[float], list[float]]:
    """The first photos since the baseline, not the latest, so that a slow drift adds up."""
    over_nominal = col(Capture.rim_px_per_mm) / col(Capture.px_per_mm)
    query = select(over_nominal, Capture.white_level, col(Capture.session))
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
    return [scale for scale, _, _ in rows if scale], [level for _, level, _ in rows if level]


def _baseline(db: Session, capture: Capture) -> Capture | None:
    """The history names each photo that was ever made one, which saves looking at them all."""
    named = select(func.json_extract(HistoryEntry.changes, "$[0].key")).where(
        HistoryEntry.action == "baseline"
    )
    baselines = db.exec(select(Capture).where(col(Capture.id).in_(named), col(Capture.baseline)))
    in_time = (photo for photo in baselines if photo.taken_at <= capture.taken_at)
    return max(in_time, key=lambda photo: photo.taken_at, default=None)
