"""Photographs of a scene, and the truth about them for tests to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from rig.protocol.facts import Point
from rig.protocol.settings import Settings
from rig.simulator.painting import fill, leaf_patches, paint, stray_leaves
from rig.simulator.scene import Scene, Shot
from rig.simulator.seedlings import Seedling, plants
from rig.simulator.sensor import expose, jpeg
from rig.simulator.stones import SHIFT
from rig.simulator.strips import Sticker, stickers
from rig.simulator.target import lay_target
from rig.simulator.view import Points, Viewpoint, corners, rim_view, soil_view

STRAY_LEAF = 65535  # in the mask: a leaf over the rim, which belongs to no plant


@dataclass(frozen=True, eq=False)
class Truth:
    """Points are (x, y) in pixels. Corners go clockwise from the same corner of the box always."""

    px_per_mm: float  # at the soil
    rim_px_per_mm: float
    outline: tuple[Point, ...]  # the rim's outer corners; none in an empty rig
    soil: tuple[Point, ...]  # the rim's inner corners
    plant_ids: NDArray[np.uint16]  # the plant that shows at each pixel, or 0
    areas_mm2: dict[int, float]  # of each whole plant, with what is hidden or out of frame
    stems: dict[int, Point]


def photograph(scene: Scene, shot: Shot, settings: Settings) -> bytes:
    """The JPEG file that the body would write."""
    scale = settings.optics.px_per_mm / shot.size_divisor
    # Small frames get finer stickers, or resampling would blur them more than the lens does.
    worn = stickers(scene, settings.box, max(scale, min(1.5 * scale, 12)))
    return photograph_wearing(worn, scene, shot, settings)


def photograph_wearing(
    worn: Sequence[Sticker | None], scene: Scene, shot: Shot, settings: Settings
) -> bytes:
    """As `photograph`, with these strips on the rim, clockwise from a long side."""
    view = soil_view(scene, settings, shot.size_divisor)
    frame = paint(scene, settings, view, worn)
    if scene.target:
        lay_target(frame, scene.target, view, settings.optics)
    expose(frame, scene, shot, settings.camera, view.px_per_mm)
    if shot.aspect:
        frame = _cropped(frame, shot.aspect)
    return jpeg(frame, shot, settings)


def _cropped(frame: MatLike, aspect: float) -> MatLike:
    height, width = frame.shape[:2]
    top, left = (
        max(0, round(height - width / aspect)) // 2,
        max(0, round(width - height * aspect)) // 2,
    )
    return frame[top : height - top, left : width - left]


def truth(scene: Scene, settings: Settings) -> Truth:
    """What a photo of the scene really shows. For tests only: no analysis may see it."""
    box = settings.box
    view = soil_view(scene, settings)
    rim = rim_view(view, settings)
    ids = np.zeros((view.height_px, view.width_px), np.uint16)
    if scene.tray is None:
        return Truth(view.px_per_mm, rim.px_per_mm, (), (), ids, {}, {})
    grown = plants(scene.tray, box)
    for plant in grown:
        for outline in _outlines(plant, view):
            fill(ids, outline, [plant.id])
    for outline, _ in leaf_patches(stray_leaves(scene, box), view):
        fill(ids, outline, [STRAY_LEAF])
    stems = _pairs(view.to_px(np.array([plant.stem_mm for plant in grown], complex)))
    return Truth(
        view.px_per_mm,
        rim.px_per_mm,
        _pairs(rim.to_px(corners(box.length_mm, box.width_mm))),
        _pairs(rim.to_px(corners(*box.soil_mm))),
        ids,
        {plant.id: _area_mm2(plant, view) for plant in grown},
        {plant.id: stem for plant, stem in zip(grown, stems, strict=True)},
    )


def _outlines(plant: Seedling, view: Viewpoint) -> list[NDArray[np.int32]]:
    return [outline for foliage in plant.foliage for outline, _ in leaf_patches(foliage, view)]


def _area_mm2(plant: Seedling, view: Viewpoint) -> float:
    """Counted in the pixels that the plant is drawn with, so that it is true of the picture."""
    outlines = _outlines(plant, view)
    points = np.concatenate(outlines) >> SHIFT
    low = points.min(axis=0) - 1
    alone = np.zeros((points.max(axis=0) - low + 3)[::-1], np.uint8)
    for outline in outlines:
        fill(alone, outline - (low << SHIFT), [1])
    return int(np.count_nonzero(alone)) / view.px_per_mm**2


def _pairs(points: Points) -> tuple[Point, ...]:
    return tuple((float(point.real), float(point.imag)) for point in points)
