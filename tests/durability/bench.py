"""A whole station on a simulated body that remembers what it photographed."""

import hashlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

from rig.devices.camera.types import Deadlines
from rig.protocol.settings_checks import changed_settings
from rig.simulator.body import Body
from rig.simulator.scene import Scene, Tray
from rig.station.panel import Phase, Result
from rig.station.running import Devices, running_station
from rig.station.tethered import TetheredStation
from rig.study.db.models import Origin
from rig.study.photos.captures import list_captures
from rig.study.safety.verify import verify
from tests.kit import SMALL, codes, make_study, wait_for

TINY_CHANGES = {"optics": {"image_width_px": 864, "image_height_px": 576}, "camera": {"delay_s": 0}}
TINY = changed_settings(SMALL, TINY_CHANGES, "tests")
SHORT = Deadlines(connect_s=20, call_s=5, press_s=5, refusals_s=0.5, file_s=2, transfer_s=5)


def tiny_study(root, clock=None, **changes):
    return make_study(root, clock, **TINY_CHANGES, **changes)


class Conveyor(Body):
    """Has the next box under it at every shot, so that a photo of another press shows."""

    def __init__(self):
        super().__init__(TINY)
        self._fired = []
        self._hashed = []

    def _fire(self):
        box = (len(self._hashed) + len(self._fired)) % 56 + 1
        self.place(Scene(Tray(box)))
        waiting = len(self._exposures)
        fired = super()._fire()
        if len(self._exposures) > waiting:
            self._fired.append((self._exposures[-1].jpeg, box))
        return fired

    def shots(self, first=0):
        """The hash and the box of each photo, in the order taken."""
        with self._lock:
            self._hashed += [(sha256(jpeg.result()), box) for jpeg, box in self._fired]
            self._fired.clear()
            return self._hashed[first:]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@dataclass
class Bench:
    station: TetheredStation
    body: Conveyor

    @property
    def view(self):
        return self.station.panel.view()

    @property
    def driver_pid(self):
        return self.station._camera.driver_pid

    @property
    def decoder_pid(self):
        return self.station._inspector._child.pid

    def until(self, condition, within_s=60):
        """The first view that meets the condition, however briefly it stands."""
        seen = SimpleQueue()
        unwatch = self.station.panel.watch(lambda view: condition(view) and seen.put(view))
        try:
            return seen.get(timeout=within_s)
        except Empty:
            raise AssertionError(f"after {within_s} s: {self.view}") from None
        finally:
            unwatch()

    def ready(self):
        return self.until(lambda view: view.state is Phase.READY)

    def settled(self):
        """Ready, and through a whole check since the cause went."""
        for _ in range(2):
            beat = self.station.heartbeat
            wait_for(lambda beat=beat: self.station.heartbeat != beat)
        self.ready()

    def shows(self, code, within_s=60):
        return self.until(lambda view: code in codes(view), within_s)

    def press(self, within_s=60):
        """How the press ended. The camera's own photos may be announced meanwhile."""
        outcomes, before = [], self.view.outcome

        def note(view):
            new = view.outcome if view.outcome is not before else None
            if new and not (new.capture and new.capture.origin is Origin.CAMERA):
                outcomes.append(new)

        unwatch = self.station.panel.watch(note)
        try:
            self.station.press(Origin.PEDAL)
            self.until(lambda _: outcomes, within_s)
        finally:
            unwatch()
        return outcomes[0]

    def press_for_a_good_photo(self):
        """Accepted means that its EXIF shows the study's settings."""
        self.ready()
        outcome = self.press()
        assert outcome.result is Result.ACCEPTED, outcome
        assert [(outcome.capture.sha256, outcome.capture.box)] == self.body.shots(-1)
        return outcome.capture

    def lost_nothing(self):
        study, taken = self.station.study, dict(self.body.shots())
        wait_for(lambda: len(list_captures(study)) >= len(taken))
        captures = list_captures(study)
        assert sorted(capture.sha256 for capture in captures) == sorted(taken)
        assert all(capture.box in (taken[capture.sha256], None) for capture in captures)
        assert verify(study).flaws == []


@contextmanager
def bench_on(study, body, **devices):
    with running_station(study, Devices(camera=body.port(), **devices), SHORT) as rig:
        yield Bench(rig.station, body)


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False
