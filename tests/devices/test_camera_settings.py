import subprocess
import sys
import time
from datetime import datetime, timedelta

import pytest

from rig.devices.camera import checklist, client
from rig.devices.camera.types import Widget, Widgets
from rig.protocol.settings import CameraSettings
from rig.simulator.controls import F_NUMBERS, SHUTTER_DENOMINATORS, THIRDS, Property
from rig.simulator.faults import BodyFault
from rig.simulator.ptpip import Reply, ResponseCode
from tests.devices.camera_bench import (
    OPEN_SESSION,
    PRESS,
    PROTOCOL,
    RAISE_FLASH,
    RELEASE,
    SET_PROPERTY,
    collected,
    exposure,
    refusal,
    tags,
)

ALL_SETTINGS = {
    Property.ISO,
    Property.SHUTTER,
    Property.APERTURE,
    Property.IMAGE_FORMAT,
    Property.DRIVE,
    Property.FOCUS_MODE,
    Property.WHITE_BALANCE,
    Property.PICTURE_STYLE,
    Property.COLOUR_SPACE,
    Property.BRACKETING,
}


def test_wrong_settings_are_put_right(body, connect):
    camera = connect()
    status = camera.prepare()
    (photo,) = camera.shoot()
    assert exposure(photo) == PROTOCOL
    assert tags(photo)["EXIF ExifImageWidth"].values == [648]
    assert sorted(body.written()) == sorted({*ALL_SETTINGS, Property.LIVE_VIEW_OUTPUT})  # no clock
    assert (status.model, status.battery, status.warnings) == ("Canon EOS 600D", "100%", ())
    assert status.serial == tags(photo)["EXIF BodySerialNumber"].values
    assert status.lens == tags(photo)["EXIF LensModel"].values


def test_nothing_is_written_when_nothing_changed(body, camera):
    body.heard.clear()
    camera.prepare()
    assert body.count(SET_PROPERTY) == body.count(RAISE_FLASH) == 0
    assert len(body.heard) < 10


def test_third_stops_are_set_by_value(connect):
    apertures = list(F_NUMBERS[THIRDS].values())
    for index, denominator in list(enumerate(SHUTTER_DENOMINATORS[THIRDS].values()))[::2]:
        wanted = (100 << index % 7, f"1/{denominator}", float(apertures[index % len(apertures)]))
        camera = connect(iso=wanted[0], shutter=wanted[1], aperture=wanted[2], flash=False)
        assert exposure(camera.shoot()[0]) == (*wanted, False)
        camera.close()


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (BodyFault.DIAL_TURNED, "dial_not_on_m", "dial to M"),
        (BodyFault.HALF_STOPS, "exposure_steps", "to 1/3-stop"),
        (BodyFault.HIGHLIGHT_PRIORITY, "highlight_priority", "Highlight tone priority"),
        (BodyFault.LENS_ON_MF, "lens_on_mf", "to AF"),
        (BodyFault.BATTERY_FLAT, "battery_flat", "mains adapter"),
        (BodyFault.CARD_FULL, "card_full", "empty one"),
        (BodyFault.CARD_LOCKED, "card_locked", "tab"),
        (BodyFault.CARD_MISSING, "card_missing", "card in the camera"),
    ],
)
def test_refuses_until_it_is_put_right(body, camera, fault, code, words):
    body.heard.clear()
    body.set_fault(fault, True)
    problems = refusal(camera.prepare)
    assert list(problems) == [code] and words in problems[code]
    assert list(refusal(camera.shoot)) == [code]
    camera.close()
    assert list(refusal(camera.prepare)) == [code]  # and the same from a cold start
    assert body.count(PRESS) == body.count(SET_PROPERTY) == 0
    body.set_fault(fault, False)
    camera.prepare()
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_all_problems_come_at_once(body, camera):
    for fault in ("half_stops", "highlight_priority", "lens_on_mf", "card_full"):
        body.set_fault(BodyFault(fault), True)
    expected = {"exposure_steps", "highlight_priority", "lens_on_mf", "card_full"}
    assert set(refusal(camera.prepare)) == expected


@pytest.mark.parametrize("fault", [BodyFault.BATTERY_LOW, BodyFault.CARD_NEARLY_FULL])
def test_warns_and_still_shoots(body, camera, fault):
    body.set_fault(fault, True)
    assert [warning.code for warning in camera.prepare().warnings] == [fault]
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_a_half_stop_study_asks_for_half_stops(body, connect):
    camera = connect(aperture=6.7, shutter="1/90")
    assert "to 1/2-stop" in refusal(camera.prepare)["exposure_steps"]
    body.set_fault(BodyFault.HALF_STOPS, True)
    assert exposure(camera.shoot()[0]) == (100, "1/90", 6.7, True)


def test_an_aperture_past_the_lens_blames_the_lens(connect):
    assert list(refusal(connect(aperture=32).prepare)) == ["aperture_out_of_range"]


