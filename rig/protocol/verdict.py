"""A photo's box, problems and state, from its facts."""

from collections.abc import Iterable
from dataclasses import replace

from rig.protocol.exposure_checks import exposure_problems
from rig.protocol.facts import PhotoFacts
from rig.protocol.filing import Filing, Roster, file_photo
from rig.protocol.picture_checks import picture_problems
from rig.protocol.problems import Effect, Problem, rejects
from rig.protocol.settings import Settings
from rig.protocol.state import State

Sight = PhotoFacts | tuple[Problem, ...]  # a photo's facts, or why there are none
SCALE_TARGET = rejects(
    "scale_target", "This is the scale target, and counts for no box. Calibrate with it on Scale."
)


def judge(
    facts: Sight, settings: Settings, roster: Roster, scanned_box: int | None = None
) -> Filing:
    if not isinstance(facts, PhotoFacts):
        return Filing(None, None, facts)
    if facts.shows_target:
        return Filing(None, None, (SCALE_TARGET,))
    filing = file_photo(facts, roster, scanned_box)
    checks = (*exposure_problems(facts, settings), *picture_problems(facts, settings.picture))
    return replace(filing, problems=(*filing.problems, *checks))


def own_state(box: int | None, problems: Iterable[Problem], overridden: bool = False) -> State:
    """A photo's state before it is weighed against other photos of its box."""
    effects = {problem.effect for problem in problems}
    if box is None:
        return State.UNFILED if Effect.UNFILES in effects else State.REJECTED
    return State.REJECTED if Effect.REJECTS in effects and not overridden else State.ACCEPTED
