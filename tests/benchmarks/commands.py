"""Whole commands against their floors: start-up, import on two cores, and export.

python -m tests.benchmarks.commands [FOLDER_THAT_KEEPS_THE_CARDS]
"""

import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.protocol.state import State
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from tests.benchmarks.cards import FULL, give_label_code, make_cards
from tests.kit import RIG, rig

STARTS, ROUNDS = 15, 3


def seconds(*line, cores=None):
    pin = cores and (lambda: os.sched_setaffinity(0, cores))
    start = time.perf_counter()
    subprocess.run(list(map(str, line)), capture_output=True, preexec_fn=pin)
    return time.perf_counter() - start


def start_up():
    lines = {
        "bare": (sys.executable, "-c", "import typer, pydantic"),
        "rig --help": (*RIG, "--help"),
        "rig optics": (*RIG, "optics"),
    }
    rounds = [[seconds(*line) for line in lines.values()] for _ in range(STARTS)]
    bare, *ours = map(statistics.median, zip(*rounds, strict=True))
    for name, taken in zip(list(lines)[1:], ours, strict=True):
        print(f"{name}: {taken * 1000:.0f} ms (at most 500), {taken / bare:.2f}x the imports")


def import_on_cores(study, cards):
    taken = []
    for count in (1, 2):
        shutil.rmtree(study, ignore_errors=True)
        give_label_code(study)
        rig("init", study, "--practice")
        cores = sorted(os.sched_getaffinity(0))[:count]
        taken.append(seconds(*RIG, "-C", study, "import", cards, cores=cores))
    print(
        f"rig import: {taken[0]:.1f} s on one core, "
        f"{taken[0] / taken[1]:.2f}x as fast on two (at least 1.7)"
    )


def copy_and_hash(files, folder):
    folder.mkdir()
    start = time.perf_counter()
    for file in files:
        hashlib.sha256(data := file.read_bytes()).hexdigest()
        (folder / file.name).write_bytes(data)
    cached = time.perf_counter() - start
    os.sync()
    return cached, time.perf_counter() - start


def export_trays(root, out):
    with StudyFolder(root) as study:
        files = [root / photo.path for photo in list_captures(study, state=State.ACCEPTED)]
    rounds = []
    for _ in range(ROUNDS):
        os.sync()
        floors = copy_and_hash(files, out)
        shutil.rmtree(out)
        line = ("export", out, "--parts", "fullimages", "--omit-unsettled")
        rounds.append((*floors, seconds(*RIG, "-C", root, *line)))
        assert len(list(out.glob("Fullimages/*/*.jpg"))) == len(files)
        shutil.rmtree(out)
    cached, synced, ours = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"rig export of {len(files)} tray photos: {ours:.1f} s = {ours / cached:.2f}x copying and "
        f"hashing them (at most 1.5), and {ours / synced:.2f}x that with a sync"
    )


def main():
    start_up()
    with TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch) / FULL.name
        make_cards(folder, FULL)
        import_on_cores(Path(scratch, "study"), folder / "cards")
        export_trays(Path(scratch, "study"), Path(scratch, "out"))


if __name__ == "__main__":
    main()
