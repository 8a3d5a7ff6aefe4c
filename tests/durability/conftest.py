from functools import cache

import pytest

from rig.simulator import darkroom
from rig.station import backups, tethered
from tests.durability.bench import Conveyor

# Every test meets the same boxes in turn. The darkroom makes each file unique afterwards.
photograph_once = cache(darkroom.photograph)


@pytest.fixture
def brisk(monkeypatch):
    monkeypatch.setattr(tethered, "IDLE_CHECK_S", 0.1)
    monkeypatch.setattr(backups, "LOOK_EVERY_S", 0.1)


@pytest.fixture
def body(brisk, monkeypatch):
    monkeypatch.setattr(darkroom, "photograph", photograph_once)
    body = Conveyor()
    yield body
    body.close()
