"""The compiled firmware, in simavr, against the station's own Pedal over a pty."""

import array
import fcntl
import subprocess
import termios
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from rig.devices.pedal import Pedal, Signal
from tests.devices.serial_cable import Cable
from tests.kit import wait_for

pytestmark = pytest.mark.toolchain

HERE = Path(__file__).parent
SKETCH = HERE.parents[1] / "hardware" / "trigger_box"
LAMPS = {4: "ready", 5: "accepted", 6: "retake", 7: "failed"}
BUZZER = 8


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    build = tmp_path_factory.mktemp("firmware")
    subprocess.run(["make", "-s", "-C", SKETCH, f"BUILD={build}"], check=True)
    subprocess.run(
        ["gcc", "-O1", "-I/usr/include/simavr", HERE / "board.c", "-lsimavr", "-o", build / "uno"],
        check=True,
    )
    return [build / "uno", build / "trigger_box.elf"]


class Bench:
    def __init__(self, cable, board):
        self.cable, self.board = cable, board
        self.presses = []
        self.pedal = Pedal(cable.port, lambda: self.presses.append(1))
        self.lit = dict.fromkeys(LAMPS, 0)
        self.edges = []

    def run(self, ms, closed=False):
        self.board.stdin.write(f"{closed:d} {ms}\n")
        self.board.stdin.flush()
        for line in self.board.stdout:
            if line.startswith("done"):
                return
            if line.startswith("pin"):
                pin, level, at_us = map(int, line.split()[1:])
                self.edges.append((pin, at_us))
                self.lit[pin] = level
        pytest.fail("the firmware crashed")

    def press(self):
        self.run(60, closed=True)
        self.run(60)

    def receive(self, byte_count):
        def waiting():
            count = array.array("i", [0])
            fcntl.ioctl(self.cable.fd, termios.FIONREAD, count)
            return count[0]

        wait_for(lambda: waiting() >= byte_count)
        self.run(2 * byte_count + 10)

    def show(self, *signals):
        for signal in signals:
            self.pedal.show(signal)
            self.receive(len(signal) + 1)

    def lamps(self, ms=600):
        """Each lamp that is not dark: "on", or "blinks"."""
        start = len(self.edges)
        self.run(ms)
        changed = {pin for pin, _ in self.edges[start:]}
        return {
            name: "blinks" if pin in changed else "on"
            for pin, name in LAMPS.items()
            if pin in changed or self.lit[pin]
        }

    def beeps(self):
        """(hertz, milliseconds) of each sound so far."""
        times = [at for pin, at in self.edges if pin == BUZZER]
        sounds = [times[:1]] if times else []
        for before, at in pairwise(times):
            if at - before > 10_000:
                sounds.append([])
            sounds[-1].append(at)
        return [((len(s) - 1) * 5e5 / (s[-1] - s[0]), (s[-1] - s[0]) / 1000) for s in sounds]

    def count_presses(self):
        """The pedal answers a greeting, so its answer proves that all before it was handled."""
        self.show(Signal.READY)
        self.cable.send(b"RIG-PEDAL 1\n")
        self.receive(len("READY\n"))
        return len(self.presses)


@pytest.fixture
def cold(programs, tmp_path):
    """The port is open, and the board has not run yet."""
    with (
        Cable(tmp_path) as cable,
        subprocess.Popen(
            [*programs, str(cable.fd)],
            pass_fds=[cable.fd],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as board,
    ):
        bench = Bench(cable, board)
        with closing(bench.pedal):
            bench.pedal.start()
            yield bench


@pytest.fixture
def bench(cold):
    cold.run(320)
    cold.press()
    wait_for(lambda: cold.presses)  # so the greeting has been handled too
    cold.show(Signal.COUNTDOWN, Signal.READY)
    cold.run(50)
    cold.presses.clear()
    cold.edges.clear()
    return cold


def test_start_tests_the_lamps_and_asks_for_the_state(cold):
    cold.pedal.show(Signal.READY)
    wait_for(cold.cable.heard)  # lost, as it is on a board in its bootloader
    cold.run(50)
    cold.receive(len("READY\n"))
    assert cold.lamps(50) == dict.fromkeys(LAMPS.values(), "on")
    cold.run(200)
    assert cold.lamps() == {"ready": "on"}
    assert (cold.count_presses(), cold.beeps()) == (0, [])


def test_a_pedal_jammed_at_power_on_is_no_press(cold):
    cold.pedal.show(Signal.READY)
    wait_for(cold.cable.heard)
    cold.run(200, closed=True)
    cold.receive(len("READY\n"))
    cold.run(60)
    assert cold.count_presses() == 0


def test_bounce_and_holding_give_one_press_each_time(bench):
    for _ in range(3):
        for closed in (True, False):
            for ms in (1, 3, 8, 2):
                bench.run(ms, closed)
                bench.run(ms, not closed)
            bench.run(150, closed)
    assert bench.count_presses() == 3


def test_a_spike_is_no_press(bench):
    bench.run(15, closed=True)
    bench.run(100)
    assert bench.count_presses() == 0


def test_a_press_is_on_the_wire_within_35_ms_even_during_a_tune(bench):
    bench.show(Signal.FAILED)
    bench.run(35, closed=True)
    wait_for(lambda: bench.presses)


@pytest.mark.parametrize(
    ("signal", "lamps", "beeps"),
    [
        (Signal.READY, {"ready": "on"}, []),
        (Signal.COUNTDOWN, {"ready": "blinks"}, [(1500, 40)]),
        (Signal.ACCEPTED, {"accepted": "on"}, [(1500, 90), (2500, 160)]),
        (Signal.RETAKE, {"retake": "blinks"}, [(800, 150)] * 3),
        (Signal.FAILED, {"failed": "blinks"}, [(400, 1000)]),
    ],
)
def test_each_signal_has_its_own_lamp_and_sound(bench, signal, lamps, beeps):
    bench.show(signal)
    assert bench.lamps(1100) == lamps
    assert bench.beeps() == [pytest.approx(beep, rel=0.08) for beep in beeps]


@pytest.mark.parametrize("verdict", [Signal.ACCEPTED, Signal.RETAKE, Signal.FAILED])
def test_a_verdict_stays_until_the_next_press(bench, verdict):
    bench.show(Signal.COUNTDOWN, verdict, Signal.READY)
    assert set(bench.lamps()) == {"ready", verdict.lower()}
    bench.press()
    assert bench.lamps() == {"ready": "on"}


def test_a_fault_between_boxes_clears_once_the_station_is_ready(bench):
    bench.show(Signal.FAILED, Signal.READY)
    assert bench.lamps() == {"ready": "on"}


def test_a_press_that_nobody_answers_fails_aloud(bench):
    bench.pedal.close()
    bench.press()
    bench.run(3000)
    assert bench.lamps(400) == {"failed": "blinks"}
    assert len(bench.beeps()) == 1


def test_an_answered_press_does_not(bench):
    bench.press()
    bench.show(Signal.COUNTDOWN)
    bench.press()
    assert bench.lamps(3200) == {"ready": "blinks"}


def test_junk_from_the_computer_changes_nothing(bench):
    junk = b"AT+GCAP\r\n\xff\xfe\nPRESS\nACCEPTEDX\n" + b"x" * 96 + b"ACCEPTED\n"
    with open(bench.cable.host_fd, "wb", closefd=False) as host:
        host.write(junk)
    bench.receive(len(junk))
    assert (bench.lamps(100), bench.beeps(), bench.count_presses()) == ({"ready": "on"}, [], 0)
    bench.show(Signal.ACCEPTED)
    assert bench.lamps(100) == {"accepted": "on"}