def test_manual_focus_needs_the_lens_on_mf(body, connect):
    camera = connect(focus="manual")
    assert list(refusal(camera.prepare)) == ["lens_on_af"]
    body.set_fault(BodyFault.LENS_ON_MF, True)
    body.set_fault(BodyFault.NO_FOCUS, True)
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_refused_writes_are_named(body, connect):
    body.set_fault(BodyFault.BUSY, True)
    camera = connect()
    assert "ISO 100, 1/60 s, f/7.1" in refusal(camera.prepare)["setting_refused"]
    body.set_fault(BodyFault.BUSY, False)
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_writes_that_a_session_has_begun_to_refuse_get_one_new_session(body, connect):
    body.meddle = lambda op, _: op == SET_PROPERTY and Reply(ResponseCode.NO_SUCH_PROPERTY)
    camera = connect()
    for _ in range(4):
        assert "setting_refused" in refusal(camera.prepare)
    assert body.count(OPEN_SESSION) == 2


def test_back_button_focus_is_read_from_the_photo(body, camera):
    for on, codes in ((True, ["back_button_focus"]), (False, [])):
        body.set_fault(BodyFault.BACK_BUTTON_FOCUS, on)
        camera.shoot()
        warnings = camera.prepare().warnings
        assert [warning.code for warning in warnings] == codes
        assert all("C.Fn 9" in warning.message for warning in warnings)


def test_an_owners_text_that_is_no_utf_8_does_no_harm(camera):
    assert camera.panel.widgets["copyright"].value == ""
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_an_ignored_setting_shows_in_exif_and_reset_writes_everything(body, camera):
    body.set_fault(BodyFault.SETTING_IGNORED, True)
    camera.prepare()
    assert exposure(camera.shoot()[0]) == (100, "1/60", 5.6, True)
    body.set_fault(BodyFault.SETTING_IGNORED, False)
    camera.reset()
    body.heard.clear()
    camera.prepare()
    assert set(body.written()) == ALL_SETTINGS and body.count(RAISE_FLASH) == 1
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_a_flash_stuck_down_shows_in_exif(body, camera):
    body.set_fault(BodyFault.FLASH_DOWN, True)
    assert exposure(camera.shoot()[0]) == (100, "1/60", 7.1, False)


def test_a_body_that_rejects_flash_and_release_commands_still_connects(body, connect):
    body.meddle = lambda op, _: op in (RAISE_FLASH, RELEASE) and Reply(ResponseCode.UNSUPPORTED)
    assert connect().prepare().warnings == ()


def test_the_users_language_and_gphoto_settings_play_no_part(
    body, connect, monkeypatch, tmp_path, cold
):
    files = [tmp_path / ".gphoto/settings", tmp_path / "gphoto/settings"]
    for file in files:
        file.parent.mkdir()
        file.write_text("ptp2=capturetarget=sdram\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("LANGUAGE", "de")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    (photo,) = connect().shoot()
    assert (photo.name, exposure(photo)) == ("IMG_0001.JPG", PROTOCOL)
    assert {file.read_text() for file in files} == {"ptp2=capturetarget=sdram\n"}


def test_camera_time_is_what_exif_would_say(body, connect, monkeypatch, cold):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    camera = connect()
    skipped_by_summer_time = datetime(2027, 3, 28, 2, 30)
    for set_to in (skipped_by_summer_time, datetime(2000, 1, 1)):
        started = time.monotonic()
        body.set_clock(set_to)
        first = camera.prepare().camera_time
        stamp = tags(camera.shoot()[0])["EXIF DateTimeOriginal"].values
        second = camera.prepare().camera_time
        latest = set_to + timedelta(seconds=time.monotonic() - started)
        assert set_to <= first < second <= latest
        assert set_to <= datetime.strptime(stamp, "%Y:%m:%d %H:%M:%S") <= latest


def test_an_old_session_is_renewed_without_losing_a_shot(body, camera, monkeypatch):
    old = camera.driver_pid
    body.press_shutter()
    monkeypatch.setattr(client, "RENEW_AFTER_S", 0)
    camera.prepare()
    monkeypatch.undo()
    assert camera.driver_pid != old and len(collected(camera)) == 1


@pytest.mark.parametrize(
    ("levels", "code"),
    [(("100%", "Low"), "battery_low"), (("0%", "Low"), "battery_flat"), (("Unknown value",), None)],
)
def test_battery_levels_need_not_be_numbers(levels, code):
    widgets = {"autoexposuremode": Widget("P"), "cameramodel": Widget("Canon EOS Kiss X5")}
    found = checklist.problems(CameraSettings(), Widgets(widgets, levels, True, False))
    assert {problem.code for problem in found} == {"dial_not_on_m", code} - {None}


def test_an_old_library_is_named():
    widgets = dict.fromkeys(checklist.NEEDED_WIDGETS, Widget("None", ("Press Half", "Immediate")))
    assert checklist.unsupported(Widgets(widgets, (), True, False)).code == "camera_library_old"


def test_the_parent_never_loads_libgphoto2(body):
    script = (
        "import sys; from rig.devices.camera.client import Camera, CameraSettings\n"
        "assert Camera(sys.argv[1], CameraSettings()).shoot() and 'gphoto2' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, body.port()]).returncode == 0
