"""What a test shot shows of the rig, aspect by aspect, with what to change."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from rig.protocol.colour import PLAINLY_WHITE_PERCENT, cast_percent, tint_name
from rig.protocol.exposure_checks import exposure_problems, shutter_text
from rig.protocol.facts import PhotoFacts
from rig.protocol.payload import parse_label
from rig.protocol.picture_checks import COLOUR_CODES, picture_problems
from rig.protocol.settings import Settings

GAMMA = 2.2
OFF_CENTRE_MM = 15
NO_RIM = "It needs the white rim."


@dataclass(frozen=True)
class Aspect:
    name: str
    passed: bool | None  # None: it is not checked
    seen: str
    advice: str = ""


def aspects_of(facts: PhotoFacts, settings: Settings) -> list[Aspect]:
    codes = {problem.code for problem in picture_problems(facts, settings.picture)}
    judges = (_framing, _sharpness, _brightness, _colour, _exposure, _label)
    return [judge(facts, settings, codes) for judge in judges]


def _framing(facts: PhotoFacts, settings: Settings, codes: set[str]) -> Aspect:
    if not settings.box.has_rim:
        return Aspect("Framing", None, NO_RIM)
    if not facts.box or codes & {"no_box", "rim_unseen"}:
        advice = "Put a box in, with all of its white rim in view. Raise the camera if need be."
        return Aspect("Framing", False, "No whole box was found.", advice)
    moves = " and ".join(_moves(facts, settings))
    centre = f"Move the box {moves}, as the picture shows it." if moves else ""
    if "cut_off" in codes:
        return Aspect("Framing", False, "Some soil is outside.", centre or "Raise the camera.")
    return Aspect("Framing", True, "All the soil is in view.", centre)


def _moves(facts: PhotoFacts, settings: Settings) -> Iterator[str]:
    assert facts.box
    ways = ((facts.width_px, "right", "left"), (facts.height_px, "down", "up"))
    for axis, (size, onwards, back) in enumerate(ways):
        middle = sum(corner[axis] for corner in facts.box.soil) / 4
        if abs(mm := (size / 2 - middle) / settings.optics.px_per_mm) > OFF_CENTRE_MM:
            yield f"{abs(mm):.0f} mm {onwards if mm > 0 else back}"


def _sharpness(facts: PhotoFacts, settings: Settings, codes: set[str]) -> Aspect:
    if facts.blur_mm is None:
        return Aspect("Sharpness", None, "The picture has no edges to judge by.")
    seen = f"Blur of {facts.blur_mm:.2f} mm, where {settings.picture.max_blur_mm:g} is allowed."
    advice = "Focus on the soil, steady the frame, and let go of it before the shot."
    return Aspect("Sharpness", "blurred" not in codes, seen, advice * ("blurred" in codes))


def _brightness(facts: PhotoFacts, settings: Settings, codes: set[str]) -> Aspect:
    if facts.white_level is None:
        return Aspect("Brightness", None, NO_RIM)
    low, high = settings.picture.min_white_level, settings.picture.max_white_level
    seen = f"White is at {facts.white_level:.0f}, where {low:g} to {high:g} is allowed."
    if not codes & {"too_dark", "too_bright"}:
        return Aspect("Brightness", True, seen)
    stops = GAMMA * math.log2((low + high) / 2 / max(facts.white_level, 1))
    how = "the flash exposure compensation" if facts.exif.flash_fired else "the shutter time or ISO"
    advice = f"{'Raise' if stops > 0 else 'Lower'} {how} by about {abs(stops):.1f} stops."
    return Aspect("Brightness", False, seen, advice)


def _colour(facts: PhotoFacts, _settings: Settings, codes: set[str]) -> Aspect:
    if facts.colourless:
        return Aspect("Colour", False, "The photo is grey.", "Set a colour picture style.")
    if not facts.white:
        return Aspect("Colour", None, NO_RIM)
    if (cast := cast_percent(facts.white)) <= PLAINLY_WHITE_PERCENT:
        return Aspect("Colour", True, "The rim is white.")
    seen = f"The rim is {cast:.0f} % too {tint_name(facts.white)}."
    advice = "Switch off lamps near the rig, or set the white balance to suit them."
    return Aspect("Colour", not codes & COLOUR_CODES, seen, advice)


def _exposure(facts: PhotoFacts, settings: Settings, _codes: set[str]) -> Aspect:
    exif = facts.exif
    advice = " ".join(problem.message for problem in exposure_problems(facts, settings))
    seen = "It is not on record."
    if exif.iso and exif.exposure_s and exif.f_number:
        flash = "flash" if exif.flash_fired else "no flash"
        seen = f"ISO {exif.iso}, {shutter_text(exif.exposure_s)} s, f/{exif.f_number:.3g}, {flash}."
    passed = not advice if advice or settings.picture.check_exposure else None
    automatic = "The camera chose this itself. Set it to manual, so that photos compare."
    return Aspect("Exposure", passed, seen, advice or automatic * exif.automatic)


def _label(facts: PhotoFacts, _settings: Settings, _codes: set[str]) -> Aspect:
    labels = filter(None, (parse_label(symbol.text) for symbol in facts.symbols))
    if label := next(labels, None):
        return Aspect("Label", True, f"It reads box {label.box}.")
    return Aspect("Label", None, "None was read.", "Print labels, or name the box when you import.")
