"""Every command, endpoint and page on a whole study, from `rig init` to a scored release.

python -m tests.benchmarks.study FOLDER [full] [small] [tenfold]

The cards are drawn once into FOLDER. `full` is the paper's study at 18 MP, and needs 15 GB. `small`
is the same with 1.1 MP frames, and `tenfold` is ten times `small`.
"""

import os
import shutil
import sys
from datetime import datetime
from pathlib import Path

from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Target, Tray
from tests.benchmarks.cards import FULL, SMALL, TENFOLD, make_cards
from tests.benchmarks.study_commands import time_commands
from tests.benchmarks.study_routes import time_routes


def run_study(folder, size):
    """By name: seconds, and megabytes at the peak. Either may be None."""
    make_cards(folder, size)
    shutil.rmtree(work := folder / "work", ignore_errors=True)
    work.mkdir()
    target = photograph(
        Scene(Tray(1), target=Target()), Shot(datetime(2026, 9, 1, 9)), size.settings
    )
    (work / "target.jpg").write_bytes(target)
    figures = {}

    def note(name, seconds, megabytes=None):
        figures[name] = seconds, megabytes
        print(f"  {size.name}, {name}: {in_words(seconds, megabytes)}", file=sys.stderr, flush=True)

    time_commands(work, size, note)
    time_routes(work, size, note)
    shutil.rmtree(work)
    os.sync()
    return figures


def in_words(seconds, megabytes):
    taken = seconds and (f"{seconds:.3g} s" if seconds >= 0.3 else f"{seconds * 1000:.3g} ms")
    return ", ".join(filter(None, (taken, megabytes and f"{megabytes:.0f} MB")))


def main():
    folder, *names = sys.argv[1:]
    sizes = [size for size in (FULL, SMALL, TENFOLD) if size.name in names or not names]
    results = {size.name: run_study(Path(folder).resolve() / size.name, size) for size in sizes}
    print(f"| | {' | '.join(results)} | tenfold / small |\n{'|---' * (len(results) + 2)}|")
    for name in results[sizes[0].name]:
        cells = [in_words(*figures[name]) for figures in results.values()]
        small, large = (results.get(size.name, {}).get(name, (0,))[0] for size in (SMALL, TENFOLD))
        ratio = f"{large / small:.1f}" if small and large else ""
        print(f"| {name} | {' | '.join(cells)} | {ratio} |")


if __name__ == "__main__":
    main()
