"""Each fault on a running station: its message in time, readiness after it, and no photo lost."""

import os
import signal
import sqlite3
import threading
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from rig.protocol.problems import Fault
from rig.protocol.state import State
from rig.simulator.faults import BodyFault
from rig.station.panel import Phase, Result
from rig.study.db import connection as database
from rig.study.db.models import Origin
from rig.study.intake import inspector
from rig.study.photos.captures import list_captures
from tests.devices.serial_cable import Cable
from tests.durability.bench import SHORT, bench_on, tiny_study
from tests.durability.disks import full_disk, read_only_database, read_only_disk
from tests.kit import TravellingClock, codes

LOADED_S = 8  # allowed on top of each limit, for a busy machine
CHECK_S = 1 + LOADED_S
GET_OBJECT = 0x1009

BLOCKING = {
    BodyFault.DIAL_TURNED: ("dial_not_on_m", CHECK_S),
    BodyFault.HALF_STOPS: ("exposure_steps", CHECK_S),
    BodyFault.HIGHLIGHT_PRIORITY: ("highlight_priority", CHECK_S),
    BodyFault.LENS_ON_MF: ("lens_on_mf", CHECK_S),
    BodyFault.BATTERY_FLAT: ("battery_flat", CHECK_S),
    BodyFault.CARD_FULL: ("card_full", CHECK_S),
    BodyFault.CARD_LOCKED: ("card_locked", CHECK_S),
    BodyFault.CARD_MISSING: ("card_missing", CHECK_S),
    BodyFault.SWITCHED_OFF: ("camera_missing", CHECK_S),
    BodyFault.HANG: ("camera_hung", SHORT.call_s + CHECK_S),
}
FAILING = {
    BodyFault.NO_FOCUS: ("no_focus", SHORT.press_s),
    BodyFault.BUSY: ("camera_busy", SHORT.press_s),
    BodyFault.NO_FILE: ("no_file", SHORT.file_s),
    BodyFault.LATE_FILE: ("no_file", SHORT.file_s),
    BodyFault.CABLE_PULLED: ("camera_lost", SHORT.transfer_s),
}
SPOILING = {
    BodyFault.SETTING_IGNORED: "wrong_aperture",
    BodyFault.FLASH_DOWN: "no_flash",
    BodyFault.BACK_BUTTON_FOCUS: "blurred",
}
WARNING = (BodyFault.BATTERY_LOW, BodyFault.CARD_NEARLY_FULL)
# Below, or in the driver's own tests: the station sees nothing new in them.
ELSEWHERE = ("raw_and_jpeg", "slow_focus", "flash_charging", "only_two_stages", "mirror_lockup")


@pytest.fixture
def study(tmp_path):
    with tiny_study(tmp_path / "study", TravellingClock(datetime.now().astimezone())) as study:
        yield study


@pytest.fixture
def bench(study, body):
    """After every test, the station must be back by itself, and hold every photo taken."""
    with bench_on(study, body) as bench:
        bench.press_for_a_good_photo()
        yield bench
        bench.press_for_a_good_photo()
        bench.lost_nothing()


def test_no_fault_of_the_body_is_left_out():
    assert {*BLOCKING, *FAILING, *SPOILING, *WARNING, *ELSEWHERE} == set(BodyFault)


@pytest.mark.parametrize("fault", BLOCKING)
def test_a_fault_that_blocks_the_station(bench, fault):
    code, within_s = BLOCKING[fault]
    bench.body.set_fault(fault, True)
    assert bench.shows(code, within_s).state is Phase.BLOCKED
    with pytest.raises(Fault):
        bench.station.press(Origin.PEDAL)
    assert bench.view.outcome.result is Result.FAILED and len(bench.body.shots()) == 1
    bench.body.set_fault(fault, False)


@pytest.mark.parametrize("fault", FAILING)
def test_a_fault_that_fails_a_press(bench, fault):
    code, within_s = FAILING[fault]
    bench.body.set_fault(fault, True)
    outcome = bench.press(within_s + LOADED_S)
    assert (outcome.result, codes(outcome)) == (Result.FAILED, [code])
    bench.body.set_fault(fault, False)
    bench.settled()


@pytest.mark.parametrize("fault", SPOILING)
def test_a_fault_that_spoils_the_photo(bench, fault):
    bench.body.set_fault(fault, True)
    outcome = bench.press()
    assert outcome.capture.state is State.REJECTED and SPOILING[fault] in codes(outcome)
    bench.body.set_fault(fault, False)
    bench.settled()


@pytest.mark.parametrize("fault", WARNING)
def test_a_fault_that_only_warns(bench, fault):
    bench.body.set_fault(fault, True)
    bench.shows(fault.value, CHECK_S)
    bench.press_for_a_good_photo()
    bench.body.set_fault(fault, False)
    bench.until(lambda view: not view.problems, CHECK_S)


def test_a_raw_file_is_kept_with_its_jpeg(bench, study):
    bench.body.set_fault(BodyFault.RAW_AND_JPEG, True)
    capture = bench.press_for_a_good_photo()
    assert (study.root / capture.path).with_suffix(".cr2").read_bytes()[8:10] == b"CR"


