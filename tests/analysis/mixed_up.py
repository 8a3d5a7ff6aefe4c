"""A small study in which two boxes were swapped at sowing."""

import shutil
from functools import cache

from rig.analysis.measurements import measure_study
from rig.simulator.scene import Scene, Tray
from rig.study.plans.file import PlannedBox
from tests.analysis.series import Moment, take_in
from tests.kit import TravellingClock, make_study

ODD_NAME = """Kale <i id=planted>{{7*7}}</i>"""
SOWN = {
    **dict.fromkeys(range(1, 5), "Charlock"),
    **dict.fromkeys(range(5, 9), "Common wheat"),
    9: "Cleavers",
}
SWAPPED = {1: "Common wheat", 5: "Charlock"}
NEVER_PHOTOGRAPHED = 10
HALF_SIZE = {"image_width_px": 1296, "image_height_px": 864}


def copy_of_mixed_up(tmp_path_factory):
    original = _mixed_up(tmp_path_factory.getbasetemp())
    return shutil.copytree(original, tmp_path_factory.mktemp("mixed-up") / "study")


@cache
def _mixed_up(folder):
    planned = SOWN | {NEVER_PHOTOGRAPHED: "Maize"}
    plan = [PlannedBox(box, name.replace("Charlock", ODD_NAME)) for box, name in planned.items()]
    trays = [Tray(box, species, 5) for box, species in (SOWN | SWAPPED).items()]
    with make_study(folder / "swapped", TravellingClock(), plan=plan, optics=HALF_SIZE) as study:
        take_in(study, [Moment(0, Scene(tray)) for tray in trays], folder / "swapped-card")
        measure_study(study)
    return study.root
