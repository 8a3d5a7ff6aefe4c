"""The real driver on a simulated body that runs in the test's process, where it can be watched."""

import io
import time

import exifread
import pytest

from rig.protocol.problems import Effect, Fault
from rig.protocol.settings import OpticsSettings, Settings
from rig.simulator.body import Body
from rig.simulator.models import EOS_600D

SMALL = Settings(optics=OpticsSettings(image_width_px=648, image_height_px=432))
SET_PROPERTY, PRESS, RELEASE, RAISE_FLASH, GET_OBJECT = 0x9110, 0x9128, 0x9129, 0x9131, 0x1009
OPEN_SESSION = 0x1002


class WatchedBody(Body):
    def __init__(self, model=EOS_600D):
        self.heard = []
        self.meddle = lambda operation, arguments: None  # may return a Reply of its own
        super().__init__(SMALL, model)

    def answer(self, operation, arguments, data):
        self.heard.append((operation, arguments, data))
        return self.meddle(operation, arguments) or super().answer(operation, arguments, data)

    def finish_shots(self):
        for exposure in list(self._exposures):
            exposure.jpeg.result()

    def count(self, operation):
        return sum(heard[0] == operation for heard in self.heard)

    def written(self):
        return [int.from_bytes(d[4:8], "little") for op, _, d in self.heard if op == SET_PROPERTY]


def refusal(action):
    """The problems of the Fault that `action` raises, by code."""
    with pytest.raises(Fault) as raised:
        action()
    assert all(problem.effect is Effect.STOPS for problem in raised.value.problems)
    return {problem.code: problem.message for problem in raised.value.problems}


def tags(file):
    return exifread.process_file(io.BytesIO(file.data), details=False)


def exposure(file):
    """ISO, shutter, f-number and whether the flash fired."""
    names = ("ISOSpeedRatings", "ExposureTime", "FNumber", "Flash")
    found = tags(file)
    iso, shutter, f_number, flash = (found[f"EXIF {name}"].values[0] for name in names)
    return iso, str(shutter), float(f_number), bool(flash & 1)


PROTOCOL = (100, "1/60", 7.1, True)


def collected(camera, count=1):
    """Do as an idle station does until `count` shots have come."""
    shots = []
    until = time.monotonic() + 30
    while len(shots) < count and time.monotonic() < until:
        camera.prepare()
        shots += camera.collect()
    return shots


def names(shots):
    return [[file.name for file in shot] for shot in shots]
