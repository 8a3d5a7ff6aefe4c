"""How bright the rim is, and whether the rig is bare."""

import cv2
import numpy as np

from rig.protocol.settings import BoxSettings
from rig.vision.balance import rim_points
from rig.vision.checks.outline import Outline
from rig.vision.files.pixels import Grey
from rig.vision.picture import Picture, percentile
from rig.vision.texture import STONE_ENERGY, Texture

_JUDGEABLE_WHITE = 50  # below this, a box could hide in the dark


def white_level(picture: Picture, outline: Outline | None, box: BoxSettings) -> float:
    """The white of rim and labels; with no box found, that of the brightest areas."""
    values = _rim_values(picture, outline, box) if outline else np.empty(0, np.uint8)
    share = 95
    if not len(values):
        values, share = picture.shrunk(picture.factor_for(1.2))[::2, ::2].ravel(), 98
    # Ink, leaves and glints are left out, so their amount does not matter.
    return percentile(values[values >= 0.85 * percentile(values, share)], 50)


def rig_is_empty(picture: Picture, texture: Texture, box: BoxSettings) -> bool:
    """Bare dark floor where the box belongs, a bright rig around it, and no stones anywhere."""
    cells_per_mm = picture.px_per_mm / texture.cell
    rows, columns = texture.energy.shape
    dx, dy = (max(1, int(mm * cells_per_mm / 2)) for mm in (box.length_mm, box.width_mm))
    if rows > columns:
        dx, dy = dy, dx
    top, left = max(0, rows // 2 - dy), max(0, columns // 2 - dx)
    middle = np.s_[top : rows - top, left : columns - left]
    darkest, lightest = (percentile(texture.brightness[middle], share) for share in (5, 95))
    stones = cv2.medianBlur((texture.undirected > STONE_ENERGY).astype(np.uint8), 5)
    return bool(
        texture.white >= _JUDGEABLE_WHITE
        and (texture.brightness > 0.75).mean() > 0.05
        and lightest < min(0.6, darkest + 0.22)
        and (texture.energy[middle] > STONE_ENERGY).mean() < 0.12
        and stones.sum() < 0.08 * box.length_mm * box.width_mm * cells_per_mm**2
    )


def _rim_values(picture: Picture, outline: Outline, box: BoxSettings) -> Grey:
    points = rim_points(outline.soil.corners, box)
    factor = picture.factor_for(4)
    x, y = (points[picture.holds(points, 2 * factor)] / factor).astype(int).T
    return np.asarray(picture.shrunk(factor)[y, x])
