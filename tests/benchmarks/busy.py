"""The verdict and the station's memory in the paper's study, while other work runs.

python -m tests.benchmarks.busy [FOLDER_THAT_KEEPS_THE_CARDS]
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.cards import FULL, give_label_code, make_cards
from tests.benchmarks.station import percentile_95, timed_ms, write_and_sync
from tests.benchmarks.verdict import floor
from tests.kit import RIG, ready_station, rig, wait_for

SHOTS, FREE_BOX = 12, 29  # its species never came up, so it has no photo to measure


def verdict_ms(station, box):
    """From the photo's arrival to its verdict, as the event stream tells them."""
    station.post("/api/practice/box", json={"box": box}).raise_for_status()
    wait_for(lambda: station.get("/api/status").json()["state"] == "ready")
    with station.stream("GET", "/api/events") as events:
        station.post("/api/trigger").raise_for_status()
        arrived = None
        for line in events.iter_lines():
            if line.startswith("data: {"):
                if json.loads(line.removeprefix("data: "))["state"] == "checking":
                    arrived = arrived or time.perf_counter()
                elif arrived:
                    return (time.perf_counter() - arrived) * 1000
    raise AssertionError("The station stopped.")


def memory_mb(pid):
    """Of the station alone and with its children, shared pages counted once."""
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if int(fields[1]) == pid:
                children.append((int(fields[19]), int(stat.parent.name), _pss_mb(stat.parent.name)))
    _simulator, *others = sorted(children)  # it is started first, and a real rig has none
    return _pss_mb(pid), _pss_mb(pid) + sum(megabytes for *_, megabytes in others)


def _pss_mb(pid):
    found = re.search(r"^Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    return int(found[1]) / 1024 if found else 0


def budget_ms(cards, scratch):
    frames = [path.read_bytes() for path in sorted(cards.glob("*/*.JPG"))[::40]]
    decode = statistics.median(timed_ms(floor, data) for data in frames)
    synced = [timed_ms(write_and_sync, scratch / str(n), data) for n, data in enumerate(frames)]
    return 3 * decode + statistics.median(synced)


def shoot_during(station, name, budget, begin=lambda: None, running=lambda: True):
    times, memory = [], []
    while len(times) < SHOTS:
        begin()
        while len(times) < SHOTS and running():
            ms = verdict_ms(station, FREE_BOX)
            memory.append(memory_mb(station.pid))
            times += [ms] * running()
    slow = percentile_95(times)
    own, whole = map(max, zip(*memory, strict=True))
    print(
        f"{name}: verdict median {statistics.median(times):.0f} ms, p95 {slow:.0f} ms = "
        f"{slow / budget:.2f} of the budget; station {own:.0f} MB, with children {whole:.0f} MB"
    )


def main():
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folder, study = Path(sys.argv[1] if sys.argv[1:] else name) / FULL.name, scratch / "study"
        make_cards(folder, FULL)
        give_label_code(study)
        rig("init", study, "--practice", "--plan", folder / "plan.csv", "--anyway")
        subprocess.run([*RIG, "-C", study, "import", folder / "cards"], capture_output=True)
        os.sync()
        budget = budget_ms(folder / "cards", scratch)
        print(
            f"Budget: {budget:.0f} ms, 3x the floor and a write and sync. At most 1 idle, else 2."
        )
        with ready_station(*RIG, "-C", study, "serve", "--camera", "sim") as station:

            def job_runs(kind):
                return lambda: station.get(f"/api/jobs/{kind}").json()["state"] == "running"

            def back_up():
                earlier = list(scratch.glob("backup-*"))
                order = {"folder": str(scratch / f"backup-{time.time_ns()}"), "new": True}
                station.post("/api/backup/destination", json=order).raise_for_status()
                for folder in earlier:
                    shutil.rmtree(folder, ignore_errors=True)

            def export():
                station.post("/api/export", json={"omit_unsettled": True}).raise_for_status()

            shoot_during(station, "Measuring", budget)
            rig("-C", study, "measure")
            shoot_during(station, "Idle", budget)
            shoot_during(station, "Backup", budget, back_up, job_runs("backup"))
            wait_for(lambda: not job_runs("backup")(), 600)
            shoot_during(station, "Export", budget, export, job_runs("export"))


if __name__ == "__main__":
    main()
