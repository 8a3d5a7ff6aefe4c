"""A hand scanner on a serial port. A burst that ends in CR, LF or Tab is one scan."""

from collections.abc import Callable

import serial

from rig.devices.serial_link import BurstReader, Device, SerialLink, is_plain
from rig.protocol.problems import Problem, warns

SILENCE_S = 1.0  # long, so that a hiccup on a wireless scanner does not cut a scan in two
FRAMING = "\x00\x02\x03 "  # some scanners wrap a scan in STX and ETX


def _device(port: str) -> Device:
    return Device(
        "hand scanner",
        warns("scanner_unplugged", f"The hand scanner is not connected at {port}. Plug it in."),
    )


def check_port(port: str) -> Problem | None:
    """What would keep a scanner on this port from working. Safe beside a running station."""
    return _device(port).check(port)


class Scanner(SerialLink):
    def __init__(self, port: str, on_scan: Callable[[str], None]) -> None:
        super().__init__(port, _device(port))
        self._on_scan = on_scan

    def _begin(self, port: serial.Serial) -> None:
        self._reader = BurstReader(b"\r\n\t", SILENCE_S)

    def _poll(self, port: serial.Serial) -> None:
        for burst in self._reader.read(port):
            text = burst.text.strip(FRAMING)
            if not text:
                continue
            if burst.ended and is_plain(text):
                self.problem = None
                self._report(self._on_scan, text)
            else:
                # The scanner has beeped, so say that nothing came of it.
                self.problem = warns(
                    "scanner_garbled",
                    "The last scan did not arrive whole. Scan again. If this repeats, "
                    "set the scanner to 9600 baud with Enter after each code.",
                )
