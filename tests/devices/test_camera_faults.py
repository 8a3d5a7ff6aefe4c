import os
import random
import signal
import tempfile
import threading
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from rig.devices.camera.types import Deadlines
from rig.protocol.problems import Fault
from rig.simulator import body as simulated
from rig.simulator import card
from rig.simulator.body import STATUS_CHANGED
from rig.simulator.faults import BodyFault
from rig.simulator.ptpip import Reply, ResponseCode, u32
from rig.simulator.scene import Scene, Tray
from tests.devices.camera_bench import (
    GET_OBJECT,
    OPEN_SESSION,
    PRESS,
    PROTOCOL,
    RELEASE,
    collected,
    exposure,
    names,
    refusal,
)

IMPATIENT = Deadlines(file_s=1.5)
HALF_PRESS, SECOND_STAGE, FULL_PRESS = 1, 2, 3


@pytest.fixture
def impatient(connect):
    camera = connect(IMPATIENT)
    camera.prepare()
    camera.collect()
    while True:  # on a loaded machine, the first render may outlast the short deadline
        try:
            camera.shoot()
            return camera
        except Fault:
            collected(camera)


def number(file):
    return int(file.name[4:8])


def wait(body, hours):
    body.set_clock(datetime.now() + timedelta(hours=hours))


@pytest.mark.parametrize(
    ("fault", "code"),
    [("no_focus", "no_focus"), ("mirror_lockup", "no_focus"), ("busy", "camera_busy")],
)
def test_a_refused_press_is_tried_both_ways_and_let_go(body, camera, fault, code, monkeypatch):
    monkeypatch.setattr(simulated, "REFUSAL_S", 0.1)
    body.set_fault(fault := BodyFault(fault), True)
    assert list(refusal(camera.shoot)) == [code]
    assert {FULL_PRESS, HALF_PRESS} <= set(stages(body)) and not body._button.held
    body.set_fault(fault, False)
    assert names([camera.shoot()]) == [["IMG_0001.JPG"]]


def test_a_moment_of_busy_is_ridden_out(body, camera):
    body.meddle = lambda op, _: (
        op == PRESS and body.count(PRESS) in (1, 3) and Reply(ResponseCode.BUSY)
    )
    assert names([camera.shoot()]) == [["IMG_0001.JPG"]]


def test_a_charging_flash_is_waited_for(body, connect):
    camera = connect(Deadlines())
    body.set_fault(BodyFault.FLASH_CHARGING, True)
    assert [number(camera.shoot()[0]) for _ in range(2)] == [1, 2]
    assert set(stages(body)) == {FULL_PRESS}


def test_slow_focusing_and_slow_refusals_are_no_hang(body, connect, monkeypatch):
    """At a tenth of the real times, which add up to more than one deadline."""
    for name in ("SLOW_FOCUS_S", "SLOW_REFUSAL_S"):
        monkeypatch.setattr(simulated, name, getattr(simulated, name) / 10)
    camera = connect(Deadlines(press_s=Deadlines.press_s / 8, refusals_s=0))
    body.set_fault(BodyFault.SLOW_FOCUS, True)
    body.set_fault(BodyFault.NO_FOCUS, True)
    assert list(refusal(camera.shoot)) == ["no_focus"]
    body.set_fault(BodyFault.NO_FOCUS, False)
    assert exposure(camera.shoot()[0]) == PROTOCOL


def stages(body):
    return [arguments[0] for operation, arguments, _ in body.heard if operation == PRESS]


def test_the_release_is_the_librarys_recipe_or_else_its_own_capture(body, camera):
    camera.shoot()
    assert stages(body) == [FULL_PRESS]
    body.set_fault(BodyFault.ONLY_TWO_STAGES, True)
    assert number(camera.shoot()[0]) == 2
    body.heard.clear()
    assert number(camera.shoot()[0]) == 3
    assert stages(body) == [HALF_PRESS, SECOND_STAGE]


def test_a_release_that_is_acknowledged_and_ignored_is_not_tried_again(body, connect):
    body.meddle = lambda op, arguments: (op, arguments[:1]) == (PRESS, (FULL_PRESS,)) and Reply()
    camera = connect(IMPATIENT)
    assert list(refusal(camera.shoot)) == ["no_file"]
    assert number(camera.shoot()[0]) == 1


def test_a_body_that_never_reports_a_shot_as_done(body, camera, monkeypatch):
    def begin_only(operation, arguments):
        if (operation, arguments[:1]) == (PRESS, (FULL_PRESS,)):
            tell(STATUS_CHANGED, u32(1))

    tell, body.meddle = body._tell, begin_only
    monkeypatch.setattr(body, "_tell", lambda e, data: e == STATUS_CHANGED or tell(e, data))
    assert [number(camera.shoot()[0]) for _ in range(2)] == [1, 2]


