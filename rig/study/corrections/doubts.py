"""Keeping track of pairs of photos that share a box and day, and may not show the same box."""

from collections.abc import Mapping, Sequence

from rig.base.text import name_photos
from rig.protocol.state import GOOD_STATES, State
from rig.study.corrections.history import Correction
from rig.study.models import Capture
from rig.study.settle import photos_of


def doubt_clashes(correction: Correction, came_from: Mapping[int, int | None]) -> list[str]:
    """Where an accepted photo has lost its place, doubt those that a person put there.

    `came_from` has their ids, each with its former box. Returns a sentence for the summary, if any.
    """
    correction.settle()
    losers = {loser.id: (loser.box, loser.session) for loser in correction.displaced()}
    doubted = []
    for box, day in dict.fromkeys(losers.values()):
        present = {c.id: c for c in photos_of(correction.db, box, day) if not c.excluded}
        good = [capture for capture in present.values() if capture.state in GOOD_STATES]
        claimants = [c for c in good if c.state is State.ACCEPTED or c.id in losers]
        for newcomer in (capture for capture in good if capture.id in came_from):
            origin = came_from[newcomer.id]
            rival = next((c for c in claimants if came_from.get(c.id, box) != origin), None)
            if rival is None or (rival.doubted and rival.replaces_id == newcomer.id):
                continue
            # A photo holds one doubt, and a new one must not wipe out another.
            for holder, other in ((newcomer, rival), (rival, newcomer)):
                if not (holder.doubted and holder.replaces_id in present):
                    correction.update(holder, doubted=True, replaces_id=other.id)
                    doubted.append(holder.id)
                    break
    said = f"Two good photos now share a box and day: see {name_photos(doubted)} in Review."
    return [said] * bool(doubted)


def hand_on_doubts(correction: Correction, leaving: Sequence[Capture]) -> None:
    """Retakes form a chain. Taking a link out must not hide that other boxes came between."""
    gone = {capture.id: capture for capture in leaving}
    for box, day in {(capture.box, capture.session) for capture in leaving if capture.box}:
        for capture in photos_of(correction.db, box, day):
            rival, doubted, passed = capture.replaces_id, capture.doubted, {capture.id}
            while rival and rival in gone and rival not in passed:
                passed.add(rival)
                doubted |= gone[rival].doubted
                rival = gone[rival].replaces_id
            if doubted and rival and rival not in passed and capture.id not in gone:
                correction.update(capture, doubted=True, replaces_id=rival)
