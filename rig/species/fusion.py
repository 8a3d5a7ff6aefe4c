"""Merging an observation's lists of nearest pictures into one score for each species."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.species.choices import Fusion
from rig.species.forest import Floats, Indices

NEAREST = 300

Scores = NDArray[np.float64]


class Neighbours(NamedTuple):
    """The reference pictures nearest to one histogram, nearest first."""

    references: Indices
    distances: Floats
    by_outline: bool


def distances_of(similarities: Floats) -> Floats:
    """L2, between histograms of length 1."""
    return np.asarray(np.sqrt(np.maximum(2 - 2 * similarities, 0)))


def nearest(similarities: Floats, count: int = NEAREST) -> Indices:
    """Those that share no word with the query are not near at all."""
    order = np.argsort(-similarities, kind="stable")[:count]
    return order[similarities[order] > 0]


def fuse(lists: Sequence[Neighbours], labels: Indices, fusion: Fusion) -> Scores:
    """`labels` gives the species of every reference picture."""
    outlines = [found for found in lists if found.by_outline]
    others = [found.references for found in lists if not found.by_outline]
    if fusion is Fusion.MIN_RANK or (fusion is Fusion.MIXED and not others):
        return _inverse_ranks(labels[_in_turn(lists)], int(labels.max()) + 1)
    if fusion is Fusion.MIXED and outlines:
        return _votes([*others, _in_turn(outlines)[:NEAREST]], labels)
    return _votes([found.references for found in lists], labels)


def _in_turn(lists: Sequence[Neighbours]) -> Indices:
    """Each picture at its best rank in any list. Within a rank, the nearer comes first."""
    ranks = np.concatenate([np.arange(len(found.references)) for found in lists])
    distances = np.concatenate([found.distances for found in lists])
    references = np.concatenate([found.references for found in lists])
    return _first_of_each(references[np.lexsort((distances, ranks))])


def _first_of_each(values: Indices) -> Indices:
    return values[np.sort(np.unique(values, return_index=True)[1])]


def _inverse_ranks(ranked_labels: Indices, species: int) -> Scores:
    scores, order = np.zeros(species), _first_of_each(ranked_labels)
    scores[order] = 1 / np.arange(1, len(order) + 1)
    return scores


def _votes(lists: Sequence[Indices], labels: Indices) -> Scores:
    """A picture gives its species 1/rank, over the number of pictures that the species has."""
    sizes = np.bincount(labels)
    weights = np.concatenate([1 / np.arange(1, len(found) + 1) for found in lists])
    votes = np.bincount(labels[np.concatenate(lists)], weights, len(sizes)) / np.maximum(sizes, 1)
    return np.asarray(votes / (votes.sum() or 1))