def test_a_card_that_fills_during_the_countdown_is_not_called_no_focus(body, camera):
    body.set_fault(BodyFault.CARD_FULL, True)
    assert list(refusal(camera.shoot)) == ["card_full"]


def test_raw_and_jpeg_stay_together(body, camera):
    body.set_fault(BodyFault.RAW_AND_JPEG, True)
    camera.prepare()
    jpeg, raw = camera.shoot()
    assert (jpeg.name, exposure(jpeg)) == ("IMG_0001.JPG", PROTOCOL)
    assert (raw.name, raw.data[8:10]) == ("IMG_0001.CR2", b"CR")
    body.press_shutter()
    assert names(collected(camera)) == [["IMG_0002.JPG", "IMG_0002.CR2"]]


def test_own_button_shots_are_collected_once_and_never_returned_by_shoot(body, camera):
    camera.shoot()
    for _ in range(6):
        body.press_shutter()
    assert number(camera.shoot()[0]) == 8
    assert [number(shot[0]) for shot in collected(camera, 6)] == [2, 3, 4, 5, 6, 7]
    camera.reset()
    camera.prepare()
    assert camera.collect() == []


@pytest.mark.parametrize("stage", [HALF_PRESS, SECOND_STAGE, FULL_PRESS])
def test_own_button_during_a_press_is_never_taken_for_it(body, camera, stage):
    body.set_fault(BodyFault.ONLY_TWO_STAGES, stage != FULL_PRESS)
    camera.shoot()

    def interfere(operation, arguments):
        if (operation, arguments[:1]) == (PRESS, (stage,)):
            body.press_shutter()
            body.finish_shots()

    body.meddle = interfere
    try:
        returned = [number(camera.shoot()[0])]
        assert returned == [3]
    except Fault as fault:
        assert fault.problems[0].code == "two_shots"
        returned = []
    others = [number(shot[0]) for shot in collected(camera, 2 - len(returned))]
    assert others + returned == [2, 3]


def test_photos_from_before_the_station_stay_on_the_card(body, connect):
    first = connect()
    first.shoot()
    first.close()
    second = connect()
    assert second.prepare().warnings == () and second.collect() == []


def test_a_crowded_card_is_not_looked_through_and_still_gives_what_is_owed(body, connect):
    body.fill_card(9000)
    camera = connect(Deadlines(connect_s=5))
    camera.prepare()
    camera.reset()
    body.press_shutter()
    body.finish_shots()
    assert names(collected(camera)) == [["IMG_9001.JPG"]]


def test_names_that_come_again_after_formatting_are_new_photos(body, connect):
    body.fill_card(100)
    camera = connect()
    camera.prepare()
    camera.reset()
    body._card = card.Card(datetime.now())
    body.press_shutter()
    body.finish_shots()
    assert names(collected(camera)) == [["IMG_0001.JPG"]]
    assert number(camera.shoot()[0]) == 2


def test_a_missing_card_costs_one_new_session_however_long_it_takes(body, camera):
    body.set_fault(BodyFault.CARD_MISSING, True)
    for _ in range(3):
        refusal(camera.prepare)
    body.set_fault(BodyFault.CARD_MISSING, False)
    assert number(camera.shoot()[0]) == 1 and body.count(OPEN_SESSION) == 2


def test_no_file(body, impatient):
    body.set_fault(BodyFault.NO_FILE, True)
    assert list(refusal(impatient.shoot)) == ["no_file"]
    body.set_fault(BodyFault.NO_FILE, False)
    assert exposure(impatient.shoot()[0]) == PROTOCOL
    assert impatient.collect() == []


def test_a_late_file_is_collected(body, impatient):
    body.set_fault(BodyFault.LATE_FILE, True)
    assert list(refusal(impatient.shoot)) == ["no_file"]
    impatient.prepare()
    body.set_fault(BodyFault.LATE_FILE, False)
    ((late,),) = collected(impatient)
    assert number(impatient.shoot()[0]) == number(late) + 1


def test_a_late_file_is_not_taken_for_the_next_press(body, impatient):
    body.set_fault(BodyFault.LATE_FILE, True)
    refusal(impatient.shoot)
    wait(body, hours=15 / 3600)  # as long as the default deadline
    assert list(refusal(impatient.shoot)) == ["no_file"]  # though the first press's file came
    assert len(collected(impatient)) == 1


def test_a_pulled_cable_loses_no_photo(body, camera):
    body.set_fault(BodyFault.CABLE_PULLED, True)
    assert list(refusal(camera.shoot)) == ["camera_lost"]
    assert list(refusal(camera.prepare)) == ["camera_missing"]
    assert camera.collect() == []
    body.set_fault(BodyFault.CABLE_PULLED, False)
    ((saved,),) = collected(camera)
    assert (number(saved), saved.data[-2:], exposure(saved)) == (1, b"\xff\xd9", PROTOCOL)
    assert number(camera.shoot()[0]) == 2


