"""From a photo's pixels to its plants."""

from collections.abc import Sequence

import cv2
import numpy as np

from rig.protocol.facts import Point
from rig.protocol.settings import Settings
from rig.vision.plants.grouping import Group, group_pieces
from rig.vision.plants.masks import plant_mask
from rig.vision.plants.photo import prepare
from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER, Segmenter
from rig.vision.plants.traits import flag_clumps, measure_plant
from rig.vision.plants.types import Mask, PlantMap, Rgb

_LEAST_PIECE_MM2 = 0.15
_LEAST_PLANT_MM2 = 1.0
_STONE_MM2, _BROWN = 8.0, 1.1  # red over green


def find_plants(
    rgb: Rgb,
    settings: Settings,
    segmenter: Segmenter = DEFAULT_SEGMENTER,
    *,
    px_per_mm: float | None = None,
    soil: Sequence[Point] | None = None,
) -> PlantMap:
    """A plant with any part over the soil is kept whole; all else outside it is left out.

    The other arguments are those of `prepare`, which may overwrite `rgb`.
    """
    height, width = rgb.shape[:2]
    rgb, scale, soil = prepare(rgb, settings, px_per_mm, soil)
    mask = plant_mask(rgb, segmenter, px_per_mm=scale, soil=soil)
    pieces = find_pieces(mask, max(2, _LEAST_PIECE_MM2 * scale**2))
    groups = [group for group in group_pieces(pieces, scale) if _is_plant(group, rgb, scale)]
    cover = None
    if soil:
        ground = np.zeros(mask.shape, np.uint8)
        cv2.fillConvexPoly(ground, np.rint(np.array(soil) - 0.5).astype(np.int32), 1)
        over_soil = {group: _area_over(group, ground.view(np.bool_)) for group in groups}
        groups = [group for group in groups if over_soil[group]]
        cover = sum(over_soil.values()) / max(1, cv2.countNonZero(ground))
    plants = flag_clumps([measure_plant(group, rgb) for group in groups], settings.box, scale)
    plants.sort(key=lambda plant: (plant.bbox[1], plant.bbox[0]))
    corners = tuple(soil) if soil else None
    return PlantMap(width, height, tuple(plants), cover, corners)


def _is_plant(group: Group, rgb: Rgb, px_per_mm: float) -> bool:
    """What is as small as a stone, and as brown, is one."""
    if (area_mm2 := group.area / px_per_mm**2) >= _STONE_MM2:
        return True
    red, green, blue = np.vstack([rgb[each.window][each.mask] for each in group.pieces]).mean(
        axis=0
    )
    return area_mm2 >= _LEAST_PLANT_MM2 and not (red > _BROWN * green and green > blue)


def _area_over(group: Group, ground: Mask) -> int:
    return sum(int(np.count_nonzero(ground[piece.window] & piece.mask)) for piece in group.pieces)
