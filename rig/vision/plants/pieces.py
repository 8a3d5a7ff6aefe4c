"""The connected pieces of a mask, and what their shapes say about them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.picture import Floats
from rig.vision.plants.types import Mask

Contour = NDArray[np.int32]  # rows of x, y: the centres of the pixels along an edge

_WAIST = 0.22  # of the breadth: notches this deep on two sides lie between leaves
_MOST_POINTS = 600


@dataclass(frozen=True, eq=False)
class Piece:
    x: int
    y: int
    mask: Mask  # within its bounding box
    contour: Contour  # in the whole picture
    area: int

    @property
    def window(self) -> tuple[slice, slice]:
        rows, columns = self.mask.shape
        return np.s_[self.y : self.y + rows, self.x : self.x + columns]

    @cached_property
    def points(self) -> Floats:
        """Enough of the contour for measuring gaps."""
        return self.contour[:: max(2, len(self.contour) // _MOST_POINTS)].astype(np.float32)

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(centroid(self.mask) + np.array([self.x, self.y]))

    @cached_property
    def breadth(self) -> float:
        return breadth_of(self.mask)

    @cached_property
    def length(self) -> float:
        """From tip to tip."""
        (one, _), (other, _) = self.tips
        return float(np.linalg.norm(one - other))

    @cached_property
    def is_one_leaf(self) -> bool:
        """One notch may be a leaf's own, or the inside of its bend."""
        hull = cv2.convexHull(self.contour)
        bays = np.zeros(self.mask.shape, np.uint8)
        corner = (self.x, self.y)
        cv2.fillConvexPoly(bays, hull - corner, 1)
        depth = cv2.distanceTransform(np.pad(bays, 1), cv2.DIST_L2, 3)
        x, y = (self.contour - corner + 1).T
        along = depth[y, x] - 1
        # A notch is a stretch of the contour that leaves the hull and gets deep before it is back.
        stretch = np.cumsum(along < 1)
        return len(np.unique(stretch[along > max(2, _WAIST * self.breadth)])) < 2

    @cached_property
    def tips(self) -> list[tuple[Floats, Floats]]:
        """Its two farthest ends, each with the direction in which it points."""
        tips, tip = [], self.centre
        for _ in range(2):
            tip = self.points[np.linalg.norm(self.points - tip, axis=1).argmax()]
            behind = self.points[np.linalg.norm(self.points - tip, axis=1) <= 3 * self.breadth]
            outwards = tip - behind.mean(axis=0)
            tips.append((tip, outwards / max(float(np.linalg.norm(outwards)), 1e-6)))
        return tips


def breadth_of(mask: Mask) -> float:
    """The diameter of the largest disc that fits in it."""
    return 2 * float(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def centroid(mask: Mask) -> Floats:
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    return np.array([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]])


def find_pieces(mask: Mask, least_area: float) -> list[Piece]:
    contours, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    pieces = []
    for index, contour in enumerate(contours):
        x, y, width, height = cv2.boundingRect(contour)
        if width * height < least_area or family[0, index, 3] >= 0:  # a speck, or a hole
            continue
        # Flooding leaves out other pieces in the same box, and islands in this one's holes.
        window = mask[y : y + height, x : x + width].astype(np.uint8)
        first_x, first_y = contour[0, 0].tolist()
        area = cv2.floodFill(window, None, (first_x - x, first_y - y), 2, flags=8)[0]
        if area >= least_area:
            pieces.append(Piece(x, y, window == 2, np.asarray(contour[:, 0], np.int32), area))
    return pieces
