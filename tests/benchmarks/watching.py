"""A watched folder under slow, renamed and repeated writes and kills; and its time to a verdict."""

import hashlib
import random
import statistics
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import api
from rig.protocol.settings import Settings
from rig.simulator.darkroom import UNDATED, stamped
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.station.running import running_station
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from tests.kit import RIG, frame, make_study, wait_for
from tests.station.writers import write_somehow

CASES, WRITERS_AT_ONCE, SHOTS = 200, 2, 7


def photos(undated, count):
    return [stamped(undated, datetime.now() - timedelta(seconds=n)) for n in range(count)]


def exactly_once(root):
    (folder := root / "tether").mkdir()
    study = make_study(root / "study")
    written, done, kills = photos(frame(1, at=UNDATED), CASES), threading.Event(), 0

    def write_all():
        with ThreadPoolExecutor(WRITERS_AT_ONCE) as pool:
            for seed, data in enumerate(written):
                pool.submit(write_somehow, folder / f"{seed}.jpg", data, random.Random(seed), 0.8)
        done.set()

    def serve():
        command = [*RIG, "-C", study.root, "serve", "--camera", f"folder:{folder}", "--port", "0"]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    chance = random.Random(0)
    threading.Thread(target=write_all).start()
    while not done.is_set():
        before = len(list_captures(study))
        with serve() as station:
            wait_for(lambda known=before: done.is_set() or len(list_captures(study)) > known)
            time.sleep(chance.uniform(0, 2))
            station.kill()
        kills += 1
    with serve() as station:
        wait_for(lambda: len(list_captures(study)) >= CASES, 300)
        time.sleep(5)
        station.terminate()
    got = Counter(capture.sha256 for capture in list_captures(study))
    wanted = Counter(hashlib.sha256(data).hexdigest() for data in written)
    stored = len(list(study.photos.glob("*/*")))
    lost, extra = (wanted - got).total(), (got - wanted).total()
    print(f"{CASES} cases, {kills} kills: {lost} lost, {extra} extra, {stored} originals")


def verdict_times(root, camera, give):
    """`give` returns once the photo's last byte is there, or leaves that to the Checking phase."""
    api.init(root, practice=True)
    times, checking = [], []
    with StudyFolder(root) as study, running_station(study, api.devices(camera=camera)) as rig:
        panel, ended = rig.station.panel, {}

        def note(view):
            if view.state == "checking":
                checking.append(time.monotonic())
            if view.outcome:
                ended.setdefault(view.outcome.number, time.monotonic())

        panel.watch(note)
        for number in range(1, SHOTS + 1):
            wait_for(lambda: panel.view().state == "ready")
            time.sleep(2)
            last_byte = give(rig.station, number)
            times.append(wait_for(lambda n=number: ended.get(n)) - (last_byte or checking[-1]))
    return statistics.median(times), max(times)


def latency(root):
    (folder := root / "full-size").mkdir()
    written = photos(photograph(Scene(Tray(1)), Shot(UNDATED), Settings()), SHOTS)

    def write(_station, number):
        (folder / f"{number}.jpg").write_bytes(written[number - 1])
        return time.monotonic()

    tethered = verdict_times(root / "a", "sim", lambda station, _: station.press(Origin.HTTP))
    watched = verdict_times(root / "b", f"folder:{folder}", write)
    for name, (median, worst) in (("tethered", tethered), ("watched", watched)):
        print(f"last byte to verdict, {name}: median {median:.2f} s, worst {worst:.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        latency(Path(scratch))
        exactly_once(Path(scratch))
