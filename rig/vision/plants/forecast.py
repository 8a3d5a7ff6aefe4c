"""Where a known plant's leaves should lie today.

A plant stays rooted, and each leaf grows outwards and swings about the stem. So each sector of the
last mask is tried at several sizes and angles, and each try is weighed by how well it fits.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats
from rig.vision.plants.look import Labels, Miniature, distances_to, tones_of, values_at
from rig.vision.plants.registration import Move, Points
from rig.vision.plants.types import Mask, Plant

_SECTORS = 10
_NEXT = np.roll(np.eye(_SECTORS), 1, axis=0)
_NEIGHBOURLY = np.eye(_SECTORS) + 0.3 * (_NEXT + _NEXT.T) + 0.02  # a leaf may span two sectors
_SAMPLES = 110
_SWINGS = np.radians([-16, -7, 0, 7, 16])
_SWING = np.radians(10)  # σ
_SIZES = np.array([0, 0.35, 0.7, 1, 1.35, 1.8, 2.5])  # as powers of the box's growth
_SPURT_MM = 2.0  # a plant that has just come up outgrows its box
_NEAR_MM = 1.0
_SPIRAL = np.sqrt(np.arange(1, 11) / 10) * np.exp(2.4j * np.arange(10))
_PAD_MM = 10.0
_LEAST_STEM_MM, _VAGUE_STEM_MM = 1.5, 6.0


@dataclass(frozen=True, eq=False)
class Likeness:
    """A plant as one photo shows it, in the cells around it."""

    mask: Mask
    corner: complex  # among all the photo's cells
    canopy: Canopy
    to_box: Move  # from those cells to mm

    @classmethod
    def of(cls, plant: Plant, canopy: Canopy, pose: Move) -> Self:
        look = canopy.look
        (rows, columns), cover = look.cover(plant.mask, plant.bbox[:2])
        pad = max(1, round(_PAD_MM * look.per_mm))
        mask = np.zeros(np.add(cover.shape, 2 * pad), np.bool_)
        mask[pad:-pad, pad:-pad] = cover > cover.max(initial=0) // 3
        if not mask.any():  # a hair, or a drawn plant beyond the planted part
            mask[pad, pad] = True
        corner = complex(columns.start - pad, rows.start - pad)
        return cls(mask, corner, canopy, Move(1, corner).then(look.to_photo).then(pose))

    def tones_at(self, points: Points) -> Floats:
        return self.canopy.tones_at(points + self.corner)

    @cached_property
    def distances_mm(self) -> Floats:
        return distances_to(self.mask) * np.float32(abs(self.to_box.turn))

    @cached_property
    def points(self) -> Points:
        """An even sample, in the box."""
        rows, columns = np.divmod(np.flatnonzero(self.mask), self.mask.shape[1])
        picks = (np.arange(_SAMPLES) * 0.618034 % 1 * len(rows)).astype(int)
        return self.to_box(columns[picks] + 1j * rows[picks])

    @cached_property
    def sampled_tones(self) -> Floats:
        return self.tones_at(self.to_box.back(self.points))


@dataclass(frozen=True)
class Stem:
    """In the box, in mm."""

    place: complex
    within: float

    @classmethod
    def guess(cls, plant: Likeness) -> Self:
        return cls(
            complex(plant.points.mean()), max(_LEAST_STEM_MM, 1.5 * float(plant.points.std()))
        )

    @property
    def settled(self) -> bool:
        return self.within <= _LEAST_STEM_MM

    def refined(self, before: Likeness, distances_mm: Floats, from_box: Move) -> Stem:
        """It is the point about which the earlier mask can be enlarged most, and still fit."""
        near = before.points[np.argsort(abs(before.points - self.place))]
        near = near[: max(8, np.count_nonzero(abs(near - self.place) < 2.5 * self.within))]
        places = np.r_[self.place, near[np.linspace(0, len(near) - 1, 14).astype(int)], near[-3:]]
        places = np.r_[places, self.place + self.within * _SPIRAL]
        sizes = np.array([1, 1.1, 1.22, 1.4, 1.65, 2, 2.6])
        moves = (sizes[:, None] * np.exp(1j * _SWINGS[1:-1])).reshape(-1, 1)
        about = places[:, None, None]
        tried = from_box(about + moves * (before.points[:48] - about))
        fits = np.exp(-((values_at(distances_mm, tried) / _NEAR_MM) ** 2)).mean(axis=2)
        score = (22 * np.log(fits + 0.01) + 12 * np.log(abs(moves.T))).max(axis=1)
        score -= 0.5 * (abs(places - self.place) / self.within) ** 2
        weights = softmax(score)
        place = complex(weights @ places)
        within = float(np.sqrt(weights @ abs(places - place) ** 2))
        return Stem(place, max(_LEAST_STEM_MM, 0.45 * self.within, min(within, 0.7 * self.within)))


@dataclass(frozen=True, eq=False)
class Canopy:
    """All the plant in one photo."""

    look: Miniature
    owners: Labels

    @cached_property
    def distances_mm(self) -> Floats:
        return distances_to(self.owners > 0) / np.float32(self.look.per_mm)

    @cached_property
    def mean_tone(self) -> Floats:
        """Tones are compared without it, so that another exposure changes none."""
        rows, columns = np.nonzero(self.owners[::3, ::3])
        tones = self.look.tones((3 * rows, 3 * columns))
        return np.asarray(np.median(tones, axis=0) if len(rows) else np.zeros(3), np.float32)

    def tones_at(self, points: Points) -> Floats:
        return tones_of(values_at(self.look.smooth, points)) - self.mean_tone


class LeafForecast:
    """Its points are in today's cells. `growth` is the box's, in length."""

    def __init__(self, last: Likeness, stem: Stem, growth: float, from_box: Move, now: Canopy):
        self._last, self._to_last = last, from_box.back.then(last.to_box.back)
        if stem.within > _VAGUE_STEM_MM:  # a single leaf may stand at either end
            stem = stem.refined(last, now.distances_mm, from_box)
        self.stem = complex(from_box(np.array(stem.place)))
        leaves = from_box(last.points) - self.stem
        spans = np.sort(abs(leaves))
        radius = max(float(spans[-4]), now.look.per_mm)
        growth = max(growth, 1.03)
        growth += _SPURT_MM * now.look.per_mm / radius * min(1, 4 * (growth - 1))
        self.radius = radius * growth
        self.area = np.count_nonzero(last.mask) * (growth / abs(self._to_last.turn)) ** 2
        self.tone = np.sort(last.sampled_tones, axis=0)[len(leaves) // 2]
        self._moves = (growth ** _SIZES[:, None] * np.exp(1j * _SWINGS)).ravel()
        tried = self.stem + self._moves[:, None] * leaves
        on_plant = np.exp(-((values_at(now.distances_mm, tried) / _NEAR_MM) ** 2))
        tones = now.tones_at(tried)
        fits = np.log(0.03 + on_plant * (0.35 + 0.65 * _alike(tones, last.sampled_tones)))
        prior = -0.5 * (((_SIZES[:, None] - 1) / 0.8) ** 2 + (_SWINGS / _SWING) ** 2).ravel()
        prior += 4 * np.log(abs(self._moves))  # any leaf fits within its grown self
        sectors = _NEIGHBOURLY[_sector(leaves)]
        self._weights = softmax(9 * (fits @ sectors / sectors.sum(axis=0)).T + prior)
        best = self._weights.argmax(axis=1)[_sector(leaves)], np.arange(len(leaves))
        self._landing = tried[best]
        self.support = float(on_plant[best].mean())  # the share of it that is still there
        core = abs(leaves) <= spans[len(spans) // 7]
        self.rooted = float(on_plant[best][core].mean())

    def landed(self, now: Canopy, finds: int) -> Floats:
        """The share of it that is expected on each find."""
        counts = np.bincount(values_at(now.owners, self._landing), minlength=finds + 1)
        return np.asarray(counts[1:] / len(self._landing), np.float32)

    def at(self, places: Points, tones: Floats) -> tuple[Floats, Floats]:
        """The chance that it lies on each place in that tone, and how far off it is expected."""
        likely = np.flatnonzero(self._weights.max(axis=0) > 0.03)
        offsets = (places - self.stem) / self._moves[likely, None]
        weights = self._weights[_sector(offsets), likely[:, None]] + 1e-6
        weights /= weights.sum(axis=0)
        before = self._to_last(self.stem + offsets)
        away = values_at(self._last.distances_mm, before)
        lies = weights * np.exp(-((away / _NEAR_MM) ** 2))
        alike = np.where(away, 0.3, _alike(self._last.tones_at(before), tones))
        return (lies * alike).sum(axis=0), (weights * away).sum(axis=0)


def softmax(scores: NDArray[np.floating]) -> NDArray[np.floating]:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _alike(one: Floats, other: Floats) -> Floats:
    return np.asarray(1 / (1 + (one - other) ** 2 @ np.full(3, 1.5, np.float32)))


def _sector(offsets: Points) -> NDArray[np.intp]:
    return np.asarray((np.angle(offsets) / (2 * np.pi) + 1) * _SECTORS, np.intp) % _SECTORS
