"""Putting a station together, and taking it down in order."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig.analysis.overview import Overviews
from rig.base.errors import BadInput
from rig.base.memory import give_back_large_blocks
from rig.base.repeating import repeating
from rig.devices.camera.client import full_port
from rig.devices.camera.types import Deadlines
from rig.devices.pedal import ModemLine
from rig.simulator.models import MODELS
from rig.station.backups import backing_up
from rig.station.chores import give_way
from rig.station.loop import Station
from rig.station.practice import PracticeRig
from rig.station.restart import mark_clean_stop
from rig.station.tethered import TetheredStation
from rig.station.triggers import pedal_on, scanner_on
from rig.station.watching import WatchingStation
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively

SIMULATOR, FOLDER = "sim", "folder"
MEASURE_EVERY_S = 2.0


@dataclass(frozen=True)
class Devices:
    camera: str = "usb"  # as `camera_named` gives it
    pedal: str | None = None
    pedal_line: ModemLine | None = None
    scanner: str | None = None

    @property
    def folder(self) -> Path | None:
        """The one to watch, where the camera is not ours to work."""
        kind, _, path = self.camera.partition(":")
        return Path(path) if kind == FOLDER else None


@dataclass(frozen=True)
class Rig:
    station: Station
    practice: PracticeRig | None  # only with the simulated camera
    overviews: Overviews


def camera_named(typed: str) -> str:
    kind, colon, rest = typed.partition(":")
    if kind == FOLDER:
        if not rest:
            raise BadInput("Name the folder to watch, as in folder:/home/rig/Pictures.")
        return f"{FOLDER}:{Path(os.path.expanduser(rest)).absolute()}"  # noqa: PTH111 (never raises)
    if kind != SIMULATOR:
        return full_port(typed)
    if colon and rest.upper() not in MODELS:
        raise BadInput(f"The simulator cannot play {rest!r}. Use one of {', '.join(MODELS)}.")
    return f"{kind}{colon}{rest.upper()}"


@contextmanager
def claimed_camera(study: StudyFolder, camera: str) -> Iterator[tuple[str, PracticeRig | None]]:
    """The study's one station lock, and the camera's port."""
    with exclusively(study.root, "station"):
        kind, _, body = camera.partition(":")
        if kind == SIMULATOR:
            with closing(PracticeRig(study, body)) as practice:
                yield practice.simulator.port, practice
        else:
            yield camera, None


@contextmanager
def running_station(
    study: StudyFolder, devices: Devices, deadlines: Deadlines | None = None
) -> Iterator[Rig]:
    give_back_large_blocks()
    with ExitStack() as stack:
        port, practice = stack.enter_context(claimed_camera(study, devices.camera))
        folder = devices.folder
        station = (
            WatchingStation(study, folder) if folder else TetheredStation(study, port, deadlines)
        )
        if practice:
            station.after_capture.append(practice.after_capture)
        if devices.pedal:
            stack.enter_context(pedal_on(station, devices.pedal, devices.pedal_line))
        if devices.scanner:
            stack.enter_context(scanner_on(station, devices.scanner))
        stack.enter_context(backing_up(station))
        station.start()
        stack.callback(_stop, station)
        overviews = Overviews(study)
        stack.enter_context(_measuring(station, overviews))
        yield Rig(station, practice, overviews)


def _measuring(station: Station, overviews: Overviews) -> AbstractContextManager[None]:
    return repeating(
        lambda stopping: overviews.catch_up(partial(give_way, station.panel, stopping)),
        MEASURE_EVERY_S,
    )


def _stop(station: Station) -> None:
    station.stop()
    if station.all_saved:  # or else the next start must ask for that box again
        mark_clean_stop(station.study)
