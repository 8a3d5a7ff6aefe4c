"""CPU time from an 18 MP file to its plants' traits, beside PlantCV.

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
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from PIL import Image

from rig.base.child import ONE_THREAD, Child
from rig.protocol.settings import Settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.finding import find_plants
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER

PLANTCV = "plantcv==4.11.3"
PLANTCV_PYTHON = "/usr/bin/python3"  # the SciPy that it pins has no build for ours
REPEATS = 5
SETTINGS = Settings()
TRAYS = (Tray(33, "Charlock", 5), Tray(49, "Black-grass", 12), Tray(1, "Maize", 23))


def install_plantcv(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([PLANTCV_PYTHON, "-m", "venv", folder], check=True)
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
    def pillow():
        Image.open(photo).load()

    def plants():
        return find_plants(decode_rgb(photo.read_bytes()), SETTINGS).plants

    peer = [python, "-P", Path(__file__).with_name("plantcv_peer.py"), photo, str(REPEATS)]
    theirs = json.loads(subprocess.check_output(peer, env=os.environ | ONE_THREAD))
    floor_s, ours_s, peer_s = cpu_s(pillow), cpu_s(plants), theirs["traits_s"]
    print(f"{photo.stem}: {ours_s:.2f} s, {ours_s / floor_s:.1f} times Pillow's decoding")
    print(
        f"  {peer_s / ours_s:.0f} times as fast as PlantCV; worker {worker_peak_mb(photo):.0f} MB"
    )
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
