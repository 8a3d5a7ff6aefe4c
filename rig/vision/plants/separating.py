"""Which known plant each patch belongs to, from the forecasts and the picture's own edges."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats
from rig.vision.plants.forecast import Canopy, LeafForecast, softmax
from rig.vision.plants.look import values_at
from rig.vision.plants.patches import Patches

_REACH, _REACH_MM = 1.7, 14.0  # times a plant's radius, and beyond that
_ALONG = np.linspace(0.1, 0.9, 7)[:, None]
_OUT_OF_REACH, _STRANGER, _STRANGER_EARLY = -20.0, -13.0, -9.0
_BLENDS, _ROUNDS, _PULL = 3, 4, 2.0


def _evidence(
    plant: LeafForecast, patches: Patches, now: Canopy
) -> tuple[NDArray[np.intp], Floats]:
    """The patches within a plant's reach, and the log odds that each is its own.

    The weights were fitted by logistic regression, on simulated and on composed series.
    """
    per_mm = now.look.per_mm
    share = plant.landed(now, int(patches.find.max()) + 1)[patches.find]
    reach = _REACH * plant.radius + _REACH_MM * per_mm
    near = np.flatnonzero(abs(patches.place - plant.stem) < np.where(share > 0.5, 2, 1) * reach)
    outwards, tone = patches.place[near] - plant.stem, patches.tone[near] - now.mean_tone
    span = abs(outwards) + 0.01
    matches, away = plant.at(patches.place[near], tone)
    gaps = values_at(now.distances_mm, plant.stem + _ALONG * outwards).clip(0, 3).mean(axis=0)
    unlike = abs(tone - plant.tone)
    grain, heading = patches.leaf_grain[near], (outwards.conj() / span) ** 2
    weighed = (
        (1.15, np.log(matches + 0.03)),
        (-0.6, np.log1p(away)),
        (-0.9, (span / plant.radius).clip(0, 3)),
        (-1.1, (span / plant.radius - 1).clip(0, 2)),
        (-0.67, np.log1p(unlike[:, 0])),  # in brightness
        (-1.2, np.log1p(np.hypot(unlike[:, 1], unlike[:, 2]))),  # in hue
        (-0.5, np.log(0.03 + (abs(grain) - (grain * heading).real) / 2)),  # it points past the stem
        (0.3, (patches.grain[near] * heading).real),
        (-0.37, np.log1p(3 * gaps)),  # ground between it and the stem
        (0.62, np.log(share[near] + 0.03)),
    )
    return near, np.asarray(sum(weight * cue for weight, cue in weighed), np.float32)


def shares(plants: Sequence[LeafForecast], patches: Patches, now: Canopy, *, early: bool) -> Floats:
    """For each patch, the chance of each plant, and last that of one which is not known yet."""
    scores = np.full((len(patches), len(plants) + 1), _OUT_OF_REACH, np.float32)
    for column, plant in enumerate(plants):
        near, evidence = _evidence(plant, patches, now)
        scores[near, column] = evidence
    scores[:, -1] = _STRANGER_EARLY if early else _STRANGER
    return agreed(scores, patches)


def agreed(scores: Floats, patches: Patches) -> Floats:
    """Chances from scores, once the patches of each leaf have pooled what they know."""
    for _ in range(_BLENDS):
        scores = patches.blend @ scores
    chances = softmax(scores)
    for _ in range(_ROUNDS):
        chances = softmax(scores + _PULL * (patches.blend @ (patches.blend @ chances)))
    return np.asarray(chances, np.float32)
