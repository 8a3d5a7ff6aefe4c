"""Simulated boxes with their masks, so that the demo and the tests get true plants too.

python -m training.simulate OUT
"""

from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import typer

from rig.protocol.settings import OpticsSettings, Settings
from rig.simulator.forms import FORMS
from rig.simulator.frame import photograph, truth
from rig.simulator.scene import Scene, Shot, Tray
from rig.vision.files.pixels import decode_rgb
from training.pictures import PLANT, Labelled

_SEED = 7000  # no test or benchmark draws with it
_FRAMES = ((1728, 1, 22), (1728, 0, 5), (3456, 1, 22), (2592, 0, 4))  # width; youngest and oldest


def main(out: Path) -> None:
    random = np.random.default_rng(_SEED)
    for number, species in enumerate(FORMS, 1):
        for turn, (width, youngest, oldest) in enumerate(_FRAMES):
            optics = OpticsSettings(image_width_px=width, image_height_px=width * 2 // 3)
            settings = Settings(optics=optics)
            tray = Tray(number, species, random.uniform(youngest, oldest), seed=_SEED + turn)
            scene = Scene(tray, _SEED + number, leaves_over_rim=4 * (turn == 2))
            rgb = decode_rgb(photograph(scene, Shot(datetime(2027, 3, 1)), settings))
            true = truth(scene, settings)
            x, y, across, down = cv2.boundingRect(np.array(true.outline, np.int32))
            box = np.s_[max(0, y - 60) : y + down + 60, max(0, x - 60) : x + across + 60]
            labels = (true.plant_ids[box] > 0) * np.uint8(PLANT)
            Labelled(rgb[box], labels).write(out, f"{number}-{turn}")


if __name__ == "__main__":
    typer.run(main)
