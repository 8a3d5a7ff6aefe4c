"""The benchmark measure of Giselsson et al. 2017: weighted F1 by fold, and its interval."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.base.errors import BadInput
from rig.species.names import one_spelling, some_of

RESAMPLES, LOW_INDEX, HIGH_INDEX = 1000, 25, 975
MAX_SPECIES = 2000
MAX_FOLDS = 1000
NO_ANSWER = "(no answer)"


class Prediction(NamedTuple):
    fold: str
    true: str
    predicted: str


@dataclass(frozen=True)
class ClassScore:
    species: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Score:
    f1: float
    ci_low: float
    ci_high: float
    folds: list[float]
    fold_names: list[str]
    accuracy: float
    images: int
    classes: list[ClassScore]  # over all folds together
    confusion: list[list[int]]  # a row is a true species, a column a predicted one, as in `classes`
    warnings: list[str]

    @property
    def species(self) -> list[ClassScore]:
        """The classes, but for that of pictures with no answer."""
        return [each for each in self.classes if each.species != NO_ANSWER]


def score(predictions: Sequence[Prediction], seed: int = 0) -> Score:
    spelled = one_spelling([p.true for p in predictions] + [p.predicted for p in predictions])
    species = sorted(set(spelled), key=_natural_order)
    fold_names = sorted({p.fold for p in predictions}, key=_natural_order)
    for found, limit, what in ((species, MAX_SPECIES, "species"), (fold_names, MAX_FOLDS, "folds")):
        if len(found) > limit:
            raise BadInput(f"That is over {limit} {what}: {some_of(found)}. Check the columns.")
    true, predicted = np.split(_positions(spelled, species), 2)
    if set(true).isdisjoint(predicted) and len(set(true)) > 1 and NO_ANSWER not in species:
        raise BadInput(
            f"No predicted name ({some_of([species[i] for i in np.unique(predicted)])}) is among "
            f"the true ones ({some_of([species[i] for i in np.unique(true)])}). "
            "Name the species in the same way in both."
        )
    fold_of = _positions([p.fold for p in predictions], fold_names)
    masks = (fold_of == fold for fold in range(len(fold_names)))
    folds = [_weighted_f1(true[inside], predicted[inside], len(species)) for inside in masks]
    confusion = np.zeros((len(species), len(species)), int)
    np.add.at(confusion, (true, predicted), 1)
    figures = zip(
        species, *(f.tolist() for f in _by_class(true, predicted, len(species))), strict=True
    )
    classes = [ClassScore(*row) for row in figures]
    low, high = bootstrap_interval(folds, seed)
    return Score(
        f1=float(np.mean(folds)),
        ci_low=low,
        ci_high=high,
        folds=folds,
        fold_names=fold_names,
        accuracy=float(np.mean(true == predicted)),
        images=len(predictions),
        classes=classes,
        confusion=confusion.tolist(),
        warnings=_warnings(classes, len(folds)),
    )


def bootstrap_interval(folds: Sequence[float], seed: int) -> tuple[float, float]:
    draws = np.random.default_rng(seed).choice(folds, (RESAMPLES, len(folds)))
    means = np.sort(draws.mean(axis=1))
    return float(means[LOW_INDEX]), float(means[HIGH_INDEX])


def _by_class(
    true: NDArray[np.intp], predicted: NDArray[np.intp], classes: int
) -> tuple[NDArray[np.generic], ...]:
    """Precision, recall, F1 and support. A ratio of nothing counts as 0."""
    hits = np.bincount(true[true == predicted], minlength=classes)
    support = np.bincount(true, minlength=classes)
    named = np.bincount(predicted, minlength=classes)
    f1 = 2 * hits / np.maximum(support + named, 1)
    return hits / np.maximum(named, 1), hits / np.maximum(support, 1), f1, support


def _weighted_f1(true: NDArray[np.intp], predicted: NDArray[np.intp], classes: int) -> float:
    _, _, f1, support = _by_class(true, predicted, classes)
    return float(np.dot(f1, support) / len(true))


def _warnings(classes: list[ClassScore], folds: int) -> list[str]:
    warnings = []
    if strangers := [c.species for c in classes if not c.support and c.species != NO_ANSWER]:
        warnings.append(
            f"Predicted but never true, so counted as wrong: {some_of(strangers)}. "
            "Check the spelling."
        )
    if small := [f"{c.species} ({c.support})" for c in classes if 0 < c.support < folds]:
        warnings.append(f"Too few images to be in all {folds} folds: {some_of(small)}.")
    if folds == 1:
        warnings.append("There is one fold, so the interval says nothing.")
    return warnings


def _positions(values: Sequence[str], order: Sequence[str]) -> NDArray[np.intp]:
    position = {value: index for index, value in enumerate(order)}
    return np.array([position[value] for value in values], np.intp)


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold()), name