def test_a_late_photo_is_never_taken_for_the_next_press(bench, study):
    bench.body.set_fault(BodyFault.LATE_FILE, True)
    assert codes(bench.press()) == ["no_file"]
    bench.body.set_clock(datetime.now() + timedelta(seconds=15))  # as under the real deadline
    bench.settled()
    assert codes(bench.press()) == ["no_file"]  # though the first press's file came during it
    bench.body.set_fault(BodyFault.LATE_FILE, False)
    bench.lost_nothing()
    late = list_captures(study)[1:]
    assert [(c.box, c.state) for c in late] == [(2, State.REJECTED), (3, State.REJECTED)]
    assert all("unknown_delay" in codes(capture) for capture in late)


def test_a_driver_killed_in_mid_transfer(bench, monkeypatch):
    answer, killed = bench.body.answer, []

    def killing(operation, *rest):
        if operation == GET_OBJECT and not killed:
            killed.append(os.kill(bench.driver_pid, signal.SIGKILL))
        return answer(operation, *rest)

    monkeypatch.setattr(bench.body, "answer", killing)
    assert codes(bench.press(LOADED_S)) == ["camera_driver_crashed"]
    bench.settled()


def test_helpers_killed_while_idle_are_replaced(bench):
    seen = set()
    bench.station.panel.watch(lambda view: seen.update(codes(view)))
    for pid in (bench.driver_pid, bench.decoder_pid):
        os.kill(pid, signal.SIGKILL)
    bench.settled()
    assert seen == {"camera_driver_crashed"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSEGV, signal.SIGSTOP])
def test_a_decoder_that_dies_or_hangs_on_a_photo(bench, monkeypatch, how):
    look = inspector.Inspector.look

    def failing(self, *arguments):
        pid = bench.decoder_pid
        os.kill(pid, signal.SIGSTOP)
        if how != signal.SIGSTOP:
            threading.Timer(0.2, lambda: (os.kill(pid, how), os.kill(pid, signal.SIGCONT))).start()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(inspector, "DEADLINE_S", 1.0)
            return look(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(inspector.Inspector, "look", failing)
        outcome = bench.press(1 + LOADED_S)
    assert outcome.result is Result.RETAKE and "decoder_crashed" in codes(outcome)


def test_a_decoder_that_cannot_start(bench, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(bench.station._inspector._child, "_recipe", ("no_such_module:Decoder", ()))
        os.kill(bench.decoder_pid, signal.SIGKILL)
        assert bench.shows("decoder_down", CHECK_S).state is Phase.BLOCKED


@pytest.mark.parametrize(
    ("disk", "code"), [(full_disk, "disk_full"), (read_only_disk, "disk_read_only")]
)
def test_a_failing_disk(bench, study, disk, code):
    with disk(study.root):
        assert bench.shows(code, CHECK_S).state is Phase.BLOCKED
    bench.ready()
    with disk(study.root, noticed=False):
        assert codes(bench.press(LOADED_S)) == [code]
        assert bench.shows(code, CHECK_S).state is Phase.BLOCKED
    assert bench.ready().outcome.capture.box == 2  # it waited in memory


def test_a_database_that_cannot_be_written(bench, study):
    with read_only_database(study):
        assert codes(bench.press(LOADED_S)) == ["disk_read_only"]
    assert bench.ready().outcome.capture.box == 2


@pytest.fixture
def short_lock_wait(monkeypatch, study):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.3)
    study.close()


def test_a_locked_database(short_lock_wait, bench, study):
    with closing(sqlite3.connect(study.database)) as browser:
        browser.execute("BEGIN IMMEDIATE")
        assert codes(bench.press(database.LOCK_WAIT_S + LOADED_S)) == ["database_locked"]
        assert bench.shows("database_locked", CHECK_S).state is Phase.BLOCKED
        assert len(list(study.photos.glob("*/*.jpg"))) == 2
    assert bench.ready().outcome.capture.box == 2


@pytest.mark.parametrize(
    ("hours", "expected"), [(30, ["clock_jumped"]), (-30, ["clock_jumped", "clock_behind"])]
)
def test_a_clock_that_jumps(bench, study, hours, expected):
    study.clock.jump(hours=hours)
    assert codes(bench.shows("clock_jumped", CHECK_S)) == expected
    assert codes(bench.press_for_a_good_photo()) == expected
    study.clock.jump(hours=-hours)
    bench.until(lambda view: "clock_jumped" not in codes(view), CHECK_S)


def test_an_unplugged_pedal(study, body, tmp_path):
    with Cable(tmp_path) as cable, bench_on(study, body, pedal=cable.port) as bench:
        bench.ready()
        cable.unplug()
        assert bench.shows("pedal_unplugged", CHECK_S).state is Phase.READY
        bench.press_for_a_good_photo()  # from the page
        cable.plug()
        bench.until(lambda view: not view.problems, 0.5 + CHECK_S)
        cable.send(b"PRESS\n")
        bench.until(lambda view: view.outcome.number == 2 and view.outcome.capture)
        bench.lost_nothing()


def test_a_stop_with_a_photo_unsaved_asks_for_it_again(study, body):
    with read_only_disk(study.photos, noticed=False), bench_on(study, body) as bench:
        bench.ready()
        assert codes(bench.press()) == ["disk_read_only"]
    with bench_on(study, body) as bench:
        assert [notice.code for notice in bench.ready().notices] == ["interrupted"]
