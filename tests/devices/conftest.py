import pytest

from rig.devices.camera.client import Camera
from rig.devices.camera.types import Deadlines
from rig.protocol.settings import CameraSettings
from tests.devices.camera_bench import WatchedBody


@pytest.fixture
def body():
    body = WatchedBody()
    yield body
    body.close()


@pytest.fixture
def connect(body):
    cameras = []

    def connect(deadlines=None, **wanted):
        cameras.append(Camera(body.port(), CameraSettings(**wanted), deadlines or Deadlines()))
        return cameras[-1]

    yield connect
    for camera in cameras:
        camera.close()


@pytest.fixture
def camera(connect):
    camera = connect()
    camera.prepare()
    return camera
