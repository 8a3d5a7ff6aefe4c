"""Trying a photo without keeping it: what it shows, and the settings that would suit it."""

from contextlib import closing
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from statistics import median
from typing import Any

from rig.protocol.advice import Aspect, aspects_of
from rig.protocol.facts import PhotoFacts
from rig.protocol.likeness import (
    blur_limit_mm,
    camera_changes,
    can_hold_exposure,
    distance_for,
    exposure_changes,
    measured_optics,
)
from rig.protocol.optics import Optics, compute_optics
from rig.protocol.payload import parse_label
from rig.protocol.problems import Fault
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import changed_settings
from rig.study.intake.inspector import Inspector
from rig.vision.files.header import read_header
from rig.vision.files.sources import read_source

# Of the picture's short side, which a box may fill. The rim is found only near its expected size.
SHARES_FILLED = tuple(0.22 * 1.16**step for step in range(13))
LEAST_VOTES, SAME_SCALE = 3, 0.02
PHOTO = "the photo"


@dataclass(frozen=True)
class Trial:
    aspects: list[Aspect]
    changes: dict[str, dict[str, Any]]  # by section and key; only what differs
    size_px: tuple[int, int]
    has_rim: bool  # as the study would then expect
    px_per_mm: float | None  # at the soil, measured by the rim
    optics: Optics


def try_photo(
    path: Path, settings: Settings, *, own_shot: bool = False, has_rim: bool | None = None
) -> Trial:
    """The station sets the exposure of its `own_shot`, so that is judged and not adopted.

    Unless `has_rim` says, a file that shows neither rim nor label is taken to be of other trays.
    """
    header = read_header(read_source(path))
    size_px = header.width_px, header.height_px
    changes = camera_changes(header.exif, size_px, settings)
    if not own_shot:
        changes["camera"] |= (exposure := exposure_changes(header.exif))
        changes["picture"] = {"check_exposure": bool(exposure) and can_hold_exposure(header.exif)}
    suited = changed_settings(settings, changes | {"box": {"has_rim": True}}, PHOTO)
    with closing(Inspector()) as inspector:
        px_per_mm, suited = _fit_to_rim(inspector, path, suited)
        facts = _facts(inspector, path, suited)
        if has_rim is None:
            labelled = any(parse_label(symbol.text) for symbol in facts.symbols)
            has_rim = bool(px_per_mm) or labelled or (own_shot and settings.box.has_rim)
        if not has_rim:
            px_per_mm, suited = None, changed_settings(suited, {"box": {"has_rim": False}}, PHOTO)
            facts = _facts(inspector, path, suited)
            limit = {"picture": {"max_blur_mm": blur_limit_mm(facts, suited)}}
            suited = changed_settings(suited, limit, PHOTO)
    before = settings.model_dump()
    differing = {
        section: changed
        for section, values in suited.model_dump().items()
        if (changed := {key: v for key, v in values.items() if v != before[section][key]})
    }
    return Trial(
        aspects_of(facts, suited), differing, size_px, has_rim, px_per_mm, compute_optics(suited)
    )


def _fit_to_rim(
    inspector: Inspector, path: Path, settings: Settings
) -> tuple[float | None, Settings]:
    """Expected at a wrong size, the box's long side can pass for its short one. So sizes vote."""
    optics = settings.optics
    guesses = (share * optics.image_height_px / settings.box.width_mm for share in SHARES_FILLED)
    distances = (distance_for(guess, optics) for guess in guesses)
    seen = [rim for mm in distances if (rim := _rim_px_per_mm(inspector, path, _at(settings, mm)))]
    votes = ([other for other in seen if isclose(other, rim, rel_tol=SAME_SCALE)] for rim in seen)
    if len(agreed := max(votes, key=len, default=[])) < max(LEAST_VOTES, len(seen) / 2):
        return None, settings
    px_per_mm, distance = measured_optics(median(agreed), settings)
    return px_per_mm, changed_settings(settings, {"optics": {"distance_mm": distance}}, PHOTO)


def _at(settings: Settings, distance_mm: float) -> Settings:
    """Not validated, since a guess may be out of range."""
    optics = settings.optics.model_copy(update={"distance_mm": float(distance_mm)})
    return settings.model_copy(update={"optics": optics})


def _rim_px_per_mm(inspector: Inspector, path: Path, settings: Settings) -> float | None:
    """A search at many sizes can take a pale pot for a box, so the box must lie in the middle."""
    facts = _facts(inspector, path, settings)
    if not (facts.box and facts.box.sure) or facts.box.soil_cut_off:
        return None
    across, down = zip(*facts.box.soil, strict=True)
    spans = ((across, facts.width_px), (down, facts.height_px))
    central = all(min(span) < size / 2 < max(span) for span, size in spans)
    return facts.box.rim_px_per_mm if central else None


def _facts(inspector: Inspector, path: Path, settings: Settings) -> PhotoFacts:
    if not isinstance(sight := inspector.look(path, settings), PhotoFacts):
        raise Fault(*sight)
    return sight
