"""The real `rig serve`, `rig demo` and `rig doctor`, as processes."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from rig.study.locks import exclusively
from rig.study.photos.captures import list_captures
from rig.web.sections import NAVIGATION
from tests.kit import RIG, make_study, rig, rig_json, wait_for
from tests.web.hands import sees

SIMULATED = ("serve", "--camera", "sim", "--port", "0")
HIDE_ZBAR = """
import ctypes.util
find = ctypes.util.find_library
ctypes.util.find_library = lambda name: None if name == "zbar" else find(name)
"""


class Process:
    def __init__(self, popen):
        self.popen = popen
        self.printed = popen.stdout.readline()
        self.url = re.search(r"http://\S+", self.printed)[0]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def status(self):
        return self.http.get("/api/status").json()

    def wait_until(self, state):
        wait_for(lambda: self.status()["state"] == state)

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        printed, complaints = self.popen.communicate(timeout=60)
        assert self.popen.returncode == 0, complaints
        assert "Traceback" not in complaints
        return self.printed + printed + complaints


@contextmanager
def started(*arguments, **environment):
    with subprocess.Popen(
        [*RIG, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    ) as popen:
        try:
            with closing((process := Process(popen)).http):
                yield process
        finally:
            popen.kill()


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path / "study", camera={"delay_s": 1.5}) as study:
        yield study


def test_a_stop_in_the_countdown_finishes_the_shot(study):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0rig-test-{os.getpid()}")
        systemd.settimeout(60)
        arguments = ("-C", study.root, *SIMULATED, "--host", "0.0.0.0")
        with started(*arguments, NOTIFY_SOCKET=f"@rig-test-{os.getpid()}") as station:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            station.wait_until("ready")
            keys = [link.split("=")[1] for link in station.http.get("/api/access").json().values()]
            station.http.get("/", params={"key": keys[0]})

            findings = rig_json("-C", study.root, "doctor")["findings"]
            assert "600D" in next(f["detail"] for f in findings if f["part"] == "camera")
            same_port = ("serve", "--port", httpx.URL(station.url).port)
            assert "already running" in rig("-C", study.root, *same_port, code=1).stderr

            with station.http.stream("GET", "/api/events") as stream:
                station.http.post("/api/trigger").raise_for_status()
                log = station.stop()
                assert b'"result":"accepted"' in stream.read()
    assert [capture.state for capture in list_captures(study)] == ["accepted"]
    assert not any(key in log for key in keys)


def test_a_failed_start_explains_itself_and_recovers(study, page):
    def set_schema(version):
        with closing(sqlite3.connect(aside)) as database, database:
            database.execute("UPDATE alembic_version SET version_num = ?", [version])

    def explains(code, words):
        wait_for(lambda: [p["code"] for p in station.status()["problems"]] == [code])
        page.get_by_text(words).wait_for()

    study.close()
    good, sound = study.settings_file.read_text(), study.database.read_bytes()
    aside = study.database.rename(study.root / "aside")
    study.settings_file.write_text(good.replace("iso = 100", "isso = 100"))
    with started("-C", study.root, *SIMULATED) as station:
        assert page.goto(station.url).status == 503
        explains("bad_settings", "camera.isso is not a setting")
        assert station.http.post("/api/trigger").status_code == 409
        study.settings_file.write_text(good)
        explains("database_missing", "is missing")
        set_schema("9999")
        aside.replace(study.database)
        explains("database_newer", "newer")
        for contents, code in ((b"rubbish" * 999, "database_damaged"), (sound, None)):
            aside.write_bytes(contents)
            aside.replace(study.database)
            if code:
                explains(code, "damaged")
        sees(page, "Ready")
        log = station.stop(signal.SIGINT)
    assert "camera.isso" in log
    assert "has started" in log


def test_the_demo_works_without_libzbar_and_leaves_nothing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(HIDE_ZBAR)
    (scratch := tmp_path / "scratch").mkdir()
    environment = {"PYTHONPATH": str(tmp_path), "TMPDIR": str(scratch)}
    with started("demo", "--port", 0, "--no-browser", **environment) as demo:
        demo.wait_until("ready")
        assert "apt install libzbar" in demo.status()["problems"][0]["message"]
        study = demo.http.get("/api/study").json()
        assert all(study[name] for name in ("due", "overdue", "missed_days", "to_review"))
        for path in (path for entries in NAVIGATION.values() for path, _, _ in entries):
            assert demo.http.get(path).status_code == 200
        demo.http.post("/api/trigger")
        assert wait_for(lambda: demo.status()["outcome"])["result"] == "accepted"
        demo.stop()
    assert list(scratch.glob("rig-demo*")) == []


def test_what_cannot_be_served_is_a_clear_error(study, tmp_path):
    def complaint(folder, *arguments, code):
        done = rig("-C", folder, *arguments, code=code)
        assert "http://" not in done.stdout
        return done.stderr

    assert "not in a study" in complaint(tmp_path, *SIMULATED, code=2)
    assert "not a camera port" in complaint(study.root, "serve", "--camera", "canon", code=2)
    assert "not empty" in complaint(Path(), "demo", tmp_path, "--port", 0, code=2)
    with make_study(tmp_path / "real", practice=False) as real:
        assert "real study" in complaint(real.root, *SIMULATED, code=2)
    with exclusively(study.root, "station"):
        assert "already running" in complaint(study.root, *SIMULATED, code=1)
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is in use" in complaint(study.root, "serve", "--port", port, code=1)


def test_the_doctor_lists_a_broken_rig_toml_beside_the_other_problems(study, tmp_path):
    study.settings_file.write_text("[camera]\niso = 101\n")
    devices = ("--camera", "sim", "--trigger", tmp_path / "no-pedal")
    findings = rig_json("-C", study.root, "doctor", *devices, code=1)["findings"]
    troubled = {finding["part"]: bool(finding["problems"]) for finding in findings}
    assert troubled == {"study": True, "pedal": True, "camera": False, "libzbar": False}
