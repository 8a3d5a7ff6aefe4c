"""From how alike boxes look to which labels are wrong. A box is accused only by two that agree."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from statistics import median

from rig.species.likeness import Resemblance

LEAST_EVIDENCE = 6  # plants of each box, at stages that both have
# Distances. Boxes of one species lie about 10 apart, and nearly all others over 40.
ALIKE, SLACK = 35.0, 10.0
ALIKE_OVER_USUAL = 3.0  # for a study in which all boxes differ more
ACCUSING_MARGIN, CLEARING_MARGIN = 2.0, 1.1


class Standing(Enum):
    CLEARED = auto()
    ACCUSED = auto()
    DISPUTED = auto()  # it or its kin is mislabelled, and nothing says which
    TOO_ALIKE = auto()  # it fits its own species and another
    UNLIKE_ALL = auto()
    NO_KIN = auto()  # at its stages
    KIN_ACCUSED = auto()


@dataclass(frozen=True)
class Ruling:
    outcome: Standing
    kin: list[int]  # the boxes of its species that it was compared with, the nearest first
    rivals: list[int]  # likewise, of the other species that comes nearest
    margin: float = 0  # how many times as far its kin lie as its rivals

    def without(self, boxes: Container[int]) -> Ruling:
        kin, rivals = (
            [b for b in side if b not in boxes] or side for side in (self.kin, self.rivals)
        )
        return replace(self, kin=kin, rivals=rivals)


def rule[Key](likeness: Resemblance[Key], claims: Mapping[int, str]) -> dict[int, Ruling]:
    """A mislabelled box makes its neighbours look odd, so the clearest goes out of the comparison
    before the rest are judged again.
    """
    bench = _Bench(likeness, claims)
    accused: dict[int, Ruling] = {}
    while True:
        rulings = {box: bench.ruling(box) for box in claims if box not in accused}
        if not (fresh := [box for box in rulings if rulings[box].outcome is Standing.ACCUSED]):
            return {box: r.without(accused) for box, r in (rulings | accused).items()}
        clearest = max(fresh, key=lambda box: rulings[box].margin)
        accused[clearest] = rulings[clearest]
        bench.dismiss(clearest)


class _Bench[Key]:
    def __init__(self, likeness: Resemblance[Key], claims: Mapping[int, str]) -> None:
        self._claims, self._dismissed = claims, set[int]()
        self._near = {box: likeness.neighbours(box, LEAST_EVIDENCE) for box in claims}
        self._by_species: dict[int, dict[str, list[int]]] = {}
        for box, near in self._near.items():
            self._by_species[box] = defaultdict(list)
            for other in near:
                self._by_species[box][claims[other]].append(other)
        nearest = [min(near.values()) for near in self._near.values() if near]
        self._alike = max(ALIKE, ALIKE_OVER_USUAL * median(nearest or [0]))

    def dismiss(self, box: int) -> None:
        self._dismissed.add(box)

    def ruling(self, box: int) -> Ruling:
        near, species = self._near[box], self._claims[box]
        kin = self._boxes_of(species, box)
        others = (b for b in near if self._claims[b] != species and b not in self._dismissed)
        rival = next(others, None)
        rivals = [] if rival is None else self._boxes_of(self._claims[rival], box)
        if not kin:
            had_kin = self._by_species[box][species]
            return Ruling(Standing.KIN_ACCUSED if had_kin else Standing.NO_KIN, kin, rivals)
        margin = (near[kin[0]] + SLACK) / (near[rivals[0]] + SLACK) if rivals else 0
        matched = self._like(box, rivals)
        if matched and self._in_split_species(box):
            outcome = Standing.DISPUTED
        elif near[kin[0]] <= self._alike:
            outcome = Standing.CLEARED if margin < CLEARING_MARGIN else Standing.TOO_ALIKE
        elif not matched:
            outcome = Standing.UNLIKE_ALL
        elif margin < ACCUSING_MARGIN:
            outcome = Standing.TOO_ALIKE
        elif self._borne_out(kin, matched[0]) and not self._in_split_species(matched[0]):
            outcome = Standing.ACCUSED
        else:
            outcome = Standing.DISPUTED
        return Ruling(outcome, kin, matched or rivals, margin)

    def _boxes_of(self, species: str, beside: int) -> list[int]:
        return [box for box in self._by_species[beside][species] if box not in self._dismissed]

    def _like(self, box: int, others: Iterable[int]) -> list[int]:
        near = self._near[box]
        return [other for other in others if other in near and near[other] <= self._alike]

    def _borne_out(self, kin: list[int], rival: int) -> bool:
        """Two of them agree, or one agrees with a box that was found to wear the rival's label."""
        exchanged = [box for box in self._dismissed if self._claims[box] == self._claims[rival]]
        return any(self._like(box, kin + exchanged) for box in kin)

    def _in_split_species(self, box: int) -> bool:
        """It has company, but as many of its kin agree on something quite different."""
        near, kin = self._near[box], self._boxes_of(self._claims[box], box)
        with_it = self._like(box, kin)
        against = [other for other in kin if near[other] > ACCUSING_MARGIN * self._alike]
        return 0 < len(with_it) < sum(bool(self._like(other, against)) for other in against)
