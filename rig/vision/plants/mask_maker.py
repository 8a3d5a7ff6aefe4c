"""What runs inside a child process when files are segmented."""

from dataclasses import dataclass

import numpy as np

from rig.base.errors import BadInput
from rig.protocol.problems import Fault, Problem
from rig.protocol.settings import Settings
from rig.vision.checks.colour import NO_PLANT, picture_fault
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.finding import find_plants
from rig.vision.plants.masks import posterior_levels
from rig.vision.plants.photo import decode_mask, prepare
from rig.vision.plants.scoring import MaskScore, score_mask
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import PlantMap


@dataclass(frozen=True)
class MaskMaker:
    settings: Settings
    segmenter: Segmenter

    def segment(
        self, photo: bytes, true: bytes | None
    ) -> tuple[PlantMap, bytes, MaskScore | None, Problem | None]:
        """The plants, their mask as a PNG, its score against the true mask, and what is amiss."""
        problem = picture_fault(rgb := decode_rgb(photo))
        found = find_plants(rgb, self.settings, self.segmenter)
        mask = found.mask
        try:
            score = None if true is None else score_mask(mask, decode_mask(true))
        except Fault as fault:
            raise BadInput("Its mask is damaged or no picture. Save it again as PNG.") from fault
        png = encode_png(mask.view(np.uint8) * np.uint8(255))
        return found, png, score, problem or (None if found.plants else NO_PLANT)

    def posterior_png(self, photo: bytes) -> bytes:
        rgb = prepare(decode_rgb(photo), self.settings).rgb
        return encode_png(posterior_levels(rgb, self.segmenter.bayes))
