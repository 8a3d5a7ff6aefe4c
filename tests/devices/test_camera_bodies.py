"""Bodies other than the 600D."""

import pytest

from rig.devices.camera import client
from rig.protocol.profiles import profile_of
from rig.simulator.controls import COMPACT_RAW_AND_LARGE_FINE, Property
from rig.simulator.faults import BodyFault
from rig.simulator.models import EOS_2000D, EOS_R50
from tests.devices.camera_bench import OPEN_SESSION, PROTOCOL, exposure, refusal, tags

mirrorless = pytest.mark.parametrize("model", [EOS_R50], ids=["R50"])


@mirrorless
def test_a_mirrorless_body_gives_a_whole_frame_and_its_cr3(body, camera):
    assert camera.prepare().warnings == ()
    assert not exposure(camera.shoot()[0])[-1]  # it takes the command, and the flash stays down
    body.lift_flash()
    jpeg, raw = camera.shoot()
    assert (exposure(jpeg), raw.name) == (PROTOCOL, "IMG_0002.CR3")
    size = [tags(jpeg)[f"EXIF ExifImage{side}"].values[0] for side in ("Width", "Length")]
    assert size == [648, 432]
    assert Property.CONTINUOUS_AF in body.written()
    assert Property.LIVE_VIEW_OUTPUT not in body.written()  # its screen stays on


@mirrorless
def test_compact_raw_is_left_as_chosen(body, connect):
    body._controls.choose(Property.IMAGE_FORMAT, COMPACT_RAW_AND_LARGE_FINE)
    assert [file.name[-3:] for file in connect().shoot()] == ["JPG", "CR3"]
    assert Property.IMAGE_FORMAT not in body.written()


@mirrorless
def test_remedies_fit_the_body(body, connect):
    body.set_fault(BodyFault.LENS_ON_MF, True)
    body.set_fault(BodyFault.HIGHLIGHT_PRIORITY, True)
    said = refusal(connect().prepare)
    assert "Focus mode" in said["lens_on_mf"] and "C.Fn" not in said["highlight_priority"]


@mirrorless
def test_a_body_that_is_not_the_studys_is_named(connect):
    (warning,) = connect(model="Canon EOS Kiss X5").prepare().warnings
    assert warning.code == "camera_model" and "R50" in warning.message


@pytest.mark.parametrize("model", [EOS_2000D], ids=["2000D"])
def test_a_body_that_can_freeze_keeps_its_session(body, camera, monkeypatch):
    monkeypatch.setattr(client, "RENEW_AFTER_S", 0)
    camera.reset()
    body.heard[:] = [heard for heard in body.heard if heard[0] == OPEN_SESSION]
    camera.shoot()
    assert body.count(OPEN_SESSION) == 1 and Property.ISO in body.written()


def test_an_unlisted_body_is_told_by_its_name():
    names = ("R8", "RP", "R", "M50", "Kiss M", "Rebel T6", "REBEL T5i", "90D", "5D Mark IV")
    found = [name for name in names if profile_of(f"Canon EOS {name}").mirrorless]
    assert found == list(names[:5])
