"""The USB path, on libgphoto2's virtual camera (a Nikon). No real device is ever opened."""

import pytest
from PIL import Image

from rig.base.errors import BadInput
from rig.devices.camera.client import Camera, full_port
from rig.protocol.settings import CameraSettings
from tests.devices.camera_bench import refusal

FAILING_CALL = """
import gphoto2
class Failing(gphoto2.Camera):
    def {method}(self, *arguments):
        raise gphoto2.GPhoto2Error({error})
gphoto2.Camera = Failing
"""
DETECTING = """
import gphoto2
class Detecting(gphoto2.CameraAbilitiesList):
    def detect(self, ports):
        found = gphoto2.CameraList()
        for model, address in {}:
            found.append(model, address)
        return found
gphoto2.CameraAbilitiesList = Detecting
"""


@pytest.fixture
def usb(tmp_path, monkeypatch):
    """Opens a port with the driver. `patch` runs first in its process."""
    Image.new("RGB", (64, 48)).save(tmp_path / "photo.jpg")
    monkeypatch.setenv("VCAMERADIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cameras = []

    def usb(port="usb", patch=""):
        (tmp_path / "sitecustomize.py").write_text(patch)
        cameras.append(Camera(port, CameraSettings()))
        return cameras[-1]

    yield usb
    for camera in cameras:
        camera.close()


@pytest.mark.parametrize("port", ["usb", "usb:1,1"])
def test_a_body_without_the_settings_is_refused(usb, port):
    assert "lacks the settings" in refusal(usb(port).prepare)["camera_unsupported"]


def test_waiting_for_a_camera_starts_no_more_processes(usb):
    camera = usb("usb:009,009")
    pids = set()
    for _ in range(3):
        assert list(refusal(camera.prepare)) == ["camera_missing"]
        pids.add(camera.driver_pid)
    assert len(pids) == 1


@pytest.mark.parametrize(
    ("method", "error", "code", "words"),
    [
        ("init", -105, "camera_missing", "Switch it on"),
        ("init", -53, "camera_claimed", "gvfs"),
        ("init", -7, "camera_forbidden", "udev rule"),
        ("init", -60, "camera_claimed", "gio mount -s gphoto2"),
        ("get_config", -52, "camera_missing", "USB cable"),
        ("get_config", -7, "camera_lost", "USB cable"),
        ("get_config", -1, "camera_lost", "USB cable"),
        ("get_config", -10, "camera_hung", "stopped answering"),
        ("get_config", -110, "camera_busy", "off and on"),
    ],
)
def test_usb_errors_say_what_to_do(usb, method, error, code, words):
    camera = usb(patch=FAILING_CALL.format(method=method, error=error))
    assert words in refusal(camera.prepare)[code]
    assert camera.driver_pid is None


def test_two_canons_are_not_guessed_between(usb):
    two = [("Canon EOS 600D", "usb:001,004"), ("Canon EOS 600D", "usb:001,005")]
    assert list(refusal(usb(patch=DETECTING.format(two)).prepare)) == ["several_cameras"]


@pytest.mark.parametrize(
    "port",
    ["", "USB", "usb:1", "usb:a,b", "/dev/ttyUSB0", "ptpip:", "ptpip:127.0.0.1:0", "usb\n",
     "ptpip:127.0.0.1:70000", "ptpip:127.0.0.256", "ptpip:127..0.1", "ptpip:localhost:1"],
)  # fmt: skip
def test_a_malformed_port_is_bad_input(port):
    with pytest.raises(BadInput, match="usb:001,004"):
        Camera(port, CameraSettings())


def test_one_ptpip_port_serves_both_channels():
    assert full_port("ptpip:127.0.0.1:4000") == "ptpip:127.0.0.1:4000:4000"
