import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from rig.study.intake.inspector import Inspector
from tests import warm
from tests.kit import TravellingClock, make_study

os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # a job's child unpickles our clock
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _warm_processes():
    with warm.serving():
        yield


@pytest.fixture
def cold(monkeypatch):
    """Each process is a new interpreter, and a child of the one that started it."""
    monkeypatch.setattr(warm, "server", None)


@pytest.fixture(scope="session")
def inspector():
    inspector = Inspector()
    yield inspector
    inspector.close()


@pytest.fixture
def clock():
    return TravellingClock()


@pytest.fixture
def study(tmp_path, clock):
    with make_study(tmp_path / "study", clock) as study:
        yield study
