"""The plants that a person should look at, from the most doubtful on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from rig.analysis.plants.days import IdentityDoubt
from rig.analysis.plants.rows import MeasuredBox

# A closed canopy is left out: a person cannot tell its plants apart either.
ORDER = (
    IdentityDoubt.MERGED,
    IdentityDoubt.SPLIT,
    IdentityDoubt.MOVED,
    IdentityDoubt.SHRANK,
    IdentityDoubt.OVERLAP,
    IdentityDoubt.LOOSE,
    IdentityDoubt.UNREGISTERED,
)


@dataclass(frozen=True)
class DoubtfulPlant:
    capture: int
    box: int
    day: date
    plant: int
    doubt: IdentityDoubt
    risk: float  # about the share of its area that may be a neighbour's, on its worst day


def doubtful_plants(box: MeasuredBox) -> Iterator[DoubtfulPlant]:
    """Each plant on its first doubtful day, since what is mended there mends the later ones."""
    first: dict[int, tuple[int, date, IdentityDoubt]] = {}
    worst: dict[int, float] = {}
    for photo in box.believed:
        for who in photo.unmarked:
            if who.doubt in ORDER:
                assert who.doubt
                first.setdefault(who.number, (photo.capture.id, photo.capture.session, who.doubt))
                worst[who.number] = max(who.risk, worst.get(who.number, 0))
    for number, (capture, day, doubt) in first.items():
        yield DoubtfulPlant(capture, box.box, day, number, doubt, worst[number])


def in_order(plants: Iterable[DoubtfulPlant]) -> list[DoubtfulPlant]:
    return sorted(plants, key=lambda each: (ORDER.index(each.doubt), -each.risk, each.day))
