"""How strongly, and in which direction, brightness varies in each small cell of a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from rig.vision.files.pixels import Grey
from rig.vision.picture import Floats, percentile

CELL_PX = 8
STONE_ENERGY = 0.0008  # stones have more undirected energy than this, and a scratched floor less
_STRIPE_ROWS = 16 * CELL_PX  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Texture:
    """The structure tensor, in squared fractions of `white` per pixel, so exposure drops out."""

    cell: float  # a cell's side in picture pixels
    white: float  # the picture's brightest large areas
    brightness: Floats  # as a fraction of white
    energy: Floats  # gx² + gy²
    cos2: Floats  # gx² − gy²: with sin2, a vector at twice the gradient's angle
    sin2: Floats  # 2·gx·gy

    @property
    def directed(self) -> Floats:
        """Energy in one direction alone: edges and bars."""
        return np.asarray(cv2.magnitude(self.cos2, self.sin2))

    @property
    def undirected(self) -> Floats:
        """The rest: stones, print, QR codes."""
        return np.maximum(self.energy - self.directed, 0)


def measure_texture(image: Grey, factor: float) -> Texture:
    """`image` is `factor` times smaller than the picture, and at least one cell in size."""
    rows, columns = (side // CELL_PX for side in image.shape)
    image = image[: rows * CELL_PX, : columns * CELL_PX]
    stripes = []
    for top in range(0, len(image), _STRIPE_ROWS):
        stripe = image[top : top + _STRIPE_ROWS]
        # Scharr's kernel, unlike Sobel's, gives true angles on bars only two pixels wide.
        gx, gy = cv2.Scharr(stripe, cv2.CV_32F, 1, 0), cv2.Scharr(stripe, cv2.CV_32F, 0, 1)
        stripes.append([_cell_means(values) for values in (gx * gx, gy * gy, gx * gy, stripe)])
    xx, yy, xy, means = np.concatenate(stripes, axis=1, dtype=np.float32)
    white = max(percentile(means, 99), 1)
    unit = np.float32((32 * white) ** -2)  # Scharr's weights add up to 32
    return Texture(
        CELL_PX * factor, white, means / white, (xx + yy) * unit, (xx - yy) * unit, 2 * xy * unit
    )


def _cell_means(values: cv2.typing.MatLike) -> cv2.typing.MatLike:
    # Halving has a fast path in OpenCV; one step of eight does not.
    for _ in range(CELL_PX.bit_length() - 1):
        values = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return values
