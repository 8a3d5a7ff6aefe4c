"""CPU time from an 18 MP file to its mask and to its plants' traits, beside PlantCV.

python -m tests.benchmarks.plantcv_comparison [--venv DIR] [PHOTO...]

PlantCV needs another OpenCV wheel than ours, so it is installed in an environment of its own.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
import venv
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from rig.base.child import ONE_THREAD, Child
from rig.protocol.settings import Settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.masks import plant_mask
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER

PLANTCV = "plantcv==4.11.3"
REPEATS = 5
SETTINGS = Settings()
TRAYS = (Tray(33, "Charlock", 5), Tray(49, "Black-grass", 12), Tray(1, "Maize", 23))


def install_plantcv(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-qq", PLANTCV], check=True)
    return python


def simulated(tray: Tray, folder: Path) -> Path:
    path = folder / f"{tray.species}, day {tray.age_days}.jpg"
    path.write_bytes(photograph(Scene(tray), Shot(datetime(2027, 3, 1)), SETTINGS))
    return path


def cpu_s(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def worker_peak_mb(photo: Path) -> float:
    """Of a child process such as `rig segment` runs on each core."""
    recipe = ("rig.vision.plants.mask_maker:MaskMaker", SETTINGS, DEFAULT_SEGMENTER)
    with closing(Child(*recipe, env=ONE_THREAD)) as child:
        child.within(300).segment(photo.read_bytes(), None)
        status = Path(f"/proc/{child.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6


def report(photo: Path, python: Path) -> None:
    def decoded():
        data = photo.read_bytes()
        return decode_rgb(data)

    def plants():
        return find_plants(decode_rgb(photo.read_bytes()), SETTINGS).plants

    peer = [python, "-P", Path(__file__).with_name("plantcv_peer.py"), photo, str(REPEATS)]
    theirs = json.loads(subprocess.check_output(peer, env=os.environ | ONE_THREAD))
    mask_s = cpu_s(lambda: plant_mask(decoded(), px_per_mm=SETTINGS.optics.px_per_mm))
    print(f"{photo.stem}: decoding {cpu_s(decoded):.3f} s, worker {worker_peak_mb(photo):.0f} MB")
    for name, ours in (("mask", mask_s), ("traits", cpu_s(plants))):
        peer_s = theirs[f"{name}_s"]
        print(f"  {name:6} {ours:.3f} s, PlantCV {peer_s:.2f} s: {peer_s / ours:.1f}x")
    print(f"  {len(plants())} plants, PlantCV {theirs['objects']} objects", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--venv", type=Path, default=Path.home() / ".cache/seedling-rig/plantcv")
    arguments = parser.parse_args()
    python = install_plantcv(arguments.venv)
    with tempfile.TemporaryDirectory() as folder:
        for photo in [*arguments.photos, *(simulated(tray, Path(folder)) for tray in TRAYS)]:
            report(photo, python)


if __name__ == "__main__":
    main()
