"""One photo's finds, shared out among the plants that are known, and those that are new."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats
from rig.vision.plants.forecast import Canopy, LeafForecast
from rig.vision.plants.look import Labels
from rig.vision.plants.patches import Patches, find_patches
from rig.vision.plants.separating import shares
from rig.vision.plants.types import Plant

CRUMB = 0.04  # a plant's share of a find that is less of both goes to the find's main plant
UNFORESEEN = 0.3  # the chance that a piece is no known plant's, if none was expected on it
NEW_LEAF = 1.35  # times a young plant's radius: a loose piece beyond that is another seedling
PLAINLY_OWN, UNEXPECTED = 0.6, 1.7  # of a forecast that lands on one find; times its area
NEWCOMER_MM2, NEWCOMER_SHARE = 8.0, 0.1  # the least, to be cut from a known plant's find


@dataclass
class Portion:
    shape: Plant
    owner: int | None  # among the forecasts
    risk: float = 0  # the share of its area that may be a neighbour's, or lie in a neighbour
    cut: bool = False  # from a find that holds more
    several: bool = False  # it looks like more than one plant, and could not be cut


@dataclass
class _Heap:
    pieces: list[Plant] = field(default_factory=list)
    doubtful_px: float = 0
    cut: bool = False


def part_finds(
    finds: Sequence[Plant],
    plants: Sequence[LeafForecast],
    now: Canopy,
    *,
    early: bool,
    room_mm: float,
) -> list[Portion]:
    """New plants come up while it is `early`, and no nearer than `room_mm` to a known stem."""
    if not plants:
        return [Portion(find, None) for find in finds]
    heaps = [_Heap() for _ in plants]
    landed = np.array([plant.landed(now, len(finds)) for plant in plants])
    plain = dict(_plain(finds, plants, landed, now))
    for find, owner in plain.items():
        heaps[owner].pieces.append(finds[find])
    contested = np.array([False, *(find not in plain for find in range(len(finds)))])
    owners = now.owners * contested[now.owners]
    if owners.any():
        patches = find_patches(now.look, owners)
        chances = shares(plants, patches, now, early=early)
        unforeseen = ~landed.any(axis=0)[patches.find]
        if early:
            chances[unforeseen & _beyond_all(patches, plants, room_mm * now.look.per_mm), -1] = 2
        chosen = _choose(chances, patches, plants, now, room_mm if early else np.inf)
        heaps += [_Heap() for _ in range(chosen.max() + 1 - len(plants))]
        # A loose piece where no leaf was expected may well be a weed, whatever its colour.
        chances[unforeseen] *= 1 - UNFORESEEN
        _weigh(heaps, chances, chosen, patches, now.look.step**2)
        _deal(heaps, finds, chosen, patches, now)
        contested[patches.find + 1] = False
    heaps += [
        _Heap([finds[find]]) for find in np.flatnonzero(contested[1:]).tolist()
    ]  # under one cell
    parts = []
    for index, heap in enumerate(heaps):
        if heap.pieces:
            shape, known = now.look.united(heap.pieces), index if index < len(plants) else None
            parts.append(Portion(shape, known, heap.doubtful_px / shape.area_px, heap.cut))
    return parts


def _plain(
    finds: Sequence[Plant], plants: Sequence[LeafForecast], landed: Floats, now: Canopy
) -> Iterator[tuple[int, int]]:
    """The finds that only one plant is expected on, and that it explains. Most are, at first."""
    for find in np.flatnonzero(np.count_nonzero(landed, axis=0) == 1).tolist():
        owner = int(landed[:, find].argmax())
        plant, shape = plants[owner], finds[find]
        area, width = shape.area_px / now.look.step**2, shape.width_px / now.look.step
        fits = area < UNEXPECTED * plant.area and width < 2.5 * plant.radius
        if fits and landed[owner, find] > PLAINLY_OWN:
            yield find, owner


def _beyond_all(patches: Patches, plants: Sequence[LeafForecast], room: float) -> NDArray[np.bool_]:
    reach = [max(room, NEW_LEAF * plant.radius) for plant in plants]
    stems = np.array([plant.stem for plant in plants])
    return np.asarray((abs(patches.place[:, None] - stems) > reach).all(axis=1))


def _choose(
    chances: Floats, patches: Patches, plants: Sequence[LeafForecast], now: Canopy, room_mm: float
) -> Labels:
    """For each patch its plant. New ones are numbered on from the known."""
    known, per_mm = len(plants), now.look.per_mm
    chosen, stems = chances.argmax(axis=1), np.array([plant.stem for plant in plants])
    region = np.zeros(len(patches), np.int32)  # of strangers that adjoin each other
    if (chosen == known).any():
        painted = patches.painted(1 * (chosen == known), now.owners.shape).astype(np.uint8)
        region[patches.of_cell] = np.asarray(cv2.connectedComponents(painted)[1])[patches.cells]
    new = known
    for find in np.unique(patches.find):
        within = np.flatnonzero(patches.find == find)
        size, strange = patches.size[within], chosen[within] == known
        if size @ strange > 0.8 * size.sum():
            chosen[within], new = new, new + 1
            continue
        strangers = within[strange]
        chosen[strangers] = chances[strangers, :known].argmax(axis=1)
        for each in np.unique(region[strangers]):
            own = strangers[region[strangers] == each]
            least = max(NEWCOMER_MM2 * per_mm**2, NEWCOMER_SHARE * min(p.area for p in plants))
            apart = abs(stems - patches.place[own].mean()).min() > room_mm * per_mm
            if apart and patches.size[own].sum() > least:
                chosen[own], new = new, new + 1
        held = np.bincount(chosen[within], size)[:known]
        areas = np.array([plant.area for plant in plants])[: len(held)]
        if len(held) and held.any():
            crumbs = np.flatnonzero((held < CRUMB * areas) & (held < CRUMB * size.sum()))
            chosen[within[np.isin(chosen[within], crumbs)]] = held.argmax()
    return chosen.astype(np.int32)


def _weigh(
    heaps: list[_Heap], chances: Floats, chosen: Labels, patches: Patches, cell_px: int
) -> None:
    known = chances.shape[1] - 1
    given: NDArray[np.bool_] = chosen[:, None] == np.arange(known)
    for heap, cells in zip(heaps, patches.size @ abs(chances[:, :known] - given), strict=False):
        heap.doubtful_px = float(cells) * cell_px


def _deal(
    heaps: list[_Heap], finds: Sequence[Plant], chosen: Labels, patches: Patches, now: Canopy
) -> None:
    labels = patches.painted(chosen + 1, now.owners.shape)
    for index in np.unique(patches.find).tolist():
        find, holders = finds[index], np.unique(chosen[patches.find == index])
        if len(holders) == 1:
            heaps[holders[0]].pieces.append(find)
            continue
        for holder, piece in now.look.divided(find, labels, holders + 1):
            heaps[holder - 1].pieces.append(piece)
            heaps[holder - 1].cut = True
