"""What many tests need: small studies, photos, a clock that travels, and the command line."""

import json
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from unittest.mock import patch

import httpx

from rig.base.clock import Clock
from rig.protocol.facts import BoxView, Exif, PhotoFacts, Symbol
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import changed_settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.study import creation
from rig.study.db.connection import connect
from rig.study.db.migrations import upgrade
from rig.study.db.models import DatedBy, Origin
from rig.study.intake.record import record
from rig.study.photos.originals import Arrival, store_original
from rig.study.plans.file import aarhus_plan
from tests import warm

MONDAY = datetime(2026, 3, 2, 8, tzinfo=UTC)
SMALL = changed_settings(
    Settings(),
    {
        "study": {"timezone": "Europe/Copenhagen"},
        "camera": {"delay_s": 0.1},
        "optics": {"image_width_px": 1728, "image_height_px": 1152},
    },
    "tests",
)
RIG = [sys.executable, "-m", "rig"]


class TravellingClock(Clock):
    """Runs like a real clock, from wherever it is sent."""

    def __init__(self, start=MONDAY):
        self._wall_shift = start - datetime.now(UTC)
        self._monotonic_shift = 0.0

    def now(self):
        return super().now() + self._wall_shift

    def monotonic(self):
        return super().monotonic() + self._monotonic_shift

    def wait(self, **span):
        self.jump(**span)
        self._monotonic_shift += timedelta(**span).total_seconds()

    def wait_until(self, moment):
        self.wait(seconds=(moment - self.now()).total_seconds())

    def jump(self, **span):
        """Set the wall clock, as a person or NTP would."""
        self._wall_shift += timedelta(**span)


def make_study(root, clock=None, *, practice=True, plan=None, **changes):
    settings = changed_settings(SMALL, changes, "tests")
    with patch.object(creation, "upgrade", _copy_schema):
        return creation.create_study(
            root, settings, plan or aarhus_plan(), practice=practice, clock=clock
        )


def _copy_schema(engine):
    Path(engine.url.database).write_bytes(_migrated_database())


@cache
def _migrated_database():
    """The migrations are half the cost of a study, and always give the same empty file."""
    with NamedTemporaryFile() as file:
        engine = connect(Path(file.name))
        upgrade(engine)
        engine.dispose()
        return file.read()


@cache
def frame(box, *, at=datetime(2026, 3, 2, 8, 30), label="aarhus", code="1000", shot=(), **scene):
    """A small simulated JPEG. `shot` is pairs that change what the camera did."""
    tray = None if box is None else Tray(box, label=label, study_code=code)
    return photograph(Scene(tray, **scene), Shot(at, **dict(shot)), SMALL)


def good_facts(*texts, **changes):
    corners = ((0, 0), (9, 0), (9, 7), (0, 7))
    facts = PhotoFacts(
        width_px=1728,
        height_px=1152,
        exif=Exif(None, 100, 1 / 60, 7.1, 50, True, "Canon EOS 600D", "1", "EF50mm"),
        symbols=tuple(Symbol(str(text), True, True) for text in texts),
        zbar_available=True,
        rig_empty=False,
        box=BoxView(corners, corners, False, 3.55),
        blur_mm=0.1,
        white_level=160,
    )
    return replace(facts, **changes)


def add_capture(study, *labels, scanned_box=None, **changes):
    """A live capture with these labels in view, for tests of the record: nothing is decoded."""
    arrival = Arrival(study.clock.now(), Origin.PEDAL, DatedBy.COMPUTER)
    original = store_original(study, study.settings.study, uuid.uuid4().bytes, ".jpg", arrival)
    facts = good_facts(*labels, **changes)
    return record(study, study.settings, original, facts, scanned_box=scanned_box)


def codes(subject):
    return [problem.code for problem in subject.problems]


def wait_for(condition, timeout_s=60):
    """Asks less often as the wait grows, since asking takes the cores from the work."""
    started = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - started
        assert waited_s < timeout_s, "timed out"
        time.sleep(min(0.01 + waited_s / 20, 0.1))
    return value


def rig(*arguments, code=0, **options):
    """Run the real command, and return how it ended."""
    done = warm.run([*RIG, *map(str, arguments)], **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def rig_json(*arguments, **options):
    return json.loads(rig(*arguments, "--json", **options).stdout)


@contextmanager
def ready_station(*command, **options):
    line = [*map(str, command), "--port", "0", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, **options) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                wait_for(lambda: client.get("/api/status").json()["state"] == "ready")
                client.pid = process.pid
                yield client
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
