"""The pedal: a box that speaks the line protocol (hardware/trigger-box.md), or a bare switch."""

import errno
import time
from collections import deque
from collections.abc import Callable
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import Literal

import serial

from rig.devices.serial_link import POLL_S, Burst, BurstReader, Device, SerialLink, is_plain
from rig.protocol.problems import Problem, warns

ModemLine = Literal["cts", "dsr", "dcd"]

GREETING = "RIG-PEDAL"
SILENCE_S = 0.05  # USB serial adapters hold bytes back for up to 16 ms
BOOT_S = 2.5  # opening the port resets an Uno, which may babble until its sketch runs
DEBOUNCE_S = 0.03
LINE_SETTLE_S = 0.05  # an adapter reports its modem lines a moment after it opens


class Signal(StrEnum):
    READY = "READY"
    COUNTDOWN = "COUNTDOWN"
    ACCEPTED = "ACCEPTED"
    RETAKE = "RETAKE"
    FAILED = "FAILED"


NOT_PRESSES = frozenset({"RELEASE", *Signal})


def _device(port: str) -> Device:
    return Device(
        "pedal",
        warns(
            "pedal_unplugged",
            f"The pedal is not connected at {port}. Plug it in, or use the button on the page.",
        ),
    )


def check_port(port: str) -> Problem | None:
    """What would keep a pedal on this port from working. Safe beside a running station."""
    return _device(port).check(port)


def _is_press(burst: Burst, *, booting: bool) -> bool:
    text = burst.text
    if booting and not is_plain(text):
        # Noise has no line ending of its own, so it sticks to the front of the first real line.
        text = "".join(takewhile(is_plain, reversed(text)))[::-1]
        if not text or not (burst.ended or text.endswith("PRESS")):
            return False
    word = text.strip().upper()
    return not (word in NOT_PRESSES or word.startswith("#"))


class _Switch:
    """Debounces a level. The level at the start is rest, so either kind of contact works."""

    def __init__(self, level: bool) -> None:
        self._rest = self._steady = self._latest = level
        self._changed_at = 0.0

    def pressed(self, level: bool, now: float) -> bool:
        if level != self._latest:
            self._latest, self._changed_at = level, now
        elif level != self._steady and now - self._changed_at >= DEBOUNCE_S:
            self._steady = level
            return level != self._rest
        return False


class Pedal(SerialLink):
    """With `line`, a bare switch on that modem line; without, the line protocol."""

    def __init__(
        self, port: str, on_press: Callable[[], None], line: ModemLine | None = None
    ) -> None:
        super().__init__(port, _device(port))
        self._on_press = on_press
        self._line = "cd" if line == "dcd" else line  # pyserial's name for it
        self._unsent: deque[Signal] = deque(maxlen=8)
        self._shown: Signal | None = None

    def show(self, signal: Signal) -> None:
        """Set the box's lights and buzzer. Never blocks or raises."""
        self._shown = signal
        self._unsent.append(signal)

    def _begin(self, port: serial.Serial) -> None:
        if self._line:
            # Linux reports CTS as always on for these adapters, so the switch would never press.
            if self._line == "cts" and Path(self.port).resolve().name.startswith("ttyACM"):
                raise OSError(errno.ENOTTY, self.port)
            time.sleep(LINE_SETTLE_S)
            self._switch = _Switch(getattr(port, self._line))
        else:
            self._reader = BurstReader(b"\r\n", SILENCE_S)
            self._booted_at = time.monotonic() + BOOT_S
            self._unsent.clear()
            self._restore_lights()

    def _poll(self, port: serial.Serial) -> None:
        if self._line:
            if self._switch.pressed(getattr(port, self._line), time.monotonic()):
                self._report(self._on_press)
            time.sleep(POLL_S)
            return
        for burst in self._reader.read(port):
            if GREETING in burst.text:
                self._restore_lights()
            elif _is_press(burst, booting=time.monotonic() < self._booted_at):
                self._report(self._on_press)
        if self._unsent:
            self._send(port, self._unsent.popleft())

    def _restore_lights(self) -> None:
        # Only a lasting state: an old verdict, sounded again, would pass for this box's.
        if self._shown in (Signal.READY, Signal.FAILED):
            self._unsent.append(self._shown)

    def _send(self, port: serial.Serial, signal: Signal) -> None:
        try:
            port.write(f"{signal}\n".encode())
        except serial.SerialTimeoutException:
            port.reset_output_buffer()  # a home-made pedal need not read; it still presses
