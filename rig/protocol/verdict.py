"""A photo's box, problems and state, from its facts."""

from collections.abc import Iterable
from dataclasses import replace

from rig.protocol.exposure_checks import exposure_problems, missing_exposure
from rig.protocol.facts import PhotoFacts
from rig.protocol.filing import Filing, Roster, file_photo, with_listed_box
from rig.protocol.payload import parse_label
from rig.protocol.picture_checks import picture_problems
from rig.protocol.problems import Effect, Problem, rejects
from rig.protocol.settings import Settings
from rig.protocol.state import State

Sight = PhotoFacts | tuple[Problem, ...]  # a photo's facts, or why there are none
SCALE_TARGET = rejects(
    "scale_target", "This is the scale target, and counts for no box. Calibrate with it on Scale."
)


def judge(
    facts: Sight,
    settings: Settings,
    roster: Roster,
    scanned_box: int | None = None,
    listed_box: int | None = None,
) -> Filing:
    if not isinstance(facts, PhotoFacts):
        return Filing(None, None, facts)
    if facts.shows_target:
        return Filing(None, None, (SCALE_TARGET,))
    filing = file_photo(facts, roster, scanned_box)
    if listed_box:
        filing = with_listed_box(filing, listed_box)
    checks = (*exposure_problems(facts, settings), *picture_problems(facts, settings.picture))
    return replace(filing, problems=(*filing.problems, *checks))


def checks_not_made(facts: Sight, settings: Settings, *, our_delay: bool) -> list[str]:
    """Those that could not have failed this photo, since what they judge was not known."""
    seen = facts if isinstance(facts, PhotoFacts) else None
    made = {
        "delay": our_delay,
        "exposure": seen and settings.picture.check_exposure and not missing_exposure(seen.exif),
        "label": seen and any(parse_label(symbol.text) for symbol in seen.symbols),
        "framing": seen and seen.box,
        "sharpness": seen and seen.blur_mm is not None,
        "brightness": seen and seen.white_level is not None,
        "colour": seen and seen.white,
    }
    return [check for check, was_made in made.items() if not was_made]


def own_state(box: int | None, problems: Iterable[Problem], overridden: bool = False) -> State:
    """A photo's state before it is weighed against other photos of its box."""
    effects = {problem.effect for problem in problems}
    if box is None:
        return State.UNFILED if Effect.UNFILES in effects else State.REJECTED
    return State.REJECTED if Effect.REJECTS in effects and not overridden else State.ACCEPTED
