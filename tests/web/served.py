"""A console in this process, on a free loopback port, with the simulated camera."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from playwright.sync_api import sync_playwright

from rig.station.running import Devices
from rig.web.dependencies import Site
from rig.web.listening import listening
from rig.web.server import serving
from tests.kit import wait_for

WHOLE_BROWSERS = ("chromium", "chromium-browser")
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--autoplay-policy=document-user-activation-required",
]


@dataclass
class Served:
    behind: Site
    url: str
    http: httpx.Client

    @property
    def console(self):
        return self.behind.console

    @property
    def access(self):
        return self.behind.access

    @property
    def study(self):
        return self.console.running.study._folder

    @property
    def station(self):
        return self.console.running.station

    @property
    def practice(self):
        return self.console.running.practice

    def wait_until(self, state):
        wait_for(lambda: self.console.view().state == state)

    def shoot(self, box, mishap=None, press=None):
        """Put the box in and press. Returns its capture, once the simulated hands have moved on."""
        taken = []
        self.station.after_capture.append(taken.append)
        self.practice.put(box, mishap)
        self.wait_until("ready")
        press() if press else self.http.post("/api/trigger").raise_for_status()
        wait_for(lambda: taken)
        self.station.after_capture.remove(taken.append)
        return taken[0]

    def finished(self, kind):
        def job():
            latest = self.http.get(f"/api/jobs/{kind}").json()
            return latest["state"] != "running" and latest

        return wait_for(job)


@contextmanager
def served(study, host="127.0.0.1", port=0, camera="sim"):
    with (
        listening(host, port) as listener,
        serving(study.root, Devices(camera), listener, study.clock) as behind,
        httpx.Client(base_url=listener.address.url, timeout=60, trust_env=False) as http,
    ):
        site = Served(behind, listener.address.url, http)
        site.wait_until("ready")
        yield site


@contextmanager
def chromium(programs=WHOLE_BROWSERS):
    program = next(filter(None, map(shutil.which, programs)), None)
    assert program, f"Install Chromium: sudo apt install {programs[0]}"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
