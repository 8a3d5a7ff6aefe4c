import pytest

from rig.devices.camera.client import Camera
from rig.devices.camera.types import Deadlines
from rig.protocol.settings import CameraSettings
from rig.simulator.models import EOS_600D
from tests.devices.camera_bench import WatchedBody


@pytest.fixture
def model():
    return EOS_600D


@pytest.fixture
def body(model):
    body = WatchedBody(model)
    yield body
    body.close()


@pytest.fixture
def connect(body, model):
    cameras = []

    def connect(deadlines=None, **wanted):
        settings = CameraSettings(**{"model": model.name} | wanted)
        cameras.append(Camera(body.port(), settings, deadlines or Deadlines(refusals_s=0.5)))
        return cameras[-1]

    yield connect
    for camera in cameras:
        camera.close()


@pytest.fixture
def camera(connect):
    camera = connect()
    camera.prepare()
    return camera
