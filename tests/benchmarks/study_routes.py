"""The endpoints and pages of the `study` benchmark, on the study that its commands left."""

import statistics
import threading
import time
from contextlib import contextmanager
from importlib import import_module

from rig.web.sections import SECTIONS
from tests.benchmarks.busy import memory_mb
from tests.kit import RIG, ready_station, wait_for

ROUTES = {
    (method, route.path)
    for section in SECTIONS
    for route in import_module(f"rig.web.sections.{section}").router.routes
    for method in route.methods
}
READINGS = 5
QUERIES = {"/api/captures/{photo}/square": {"left": 300, "top": 200, "side": 200}}
BATCH = "benchmark1"


class Routes:
    def __init__(self, api, note):
        self.api, self.note, self.timed = api, note, set()

    def seconds(self, method, route, names=None, refusal=None, **options):
        path = route.replace(":path", "").format_map(names or {})
        start = time.perf_counter()
        with self.api.stream(method, path, follow_redirects=True, **options) as answer:
            assert answer.is_success or answer.status_code == refusal, (path, answer.read())
            for _ in answer.iter_raw():
                if route == "/api/events":
                    break
        self.timed.add((method, route))
        return time.perf_counter() - start

    def post(self, route, refusal=None, **body):
        self.note(f"POST {route}", self.seconds("POST", route, refusal=refusal, json=body))

    def send(self, method, route, data, **query):
        seconds = self.seconds(method, route, {"batch": BATCH}, content=data, params=query)
        self.note(f"{method} {route}", seconds)

    def job(self, route, kind, remark="until done", **body):
        """Until the job that it starts is done."""
        start = time.perf_counter()
        self.seconds("POST", route, json=body)
        while (job := self.api.get(f"/api/jobs/{kind}").json())["state"] == "running":
            time.sleep(0.02 + (time.perf_counter() - start) / 100)
        assert job["state"] != "failed", job
        self.note(f"POST {route}, {remark}", time.perf_counter() - start)

    def undo(self):
        self.post("/api/corrections/undo", entry=self.api.get("/api/history").json()[0]["id"])

    @contextmanager
    def noting_memory(self, name):
        readings, done = [], threading.Event()

        def watch():
            while not readings or not done.wait(0.2):
                readings.append(memory_mb(self.api.pid))

        (watcher := threading.Thread(target=watch)).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
        own, whole = map(max, zip(*readings, strict=True))
        self.note(f"the station, {name}", None, own)
        self.note(f"the station and its children, {name}", None, whole)


def time_routes(work, size, note):
    with ready_station(*RIG, "-C", work / "study", "serve", "--camera", "sim") as api:
        routes, boxes = Routes(api, note), f"1-{56 * size.times}"
        wait_for(lambda: not api.get("/api/plants").json()["pending"])
        with routes.noting_memory("exporting"):
            routes.job("/api/export", "export", folder=str(work / "draft"))
        routes.post("/api/export/preview")
        routes.job("/api/export/verify", "release-check", folder=str(work / "draft"))
        few = {"version": "2.0", "boxes": f"1-{2 * size.times}"}
        routes.job("/api/export", "export", "a version of a few boxes", **few)
        routes.job("/api/export/again", "export", version="2.0", zipped=True)
        routes.post(
            "/api/setup/trial", photo=api.get("/api/captures?state=accepted").json()[0]["id"]
        )
        with routes.noting_memory("serving every page"):
            _read(routes)
        _correct(routes, work, boxes, photos=f"1-{len(api.get('/api/captures').json())}")
        _set_up(routes, work)
        with routes.noting_memory("backing up"):
            routes.job("/api/backup/destination", "backup", folder=str(work / "backup"))
        routes.job("/api/backup", "backup")
        routes.job("/api/verify", "verification")
        routes.job("/api/import", "import", folder=str(work.parent / "cards"))
        _shoot(routes)
        routes.post("/api/setup/adopt")
        routes.post("/api/audit")  # `rig audit` has timed the rest
        cancel = "/api/jobs/{kind}/cancel"
        note(f"POST {cancel}", routes.seconds("POST", cancel, {"kind": "audit"}))
    assert routes.timed == ROUTES, f"Time every route: {ROUTES ^ routes.timed}"


