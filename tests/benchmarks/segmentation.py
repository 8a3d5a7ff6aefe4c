"""How true the areas and flags are in full-size simulated frames of every species and age.

python -m tests.benchmarks.segmentation [SEED]
"""

import sys
from collections import Counter
from datetime import datetime

import numpy as np

from rig.protocol.settings import Settings
from rig.simulator.forms import FORMS
from rig.simulator.frame import photograph, truth
from rig.simulator.scene import Scene, Shot, Tray
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from tests.vision.plant_truth import compare

AGES_DAYS = (None, 2, 5, 9, 13, 18, 23)


def summary(errors: list[float]) -> str:
    sizes = np.abs(errors)
    return (
        f"{np.sum(sizes <= 0.03)} of {len(sizes)} within 3 % ({np.mean(sizes <= 0.03):.1%}), "
        f"median {np.median(sizes):.2%}, worst {max(errors, key=abs):+.1%}, "
        f"{np.sum(sizes > 0.15)} beyond 15 %"
    )


def main() -> None:
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    settings, errors, flags, in_bare_boxes = Settings(), [], Counter(), 0
    for number, species in enumerate(FORMS, 1):
        own = []
        for placement, age in enumerate(AGES_DAYS):
            scene = Scene(Tray(number, species, age, seed=seed), placement + 100 * seed)
            found = find_plants(
                decode_rgb(photograph(scene, Shot(datetime(2027, 3, 1)), settings)), settings
            )
            if age is None:
                in_bare_boxes += len(found.plants)
                continue
            comparison = compare(found, truth(scene, settings))
            own += comparison.area_errors
            flags.update(comparison.flags)
        print(f"{species:26} {summary(own)}", flush=True)
        errors += own
    print(f"{'All':26} {summary(errors)}")
    for name, several in (("Clumps", True), ("Single plants", False)):
        flagged = flags[several, True]
        print(f"{name} flagged as touching: {flagged} of {flagged + flags[several, False]}")
    print(f"Plants found in {len(FORMS)} bare boxes: {in_bare_boxes}")


if __name__ == "__main__":
    main()