def test_a_session_shot_without_the_cable_is_left_for_import(body, camera):
    camera.shoot()
    body.set_fault(BodyFault.SWITCHED_OFF, True)
    refusal(camera.prepare)
    body.set_fault(BodyFault.SWITCHED_OFF, False)
    wait(body, hours=24)
    body.press_shutter()
    body.press_shutter()
    body.finish_shots()
    (warning,) = camera.prepare().warnings
    assert warning.code == "photos_on_card" and "2 new photos" in warning.message
    assert camera.collect() == []


def test_an_unreadable_file_is_given_up_with_a_warning(body, camera):
    body.meddle = lambda op, _: op == GET_OBJECT and Reply(ResponseCode.NO_SUCH_OBJECT)
    refusal(camera.shoot)
    for _ in range(2):
        camera.prepare()
        assert camera.collect() == []
    assert [warning.code for warning in camera.prepare().warnings] == ["photos_on_card"]
    body.meddle = lambda *_: None
    assert number(camera.shoot()[0]) == 2


def test_switched_off(body, camera):
    body.set_fault(BodyFault.SWITCHED_OFF, True)
    assert list(refusal(camera.prepare)) == ["camera_lost"]  # though the library has it all cached
    assert list(refusal(camera.prepare)) == ["camera_missing"]
    body.set_fault(BodyFault.SWITCHED_OFF, False)
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_a_hang_twice_asks_for_a_power_cycle(body, camera):
    for code in ("camera_hung", "camera_power_cycle"):
        body.set_fault(BodyFault.HANG, True)
        assert list(refusal(camera.shoot)) == [code]
        body.set_fault(BodyFault.HANG, False)
        camera.prepare()
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_a_driver_stuck_in_the_library_is_killed_at_the_deadline(connect):
    camera = connect(Deadlines(call_s=1))
    camera.prepare()
    stuck = camera.driver_pid
    os.kill(stuck, signal.SIGSTOP)
    assert list(refusal(camera.prepare)) == ["camera_hung"]
    assert not Path(f"/proc/{stuck}").exists()
    assert exposure(camera.shoot()[0]) == PROTOCOL


@pytest.mark.parametrize("during", [RELEASE, GET_OBJECT], ids=["release", "transfer"])
def test_a_crashed_driver_loses_no_photo(body, camera, during):
    body.meddle = lambda op, _: op == during and os.kill(camera.driver_pid, signal.SIGKILL)
    assert list(refusal(camera.shoot)) == ["camera_driver_crashed"]
    body.meddle = lambda *_: None
    assert names(collected(camera)) == [["IMG_0001.JPG"]]
    assert number(camera.shoot()[0]) == 2 and len(body.releases()) == 2


def test_a_driver_that_died_while_idle_is_replaced(cold, camera):
    os.kill(camera.driver_pid, signal.SIGKILL)
    os.waitid(os.P_PID, camera.driver_pid, os.WEXITED | os.WNOWAIT)
    assert list(refusal(camera.prepare)) == ["camera_driver_crashed"]
    assert exposure(camera.shoot()[0]) == PROTOCOL


def test_no_room_for_temporary_files(connect, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    assert list(refusal(connect().prepare)) == ["camera_no_scratch"]


def test_a_new_folder_on_the_card(camera, monkeypatch):
    monkeypatch.setattr(card, "FILES_IN_FOLDER", 2)
    shots = [camera.shoot()[0] for _ in range(5)]
    assert [number(shot) for shot in shots] == [1, 2, 1, 2, 1]
    assert len({shot.data for shot in shots}) == 5


def test_every_photo_arrives_exactly_once_and_nothing_piles_up(body, camera):
    chance = random.Random(1)
    breakers = [BodyFault.CABLE_PULLED, BodyFault.SWITCHED_OFF, BodyFault.DIAL_TURNED]
    body.place(Scene(Tray(1)))
    got, taken = camera.shoot(), 1
    held = len(os.listdir("/proc/self/fd")), threading.active_count()  # noqa: PTH208
    for _ in range(100):
        if chance.random() < 0.2:
            body.press_shutter()
            taken += 1
        fault = chance.choice(breakers) if chance.random() < 0.1 else None
        if fault:
            body.set_fault(fault, True)
            refusal(lambda: (camera.prepare(), camera.shoot()))
            taken += fault is BodyFault.CABLE_PULLED
            body.set_fault(fault, False)
        camera.prepare()
        got += camera.shoot()
        taken += 1
        assert number(got[-1]) == taken
        got += [shot[0] for shot in camera.collect()]
    assert sorted(map(number, got)) == list(range(1, taken + 1))
    assert len({file.data for file in got}) == taken
    now = len(os.listdir("/proc/self/fd")), threading.active_count()  # noqa: PTH208
    assert now[0] <= held[0] and now[1] <= held[1]
