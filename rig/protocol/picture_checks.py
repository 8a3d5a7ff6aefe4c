"""Whether the picture is good: a whole box, sharp and rightly exposed."""

from collections.abc import Iterator

from rig.protocol.colour import (
    CLIPPED,
    PLAINLY_WHITE_PERCENT,
    Colour,
    brightness,
    cast_percent,
    tint_name,
)
from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Problem, rejects, warns
from rig.protocol.settings import PictureSettings

COLOUR_CODES = frozenset({"no_colour", "colour_cast"})


def picture_problems(facts: PhotoFacts, limits: PictureSettings) -> Iterator[Problem]:
    if facts.rig_empty:
        yield rejects("no_box", "There is no box in the photo. Put one in, and press again.")
        return
    if facts.box and facts.box.soil_cut_off:
        yield rejects("cut_off", "Part of the soil is outside the photo. Centre the box.")
    blurred = facts.blur_mm is not None and facts.blur_mm > limits.max_blur_mm
    # A rim that is blurred or cut off is hard to see, and those have their own remedy.
    seen = facts.box and (facts.box.sure or facts.box.soil_cut_off or blurred)
    if facts.expects_rim and not seen:
        yield warns("rim_unseen", "The box's rim was not found. Check that all soil is in view.")
    if blurred:
        yield rejects(
            "blurred", "The photo is blurred. Let go of box and rig, check the focus, and retake."
        )
    if facts.white_level is not None and facts.white_level < limits.min_white_level:
        yield rejects(
            "too_dark", "The photo is too dark. Let the flash recharge, check that it is clear."
        )
    elif facts.white_level is not None and facts.white_level > limits.max_white_level:
        yield rejects(
            "too_bright", "The photo is too bright. Check the diffuser, and shade the rig from sun."
        )
    else:  # a wrong exposure spoils the colours too, and has its own remedy
        yield from _colour_problems(facts, limits)


def _colour_problems(facts: PhotoFacts, limits: PictureSettings) -> Iterator[Problem]:
    if facts.colourless:
        yield rejects(
            "no_colour", "The photo has no colour. Set a colour picture style, and retake."
        )
    elif (white := facts.white) and _beyond_repair(white, facts.white_level or 0, limits):
        yield rejects(
            "colour_cast",
            f"The photo is too {tint_name(white)} to correct. Switch off grow lights near the rig, "
            "check the camera's white balance, and retake.",
        )


def _beyond_repair(white: Colour, level: float, limits: PictureSettings) -> bool:
    """Too strong a cast, or one that burns out a channel of the rim, which hides how strong."""
    cast = cast_percent(white)
    burnt_out = level * max(white) / brightness(white) >= CLIPPED
    return cast > limits.max_cast_percent or (burnt_out and cast > PLAINLY_WHITE_PERCENT)
