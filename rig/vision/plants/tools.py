"""What a person's clicks and strokes make of a plant. Points are in the photo's pixels."""

import cv2
import numpy as np
from scipy.sparse.csgraph import dijkstra

from rig.vision.plants.look import Miniature, spread, tones_of
from rig.vision.plants.pairs import halves
from rig.vision.plants.patches import Patches, find_patches
from rig.vision.plants.registration import Points, as_points
from rig.vision.plants.types import Plant

_STEM_MM = 3.0
_OTHER_LEAF = np.radians(40)  # seen from the stem
_FLOOD_MM, _FLOOD_TONE = 40.0, 5.0


def split_at(plant: Plant, clicks: Points, look: Miniature) -> list[Plant]:
    """A plant for each click, as far as they lie in different patches."""
    near, patches = _patches_of(plant, look)
    anchors = list(dict.fromkeys(_patch_at(patches, near, click) for click in clicks))
    if len(anchors) < 2:
        return [plant]
    labels = patches.painted(halves(patches, anchors) + 1, near.rgb.shape[:2])
    return [piece for _, piece in near.divided(plant, labels, np.arange(len(anchors)) + 1)]


def cut_along(plant: Plant, line: Points, look: Miniature) -> list[Plant]:
    """Its pieces on one side of the line, and those on the other."""
    corner, mask = complex(*plant.bbox[:2]), plant.mask
    apart = mask.astype(np.uint8)
    cv2.polylines(apart, [_whole(line - corner)], False, [0], 3)
    count, pieces = cv2.connectedComponents(apart)
    starts, steps = (line - corner)[:-1, None], np.diff(line)[:, None] + 1e-9
    sides = np.zeros(count, np.int32)
    for edge in cv2.findContours(apart, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        along = (as_points(edge[::3]) - starts) / steps
        away = abs(along - along.real.clip(0, 1)) * abs(steps)
        beside = np.sign(along.imag[away <= away.min() + 2]).sum()
        sides[pieces[edge[0, 0, 1], edge[0, 0, 0]]] = 1 if beside > 0 else 2
    if len(set(sides[1:].tolist())) < 2:
        return [plant]
    labels = spread(sides[np.asarray(pieces, np.int32)]) * mask
    return [look.plant(labels == side, plant.bbox[:2]) for side in (1, 2)]


def leaf_at(plant: Plant, click: complex, stem: complex, look: Miniature) -> Plant:
    """What is nearer to the click than to the stem and the other leaves, if edges count as far."""
    near, patches = _patches_of(plant, look)
    leaf, (one, other) = _patch_at(patches, near, click), patches.pairs
    outwards = patches.place - near.to_photo.back(np.array(stem))
    aside = abs(np.angle(outwards * outwards[leaf].conjugate())) > _OTHER_LEAF
    rest = aside | (abs(outwards) < _STEM_MM * near.per_mm)
    rest[leaf] = False
    steps = np.abs(patches.place[one] - patches.place[other]) + 1
    paths = patches.graph(steps * (0.2 + patches.contrast.clip(0, 3) ** 2))
    to_leaf = dijkstra(paths, indices=leaf)
    to_rest = dijkstra(paths, indices=np.flatnonzero(rest), min_only=True) if rest.any() else np.inf
    labels = patches.painted(np.where(to_leaf < 2 * to_rest, 2, 1), near.rgb.shape[:2])
    return dict(near.divided(plant, labels, np.array([1, 2]))).get(2, plant)


def flooded_from(click: complex, look: Miniature) -> Plant | None:
    """All around the click that has its colour. None if that has no end."""
    reach = round(_FLOOD_MM * look.px_per_mm)
    near = look.around((int(click.real) - reach, int(click.imag) - reach, 2 * reach, 2 * reach))
    x, y = _whole(near.to_photo.back(np.array([click])))[0].tolist()
    if not (0 <= y < len(near.rgb) and 0 <= x < near.rgb.shape[1]):
        return None
    tones = tones_of(near.smooth) * (0.5, 1, 1)
    alike = (np.linalg.norm(tones - tones[y, x], axis=2) < _FLOOD_TONE).astype(np.uint8)
    _, _, _, (_, _, width, height) = cv2.floodFill(alike, None, (x, y), [2])
    if max(width, height) > 1.5 * reach / near.step:
        return None
    levels = cv2.resize((alike == 2) * np.uint8(255), None, fx=near.step, fy=near.step)
    return near.plant(levels > 127, near.corner)


def stroke_along(line: Points, radius: int, look: Miniature) -> Plant:
    """As much of it as lies in the photo, which its points must."""
    points = _whole(line)
    low = (points.min(axis=0) - radius).clip(0)
    width, height = np.minimum(points.max(axis=0) + radius + 1, look.frame) - low
    mask = np.zeros((height, width), np.uint8)
    cv2.polylines(mask, [np.r_[points[:1], points] - low], False, [1], 2 * radius)
    return look.plant(mask > 0, (int(low[0]), int(low[1])))


def _patches_of(plant: Plant, look: Miniature) -> tuple[Miniature, Patches]:
    near = look.around(plant.bbox)
    owners = near.owners([plant])
    owners.flat[0] |= not owners.any()  # one that was painted beyond the planted part has no cell
    return near, find_patches(near, owners)


def _patch_at(patches: Patches, look: Miniature, point: complex) -> int:
    rows, columns = patches.cells
    nearest = abs(columns + 1j * rows - look.to_photo.back(np.array(point))).argmin()
    return int(patches.of_cell[nearest])


def _whole(points: Points) -> np.typing.NDArray[np.int32]:
    return np.column_stack([points.real, points.imag]).round().astype(np.int32)
