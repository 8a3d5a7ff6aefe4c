import os
import select
import termios
import time
from contextlib import ExitStack, closing

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from rig.devices import pedal as pedal_module
from rig.devices import serial_link
from rig.devices.pedal import DEBOUNCE_S, Pedal, Signal, _Switch, check_port
from tests.devices.serial_cable import Cable
from tests.kit import wait_for


@pytest.fixture
def cable(tmp_path, monkeypatch):
    monkeypatch.setattr(serial_link, "REOPEN_S", 0.02)
    monkeypatch.setattr(pedal_module, "BOOT_S", 600)  # a slow machine must not outlast the boot
    with Cable(tmp_path) as cable:
        yield cable


@pytest.fixture
def presses():
    return []


@pytest.fixture
def start(presses):
    with ExitStack() as stack:

        def start(port, line=None, on_press=lambda: presses.append(1)):
            pedal = stack.enter_context(closing(Pedal(port, on_press, line)))
            pedal.start()
            return pedal

        yield start


def drain(cable, pedal):
    """The pedal answers a greeting, so its answer proves that all before it was handled."""
    before = len(cable.heard())
    pedal.show(Signal.READY)
    wait_for(lambda: len(cable.heard()) == before + 1)
    cable.send(b"RIG-PEDAL 1\r\n")
    wait_for(lambda: len(cable.heard()) == before + 2)


