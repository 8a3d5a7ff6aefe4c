"""Latency and resource use of the camera driver, against the simulated body."""

import random
import statistics
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.devices.camera.client import Camera
from rig.protocol.problems import Fault
from rig.simulator.faults import BodyFault
from rig.simulator.process import Simulator
from rig.simulator.scene import Scene, Tray
from tests.devices.camera_bench import SMALL
from tests.kit import RIG, make_study, ready_station

SHOTS = 2000
LINK_FAULTS = (BodyFault.CABLE_PULLED, BodyFault.SWITCHED_OFF)


def usage(pid):
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    megabytes = int(status["VmRSS"].split()[0]) / 1024
    return f"{megabytes:.1f} MB, {files} files, {int(status['Threads'])} threads"


def ready_s(files):
    """From starting `rig serve` until it would take a press."""
    with closing(Simulator(SMALL)) as simulator, TemporaryDirectory() as folder:
        simulator.body.fill_card(files)
        make_study(Path(folder)).close()
        started = time.monotonic()
        with ready_station(*RIG, "-C", folder, "serve", "--camera", simulator.port):
            return time.monotonic() - started


def crowded_card():
    runs = [(ready_s(0), ready_s(9000)) for _ in range(5)]
    empty, crowded = map(statistics.median, zip(*runs, strict=True))
    print(f"ready: {empty:.2f} s; {crowded:.2f} s with 9,000 files: {crowded / empty:.2f} times")


def many_shots():
    chance = random.Random(0)
    checks, commands, shots = [], [], []
    with (
        closing(Simulator(SMALL)) as simulator,
        closing(Camera(simulator.port, SMALL.camera)) as camera,
    ):
        body = simulator.body
        body.place(Scene(Tray(1)))
        for count in range(1, SHOTS + 1):
            if chance.random() < 0.05:
                fault = chance.choice(LINK_FAULTS)
                body.set_fault(fault, True)
                with suppress(Fault):
                    camera.shoot()
                body.set_fault(fault, False)
            started = time.monotonic()
            camera.prepare()
            prepared = time.monotonic()
            camera.shoot()
            shots.append(time.monotonic() - prepared)
            checks.append(prepared - started)
            commands.append(body.releases()[-1] - prepared)
            camera.collect()
            if count in (100, SHOTS // 2, SHOTS):
                pids = {"station": "self", "driver": camera.driver_pid, "body": simulator.pid}
                print(count, *(f"{name}: {usage(pid)}" for name, pid in pids.items()), sep=" | ")
    for name, seconds in (("prepare", checks), ("shutter command", commands), ("shoot", shots)):
        median, worst = statistics.median(seconds), max(seconds)
        print(f"{name}: median {median * 1000:.1f} ms, worst {worst * 1000:.1f} ms")


if __name__ == "__main__":
    crowded_card()
    many_shots()
