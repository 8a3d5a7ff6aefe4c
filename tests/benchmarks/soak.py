"""One station through many sessions, with a fault before 5 % of the captures."""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles

from rig.base.child import Child
from rig.protocol.problems import Fault
from rig.simulator.faults import BodyFault
from rig.study.safety.backup_status import backup_status
from tests.durability.bench import bench_on, children_of, tiny_study
from tests.durability.disks import full_disk, read_only_disk
from tests.kit import TravellingClock, wait_for

FAULT_RATE = 0.05
BOXES = 56
FAULTS = (*BodyFault, "driver", "decoder", "full disk", "read-only disk")


class RemoteBody:
    """In a process of its own, so that its memory is not counted as the station's."""

    def __init__(self):
        self.child = Child("tests.durability.bench:Conveyor", env={"PYTHONPATH": sys.path[0]})

    def __getattr__(self, method):
        return getattr(self.child.within(60), method)


@contextmanager
def suffering(bench, fault):
    if isinstance(fault, BodyFault):
        bench.body.set_fault(fault, True)
        yield
        bench.body.set_fault(fault, False)
    elif fault in ("driver", "decoder"):
        os.kill(getattr(bench, f"{fault}_pid"), signal.SIGKILL)
        yield
    else:
        disk = full_disk if fault == "full disk" else read_only_disk
        with disk(bench.station.study.photos, noticed=False):
            yield


def usage(bench):
    def megabytes(pid):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 1e6

    def entries(pid, what):
        return len(list(Path(f"/proc/{pid}/{what}").iterdir()))

    pids = {"station": os.getpid(), "driver": bench.driver_pid, "decoder": bench.decoder_pid}
    return {
        **{f"{name}, MB": megabytes(pid) for name, pid in pids.items()},
        "open files, all three": sum(entries(pid, "fd") for pid in pids.values()),
        "station's threads": entries(os.getpid(), "task"),
        "child processes": len(set(children_of(os.getpid())) - {bench.body.child.pid}),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=int, default=2000)
    captures = parser.parse_args().captures
    chance, body, started = random.Random(1), RemoteBody(), time.monotonic()
    faulty = set(chance.sample(range(captures), round(captures * FAULT_RATE)))
    samples, faults, clock = [], Counter(), TravellingClock(datetime.now(UTC))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(body.child),
        tiny_study(Path(folder, "study"), clock, backup={"destination": "../backup"}) as study,
        bench_on(study, body) as bench,
    ):
        for number in range(captures):
            bench.ready()
            if number in faulty:
                fault = FAULTS[faults.total() % len(FAULTS)]
                faults[fault] += 1
                with suffering(bench, fault), suppress(Fault):
                    bench.press()
                bench.settled()
            pressed, cpu = time.monotonic(), time.process_time()
            bench.press_for_a_good_photo()
            spent = {
                "press to verdict, ms": 1000 * (time.monotonic() - pressed),
                "station's CPU for a capture, ms": 1000 * (time.process_time() - cpu),
            }
            samples.append(spent | usage(bench))
            if number % BOXES == BOXES - 1:
                clock.wait(days=1)  # the session closes, and its backup runs
                wait_for(lambda: not backup_status(study).behind)
        bench.lost_nothing()
        photos = len(body.shots())
    first, last = samples[: captures // 10], samples[-(captures // 10) :]
    print(f"{'median':34}{'first tenth':>12}{'last tenth':>12}{'ratio':>8}")
    rows = {name: [median(s[name] for s in part) for part in (first, last)] for name in samples[0]}
    cuts = [quantiles([s["press to verdict, ms"] for s in part], n=20) for part in (first, last)]
    rows["press to verdict, 5th centile"] = [cut[0] for cut in cuts]  # least moved by other work
    rows["press to verdict, 95th centile"] = [cut[-1] for cut in cuts]
    for name, (early, late) in rows.items():
        print(f"{name:34}{early:12.1f}{late:12.1f}{late / early:8.2f}")
    print(
        f"{captures} captures and {faults.total()} faults of {len(faults)} kinds in "
        f"{time.monotonic() - started:.0f} s: all {photos} photos are in the study, and verify."
    )


if __name__ == "__main__":
    main()
