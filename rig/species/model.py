"""A trained identifier: reference pictures by view, and the two methods that rank species."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from rig.base.progress import Progress, no_progress
from rig.species.choices import Classifier, Fusion, View
from rig.species.features import OUTLINE, Features
from rig.species.forest import Floats, Indices
from rig.species.fusion import Neighbours, Scores, distances_of, fuse, nearest
from rig.species.histograms import Encoder, Histograms, decide, fit_linear, joined

BATCH_PICTURES, EVIDENCE = 128, 5
SHARPNESS = 4.0  # turns the classifier's margins into shares


class Reference(NamedTuple):
    name: str
    species: str
    features: Features


class Look(NamedTuple):
    """What the model makes of one picture."""

    lists: list[Neighbours]  # one for each kind of descriptor
    overall: Neighbours  # by all kinds together
    decision: Floats | None


@dataclass(frozen=True)
class RankedSpecies:
    species: str
    score: float


@dataclass(frozen=True)
class Evidence:
    file: str
    species: str
    distance: float


@dataclass(frozen=True)
class ViewModel:
    members: Indices  # its reference pictures, among the model's
    encoder: Encoder
    histograms: Histograms
    weights: Floats | None  # the linear method's

    def look(self, pictures: Sequence[Features]) -> Iterator[Look]:
        queries = self.encoder.encode(pictures)
        similar = {k: (self.histograms[k] @ rows.T).toarray().T for k, rows in queries.items()}
        overall = np.mean(list(similar.values()), axis=0)
        decisions = None if self.weights is None else decide(joined(queries), self.weights)
        for row in range(len(pictures)):
            yield Look(
                [self._nearest(values[row], kind == OUTLINE) for kind, values in similar.items()],
                self._nearest(overall[row], by_outline=False),
                None if decisions is None else decisions[row],
            )

    def _nearest(self, similarities: Floats, by_outline: bool) -> Neighbours:
        order = nearest(similarities)
        return Neighbours(self.members[order], distances_of(similarities[order]), by_outline)


@dataclass(frozen=True)
class Model:
    method: Classifier
    species: list[str]
    names: list[str]  # of the reference pictures
    labels: Indices  # their positions in `species`
    views: dict[View, ViewModel]

    @classmethod
    def train(
        cls,
        references: Sequence[Reference],
        method: Classifier,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Model:
        species, labels = np.unique([r.species for r in references], return_inverse=True)
        view_of = np.array([r.features.view for r in references])
        views, wanted = {}, [view for view in View if view in view_of]
        for done, view in enumerate(wanted):
            progress(done, len(wanted))
            members = np.flatnonzero(view_of == view)
            pictures = [r.features for r in references if r.features.view is view]
            encoder, histograms = Encoder.fit(pictures, seed)
            weights = None
            if method is Classifier.LINEAR:
                weights = fit_linear(joined(histograms), labels[members], len(species))
            views[view] = ViewModel(members, encoder, histograms, weights)
        return cls(method, species.tolist(), [r.name for r in references], labels, views)

    def look(self, observations: Sequence[Sequence[Features]]) -> Iterator[list[Look]]:
        """For each observation, a look at each picture of a view that the model knows."""
        known = [[p for p in pictures if p.view in self.views] for pictures in observations]
        looks = self._looks([picture for pictures in known for picture in pictures])
        return (list(islice(looks, len(pictures))) for pictures in known)

    def rank(
        self, looks: Sequence[Look], fusion: Fusion = Fusion.CLASS_AWARE
    ) -> list[RankedSpecies]:
        """The species that got any support, best first. `fusion` is the retrieval's."""
        if not looks:
            return []
        scores = self._scores(looks, fusion)
        order = np.argsort(-scores, kind="stable")
        return [RankedSpecies(self.species[i], float(scores[i])) for i in order if scores[i] > 0]

    def evidence(self, looks: Sequence[Look]) -> list[Evidence]:
        pairs = sorted(
            (float(distance), int(index))
            for look in looks
            for index, distance in zip(look.overall.references, look.overall.distances, strict=True)
        )
        best = {index: distance for distance, index in reversed(pairs)}
        return [
            Evidence(self.names[index], self.species[self.labels[index]], best[index])
            for index in sorted(best, key=best.__getitem__)[:EVIDENCE]
        ]

    def _looks(self, pictures: Sequence[Features]) -> Iterator[Look]:
        for start in range(0, len(pictures), BATCH_PICTURES):
            batch = pictures[start : start + BATCH_PICTURES]
            by_view = {
                view: self.views[view].look([p for p in batch if p.view is view])
                for view in {p.view for p in batch}
            }
            yield from (next(by_view[picture.view]) for picture in batch)

    def _scores(self, looks: Sequence[Look], fusion: Fusion) -> Scores:
        if self.method is Classifier.RETRIEVAL:
            return fuse([found for look in looks for found in look.lists], self.labels, fusion)
        mean = np.mean([look.decision for look in looks if look.decision is not None], 0, float)
        shares = np.exp(SHARPNESS * (mean - mean.max()))
        return np.asarray(shares / shares.sum())
