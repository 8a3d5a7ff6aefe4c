"""Connecting the pedal and the serial scanner to a station."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rig.devices.pedal import ModemLine, Pedal, Signal
from rig.devices.scanner import Scanner
from rig.devices.serial_link import SerialLink
from rig.protocol.problems import Fault
from rig.station.loop import Station
from rig.station.panel import Phase, Result, StationView
from rig.study.db.models import Origin

SIGNAL_OF_RESULT = {
    Result.ACCEPTED: Signal.ACCEPTED,
    Result.RETAKE: Signal.RETAKE,
    Result.FAILED: Signal.FAILED,
}
SIGNAL_OF_PHASE = {
    Phase.READY: Signal.READY,
    Phase.COUNTDOWN: Signal.COUNTDOWN,
    Phase.BLOCKED: Signal.FAILED,
    Phase.STOPPED: Signal.FAILED,
}


class _Lights:
    """Signals each verdict and each change once, since a repeated signal sounds again."""

    def __init__(self, pedal: Pedal) -> None:
        self._pedal = pedal
        self._last: StationView | None = None

    def __call__(self, view: StationView) -> None:
        last, self._last = self._last, view
        if view.outcome and view.outcome.number != (last and last.outcome and last.outcome.number):
            self._pedal.show(SIGNAL_OF_RESULT[view.outcome.result])
        if view.state in SIGNAL_OF_PHASE and (last is None or view.state is not last.state):
            self._pedal.show(SIGNAL_OF_PHASE[view.state])


@contextmanager
def pedal_on(station: Station, port: str, line: ModemLine | None = None) -> Iterator[None]:
    def pressed() -> None:
        with suppress(Fault):  # the panel shows a refusal
            station.press(Origin.PEDAL)

    pedal = Pedal(port, pressed, line)
    station.panel.watch(_Lights(pedal))
    with _attached(station, "pedal", pedal):
        yield


@contextmanager
def scanner_on(station: Station, port: str) -> Iterator[None]:
    def scanned(text: str) -> None:
        with suppress(Fault):
            station.scan(text)

    with _attached(station, "scanner", Scanner(port, scanned)):
        yield


@contextmanager
def _attached(station: Station, part: str, link: SerialLink) -> Iterator[None]:
    station.extra_checks[part] = lambda: [problem] if (problem := link.problem) else []
    link.start()
    try:
        yield
    finally:
        link.close()
