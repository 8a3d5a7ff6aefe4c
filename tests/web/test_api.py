import asyncio
import io
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
from PIL import Image

from rig.api import Study
from rig.api.uploads import Uploads
from rig.base.errors import BadInput
from rig.base.report import Report
from rig.simulator.faults import BodyFault
from rig.web.limits import MAX_BODY_BYTES, MAX_STREAMS
from tests.kit import add_capture, frame, rig_json, wait_for


def refused(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    details = response.json()
    assert set(details) == {"type", "title", "status", "detail", "problems"}
    assert details["status"] == status
    return details


def events(response):
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def test_a_bare_post_takes_a_photo_and_the_stream_tells_each_step(site):
    site.practice.put(3)
    assert site.http.get("/api/status").json()["state"] == "ready"
    states = []
    with site.http.stream("GET", "/api/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        assert site.http.post("/api/trigger").status_code == 200
        for status in (value for name, value in events(stream) if name == "status"):
            states.append(status["state"])
            if states[-2:] == ["checking", "ready"]:
                break
    assert states[:4] == ["ready", "countdown", "shooting", "checking"]
    assert (status["outcome"]["result"], status["outcome"]["capture"]["box"]) == ("accepted", 3)
    listed = site.http.get("/api/captures").json()
    assert status["outcome"]["capture"] in listed
    assert listed == rig_json("-C", site.study.root, "captures")


def test_a_press_that_is_not_taken_names_the_cause(site):
    site.practice.simulator.body.set_fault(BodyFault.DIAL_TURNED, True)
    site.wait_until("blocked")
    details = refused(site.http.post("/api/trigger"), 409)
    site.practice.simulator.body.set_fault(BodyFault.DIAL_TURNED, False)
    site.wait_until("ready")
    assert "dial" in details["detail"]
    assert details["problems"][0]["effect"] == "stops"


def test_pages_stay_live_while_the_camera_hangs(site):
    assert site.http.post("/api/practice/faults", json={"faults": ["hang"]}).status_code == 204
    site.wait_until("blocked")
    assert BodyFault.HANG.description in site.http.get("/").text
    site.http.post("/api/practice/faults", json={"faults": []})
    site.wait_until("ready")


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/corrections/mark", {"boxes": "99", "step": "sown"}, 404, "not in the plan"),
        ("/api/corrections/mark", {"boxes": "4-1", "step": "sown"}, 400, "Count upwards"),
        ("/api/corrections/mark", {"boxes": [], "step": "sown"}, 422, "boxes"),
        ("/api/corrections/mark", {"boxes": [1], "step": "sown", "day": 1}, 422, "day"),
        ("/api/corrections/exclude", {"photos": [1]}, 400, "reason"),
        ("/api/import", {"folder": "card"}, 400, "whole path"),
        ("/api/import", {"batch": "../../photos"}, 422, "batch"),
        ("/api/import", {}, 400, "Choose files"),
        ("/api/schedule/working-days", {"days": []}, 400, "Tick"),
        ("/api/nothing", {}, 404, "nothing at this address"),
        ("/api/scan", {"text": "x" * MAX_BODY_BYTES}, 413, "0.2 MB"),
    ],
)
def test_every_refusal_has_one_shape(site, path, body, status, cause):
    assert cause in refused(site.http.post(path, json=body), status)["detail"]


def test_a_body_must_state_its_length(site):
    refused(site.http.post("/api/plan", content=iter([b"box,species\n"])), 411)


def test_streams_are_limited_and_a_closed_one_frees_its_place(site):
    wait_for(lambda: not site.behind.feed.streams)
    with ExitStack() as stack:
        for _ in range(MAX_STREAMS):
            assert stack.enter_context(site.http.stream("GET", "/api/events")).status_code == 200
        refused(site.http.get("/api/events"), 429)
        assert site.http.get("/").status_code == 200
    wait_for(lambda: not site.behind.feed.streams)


@pytest.mark.parametrize("name", ["../rig.toml", "/tmp/x.jpg", "..", "", "a\0b", "é" * 150])
def test_an_upload_cannot_choose_its_place(site, name):
    refused(site.http.put("/api/uploads/batch001", params={"name": name}, content=b"x"), 400)
    assert not (Uploads(site.study).batches / "batch001").exists()


