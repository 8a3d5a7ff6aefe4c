"""The camera through libgphoto2. It runs in a child process, one session to a process."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import gphoto2 as gp

from rig.base.child import report_progress
from rig.devices.camera import messages, raw_calls
from rig.devices.camera.types import CardFile, CardPath, NoFocus, Refused, Release, Widget, Widgets
from rig.protocol.problems import Fault

# The capture target is kept on the host. Unless it is the card from the first call on, the library
# moves the camera to its RAM, and that spins for ever when the card is full.
LIBRARY_SETTINGS = "ptp2=capturetarget=card\nptp2=cachetime=0\n"
PHOTO_SUFFIXES = (".JPG", ".CR2", ".CR3")
MOST_EVENTS = 1000  # in one drain; a new session queues about a hundred
POLL_MS = 20
EARLIER_SHOT_WAIT_S = 3.0
QUIET_AFTER_FILE_S = 2.0  # ends a shot, since some bodies never say that one to the card is done
RETRY_PAUSE_S = 0.3
SILENCE_S = 2.4  # over PTP/IP the library reports 2.5 s of silence as a plain I/O error
OTHER_REFUSALS = (
    gp.GP_ERROR,
    gp.GP_ERROR_BAD_PARAMETERS,
    gp.GP_ERROR_NO_MEMORY,
    gp.GP_ERROR_NOT_SUPPORTED,
)


@contextmanager
def _translated() -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except gp.GPhoto2Error as error:
        if error.code == gp.GP_ERROR_CAMERA_BUSY:
            raise Refused from None
        if error.code in (gp.GP_ERROR_IO_USB_CLAIM, gp.GP_ERROR_IO_LOCK):
            raise Fault(messages.CLAIMED) from None
        if error.code in (gp.GP_ERROR_IO_USB_FIND, gp.GP_ERROR_MODEL_NOT_FOUND):
            raise Fault(messages.MISSING) from None
        if error.code == gp.GP_ERROR_TIMEOUT or time.monotonic() - started > SILENCE_S:
            raise Fault(messages.HUNG) from None
        raise Fault(messages.LINK_LOST) from None


def _may_open(address: str) -> bool:
    node = Path("/dev/bus/usb", *address.removeprefix("usb:").split(","))
    return os.access(node, os.R_OK | os.W_OK)


def _value(widget: gp.CameraWidget) -> str:
    with suppress(UnicodeDecodeError):  # the owner's or the copyright text
        if (value := widget.get_value()) is not None:
            return str(value)
    return ""


class Session:
    def __init__(self, log: Path | None) -> None:
        self._models = gp.CameraAbilitiesList()
        self._models.load()
        self._logging = log and raw_calls.log_to(log)
        self._camera = gp.Camera()
        self._arrived: list[CardFile] = []
        self._exposing_until = 0.0

    @_translated()
    def find(self, port: str) -> tuple[str, str] | None:
        """The model and address to open, or None if nothing is plugged in. Opens nothing."""
        if port.startswith("ptpip:"):
            return "PTP/IP Camera", port
        ports = gp.PortInfoList()
        ports.load()
        detected = self._models.detect(ports)
        found = [
            (model, address)
            for model, address in detected.items()
            if address.startswith("usb:") and port in ("usb", address)
        ]
        canons = [(model, address) for model, address in found if model.startswith("Canon")]
        if len(canons) > 1:
            raise Fault(messages.SEVERAL)
        return next(iter(canons or found), None)

    def open(self, model: str, address: str, scratch: str) -> None:
        """The library reads its settings file from `scratch` now, and never needs it again."""
        settings = Path(scratch, "gphoto", "settings")
        settings.parent.mkdir()
        settings.write_text(LIBRARY_SETTINGS)
        os.environ["XDG_CONFIG_HOME"] = scratch
        try:
            with _translated():
                ports = gp.PortInfoList()
                ports.load()
                self._camera.set_abilities(self._models[self._models.lookup_model(model)])
                self._camera.set_port_info(ports[ports.lookup_path(address)])
                self._camera.init()
        except Fault as fault:
            if address.startswith("ptpip:") and fault.problems != (messages.HUNG,):
                raise Fault(messages.MISSING) from None
            if fault.problems == (messages.LINK_LOST,) and not _may_open(address):
                raise Fault(messages.FORBIDDEN) from None  # the library calls both an I/O problem
            raise
        finally:
            os.environ["XDG_CONFIG_HOME"] = os.devnull

    @_translated()
    def exit(self) -> None:
        self._camera.exit()

    @_translated()
    def panel(self) -> Widgets:
        self._drain()  # settings are read from a cache, so only this notices a dead link
        # Never get_summary() or the capture widget: after either, 2.5.34 misdirects every write.
        root = self._camera.get_config()  # its children do not keep it alive
        widgets: dict[str, Widget] = {}
        batteries = []
        for section in root.get_children():
            for widget in section.get_children():
                kind = widget.get_type()
                if kind == gp.GP_WIDGET_BUTTON:
                    continue
                choices = tuple(widget.get_choices()) if kind == gp.GP_WIDGET_RADIO else ()
                widgets[widget.get_name()] = Widget(
                    _value(widget), choices, section.get_name(), bool(widget.get_readonly())
                )
                if widget.get_name() == "batterylevel":
                    batteries.append(_value(widget))
        cards = self._camera.get_storageinfo()
        locked = any(card.access != gp.GP_STORAGEINFO_AC_READWRITE for card in cards)
        return Widgets(widgets, tuple(batteries), bool(cards), locked)

    def write(self, name: str, value: str | int) -> None:
        with self._refusable():
            widget = self._camera.get_single_config(name)
            widget.set_value(value)
            self._camera.set_single_config(name, widget)

    @_translated()
    def list_card(self) -> list[CardPath]:
        """Every photo on the card. The library caches folders, so ask once, after opening."""
        return list(self._photos_under("/"))

    @_translated()
    def describe(self, paths: list[CardPath]) -> list[CardFile]:
        return [self._card_file(*path) for path in paths]

    @_translated()
    def arrivals(self, wait_s: float) -> list[CardFile]:
        """The files announced since the last time, waiting a while if there are none."""
        self._drain_until(lambda: bool(self._arrived), wait_s)
        arrived, self._arrived = self._arrived, []
        return arrived

    @_translated()
    def fetch(self, file: CardFile) -> bytes:
        fetched = self._camera.file_get(file.folder, file.name, gp.GP_FILE_TYPE_NORMAL)
        data = bytes(fetched.get_data_and_size())
        if len(data) != file.size:
            raise Fault(messages.LINK_LOST)
        return data

    def press(self, usual: Release, refusals_s: float) -> tuple[Release, list[CardFile]]:
        """Release the shutter in the usual way, or else in the other.

        Returns the way that worked, and the files announced before, which are not this press's.
        """
        until, way = time.monotonic() + refusals_s, usual
        while True:
            with _translated():
                self._drain_until(lambda: not self._exposing, EARLIER_SHOT_WAIT_S)
            if self._exposing:
                raise Refused
            earlier, last_try = len(self._arrived), time.monotonic() > until
            if self._try(way):
                before, self._arrived = self._arrived[:earlier], self._arrived[earlier:]
                return way, before
            if way is not usual:
                break
            time.sleep(RETRY_PAUSE_S)
            if last_try:
                way = usual.other
        self.write("eosremoterelease", "Press Half AF")  # a busy camera refuses this too
        self.let_go()
        raise NoFocus

    def let_go(self) -> None:
        # "Press Full AF" holds both stages, which "Release" lets go of. The others undo one each.
        for stage in ("Release", "Release Full", "Release Half"):
            with suppress(Refused):
                self.write("eosremoterelease", stage)

    @property
    def _exposing(self) -> bool:
        return time.monotonic() < self._exposing_until

    def _try(self, way: Release) -> bool:
        pressed = True
        try:
            if way is Release.AT_ONCE:
                self.write("eosremoterelease", "Press Full AF")
            else:
                with self._refusable():
                    self._camera.trigger_capture()
        except Refused:
            pressed = False
        report_progress(0, 0)  # the camera answers, so the deadline starts anew
        self.let_go()
        return pressed

    @contextmanager
    def _refusable(self) -> Iterator[None]:
        with _translated():
            try:
                yield
            except gp.GPhoto2Error as error:
                if error.code not in OTHER_REFUSALS:
                    raise
                self._drain()  # a broken link has the same code, and raises again
                raise Refused from None

    def _photos_under(self, folder: str) -> Iterator[CardPath]:
        files = self._camera.folder_list_files(folder)
        for name in files.keys():  # noqa: SIM118 (a CameraList iterates over pairs)
            if name.upper().endswith(PHOTO_SUFFIXES):
                yield folder, name
        folders = self._camera.folder_list_folders(folder)
        for name in folders.keys():  # noqa: SIM118
            yield from self._photos_under(f"{folder.rstrip('/')}/{name}")

    def _card_file(self, folder: str, name: str) -> CardFile:
        info = self._camera.file_get_info(folder, name)
        written = datetime.fromtimestamp(info.file.mtime, UTC).replace(tzinfo=None)
        return CardFile(folder, name, info.file.size, written)

    def _drain_until(self, done: Callable[[], bool], wait_s: float) -> None:
        until = time.monotonic() + wait_s
        self._drain()
        while not done() and time.monotonic() < until:
            time.sleep(POLL_MS / 1000)
            self._drain()

    def _drain(self) -> None:
        for _ in range(MOST_EVENTS):
            kind, news = raw_calls.next_event(self._camera)
            if kind == gp.GP_EVENT_TIMEOUT:
                return
            if kind == gp.GP_EVENT_FILE_ADDED and news.upper().endswith(PHOTO_SUFFIXES):
                folder, _, name = news.rpartition("/")
                self._arrived.append(self._card_file(folder, name))
                if self._exposing:
                    self._exposing_until = time.monotonic() + QUIET_AFTER_FILE_S
            elif kind == gp.GP_EVENT_CAPTURE_COMPLETE:
                self._exposing_until = 0
            elif kind == gp.GP_EVENT_UNKNOWN and news.startswith("Camera Status"):
                self._exposing_until = math.inf if news == "Camera Status 1" else 0