def _read(routes):
    """Each right after a change, and of a photo that has no preview yet, so nothing is cached."""
    api = routes.api
    photos = [c["id"] for c in api.get("/api/captures?box=33&state=accepted").json()]
    suspects = api.get("/api/audit").json()["report"]["boxes"]
    assert suspects, "The audit missed the exchanged boxes, so it has no picture to time."
    names = {
        "number": 33,
        "plant": 1,
        "kind": "export",
        "name": api.get("/api/exports").json()[0]["name"],
        "file": "Fullimages.zip",
        "picture": suspects[0]["own"][0]["picture"],
    }
    for route in sorted(path for method, path in ROUTES if method == "GET"):
        times = []
        for photo in photos[-READINGS:]:
            api.post("/api/corrections/note", json={"text": "A change."}).raise_for_status()
            these = names | {"photo": photo}
            times.append(routes.seconds("GET", route, these, params=QUERIES.get(route)))
        routes.note(f"GET {route}", statistics.median(times))
    routes.post("/api/export/remove", name=names["name"])


def _correct(routes, work, boxes, photos):
    routes.send("PUT", "/api/uploads/{batch}", (work / "target.jpg").read_bytes(), name="a.jpg")
    photo = routes.api.get("/api/captures?box=33&state=accepted").json()[-1]["id"]
    pixels = [{"x": 10 * n, "y": 7 * n, "plant": n % 2 == 0} for n in range(40)]
    for action, body in {
        "calibrate": {"batch": BATCH},
        "plant": {"photo": photo, "plant": 1, "mark": "stray_weed"},
        "outline": {"photo": photo, "tool": "paint", "points": [[300, 200], [320, 220]]},
        "mark": {"boxes": boxes, "step": "lost"},
        "species": {"boxes": boxes, "species": "Oat"},
        "exchange": {"box": 21, "other_box": 37},
        "relabelled": {"boxes": [21]},
        "refile": {"box": 21, "other_box": 37, "both_ways": True},
        "file": {"photos": [photo], "box": 29},
        "redate": {"photos": [photo], "taken_at": "2026-10-30"},
        "choose": {"photo": photo},
        "trust": {"photos": [photo]},
        "distrust": {"photos": [photo]},
        "baseline": {"photo": photo},
        "note": {"text": "Benchmark"},
    }.items():
        routes.post(f"/api/corrections/{action}", **body)
        routes.undo()
    for action in ("exclude", "restore", "accept"):
        routes.post(f"/api/corrections/{action}", photos=[photo], why="Benchmark")
    routes.post("/api/corrections/confirm", photos=photos)
    routes.post("/api/pixels/draw", photo=photo)
    routes.post("/api/pixels/pick", photo=photo, x=300, y=200)
    routes.post("/api/setup/soil", photo=photo)
    routes.post("/api/corrections/pixels", photo=photo, pixels=pixels)
    routes.post("/api/corrections/forget-pixels")


def _set_up(routes, work):
    for route in ("/api/plan/preview", "/api/plan"):
        routes.send("POST", route, (work.parent / "plan.csv").read_bytes())
    for route in ("/api/method", "/api/corrections/method"):
        routes.post(route, method="default")
    routes.post("/api/settings", changes={"study": {"name": "Benchmark"}})
    routes.post("/api/schedule/days-off", first_day="2026-12-24")
    routes.post("/api/schedule/working-days", days=["Mon", "Wed", "Fri"])
    routes.post("/api/session/operator", name="Nobody")
    routes.post("/api/session/close", reason="Benchmark")
    routes.post("/api/access/renew", refusal=400)  # a station on loopback has no links


def _shoot(routes):
    routes.post("/api/practice/box", box=29)
    routes.post("/api/practice/faults", faults=[])
    routes.post("/api/trigger")
    routes.post("/api/scan", text="29")
    routes.post("/api/cancel")
    routes.post("/api/practice/shutter")
