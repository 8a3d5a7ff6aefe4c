"""A serial port served by a thread of its own, and reopened whenever it fails."""

import errno
import logging
import os
import termios
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import serial

from rig.protocol.problems import Problem, warns

BAUD = 9600  # what scanners and example sketches start with
POLL_S = 0.01
REOPEN_S = 0.5
WRITE_TIMEOUT_S = 0.05  # not 0: pyserial then spins for ever on a full port
LONGEST_BURST = 8192  # more than any barcode holds

# A hang-up can raise termios.error, which is no OSError; a bad URL raises ValueError.
PORT_ERRORS = (OSError, termios.error, ValueError)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Burst:
    text: str  # bytes that are not UTF-8 become U+FFFD
    ended: bool  # by an ending byte, rather than by silence


class BurstReader:
    """Cuts a byte stream at ending bytes and at silences. An empty burst is never reported."""

    def __init__(self, endings: bytes, silence_s: float) -> None:
        self._endings = endings
        self._silence_s = silence_s
        self._pending = bytearray()
        self._last_byte_at = 0.0

    def read(self, port: serial.Serial) -> Iterator[Burst]:
        """Wait one poll for bytes, and yield the bursts that they complete."""
        asked_at = time.monotonic()
        data = port.read(port.in_waiting or 1)
        if data:
            self._last_byte_at = time.monotonic()
        # Measured up to the start of the read, so that a stall of this thread is no silence.
        elif self._pending and asked_at - self._last_byte_at >= self._silence_s:
            yield self._take(ended=False)
        for byte in data:
            if byte in self._endings:
                if self._pending:
                    yield self._take(ended=True)
            elif len(self._pending) < LONGEST_BURST:
                self._pending.append(byte)

    def _take(self, *, ended: bool) -> Burst:
        text = self._pending.decode(errors="replace")
        self._pending.clear()
        return Burst(text, ended)


def is_plain(text: str) -> bool:
    """Whether a person could have meant this text, as opposed to line noise."""
    return text.expandtabs().isprintable() and "\ufffd" not in text


@dataclass(frozen=True)
class Device:
    """What hangs on a port, in the technician's words."""

    name: str
    unplugged: Problem

    def explain(self, port: str, error: Exception) -> Problem:
        match getattr(error, "errno", None):
            case errno.EACCES | errno.EPERM:
                return warns(
                    "serial_permission",
                    f"This account may not use the {self.name} at {port}. "
                    "Add it to the group dialout, then log in again.",
                )
            case errno.EBUSY | errno.EAGAIN:
                return warns(
                    "serial_busy",
                    f"Another program holds the {self.name} at {port}. "
                    "Close any serial monitor or second station.",
                )
            case errno.ENOTTY:
                return warns(
                    "serial_no_modem_lines",
                    f"{port} has no such modem line for a bare switch. "
                    "Use another line or another adapter, or leave out --trigger-line.",
                )
        if isinstance(error, ValueError) or (Path(port).exists() and not _is_device(port)):
            return warns(
                "serial_not_a_port",
                f"{port} is not a serial port. Look for the {self.name} in /dev/serial/by-id.",
            )
        return self.unplugged

    def check(self, port: str) -> Problem | None:
        """Never opens the port: that would reset an Arduino, and take a running station's bytes."""
        try:
            serial.serial_for_url(port, do_not_open=True)
        except PORT_ERRORS as error:
            return self.explain(port, error)
        if "://" in port:
            return None
        if not _is_device(port):
            return self.explain(port, OSError(errno.ENODEV, port))
        if not os.access(port, os.R_OK | os.W_OK):
            return self.explain(port, OSError(errno.EACCES, port))
        return None


def _is_device(port: str) -> bool:
    return Path(port).is_char_device()


class SerialLink(ABC):
    """`problem` says what is wrong, or is None. Callbacks run on the link's thread."""

    def __init__(self, port: str, device: Device) -> None:
        self.port = port
        self.problem: Problem | None = None
        self._device = device
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """On return the port is listened to, or `problem` says why not and the link tries on."""
        self._thread = threading.Thread(
            target=self._run, args=(self._open(),), name=self._device.name, daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread is not None and self._thread is not threading.current_thread():
            self._thread.join()

    @abstractmethod
    def _begin(self, port: serial.Serial) -> None:
        """Start afresh on a port that has just opened."""

    @abstractmethod
    def _poll(self, port: serial.Serial) -> None:
        """Do one round of work, waiting about POLL_S if there is none."""

    def _report(self, callback: Callable[..., None], *arguments: str) -> None:
        try:
            callback(*arguments)
        except Exception:
            # A fault in the listener must not deafen the link, nor pass for an unplugged cable.
            log.exception("The %s's input could not be handled", self._device.name)

    def _open(self) -> serial.Serial | None:
        port = None
        try:
            port = serial.serial_for_url(
                self.port, BAUD, timeout=POLL_S, write_timeout=WRITE_TIMEOUT_S, exclusive=True
            )
            self._begin(port)
        except PORT_ERRORS as error:
            self._failed(error)
            if port is not None:
                _release(port)
            return None
        self.problem = None
        return port

    def _run(self, port: serial.Serial | None) -> None:
        while True:
            if port is not None:
                self._serve(port)
            if self._closing.wait(REOPEN_S):
                return
            port = self._open()

    def _serve(self, port: serial.Serial) -> None:
        try:
            while not self._closing.is_set():
                self._poll(port)
        except PORT_ERRORS as error:
            self._failed(error)
        finally:
            _release(port)

    def _failed(self, error: Exception) -> None:
        problem = self._device.explain(self.port, error)
        if problem != self.problem:
            log.warning("%s (%s)", problem.message, error)
        self.problem = problem


def _release(port: serial.Serial) -> None:
    with suppress(*PORT_ERRORS):
        port.reset_output_buffer()  # else the kernel waits 30 s for a device that does not read
    with suppress(*PORT_ERRORS):
        port.close()
