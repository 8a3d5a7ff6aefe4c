"""Where each photo of a box lies in the box's own frame, which is that of its first photo."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rig.analysis.tracking import Canopy, Tracker
from rig.protocol.facts import Point
from rig.vision.plants.registration import Move, Stones, outline_moves, register

REFERENCES = 3  # earlier photos to try, in case the latest was a poor one


@dataclass(frozen=True)
class Placed:
    stones: Callable[[], Stones]  # loaded only when needed
    soil: tuple[Point, ...] | None
    pose: Move
    registered: bool


def place(
    stones: Stones, canopy: Canopy, earlier: list[Placed], tracker: Tracker
) -> tuple[Move, bool]:
    """The photo's pose, and whether the stones tie it to the box's frame.

    A photo that matches only photos that were not registered is not registered either.
    """
    if not tracker.tracks:  # with no plant to get wrong, the frame can start here
        return Move(1 / canopy.px_per_mm + 0j, 0j), True
    sure = [photo for photo in earlier if photo.registered][-REFERENCES:]
    unsure = [photo for photo in earlier[-1:] if not photo.registered]
    for photo in (*reversed(sure), *unsure):
        if move := register(stones, photo.stones()):
            return move.then(photo.pose), photo.registered
    return max(_guesses(stones, earlier), key=lambda pose: tracker.agreement(canopy, pose)), False


def _guesses(stones: Stones, earlier: list[Placed]) -> Iterator[Move]:
    outlined = next((photo for photo in reversed(earlier) if photo.soil), None)
    if stones.soil and outlined and outlined.soil:
        yield from (move.then(outlined.pose) for move in outline_moves(stones.soil, outlined.soil))
    yield earlier[-1].pose