@pytest.mark.parametrize(
    ("sent", "count"),
    [
        (b"PRESS\n", 1),
        (b"PRESS\r\nRELEASE\r\nPRESS\r\n", 2),
        (b"1\r", 1),
        ("tryk på\n".encode(), 1),
        (b"\xf0\x00PRESS\r\n", 1),
        (b"\xf0\x00go\n", 1),
        (b"x" * 20_000 + b"\n", 1),
        (b"\r\n\n\r", 0),
        (b"RELEASE\r\n# PRESS\r\n", 0),
        (b"READY\nCOUNTDOWN\nACCEPTED\nRETAKE\nFAILED\nReady\n", 0),
        (b"\xf0x\x00\xfe\n", 0),
        (b"\xf0\x00# booted\n", 0),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_lines_sent_right_after_opening(cable, start, presses, sent, count):
    pedal = start(cable.port)
    cable.send(sent)
    drain(cable, pedal)
    assert len(presses) == count


@pytest.mark.parametrize("sent", [b"x", b" ", b"PRESS", b"\xffPRESS"])
def test_bytes_and_then_silence_are_a_press(cable, start, presses, sent):
    pedal = start(cable.port)
    cable.send(sent)
    wait_for(lambda: presses)
    cable.send(b"\r\n")
    drain(cable, pedal)
    assert len(presses) == 1


@pytest.mark.parametrize("noise", [b"\x00", b"\xf0\xfex"])
def test_boot_noise_is_no_press(cable, start, presses, noise):
    pedal = start(cable.port)
    cable.send(noise)
    time.sleep(0.2)
    drain(cable, pedal)
    assert not presses


def test_after_the_boot_any_byte_is_a_press(cable, start, presses, monkeypatch):
    monkeypatch.setattr(pedal_module, "BOOT_S", 0)
    start(cable.port)
    cable.send(b"\x01")
    wait_for(lambda: presses == [1])


def test_signals_arrive_by_name_and_in_order(cable, start):
    pedal = start(cable.port)
    for signal in Signal:
        pedal.show(signal)
    wait_for(lambda: cable.heard() == ["READY", "COUNTDOWN", "ACCEPTED", "RETAKE", "FAILED"])


def test_a_pedal_that_never_reads_still_presses(cable, start, presses):
    pedal = start(cable.port)
    termios.tcflow(cable.host_fd, termios.TCOOFF)
    assert not select.select([], [cable.host_fd], [], 0)[1]
    for _ in range(10_000):
        pedal.show(Signal.ACCEPTED)
    time.sleep(0.1)
    cable.send(b"PRESS\n")
    wait_for(lambda: presses)
    assert pedal.problem is None


def test_unplugged_pedal_is_reported_and_comes_back(cable, start, presses):
    cable.unplug()
    pedal = start(cable.port)
    assert pedal.problem.code == "pedal_unplugged"
    handles = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    for count in range(1, 4):
        pedal.show(Signal.ACCEPTED)
        pedal.show(Signal.READY)
        cable.plug()
        wait_for(lambda: pedal.problem is None and cable.heard())
        cable.send(b"PRESS\n")
        wait_for(lambda count=count: len(presses) == count)
        assert cable.heard() == ["READY"]
        cable.unplug()
        wait_for(lambda: pedal.problem)
        assert pedal.problem.code == "pedal_unplugged"
    pedal.close()
    assert len(os.listdir("/proc/self/fd")) <= handles  # noqa: PTH208


def test_a_restarted_box_does_not_hear_an_old_verdict(cable, start, presses):
    pedal = start(cable.port)
    pedal.show(Signal.ACCEPTED)
    wait_for(cable.heard)
    cable.send(b"RIG-PEDAL 1\r\nPRESS\r\n")
    wait_for(lambda: presses)
    pedal.show(Signal.COUNTDOWN)
    wait_for(lambda: "COUNTDOWN" in cable.heard())
    assert cable.heard() == ["ACCEPTED", "COUNTDOWN"]


def test_a_busy_port_is_named_and_taken_once_free(cable, start):
    first, second = start(cable.port), start(cable.port)
    assert (first.problem, second.problem.code) == (None, "serial_busy")
    first.close()
    wait_for(lambda: second.problem is None)


def test_missing_permission_names_the_group(cable, start, monkeypatch):
    # Root may open anything, so the refusal is put in at the system call.
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "access", lambda *_: False)
        pedal = start(cable.port)
        assert "dialout" in pedal.problem.message
        assert check_port(cable.port) == pedal.problem
    wait_for(lambda: pedal.problem is None)


def test_what_is_no_port_is_named(tmp_path, start):
    (tmp_path / "file").touch()
    for port in (str(tmp_path), str(tmp_path / "file"), "nonsense://"):
        assert start(port).problem.code == check_port(port).code == "serial_not_a_port"
    assert check_port(str(tmp_path / "absent")).code == "pedal_unplugged"
    assert check_port("loop://") is None


def test_check_port_leaves_a_running_station_alone(cable, start, presses):
    start(cable.port)
    cable.send(b"PRESS\n")
    assert check_port(cable.port) is None
    wait_for(lambda: presses)


def test_a_failing_listener_does_not_deafen_the_pedal(cable, start, presses):
    def fail():
        presses.append(1)
        raise OSError("disk full")

    pedal = start(cable.port, on_press=fail)
    cable.send(b"PRESS\nPRESS\n")
    wait_for(lambda: len(presses) == 2)
    assert pedal.problem is None


@pytest.mark.parametrize(("line", "driver"), [("cts", "rts"), ("dsr", "dtr")])
def test_bare_switch(start, presses, monkeypatch, line, driver):
    loop = serial.serial_for_url("loop://")
    monkeypatch.setattr(serial, "serial_for_url", lambda *_, **__: loop)
    pedal = start("loop://", line)
    pedal.show(Signal.READY)
    setattr(loop, driver, False)
    wait_for(lambda: presses)
    time.sleep(0.1)
    setattr(loop, driver, True)
    time.sleep(0.1)
    assert (presses, loop.in_waiting) == ([1], 0)


def test_bare_switch_needs_modem_lines(cable, start):
    assert start("loop://", "dcd").problem is None
    assert start(cable.port, "cts").problem.code == "serial_no_modem_lines"


def test_an_adapter_with_no_cts_is_named(start, monkeypatch, tmp_path):
    loop = serial.serial_for_url
    monkeypatch.setattr(serial, "serial_for_url", lambda *_, **__: loop("loop://"))
    (by_id := tmp_path / "usb-adapter").symlink_to("ttyACM0")
    assert start(str(by_id), "cts").problem.code == "serial_no_modem_lines"
    assert start(str(by_id), "dsr").problem is None


bounce = st.lists(st.floats(0.001, DEBOUNCE_S * 0.9), max_size=12)


@given(rest=st.booleans(), edges=st.lists(bounce, max_size=8))
def test_a_bouncing_switch_presses_once_each_time(rest, edges):
    switch, now, level, count = _Switch(rest), 0.0, rest, 0
    for bounces in edges:
        for held in [*bounces, *bounces, DEBOUNCE_S * 2]:
            level = not level
            count += switch.pressed(level, now) + switch.pressed(level, now + held)
            now += held
    assert count == (len(edges) + 1) // 2
