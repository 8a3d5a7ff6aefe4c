"""How far apart boxes look, when only plants of one size or one age are compared.

No label is used, so a wrong one cannot mislead it.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import floor, log2

import numpy as np
from numpy.typing import NDArray

from rig.species.appearance import COLOUR_DRIFT, Appearance

# Stages overlap: each plant is in two by its area, and in two by its age if that is known.
AREA_STEP, AGE_STEP_DAYS = 1.0, 3  # the first in doublings
FEWEST_PLANTS = 3  # of a box, at one stage
SHRINKAGE = 0.05
OUTLYING = 4.0  # standard deviations

Values = NDArray[np.float64]
StageKey = tuple[str, int]


@dataclass(frozen=True)
class Crop[Key]:
    key: Key  # comes back in findings, and is never looked into
    box: int
    species: str  # as claimed; the same for all of a box
    plant: Hashable  # shared by one plant's crops within a box
    area_mm2: float
    age_days: float | None
    appearance: Appearance

    @property
    def stages(self) -> Iterator[StageKey]:
        size = floor(log2(self.area_mm2) / AREA_STEP)
        yield from (("area", size), ("area", size + 1))
        if self.age_days is not None:
            age = floor(self.age_days / AGE_STEP_DAYS)
            yield from (("age", age), ("age", age + 1))


class Resemblance[Key]:
    """Distances are squared, and in units of the spread among a box's own plants."""

    def __init__(self, crops: Sequence[Crop[Key]]) -> None:
        self.crops = crops
        self.boxes = sorted({crop.box for crop in crops})
        members: dict[tuple[StageKey, int], dict[Hashable, list[int]]] = defaultdict(dict)
        for row, crop in enumerate(crops):
            for stage in crop.stages:
                members[stage, crop.box].setdefault(crop.plant, []).append(row)
        groups = {
            at: [*each.values()] for at, each in members.items() if len(each) >= FEWEST_PLANTS
        }
        self.points = _whitened(crops, groups.values())
        # By stage and box, a row for each plant: one that is photographed twice is one witness.
        self._stages: dict[StageKey, dict[int, Values]] = defaultdict(dict)
        for (stage, box), plants in groups.items():
            self._stages[stage][box] = np.array([self.points[r].mean(axis=0) for r in plants])
        self._place = {box: place for place, box in enumerate(self.boxes)}
        self._distances, self._evidence = self._compare()

    def neighbours(self, box: int, least_plants: float) -> dict[int, float]:
        """The distances to the boxes that share its stages, the nearest first."""
        place = self._place[box]
        shared = self._evidence[place] >= least_plants
        return {
            self.boxes[other]: float(self._distances[place, other])
            for other in np.argsort(self._distances[place], kind="stable").tolist()
            if shared[other] and other != place
        }

    def crop_distances(self, rows: Sequence[int], groups: Sequence[Collection[int]]) -> Values:
        """From each crop to the mean plant of each group of boxes. NaN with no stage in common."""
        at_stage = defaultdict(list)
        for place, row in enumerate(rows):
            for stage in self.crops[row].stages:
                at_stage[stage].append(place)
        points = self.points[list(rows)]
        sums, counts = np.zeros((2, len(rows), len(groups)))
        for stage, places in at_stage.items():
            boxes = self._stages.get(stage, {})
            for column, group in enumerate(groups):
                if parts := [boxes[box] for box in group if box in boxes]:
                    mean, error = _mean_and_error(np.concatenate(parts))
                    sums[places, column] += np.square(points[places] - mean).sum(axis=1) - error
                    counts[places, column] += 1
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    def _compare(self) -> tuple[Values, Values]:
        sums, weights = np.zeros((2, len(self.boxes), len(self.boxes)))
        by_kind: dict[str, Values] = defaultdict(lambda: np.zeros_like(sums))
        for (kind, _), boxes in self._stages.items():
            means, errors = map(np.array, zip(*map(_mean_and_error, boxes.values()), strict=True))
            # Less the means' own errors, or boxes with few plants would all look unlike.
            lengths = np.square(means).sum(axis=1) - errors
            squares = lengths[:, None] + lengths - 2 * means @ means.T
            rarity = 1 / np.array([len(plants) for plants in boxes.values()])
            weight = 1 / (rarity[:, None] + rarity)
            places = [self._place[box] for box in boxes]
            sums[np.ix_(places, places)] += weight * squares
            weights[np.ix_(places, places)] += weight
            by_kind[kind][np.ix_(places, places)] += weight
        distances = (sums / np.maximum(weights, 1e-9)).clip(0)
        return distances, np.max([np.zeros_like(sums), *by_kind.values()], axis=0)


def _mean_and_error(plants: Values) -> tuple[Values, float]:
    return plants.mean(axis=0), float(plants.var(axis=0, ddof=1).sum() / len(plants))


def _whitened[Key](crops: Sequence[Crop[Key]], groups: Collection[list[list[int]]]) -> Values:
    """What varies between the plants of one box then counts for little."""
    raw = np.array([[*crop.appearance, log2(crop.area_mm2)] for crop in crops])
    units = raw.std(axis=0) + 1e-6
    points = ((raw - raw.mean(axis=0)) / units).clip(-OUTLYING, OUTLYING)
    length = points.shape[1]
    scatter, freedom = np.eye(length) * length / 2, length / 2  # steadies a small study
    for plants in groups:
        group = points[[rows[0] for rows in plants]]
        group -= group.mean(axis=0)
        scatter, freedom = scatter + group.T @ group, freedom + len(group) - 1
    drift = np.pad(COLOUR_DRIFT, (0, length - len(COLOUR_DRIFT))) / units
    spreads, axes = np.linalg.eigh(scatter / freedom + np.diag(np.square(drift)))
    return np.asarray(points @ (axes / np.sqrt(spreads + SHRINKAGE)))
