"""What one plant measures, in pixels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rig.protocol.settings import BoxSettings
from rig.vision.plants.grouping import Group
from rig.vision.plants.pieces import centroid
from rig.vision.plants.types import Mask, Plant, Rgb, Triple, pack_mask

_PIXEL_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.int32)
_CLUMP = 1.5  # times the area of one plant
_CANOPY = 4  # times the distance between plants


def measure_plant(group: Group, rgb: Rgb) -> Plant:
    points = np.concatenate([piece.contour for piece in group.pieces])
    x, y, width, height = cv2.boundingRect(points)
    mask = np.zeros((height, width), np.bool_)
    for piece in group.pieces:
        rows, columns = piece.mask.shape
        mask[piece.y - y : piece.y - y + rows, piece.x - x : piece.x - x + columns] |= piece.mask
    colour = cv2.mean(rgb[y : y + height, x : x + width], mask.view(np.uint8))
    red, green, blue, *_ = np.array(colour).tolist()
    plant = measure_mask(mask, (x, y), (red, green, blue), (rgb.shape[1], len(rgb)))
    return replace(plant, touching=group.touches_another)


def measure_mask(
    mask: Mask, corner: tuple[int, int], colour: Triple, frame: tuple[int, int]
) -> Plant:
    """The mask lies at `corner`, in a photo whose width and height are `frame`."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    mask = np.ascontiguousarray(mask[top : top + height, left : left + width])
    x, y = corner[0] + left, corner[1] + top
    edges, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    # Around the pixels' corners, so that the hull is never smaller than the area.
    hull = cv2.convexHull((cv2.convexHull(np.concatenate(edges)) + _PIXEL_CORNERS).reshape(-1, 2))
    centre_x, centre_y = centroid(mask).tolist()
    return Plant(
        bbox=(x, y, width, height),
        packed_mask=pack_mask(mask),
        area_px=int(np.count_nonzero(mask)),
        centroid=(x + centre_x, y + centre_y),
        width_px=float(np.linalg.norm(hull - hull[:, 0], axis=-1).max()),
        perimeter_px=_perimeter(mask),
        hull_area_px=cv2.contourArea(hull),
        mean_rgb=colour,
        touching=False,
        leaves_frame=min(x, y) == 0 or x + width == frame[0] or y + height == frame[1],
    )


def flag_clumps(plants: Sequence[Plant], box: BoxSettings, px_per_mm: float) -> list[Plant]:
    """Mark as touching what reaches to where a neighbour was sown, and is too large for one."""
    if not plants:
        return []
    spacing = math.sqrt(box.soil_mm2 / box.plants_per_box) * px_per_mm
    areas = [plant.area_px for plant in plants]
    # The lower third are single plants even when many have merged; late ones make it too small.
    one_plant = max(float(np.percentile(areas, 33)), sum(areas) / box.plants_per_box)

    def is_clump(plant: Plant) -> bool:
        too_large = plant.width_px > spacing and plant.area_px > _CLUMP * one_plant
        return too_large or plant.width_px > _CANOPY * spacing

    return [replace(plant, touching=True) if is_clump(plant) else plant for plant in plants]


def _perimeter(mask: Mask) -> float:
    """Crofton's formula on four directions. Counting steps along an edge reads 5 % too long."""
    m = np.pad(mask, 1)
    straight = np.count_nonzero(m[1:] != m[:-1]) + np.count_nonzero(m[:, 1:] != m[:, :-1])
    slanted = np.count_nonzero(m[1:, 1:] != m[:-1, :-1]) + np.count_nonzero(
        m[1:, :-1] != m[:-1, 1:]
    )
    return float(math.pi / 8 * (straight + slanted / math.sqrt(2)))