def test_uploads_are_imported_and_cleared_and_none_replaces_another(site):
    def upload(photo):
        return site.http.put("/api/uploads/batch002?name==SUM(1).JPG", content=photo)

    assert upload(frame(21)).status_code == 204
    refused(upload(frame(22)), 400)
    assert site.http.post("/api/import", json={"batch": "batch002"}).status_code == 202
    assert site.finished("import")["summary"] == "1 photo imported, 0 known, 0 skipped."
    (capture,) = site.http.get("/api/captures?box=21").json()
    assert site.http.get(f"/api/captures/{capture['id']}/original").content == frame(21)
    assert not (Uploads(site.study).batches / "batch002").exists()


def test_two_uploads_of_one_name_at_once_do_not_mix(study):
    async def send(letter):
        async def chunks():
            for _ in range(3):
                yield letter * 100_000

        await Uploads(study).receive("batch003", "IMG.JPG", chunks())
        return letter

    async def both():
        return await asyncio.gather(send(b"a"), send(b"b"), return_exceptions=True)

    kept, turned_away = sorted(asyncio.run(both()), key=lambda end: isinstance(end, Exception))
    assert isinstance(turned_away, BadInput)
    assert "Two files are named" in str(turned_away)
    assert (Uploads(study).batches / "batch003" / "IMG.JPG").read_bytes() == kept * 300_000


def fail(name, study):
    raise BadInput(name)


def report(name, result):
    return Report(name, (name,))


def work_for_ever(study):
    try:
        while True:
            study._progress(1, 2, "Working")
            time.sleep(0.02)
    finally:
        (study.path / "tidied").touch()


def test_a_job_is_stopped_and_may_tidy_up(site):
    site.console.jobs.start("verification", work_for_ever, str)
    wait_for(lambda: site.http.get("/api/jobs/verification").json()["summary"] == "Working")
    assert "/api/jobs/verification/cancel" in site.http.get("/backup").text
    assert site.http.post("/api/verify", json={}).status_code == 409
    assert site.http.post("/api/jobs/verification/cancel").json()["state"] == "cancelled"
    assert (site.study.root / "tidied").exists()
    site.http.post("/api/verify", json={}).raise_for_status()
    assert site.finished("verification")["state"] == "done"


def test_a_file_name_that_is_not_utf8_breaks_no_page(site):
    name = os.fsdecode(b"bl\xe5.jpg")

    for task in (partial(fail, name), Study.today):
        site.console.jobs.start("verification", task, partial(report, name))
        assert site.finished("verification")["summary"] == "bl?.jpg"
        assert "bl?.jpg" in site.http.get("/backup").text


def test_a_job_that_fails_says_why(site, tmp_path):
    site.http.post("/api/import", json={"folder": str(tmp_path)})
    job = site.finished("import")
    assert job["state"] == "failed"
    assert "no photos" in job["summary"]


def test_previews_are_kept_and_a_decoder_that_dies_harms_nothing(site):
    def image(capture, size="small"):
        return site.http.get(f"/api/captures/{capture.id}/image?size={size}")

    good, garbage, deadly = site.shoot(30), add_capture(site.study, 31), site.shoot(32)
    assert Image.open(io.BytesIO(image(good).content)).size == (480, 320)
    assert len(list(site.study.derived.glob(f"previews/{good.sha256}*"))) == 1
    assert refused(image(garbage), 409)["problems"][0]["code"] == "no_preview"

    maker = site.console.running.previews._maker
    os.kill(maker.pid, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as browser:
        waiting = browser.submit(image, deadly)
        wait_for(lambda: is_busy(maker))
        assert site.shoot(33).state == "accepted"  # a stuck preview delays no verdict
        os.kill(maker.pid, signal.SIGKILL)
        refused(waiting.result(), 409)
    assert Image.open(io.BytesIO(image(good, "medium").content)).width == 1280


def is_busy(child):
    if free := child._turn.acquire(blocking=False):
        child._turn.release()
    return not free


def test_a_broken_rig_toml_blocks_the_station_until_it_is_mended(site):
    good = site.study.settings_file.read_text()
    site.study.settings_file.write_text(good.replace("iso = 100", "iso = 101"))
    site.wait_until("blocked")
    page = site.http.get("/boxes", headers={"Accept": "text/html"})
    details = refused(site.http.get("/api/boxes"), 503)
    site.study.settings_file.write_text(good)
    site.wait_until("ready")
    assert page.status_code == 503
    assert "camera.iso" in page.text
    assert "camera.iso" in details["detail"]
