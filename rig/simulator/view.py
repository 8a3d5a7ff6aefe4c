"""Where a point of the box falls in the frame. Points are complex numbers, x + iy."""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rig.protocol.settings import Settings
from rig.simulator.chance import placement_chance
from rig.simulator.scene import Scene

Points = NDArray[np.complex128]

ASKEW_DEG = 7.0
OFF_CENTRE_MM = 12.0
SOIL_MARGIN_MM = 6.0


@dataclass(frozen=True)
class Viewpoint:
    """One level plane under the camera. Whole numbers are the centres of pixels."""

    width_px: int
    height_px: int
    px_per_mm: float
    turn: complex  # of length 1; clockwise in the picture
    offset_mm: complex

    @property
    def middle_px(self) -> complex:
        return complex(self.width_px - 1, self.height_px - 1) / 2

    def to_px(self, points_mm: Points) -> Points:
        return self.middle_px + self.px_per_mm * (points_mm * self.turn + self.offset_mm)


def soil_view(scene: Scene, settings: Settings, size_divisor: float = 1) -> Viewpoint:
    optics, box = settings.optics, settings.box
    width = round(optics.image_width_px / size_divisor)
    height = round(optics.image_height_px / size_divisor)
    px_per_mm = optics.px_per_mm * scene.scale * width / optics.image_width_px
    random = placement_chance("placement", scene)
    askew = random.uniform(-ASKEW_DEG, ASKEW_DEG) + 180 * random.integers(2)
    turn = cmath.rect(1, math.radians(askew if scene.angle_deg is None else scene.angle_deg))
    soil = corners(*box.soil_mm) * turn
    slack = np.array([width, height]) / 2 / px_per_mm - [soil.real.max(), soil.imag.max()]
    near_centre = random.uniform(-1, 1, 2) * (slack - SOIL_MARGIN_MM).clip(0, OFF_CENTRE_MM)
    offset = near_centre if scene.offset_mm is None else scene.offset_mm
    return Viewpoint(width, height, px_per_mm, turn, complex(*offset))


def rim_view(soil: Viewpoint, settings: Settings) -> Viewpoint:
    """The rim is nearer the camera, and so looks larger."""
    distance = settings.optics.distance_mm
    nearer = distance / max(distance - settings.box.rim_height_mm, settings.optics.focal_length_mm)
    return replace(soil, px_per_mm=soil.px_per_mm * nearer)


def corners(length_mm: float, width_mm: float) -> Points:
    """A centred rectangle, clockwise from the top left."""
    x, y = length_mm / 2, width_mm / 2
    return np.array([complex(-x, -y), complex(x, -y), complex(x, y), complex(-x, y)])
