"""The audit's models: between them they judge every box, and none judges a box that it saw."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rig.base.progress import Progress
from rig.species.features import Features
from rig.species.forest import Indices
from rig.species.histograms import Encoder, decide, fit_linear, joined

FOLDS = 4


class Ruling(NamedTuple):
    claimed: int
    suggested: int  # the best of the other species
    margin: float
    agreeing: int


class Jury:
    """A row is one crop. A species' boxes are dealt to different folds."""

    def __init__(
        self,
        crops: Sequence[Features],
        boxes: Sequence[int],
        claims: Mapping[int, str],
        judged: Sequence[int],
        seed: int,
        progress: Progress,
    ) -> None:
        self.species = sorted(set(claims.values()))
        self._boxes = np.array(boxes)
        self._labels = np.array([self.species.index(claims[box]) for box in boxes])
        dealt = sorted(judged, key=lambda box: (claims[box], box))
        fold_of = {box: place % FOLDS for place, box in enumerate(dealt)}
        self._folds = np.array([fold_of.get(box, -1) for box in boxes])
        self._histograms: dict[int, sparse.csr_array] = {}
        for fold in sorted(set(fold_of.values())):
            seen, unseen = np.flatnonzero(self._folds != fold), np.flatnonzero(self._folds == fold)
            encoder, known = Encoder.fit([crops[row] for row in seen.tolist()], seed)
            both = [joined(known), joined(encoder.encode([crops[row] for row in unseen.tolist()]))]
            self._histograms[fold] = sparse.vstack(both, "csr")[np.argsort([*seen, *unseen])]
            progress(fold + 1, FOLDS)
        self._decisions = np.zeros((len(crops), len(self.species)), np.float32)
        self.retry_without(())

    def retry_without(self, boxes: Collection[int]) -> None:
        """Fit the classifiers again. The vocabularies know no labels, so they stay."""
        self._trusted = ~np.isin(self._boxes, list(boxes))
        for fold, rows in self._histograms.items():
            unseen = self._folds == fold
            taught = self._trusted & ~unseen
            weights = fit_linear(rows[taught], self._labels[taught], len(self.species))
            self._decisions[unseen] = decide(rows[unseen], weights)

    def rows_of(self, box: int) -> list[int]:
        return list(map(int, np.flatnonzero(self._boxes == box)))

    def verdict(self, rows: list[int]) -> Ruling:
        """On crops of one box, taken together."""
        claimed, decisions = int(self._labels[rows[0]]), self._decisions[rows]
        leads = decisions.mean(axis=0) - decisions[:, claimed].mean()
        leads[claimed] = -np.inf
        suggested = int(leads.argmax())
        agreeing = int((decisions.argmax(axis=1) == suggested).sum())
        return Ruling(claimed, suggested, float(leads[suggested]), agreeing)

    def most_like(self, rows: Sequence[int], species: int) -> list[int]:
        return sorted(rows, key=lambda row: -self._decisions[row, species])

    def typical(self, row: int) -> list[int]:
        """Other boxes' crops of the species that `row` claims, the most convincing first."""
        species = int(self._labels[row])
        return self.most_like(self._examples(species, row).tolist(), species)

    def nearest(self, rows: list[int], species: int) -> list[int]:
        histograms = self._histograms[int(self._folds[rows[0]])]
        examples = self._examples(species, rows[0])
        similarities = (histograms[examples] @ histograms[rows].T).toarray().max(axis=1)
        return list(map(int, examples[np.argsort(-similarities, kind="stable")]))

    def _examples(self, species: int, beside: int) -> Indices:
        elsewhere = self._boxes != self._boxes[beside]
        return np.flatnonzero((self._labels == species) & self._trusted & elsewhere)
