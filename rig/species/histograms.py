"""Pictures as sparse tf-idf histograms of visual words, and a linear classifier on them."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from rig.species.features import KINDS, Features
from rig.species.forest import Floats, Indices
from rig.species.vocabulary import Vocabulary

SVM_C = 1.0

Histograms = dict[str, sparse.csr_array]  # by kind of descriptor, a row for each picture


@dataclass(frozen=True)
class Encoder:
    """The vocabularies of one view."""

    vocabularies: dict[str, Vocabulary]
    idf: dict[str, Floats]

    @classmethod
    def fit(cls, pictures: Sequence[Features], seed: int) -> tuple[Encoder, Histograms]:
        def fit_kind(kind: str) -> tuple[Vocabulary, Floats, sparse.csr_array]:
            images = [picture.descriptors[kind] for picture in pictures]
            words = Vocabulary.fit(images, KINDS[kind].dimensions, seed)
            counts = words.count(images)
            having = np.bincount(counts.indices, minlength=counts.shape[1])
            idf = np.log((len(images) + 1) / (having + 0.5)).astype(np.float32)
            return words, idf, _weighted(counts, idf)

        kinds = [k for k in pictures[0].descriptors if any(len(p.descriptors[k]) for p in pictures)]
        vocabularies, idf, histograms = {}, {}, {}
        for kind, fitted in _side_by_side(fit_kind, kinds).items():
            vocabularies[kind], idf[kind], histograms[kind] = fitted
        return cls(vocabularies, idf), histograms

    def encode(self, pictures: Sequence[Features]) -> Histograms:
        def encode_kind(kind: str) -> sparse.csr_array:
            images = [picture.descriptors[kind] for picture in pictures]
            return _weighted(self.vocabularies[kind].count(images), self.idf[kind])

        return _side_by_side(encode_kind, list(self.vocabularies))


def _side_by_side[Result](work: Callable[[str], Result], kinds: list[str]) -> dict[str, Result]:
    """A thread for each kind. BLAS's own threads only slow the many small products down."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor() as pool:
        return dict(zip(kinds, pool.map(work, kinds), strict=True))


def _weighted(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """Rows of length 1. The root keeps a burst of one word from outweighing the rest."""
    counts.data = np.sqrt(counts.data) * idf[counts.indices]
    counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
    return counts


def joined(histograms: Histograms) -> sparse.csr_array:
    return sparse.hstack(list(histograms.values()), "csr")


def fit_linear(rows: sparse.csr_array, labels: Indices, species: int) -> Floats:
    """One-against-the-rest SVMs: a column for each species, with the intercepts in the last row."""
    from sklearn.svm import LinearSVC  # slow to import, and only training needs it

    weights = np.zeros((rows.shape[1] + 1, species), np.float32)
    present = np.unique(labels)
    weights[-1] = 1 if len(present) == 1 else -1
    weights[-1, np.setdiff1d(range(species), present)] = -2
    if len(present) > 1:
        svm = LinearSVC(C=SVM_C, class_weight="balanced", dual=True, tol=0.01, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # it doubts classes with one picture each
            svm.fit(rows, labels)
        planes = np.vstack([svm.coef_.T, svm.intercept_])
        weights[:, present] = planes if len(present) > 2 else planes * (-1, 1)
    return weights


def decide(rows: sparse.csr_array, weights: Floats) -> Floats:
    """About 1 for a row's species and −1 for the others."""
    return np.asarray(rows @ weights[:-1] + weights[-1])
