"""The rig and its box as RGB pixels, evenly lit and sharp."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from rig.labels.strip import CLEARANCE_MM
from rig.protocol.settings import BoxSettings, Settings
from rig.simulator.chance import chance, placement_chance
from rig.simulator.scene import Scene
from rig.simulator.seedlings import Foliage, leaves_over_rim, plants
from rig.simulator.stones import SHIFT, stones
from rig.simulator.strips import Sticker
from rig.simulator.view import Points, Viewpoint, corners, rim_view

FLOOR = (60, 50, 49)
ALUMINIUM = (151, 153, 152)
GROOVE = (96, 97, 97)
STYROFOAM = (167, 167, 164)
INNER_WALL = (112, 110, 104)
PAPER = (160, 164, 172)
INK = (46, 44, 50)
PRINT_SHADES = np.linspace(INK, PAPER, 256).round().astype(np.uint8).reshape(256, 1, 3)
FLOOR_MARGIN_MM = (49, 34)  # around a box that stands square
# Bands of a leaf, as shares of its width left and right of the midrib, and their brightness.
LEAF_BANDS = ((1, 1, 0.93), (1, 0, 1.05), (0.07, 0.07, 1.16))


def paint(
    scene: Scene, settings: Settings, view: Viewpoint, stickers: Sequence[Sticker | None]
) -> MatLike:
    box = settings.box
    frame = _backdrop(view, box)
    if scene.tray is None:
        return frame
    rim = rim_view(view, settings)
    soil = box.soil_mm
    outer, inner = rim.to_px(corners(box.length_mm, box.width_mm)), rim.to_px(corners(*soil))
    fill(frame, fixed_point(inner), INNER_WALL)
    density = round(min(view.px_per_mm / scene.scale, 12, 4000 / soil[0]), 2)
    gravel = stones(scene.tray.seed, scene.tray.number, soil, density)
    _lay(frame, gravel, view, corners(*soil)[0], 1 / density)
    cv2.fillPoly(frame, [fixed_point(outer), fixed_point(inner)], STYROFOAM, cv2.LINE_8, SHIFT)
    for side, sticker in enumerate(stickers):
        if sticker:
            _stick(frame, sticker, side, box, rim)
    for plant in plants(scene.tray, box):
        for foliage in plant.foliage:
            _paint_leaves(frame, foliage, view)
    _paint_leaves(frame, stray_leaves(scene, box), view)
    return frame


def stray_leaves(scene: Scene, box: BoxSettings) -> Foliage:
    return leaves_over_rim(scene.leaves_over_rim, box, placement_chance("rim", scene))


def leaf_patches(
    foliage: Foliage, view: Viewpoint
) -> Iterator[tuple[NDArray[np.int32], list[float]]]:
    """Every polygon that makes up these leaves with its colour, in the order of painting."""
    is_stalk = foliage.midribs.shape[1] == 2
    bands = [
        (fixed_point(view.to_px(foliage.outlines(left, right))), (foliage.colours * light).tolist())
        for left, right, light in LEAF_BANDS[: 1 if is_stalk else None]
    ]
    for leaf in range(len(foliage.colours)):
        for outlines, colours in bands:
            yield outlines[leaf], colours[leaf]


def fixed_point(points_px: Points) -> NDArray[np.int32]:
    return np.asarray(np.rint(np.stack([points_px.real, points_px.imag], -1) * 2**SHIFT), np.int32)


def fill(picture: MatLike, outline: NDArray[np.int32], colour: Sequence[float]) -> None:
    cv2.fillPoly(picture, [outline], colour, cv2.LINE_8, SHIFT)


def _paint_leaves(frame: MatLike, foliage: Foliage, view: Viewpoint) -> None:
    for outline, colour in leaf_patches(foliage, view):
        fill(frame, outline, colour)


def _backdrop(view: Viewpoint, box: BoxSettings) -> MatLike:
    """A dark, worn floor between grooved aluminium profiles."""
    wear = chance("floor").normal(1, 0.025, (110, 165, 1))
    frame = cv2.resize((wear * FLOOR).astype(np.uint8), (view.width_px, view.height_px))
    square = Viewpoint(view.width_px, view.height_px, view.px_per_mm, 1, 0)
    length, width = box.length_mm + 2 * FLOOR_MARGIN_MM[0], box.width_mm + 2 * FLOOR_MARGIN_MM[1]
    beyond = max(view.width_px, view.height_px) / view.px_per_mm
    for near, far, colour in ((0, beyond, ALUMINIUM), (7, 7.7, GROOVE), (14, 14.7, GROOVE)):
        ring = [square.to_px(corners(length + 2 * mm, width + 2 * mm)) for mm in (near, far)]
        cv2.fillPoly(frame, [fixed_point(edge) for edge in ring], colour, cv2.LINE_8, SHIFT)
    return frame


def _stick(frame: MatLike, sticker: Sticker, side: int, box: BoxSettings, rim: Viewpoint) -> None:
    height_mm = sticker.pixels.shape[0] / sticker.px_per_mm
    inset = complex(CLEARANCE_MM, (box.rim_mm - height_mm) / 2)
    origin = corners(box.length_mm, box.width_mm)[side] + inset * 1j**side
    _lay(
        frame,
        cv2.applyColorMap(sticker.pixels, PRINT_SHADES),
        rim,
        origin,
        1j**side / sticker.px_per_mm,
    )


def _lay(
    frame: MatLike, picture: MatLike, view: Viewpoint, origin_mm: complex, step_mm: complex
) -> None:
    """Draw a picture with its top left at `origin_mm` and each pixel `step_mm` along its rows."""
    height, width = picture.shape[:2]
    # In short pieces, because a long, slanted picture's bounds would be mostly empty.
    for start in range(0, width, 2 * height):
        piece = picture[:, start : start + 2 * height + 2]
        extent = corners(piece.shape[1], height) + complex(piece.shape[1], height) / 2
        bounds = view.to_px(origin_mm + step_mm * (start + extent))
        left, top = max(0, int(bounds.real.min()) - 1), max(0, int(bounds.imag.min()) - 1)
        right, bottom = max(0, int(bounds.real.max()) + 2), max(0, int(bounds.imag.max()) + 2)
        window = frame[top:bottom, left:right]
        if window.size:
            step = step_mm * view.turn * view.px_per_mm
            first = bounds[0] + step * (0.5 + 0.5j) - complex(left, top)
            matrix = np.array(
                [[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]]
            )
            size = window.shape[1::-1]
            cv2.warpAffine(piece, matrix, size, window, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
