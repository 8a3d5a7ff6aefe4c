"""Finding boxes and single plants that look like another species than they are said to be."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import log2

import numpy as np

from rig.species.likeness import Crop, Resemblance
from rig.species.names import one_spelling
from rig.species.rulings import Ruling, Standing, rule

SHOWN = 4
STRAY_MARGIN = 1.5
STRAY_FIT = 2.0  # times the usual distance. A clump or a torn plant is far from every species


@dataclass(frozen=True)
class Suspicion[Key]:
    box: int
    plant: Hashable  # None for a whole box
    claimed: str
    suggested: str
    margin: float  # how many times as far it lies from the claimed species as from the suggested
    crops: int  # that could be compared with both
    agreeing: int  # of those, how many lie nearer the suggested species
    own: list[Key]
    typical: list[Key]  # of the claimed species, from other boxes, and of the same sizes
    nearest: list[Key]  # likewise of the suggested species


@dataclass(frozen=True)
class Audit[Key]:
    rulings: dict[int, Ruling]  # of every box with a crop
    boxes: list[Suspicion[Key]]  # accused, the clearest first
    doubts: list[Suspicion[Key]]  # disputed
    strays: list[Suspicion[Key]]  # in boxes that are cleared


def audit[Key](crops: Sequence[Crop[Key]]) -> Audit[Key]:
    if not crops:
        return Audit({}, [], [], [])
    claims = dict(zip((c.box for c in crops), one_spelling(c.species for c in crops), strict=True))
    likeness = Resemblance(crops)
    rulings, witness = rule(likeness, claims), _Witness(likeness, claims)

    def findings(outcome: Standing) -> list[Suspicion[Key]]:
        found = (witness.of_box(box, r) for box, r in rulings.items() if r.outcome is outcome)
        return sorted(found, key=lambda finding: -finding.margin)

    cleared = [box for box, ruling in rulings.items() if ruling.outcome is Standing.CLEARED]
    strays = sorted(witness.strays(cleared), key=lambda finding: -finding.margin)
    return Audit(rulings, findings(Standing.ACCUSED), findings(Standing.DISPUTED), strays)


class _Witness[Key]:
    """Goes from boxes down to their crops."""

    def __init__(self, likeness: Resemblance[Key], claims: Mapping[int, str]) -> None:
        self._likeness, self._claims, self._crops = likeness, claims, likeness.crops
        self._rows: dict[int, list[int]] = defaultdict(list)
        for row, crop in enumerate(self._crops):
            self._rows[crop.box].append(row)

    def of_box(self, box: int, ruling: Ruling) -> Suspicion[Key]:
        return self._finding(self._rows[box], None, ruling.kin, ruling.rivals, ruling.margin)

    def strays(self, cleared: Sequence[int]) -> Iterator[Suspicion[Key]]:
        groups = defaultdict(list)
        for box in cleared:
            groups[self._claims[box]].append(box)
        if len(groups) < 2:
            return
        species, rows = list(groups), [row for box in cleared for row in self._rows[box]]
        distances = self._likeness.crop_distances(rows, list(groups.values()))
        own = distances[range(len(rows)), [species.index(self._claim(row)) for row in rows]]
        plants = defaultdict(list)
        for place in np.flatnonzero(own > 0).tolist():
            plants[self._crops[rows[place]].box, self._crops[rows[place]].plant].append(place)
        fits = STRAY_FIT * np.nanmedian(own)
        for (box, plant), places in plants.items():
            # Medians, since one poor crop makes no stray.
            others = np.median(np.nan_to_num(distances[places], nan=np.inf), axis=0)
            best = int(others.argmin())
            margin = float(np.median(own[places]) / max(others[best], fits / 4))
            kin = [other for other in groups[self._claims[box]] if other != box]
            if margin >= STRAY_MARGIN and others[best] <= fits and kin:
                theirs = [rows[place] for place in places]
                yield self._finding(theirs, plant, kin, groups[species[best]], margin)

    def _claim(self, row: int) -> str:
        return self._claims[self._crops[row].box]

    def _finding(
        self, rows: list[int], plant: Hashable, kin: list[int], rivals: list[int], margin: float
    ) -> Suspicion[Key]:
        to_kin, to_rivals = self._likeness.crop_distances(rows, [kin, rivals]).T
        compared = np.flatnonzero(np.isfinite(to_kin + to_rivals)).tolist()
        by_size = sorted([rows[at] for at in compared] or rows, key=self._size)
        # Spread over the sizes, and not picked for how well they make the case.
        own = list(
            dict.fromkeys(by_size[len(by_size) * (2 * n + 1) // (2 * SHOWN)] for n in range(SHOWN))
        )
        return Suspicion(
            box=self._crops[rows[0]].box,
            plant=plant,
            claimed=self._claim(rows[0]),
            suggested=self._claims[rivals[0]],
            margin=round(margin, 2),
            crops=len(compared),
            agreeing=int((to_rivals < to_kin).sum()),
            own=[self._crops[row].key for row in own],
            typical=self._of_like_size(own, kin),
            nearest=self._of_like_size(own, rivals),
        )

    def _size(self, row: int) -> float:
        return log2(self._crops[row].area_mm2)

    def _of_like_size(self, own: list[int], boxes: list[int]) -> list[Key]:
        """One for each of `own`, from as many of the boxes as have that size."""
        left, used = [row for box in boxes for row in self._rows[box]], Counter[int]()
        chosen = []
        for _, beside in zip(range(min(SHOWN, len(left))), cycle(own), strict=False):
            gaps = [abs(self._size(row) - self._size(beside)) for row in left]
            repeats = [used[self._crops[row].box] / 2 for row in left]
            chosen.append(self._crops[left.pop(int(np.add(gaps, repeats).argmin()))])
            used[chosen[-1].box] += 1
        return [crop.key for crop in chosen]
