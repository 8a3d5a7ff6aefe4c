"""A box's plants on one day, as coloured outlines in mm from the middle of the box.

Points are complex numbers, x + iy. Every random choice is made before the day is looked at, so
that a plant keeps its place and its leaves, and only grows.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rig.protocol.settings import BoxSettings
from rig.simulator.chance import chance
from rig.simulator.forms import Blade, Form, form_of
from rig.simulator.scene import Tray
from rig.simulator.view import Points

Values = NDArray[np.float64]

GERMINATION = 0.85
MOST_LEAVES = 12
SHOOT_LEAVES = 56
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
STALK_MM = 0.7
TWIN_MM = 8
YELLOWED = (118, 106, 30)


@dataclass(frozen=True, eq=False)
class Foliage:
    """Leaves of one kind, a row for each: the midrib and the half width at points along it."""

    midribs: Points
    sideways: Points
    colours: Values

    def outlines(self, left: float, right: float) -> Points:
        """A band of each leaf, given as shares of the width on either side of the midrib."""
        out, back = self.midribs + left * self.sideways, self.midribs - right * self.sideways
        return np.concatenate([out, back[:, ::-1]], axis=1)


@dataclass(frozen=True)
class Seedling:
    id: int  # from 1; the same on every day
    stem_mm: complex
    foliage: tuple[Foliage, ...]


@lru_cache(maxsize=4)
def plants(tray: Tray, box: BoxSettings) -> tuple[Seedling, ...]:
    """The plants that are up."""
    if tray.age_days is None:
        return ()
    random = chance("sowing", tray.seed, tray.number)
    count = box.plants_per_box
    soil = complex(*box.soil_mm)
    rows = max(1, round(math.sqrt(count * soil.imag / soil.real)))
    columns = math.ceil(count / rows)
    cells = np.sort(random.permutation(rows * columns)[:count])
    x = (cells % columns + 0.5 + random.uniform(-0.25, 0.25, count)) / columns - 0.5
    y = (cells // columns + 0.5 + random.uniform(-0.25, 0.25, count)) / rows - 0.5
    stems = 0.92 * (x * soil.real + 1j * y * soil.imag)
    delays = random.exponential(1.0, count).clip(0, 6)
    delays[random.uniform(size=count) > GERMINATION] = np.inf
    delays[first := random.integers(count)] = 0
    if tray.twins:
        stems, delays = np.append(stems, stems[first] + TWIN_MM), np.append(delays, 0)
    form = form_of(tray.species)
    grown = []
    for number, (stem, age) in enumerate(zip(stems, tray.age_days - delays, strict=True), 1):
        if age >= 0:
            own = chance("plant", tray.seed, tray.number, number)
            foliage = _grow(form, stem, age, soil, own)
            if tray.stunting or tray.yellowed:
                foliage = tuple(_treated(each, stem, tray, number) for each in foliage)
            grown.append(Seedling(number, stem, foliage))
    return tuple(grown)


def leaves_over_rim(count: int, box: BoxSettings, random: np.random.Generator) -> Foliage:
    """Leaves from the soil's edge, up to 55° off square. Two in five cross the whole rim."""
    length, width = box.soil_mm
    side = random.choice(4, count, p=np.array([length, width] * 2) / (2 * (length + width)))
    along = random.uniform(-0.5, 0.5, count) * np.where(side % 2, width, length)
    inside = random.uniform(5, 20, count)
    bases = (along + 1j * (inside - np.where(side % 2, length, width) / 2)) * 1j**side
    slant = np.radians(random.uniform(-55, 55, count))
    reach = inside + box.rim_mm * random.uniform(0.25, 1.5, count)
    return _leaves(
        Blade(1, 1, pointed=0.5),
        bases,
        slant + (side - 1) * np.pi / 2,
        reach / np.cos(slant),
        random.uniform(1.5, 7, count),
        random.uniform(-0.08, 0.08, count),
        np.array([66, 96, 32]) * random.uniform(0.8, 1.15, (count, 1)),
    )


def _treated(leaves: Foliage, stem: complex, tray: Tray, plant: int) -> Foliage:
    size = math.sqrt(1 - tray.stunting)
    turns = (plant * 7 + np.arange(len(leaves.colours))) * GOLDEN_ANGLE / math.tau % 1
    colours = np.where(turns[:, None] < tray.yellowed, YELLOWED, leaves.colours)
    return Foliage(stem + size * (leaves.midribs - stem), size * leaves.sideways, colours)


