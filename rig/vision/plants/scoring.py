"""How well a mask agrees with the true one."""

from dataclasses import dataclass

import numpy as np

from rig.base.errors import BadInput
from rig.vision.plants.types import Mask


@dataclass(frozen=True)
class MaskScore:
    iou: float
    f1: float


def score_mask(found: Mask, true: Mask) -> MaskScore:
    """Non-zero is plant. Two empty masks agree fully."""
    if found.shape != true.shape:
        sizes = [f"{mask.shape[1]} × {mask.shape[0]}" for mask in (true, found)]
        raise BadInput(f"The mask is {sizes[0]} but the photo is {sizes[1]}. Draw it at full size.")
    shared = int(np.count_nonzero(np.logical_and(found, true)))
    total = int(np.count_nonzero(found) + np.count_nonzero(true))
    return (
        MaskScore(shared / (total - shared), 2 * shared / total) if total else MaskScore(1.0, 1.0)
    )
