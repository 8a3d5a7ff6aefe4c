"""Visual words, by approximate k-means (Philbin et al. 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rig.species.forest import Floats, Forest

MAX_WORDS, FEWEST_WORDS, DESCRIPTORS_PER_WORD = 200_000, 64, 100
SAMPLE_PER_WORD, ITERATIONS = 15, 4
VOTES = np.array([1, 1 / 2, 1 / 3], np.float32)  # for a descriptor's nearest words
AXES_SAMPLE, BLOCK_POINTS, BATCH_IMAGES = 10_000, 100_000, 128

Descriptors = NDArray[np.uint8]


def words_for(descriptors: int) -> int:
    return min(max(descriptors // DESCRIPTORS_PER_WORD, FEWEST_WORDS), descriptors, MAX_WORDS)


@dataclass(frozen=True)
class Vocabulary:
    mean: Floats
    axes: Floats  # principal axes, one in each column
    centres: Floats  # along the axes

    @classmethod
    def fit(cls, images: Sequence[Descriptors], dimensions: int, seed: int) -> Vocabulary:
        sizes = np.array([len(image) for image in images])
        total, chance = int(sizes.sum()), np.random.default_rng(seed)
        words = words_for(total)
        shares = chance.multivariate_hypergeometric(sizes, min(total, words * SAMPLE_PER_WORD))
        chosen = zip(images, shares, strict=True)
        sample = np.concatenate([image[chance.permutation(len(image))[:n]] for image, n in chosen])
        order = chance.permutation(len(sample))
        few = sample[order[:AXES_SAMPLE]].astype(np.float32)
        mean = few.mean(axis=0)
        axes = np.linalg.eigh((few - mean).T @ (few - mean))[1][:, -dimensions:].astype(np.float32)
        blocks = np.array_split(order, 1 + len(order) // AXES_SAMPLE)
        points = np.concatenate([(sample[block] - mean) @ axes for block in blocks])
        return cls(mean, axes, approximate_kmeans(points, points[:words], ITERATIONS, seed))

    def count(self, images: Sequence[Descriptors]) -> sparse.csr_array:
        """A row for each image, with its votes for each word."""
        starts = range(0, len(images), BATCH_IMAGES)
        return sparse.vstack([self._count(images[s : s + BATCH_IMAGES]) for s in starts], "csr")

    def _count(self, images: Sequence[Descriptors]) -> sparse.csr_array:
        points = np.concatenate([(image - self.mean) @ self.axes for image in images])
        words = self._forest.nearest(points, len(VOTES))
        rows = np.repeat(np.arange(len(images)), [len(image) * len(VOTES) for image in images])
        places = tuple(np.array([rows, words.ravel()], np.int32))
        shape = (len(images), len(self.centres))
        return sparse.csr_array((np.tile(VOTES, len(words)), places), shape)

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self.centres, seed=0)


def approximate_kmeans(points: Floats, centres: Floats, iterations: int, seed: int) -> Floats:
    """Each iteration assigns the points through a new forest of randomized k-d trees.

    A point moves only to a centre that is nearer than its own, so what one forest misses the next
    can find, and the distortion never grows.
    """
    assigned = np.zeros(len(points), np.intp)
    for iteration in range(iterations):
        forest = Forest(centres, seed + iteration)
        for start in range(0, len(points), BLOCK_POINTS):
            block, own = points[start:][:BLOCK_POINTS], assigned[start:][:BLOCK_POINTS]
            found = forest.nearest(block, 1)[:, 0]
            nearer = _squares(block - centres[found]) < _squares(block - centres[own])
            own[nearer] = found[nearer]
        members = sparse.csc_array(
            (np.ones(len(points), np.float32), assigned, np.arange(len(points) + 1)),
            (len(centres), len(points)),
        )
        sizes = members.sum(axis=1)[:, None]
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres)
    return centres


def _squares(offsets: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", offsets, offsets))
