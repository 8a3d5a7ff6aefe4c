import gc
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from rig.cli.main import NEW_OBJECTS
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


def pytest_configure(config):
    gc.set_threshold(NEW_OBJECTS)
    # Hypothesis looks for its generator among live objects once, and a station freezes those.
    given(strategies.none())(lambda _: None)()
    stack = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(warm.serving())


def pytest_collection_modifyitems(items):
    """The longest files first, so that no core idles at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("durability", "web"))


@pytest.fixture
def cold(monkeypatch):
    """Each process is a new interpreter, and a child of the one that started it."""
    monkeypatch.delenv(warm.ADDRESS)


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
