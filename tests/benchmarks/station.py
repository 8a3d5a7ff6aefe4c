"""The station in real time: the shutter, the verdict on a page in Chromium, and the pages.

python -m tests.benchmarks.station [SHOTS]

It runs on full-size frames, in the paper's study and in one ten times as large, in turns.
"""

import os
import statistics
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.protocol.aarhus import PLAN
from rig.protocol.settings import WEEKDAYS, Settings
from rig.protocol.settings_checks import changed_settings
from rig.protocol.state import State
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.creation import create_study
from rig.study.db.models import Capture, Origin
from rig.study.plans.file import PlannedBox
from rig.study.schedule.sessions import session_for
from tests.benchmarks.verdict import floor
from tests.kit import add_capture, wait_for
from tests.web.served import chromium, served

SIZES = (56, 560)
PAST_SESSIONS, SHOTS, PAGE_LOADS = 8, 20, 21
PAGES = ("/", "/review", "/boxes", "/boxes/1", "/overview", "/schedule", "/photos", "/history")
NOTE_VERDICTS = """() => {
  window.shownAt = null;
  const banner = document.getElementById("verdict");
  new MutationObserver(() => {
    shownAt = banner.dataset.look === "busy" ? null : (shownAt ?? Date.now());
  }).observe(banner, { attributes: true });
}"""


def grown_study(root, boxes):
    """Every box is due today. Earlier photos are rows only, which is all that a page reads."""
    settings = changed_settings(Settings(), {"schedule": {"working_days": WEEKDAYS}}, "benchmark")
    plan = [PlannedBox(n, PLAN[(n - 1) % len(PLAN) + 1].english) for n in range(1, boxes + 1)]
    study = create_study(root, settings, plan, practice=True)
    first = add_capture(study, 1, width_px=5184, height_px=3456, white_level=None)
    assert first.state is State.ACCEPTED, first
    with study.write() as db:
        db.delete(row := db.get(Capture, first.id))
        for days_ago in range(3, 3 + 2 * PAST_SESSIONS, 2):
            moment = study.clock.now() - timedelta(days_ago)
            when = {"taken_at": moment, "session": session_for(db, study, moment).day}
            for box in range(1, boxes + 1):
                name = f"{days_ago:032}{box:032}"
                own = {"id": None, "box": box, "path": name, "sha256": name}
                db.add(Capture(**dict(row) | when | own | {"rim_px_per_mm": None}))
    (root / first.path).unlink()
    return study


def timed_ms(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def write_and_sync(path, data):
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def one_shot(site, page, box, times):
    phases, station = {}, site.station
    site.practice.put(box)
    time.sleep(1)  # the simulator draws its frame, which a real camera would not ask of the CPU
    unwatch = station.panel.watch(lambda view: phases.setdefault(view.state, time.time()))
    before = station.panel.view().outcome
    delay_ends = time.monotonic() + station.settings.camera.delay_s
    station.press(Origin.PEDAL)
    time.sleep(station.settings.camera.delay_s)
    while station.panel.view().outcome is before:
        time.sleep(0.5)  # seldom, so that the measuring is not measured
    shown_ms = wait_for(lambda: page.evaluate("() => shownAt"))
    unwatch()
    capture = station.panel.view().outcome.capture
    assert capture.box in (box, None), capture  # tall maize can hide all four labels
    times["unfiled"].append(capture.box is None)
    data = (site.study.root / capture.path).read_bytes()
    times["late"].append((site.practice.simulator.body.releases()[-1] - delay_ends) * 1000)
    times["verdict"].append(shown_ms - phases["checking"] * 1000)
    time.sleep(1)  # the page fetches its photos
    times["floor"].append(timed_ms(floor, data))
    times["sync"].append(timed_ms(write_and_sync, site.study.root / f"bare-{capture.id}", data))


def get(site, path):
    site.http.get(path).raise_for_status()


def load_station_page(page, url):
    page.goto(url)
    page.wait_for_selector("#verdict:not([data-look=starting])")


def measure(shots):
    times = {size: defaultdict(list) for size in SIZES}
    with ExitStack() as stack:
        root, browser = (
            Path(stack.enter_context(TemporaryDirectory())),
            stack.enter_context(chromium()),
        )
        rigs, alone = {}, defaultdict(list)
        for size in SIZES:
            site = stack.enter_context(
                served(stack.enter_context(grown_study(root / str(size), size)))
            )
            site.station.after_capture.clear()  # or the simulator would draw during the verdict
            load_station_page(page := browser.new_page(), site.url)
            page.evaluate(NOTE_VERDICTS)
            one_shot(site, page, 1, defaultdict(list))  # warms every cache
            for shot in range(shots * (not rigs)):  # a rig has one station to a process
                one_shot(site, page, 30 + shot % 26, alone)
            rigs[size] = site, page
        for shot in range(shots):
            for size, (site, page) in rigs.items():
                one_shot(site, page, 2 + shot % 55, times[size])
        for _ in range(PAGE_LOADS):
            for size, (site, page) in rigs.items():
                times[size]["browser"].append(timed_ms(load_station_page, page, site.url))
                add_note(site.study, Author("benchmark"), "A change.", box=2)
                times[size]["changed"].append(timed_ms(load_station_page, page, site.url))
                time.sleep(0.5)
        for _, page in rigs.values():
            page.close()
        for _ in range(PAGE_LOADS):
            for size, (site, _) in rigs.items():
                add_note(site.study, Author("benchmark"), "A change.", box=2)
                times[size]["uncached"].append(timed_ms(get, site, "/"))
                time.sleep(0.3)
                for path in PAGES:
                    times[size][path].append(timed_ms(get, site, path))
    return times, alone["late"]


def percentile_95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def main():
    times, alone = measure(int(sys.argv[1]) if sys.argv[1:] else SHOTS)
    small, large = ({k: statistics.median(v) for k, v in times[size].items()} for size in SIZES)
    late = [ms for size in SIZES for ms in times[size]["late"]]
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; {len(late)} shots.")
    print(f"{sum(sum(times[size]['unfiled']) for size in SIZES)} of them showed no label.")
    for name, ms in (("one station", alone), ("two stations in one process", late)):
        print(f"Shutter after the delay's end, {name}: {min(ms):.1f} to {max(ms):.1f} ms (0 to 50)")
    for size, median in zip(SIZES, (small, large), strict=True):
        budget, slow = 3 * median["floor"] + median["sync"], percentile_95(times[size]["verdict"])
        print(
            f"{size} boxes, last byte to verdict: median {median['verdict']:.0f} ms, "
            f"p95 {slow:.0f} ms = {slow / budget:.2f} of 3 x {median['floor']:.0f} ms floor + "
            f"{median['sync']:.0f} ms write and sync (at most 1)"
        )
    print(f"Medians at {SIZES[0]} and {SIZES[1]} boxes:")
    names = {
        "verdict": "verdict (at most 1.2x)",
        "browser": "station page in Chromium (at most 1.2x)",
        "changed": "the same, at once after a change",
        "uncached": "GET / at once after a change",
    }
    for key, name in (names | {path: f"GET {path}" for path in PAGES}).items():
        print(f"  {name:42}{small[key]:7.1f}{large[key]:7.1f} ms {large[key] / small[key]:5.2f}x")


if __name__ == "__main__":
    main()