def _grow(
    form: Form, stem: complex, age: float, soil: complex, random: np.random.Generator
) -> tuple[Foliage, ...]:
    vigour = random.uniform(0.8, 1.15)
    heading = random.uniform(0, 2 * np.pi)
    colour = np.array(form.colour) * random.uniform(0.92, 1.08) * random.uniform(0.96, 1.04, 3)

    def unfold(
        blade: Blade, bases: Points, angles: Values, born: Values, days: float
    ) -> list[Foliage]:
        count = len(born)
        angles = angles + random.uniform(-0.18, 0.18, count)
        size = vigour * random.uniform(0.85, 1.1, count)
        bends = blade.bend * random.uniform(-1, 1, count)
        colours = colour * random.uniform(0.88, 1.12, (count, 1))
        out = born <= age
        if not out.any():
            return []
        size = (size * (1 - 0.85 * np.exp(-(age - born).clip(0) / days)))[out]
        bases, angles, bends, colours = bases[out], angles[out], bends[out], colours[out]
        # A blade of grass comes up at nearly its full width.
        widths = blade.width_mm * (size if form.cotyledon else np.sqrt(size))
        starts = bases + blade.stalk_mm * size * np.exp(1j * angles)
        leaves = _leaves(blade, starts, angles, blade.length_mm * size, widths, bends, colours)
        if not blade.stalk_mm:
            return [leaves]
        stalks = np.stack([bases, starts + blade.length_mm * size * 0.2 * np.exp(1j * angles)], 1)
        sideways = np.repeat(0.5j * STALK_MM * np.exp(1j * angles)[:, None], 2, axis=1)
        return [Foliage(stalks, sideways, colours), leaves]

    foliage = []
    if form.cotyledon:
        # Their stalks are pale and hidden from above, so the pair often stands apart.
        angles = heading + np.array([0, np.pi])
        gap_mm = max(0, random.uniform(-0.6, 1.2))
        bases = stem + gap_mm * np.exp(1j * angles)
        foliage += unfold(form.cotyledon, bases, angles, np.zeros(2), 3.5)
    node, place = np.divmod(np.arange(MOST_LEAVES), form.leaves_per_node)
    turn = GOLDEN_ANGLE if form.leaves_per_node == 1 else np.pi / form.leaves_per_node * 0.8
    angles = heading + node * turn + (2 * place + 1) * np.pi / max(2, form.leaves_per_node)
    born = (5.0 if form.cotyledon else 0.0) + node * form.days_per_node
    foliage += unfold(form.leaf, np.full(MOST_LEAVES, stem), angles, born, 8)
    if form.creeps:
        order = np.arange(SHOOT_LEAVES)
        spread = np.sqrt((order + 1) / SHOOT_LEAVES)
        angles = heading + order * GOLDEN_ANGLE
        tips = stem + 38 * spread * np.exp(1j * angles)
        # The rim turns shoots back, which leaves most of the labels in view.
        edge = soil / 2 - (8 + 8j)
        bases = tips.real.clip(-edge.real, edge.real) + 1j * tips.imag.clip(-edge.imag, edge.imag)
        angles = angles + random.uniform(-2, 2, SHOOT_LEAVES)
        foliage += unfold(form.leaf, bases, angles, 8 + 6 * spread, 2.5)
    return tuple(foliage)


def _leaves(
    blade: Blade,
    bases: Points,
    angles: Values,
    lengths: Values,
    widths: Values,
    bends: Values,
    colours: Values,
) -> Foliage:
    along, profile = _profile(blade)
    direction = np.exp(1j * angles)[:, None]
    curve = along + 1j * bends[:, None] * along**2
    midribs = bases[:, None] + direction * lengths[:, None] * curve
    return Foliage(midribs, 0.5j * direction * widths[:, None] * profile, colours)


@lru_cache(maxsize=64)
def _profile(blade: Blade) -> tuple[Values, Values]:
    """Places along a leaf, crowded at its ends, and its share of the full width at each."""
    along = (1 - np.cos(np.linspace(0, np.pi, 15 + 8 * blade.lobes))) / 2
    skewed = along ** (math.log(0.5) / math.log(blade.widest_at))
    notches = 1 - blade.lobe_depth * np.sin(np.pi * blade.lobes * along) ** 2
    return along, (4 * skewed * (1 - skewed)).clip(0) ** blade.pointed * notches
