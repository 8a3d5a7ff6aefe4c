import io
import socket
import time
from dataclasses import replace
from datetime import datetime

import pytest
from PIL import Image

from rig.devices.camera.client import Camera
from rig.simulator import darkroom
from rig.simulator.card import KEPT_AFTER_DOWNLOAD, MOST_FILES, Card
from rig.simulator.controls import custom_functions
from rig.simulator.faults import BodyFault
from rig.simulator.frame import photograph
from rig.simulator.models import EOS_600D
from rig.simulator.process import Simulator
from rig.simulator.scene import Scene, Shot, Tray
from tests.devices.camera_bench import PROTOCOL, SMALL, collected, exposure, refusal, tags

NOON = datetime(2026, 6, 1, 12)


@pytest.fixture(scope="module")
def simulator():
    simulator = Simulator(SMALL)
    yield simulator
    simulator.close()


@pytest.fixture
def camera(simulator):
    camera = Camera(simulator.port, SMALL.camera)
    camera.prepare()
    yield camera
    camera.close()


def pixels(jpeg):
    return Image.open(io.BytesIO(jpeg)).tobytes()


def test_a_shot_shows_the_scene_placed_last(simulator, camera):
    for number in (1, 2, 3):
        simulator.body.place(Scene(Tray(number)))
    before = time.monotonic()
    (photo,) = camera.shoot()
    assert before < simulator.body.releases()[-1] < time.monotonic()
    assert pixels(photo.data) == pixels(photograph(Scene(Tray(3)), Shot(NOON), SMALL))
    assert exposure(photo) == PROTOCOL


def test_two_shots_differ_even_at_the_same_camera_time(simulator, camera):
    photos = []
    for _ in range(2):
        simulator.body.set_clock(NOON)
        photos += camera.shoot()
    assert photos[0].data != photos[1].data
    assert tags(photos[0])["EXIF DateTimeOriginal"].values.startswith("2026:06:01 12:00")


def test_its_own_button_writes_the_settings_it_really_has(simulator, camera):
    simulator.body.set_fault(BodyFault.DIAL_TURNED, True)
    assert simulator.body.faults() == {BodyFault.DIAL_TURNED}
    releases = simulator.body.releases()
    simulator.body.press_shutter()
    simulator.body.set_fault(BodyFault.DIAL_TURNED, False)
    ((photo,),) = collected(camera)
    assert exposure(photo) == (400, "1/60", 4.0, True)
    assert tags(photo)["EXIF ExposureProgram"].values != [1]
    assert simulator.body.faults() == set() and simulator.body.releases() == releases


def test_a_second_program_is_turned_away(simulator, camera):
    second = Camera(simulator.port, SMALL.camera)
    assert list(refusal(second.prepare)) == ["camera_missing"]
    assert camera.shoot()


@pytest.mark.parametrize("junk", [b"", b"GET / HTTP/1.1\r\n\r\n", b"\x08\0\0\0\x01\0\0\0"])
def test_a_stray_connection_does_no_harm(simulator, junk):
    with socket.create_connection(("127.0.0.1", int(simulator.port.split(":")[2]))) as stray:
        stray.sendall(junk)
    camera = Camera(simulator.port, SMALL.camera)
    assert camera.shoot()
    camera.close()


def test_a_placed_scene_is_rendered_once(monkeypatch):
    rendered = []

    def counting(scene, shot, settings):
        rendered.append(shot.iso)
        return photograph(scene, shot, settings)

    monkeypatch.setattr(darkroom, "photograph", counting)
    room = darkroom.Darkroom(SMALL)
    room.place(Scene(None, placement=1))
    for shot in (Shot(NOON), Shot(datetime.now()), Shot(NOON, iso=200)):
        room.expose(replace(shot, custom_functions=custom_functions(EOS_600D))).result()
    assert rendered == [100, 200]


def test_the_card_holds_a_bounded_number_of_files():
    for downloaded, most in ((True, KEPT_AFTER_DOWNLOAD + 1), (False, MOST_FILES)):
        card = Card(NOON)
        for _ in range(200):
            card.store(b"jpeg", None, NOON)[-1].downloaded = downloaded
        assert sum(bool(entry.data) for entry in card.entries.values()) == most


def test_every_fault_is_described():
    assert len({fault.description for fault in BodyFault} - {""}) == len(BodyFault)
