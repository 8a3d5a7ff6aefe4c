"""The scale target's markers, and telling at a glance whether a photo shows them."""

import cv2

from rig.protocol.target import MARKER_DICTIONARY
from rig.vision.picture import Picture

LEAST_MARKERS = 4
DICTIONARY = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, MARKER_DICTIONARY))
_PX_PER_MM = 1.6  # over three for each of a marker's cells
_MIDDLE_MM = 120
_LEAST_PAPER = 0.12  # of the middle. The target has a third, and stones and leaves next to none


def shows_target(picture: Picture, white: float) -> bool:
    small = picture.shrunk(factor := picture.factor_for(_PX_PER_MM))
    reach = round(_MIDDLE_MM / 2 * picture.px_per_mm / factor)
    top, left = (max(side // 2 - reach, 0) for side in small.shape)
    middle = small[top : top + 2 * reach : 2, left : left + 2 * reach : 2]
    if (middle > 0.8 * white).mean() < _LEAST_PAPER:
        return False
    return len(cv2.aruco.ArucoDetector(DICTIONARY).detectMarkers(small)[0]) >= 2 * LEAST_MARKERS
