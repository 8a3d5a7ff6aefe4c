"""A Canon EOS body as libgphoto2 meets it: the operations it answers and the events it reports."""

import struct
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from rig.protocol.settings import Settings
from rig.simulator.button import Button, Travel
from rig.simulator.card import FOLDER, JPEG, RAW_FORMATS, STORAGE, Card
from rig.simulator.controls import Controls, Property
from rig.simulator.darkroom import Darkroom
from rig.simulator.faults import BodyFault
from rig.simulator.models import EOS_600D, BodyModel
from rig.simulator.ptpip import Reply, ResponseCode, Server, array, string, u32
from rig.simulator.scene import Scene, Shot
from rig.simulator.sensor import SERIAL_NUMBER

LATE_S = 20.0  # past the driver's default deadline for a file
RELEASES_KEPT = 1000
REFUSAL_S = 1.0
SLOW_FOCUS_S, SLOW_REFUSAL_S = 8.0, 10.0
FLASH_CHARGE_S = 4.0
COPYRIGHT = "© Frølab".encode("latin-1")  # as Canon's own program writes it, which is no UTF-8
BATTERY_PERCENT = 0x5001
OBJECT_ADDED, VALUE_CHANGED, CHOICES_CHANGED, STATUS_CHANGED = 0xC181, 0xC189, 0xC18A, 0xC18B
WILL_NOT_FIRE = {
    BodyFault.BUSY,
    BodyFault.BATTERY_FLAT,
    BodyFault.CARD_FULL,
    BodyFault.CARD_LOCKED,
    BodyFault.CARD_MISSING,
    BodyFault.MIRROR_LOCKUP,
    BodyFault.SWITCHED_OFF,
}

Arguments = tuple[int, ...]


@dataclass
class Exposure:
    """A shot on its way to the card."""

    jpeg: Future[bytes]
    shot: Shot
    raw_suffix: str | None
    held_until: float


class Body:
    def __init__(self, settings: Settings, model: BodyModel = EOS_600D) -> None:
        self._model = model
        self._darkroom = Darkroom(settings, model)
        self._lock = threading.RLock()
        self._faults: set[BodyFault] = set()
        self._controls = Controls(self._faults, model)
        self._clock_ahead = timedelta()
        self._card = Card(self._now())
        self._exposures: deque[Exposure] = deque()
        self._releases: deque[float] = deque(maxlen=RELEASES_KEPT)
        self._flash_up = False
        self._flash_charged_at = 0.0
        self._button = Button()
        self._cable_out = False
        self._linked = False
        self._events: list[bytes] = []
        self._told: dict[tuple[int, int], bytes] = {}
        self._operations: dict[int, Callable[[Arguments, bytes], Reply]] = {
            0x1001: self._device_info,
            0x1004: self._storage_ids,
            0x1005: self._storage_info,
            0x1007: self._object_handles,
            0x1008: self._object_info,
            0x1009: self._object,
            0x1014: self._battery_description,
            0x1016: lambda _a, _d: Reply(ResponseCode.NO_SUCH_PROPERTY),  # Canon's have 0x9110
            0x101B: self._object,
            0x9101: self._storage_ids,
            0x9102: self._storage_info,
            0x9108: self._canon_device_info,
            0x9109: self._folder_entries,
            0x9110: self._set_property,
            0x9116: self._get_events,
            0x9127: lambda _a, _d: Reply(),  # asks for a value, which has been told already
            0x9128: self._press,
            0x9129: self._release,
            0x9131: self._raise_flash,
            0x9153: lambda _a, _d: Reply(ResponseCode.BUSY),  # live view, which is never fetched
            # Open and close the session, remote mode, event mode, and keep awake.
            **dict.fromkeys((0x1002, 0x1003, 0x9114, 0x9115, 0x911D), lambda _a, _d: Reply()),
        }
        self._server = Server(self)

    def port(self) -> str:
        return self._server.port

    def close(self) -> None:
        self._server.close()

    def place(self, scene: Scene) -> None:
        with self._lock:
            self._darkroom.place(scene)

    def set_fault(self, fault: BodyFault, on: bool) -> None:
        with self._lock:
            if on == (fault in self._faults):
                return
            self._faults ^= {fault}
            self._controls.follow_menu()
            if fault is BodyFault.SETTING_IGNORED:
                if on:
                    self._controls.slip_aperture()
                self._told.clear()  # corrects the values that the library has cached
            elif fault is BodyFault.LATE_FILE:
                self._hurry()
            elif fault is BodyFault.CABLE_PULLED:
                self._cable_out = False
            elif fault is BodyFault.SWITCHED_OFF:
                self._linked, self._button = False, Button()

    def faults(self) -> set[BodyFault]:
        with self._lock:
            return set(self._faults)

    def press_shutter(self) -> None:
        with self._lock:
            self._fire()

    def lift_flash(self) -> None:
        with self._lock:
            self._flash_up = True

    def fill_card(self, files: int, age: timedelta = timedelta(days=30)) -> None:
        with self._lock:
            self._card.fill(files, self._now() - age)

    def set_clock(self, camera_time: datetime) -> None:
        with self._lock:
            self._clock_ahead += camera_time.replace(tzinfo=None) - self._now()
            self._tell_time()

    def releases(self) -> list[float]:
        with self._lock:
            return list(self._releases)

    def plug_in(self) -> bool:
        with self._lock:
            self._linked = False
            self._write_card()
            self._linked = not self._cable_out and BodyFault.SWITCHED_OFF not in self._faults
            self._events.clear()
            self._told.clear()
            self._tell_time()
            return self._linked

    def answer(self, operation: int, arguments: Arguments, data: bytes) -> Reply | None:
        with self._lock:
            if not self._linked:
                raise ConnectionResetError
            if BodyFault.HANG in self._faults:
                return None
            if operation not in self._operations:
                return Reply(ResponseCode.UNSUPPORTED)
            return self._operations[operation]((*arguments, 0, 0, 0), data)

    def _now(self) -> datetime:
        return datetime.now() + self._clock_ahead

    def _tell(self, event: int, body: bytes) -> None:
        if self._linked:
            self._events.append(u32(len(body) + 8, event) + body)

    def _tell_time(self) -> None:
        seconds = int(self._now().replace(tzinfo=UTC).timestamp())
        self._tell(VALUE_CHANGED, u32(Property.CLOCK, seconds % 2**32))

    def _values(self) -> dict[int, bytes]:
        battery, _ = self._battery()
        return self._controls.values() | {
            Property.BATTERY: u32(battery),
            Property.SHOTS_LEFT: u32(self._shots_left()),
            Property.SERIAL: SERIAL_NUMBER.encode() + b"\0",
            Property.LENS: self._model.lens.encode() + b"\0",
            Property.COPYRIGHT: COPYRIGHT + b"\0",
        }

    def _get_events(self, _arguments: Arguments, _data: bytes) -> Reply:
        self._write_card()
        state = {(VALUE_CHANGED, name): u32(name) + value for name, value in self._values().items()}
        for name, offered in self._controls.choices().items():
            state[CHOICES_CHANGED, name] = u32(name, 3, len(offered)) + b"".join(offered)
        state[STATUS_CHANGED, 0] = u32(any(not e.held_until for e in self._exposures))
        for key, body in state.items():
            if self._told.get(key) != body:
                self._tell(key[0], body)
        self._told = state
        events, self._events = self._events, []
        return Reply(data=b"".join(events) + u32(8, 0))

    def _set_property(self, _arguments: Arguments, data: bytes) -> Reply:
        name, value = int.from_bytes(data[4:8], "little"), data[8:]
        if BodyFault.BUSY in self._faults:
            return Reply(ResponseCode.BUSY)
        if BodyFault.SETTING_IGNORED in self._faults and name == Property.APERTURE:
            return Reply()
        self._told.pop((VALUE_CHANGED, name), None)
        return Reply() if self._controls.choose(name, value) else Reply(ResponseCode.BUSY)

    def _press(self, arguments: Arguments, _data: bytes) -> Reply:
        stage, slow = arguments[0], BodyFault.SLOW_FOCUS in self._faults
        if stage != Travel.FULL:
            self._releases.append(time.monotonic())
        if BodyFault.BUSY in self._faults or not self._button.can_press(stage):
            return Reply(ResponseCode.BUSY)
        if stage == Travel.BOTH and BodyFault.ONLY_TWO_STAGES in self._faults:
            return Reply(ResponseCode.UNSUPPORTED)
        if stage == Travel.HALF:
            self._tell(VALUE_CHANGED, u32(Property.FOCUS_POINTS) + _focus_points(self._can_focus()))
        elif not self._fire():
            return Reply(ResponseCode.BUSY, takes_s=SLOW_REFUSAL_S if slow else REFUSAL_S)
        self._button.press(stage)
        return Reply(takes_s=SLOW_FOCUS_S if slow and stage != Travel.FULL else 0)

    def _release(self, arguments: Arguments, _data: bytes) -> Reply:
        self._button.release(arguments[0])
        return Reply()

    def _raise_flash(self, _arguments: Arguments, _data: bytes) -> Reply:
        if BodyFault.BUSY in self._faults:
            return Reply(ResponseCode.BUSY)
        self._flash_up |= self._model.flash_rises
        return Reply()

    def _can_focus(self) -> bool:
        tries = BodyFault.LENS_ON_MF not in self._faults and not self._controls.skips_autofocus
        return not (tries and BodyFault.NO_FOCUS in self._faults)

    def _fire(self) -> bool:
        if self._faults & WILL_NOT_FIRE or not self._can_focus():
            return False
        if BodyFault.FLASH_CHARGING in self._faults and time.monotonic() < self._flash_charged_at:
            return False
        self._flash_charged_at = time.monotonic() + FLASH_CHARGE_S
        self._hurry()  # so a late file lands where it is most easily taken for this shot's
        if BodyFault.NO_FILE not in self._faults:
            flash = self._flash_up and BodyFault.FLASH_DOWN not in self._faults
            shot = self._controls.shot(self._now(), flash)
            raw_suffix = self._model.raw_suffix if self._controls.with_raw else None
            held_until = time.monotonic() + LATE_S if BodyFault.LATE_FILE in self._faults else 0
            jpeg = self._darkroom.expose(shot)
            self._exposures.append(Exposure(jpeg, shot, raw_suffix, held_until))
        return True

    def _hurry(self) -> None:
        for exposure in self._exposures:
            exposure.held_until = 0

    def _write_card(self) -> None:
        while self._exposures:
            first = self._exposures[0]
            if not first.jpeg.done() or time.monotonic() < first.held_until:
                return
            self._exposures.popleft()
            if error := first.jpeg.exception():  # a scene that cannot be drawn gives no file
                traceback.print_exception(error)
                continue
            written = first.shot.camera_time
            for entry in self._card.store(first.jpeg.result(), first.raw_suffix, written):
                self._tell(OBJECT_ADDED, entry.announcement())

    def _shots_left(self) -> int:
        if self._faults & {BodyFault.CARD_FULL, BodyFault.CARD_MISSING}:
            return 0
        return 12 if BodyFault.CARD_NEARLY_FULL in self._faults else 2400

    def _battery(self) -> tuple[int, int]:
        """Canon's code, and the percentage."""
        if BodyFault.BATTERY_FLAT in self._faults:
            return 0, 0
        return (5, 25) if BodyFault.BATTERY_LOW in self._faults else (2, 100)

    def _battery_description(self, arguments: Arguments, _data: bytes) -> Reply:
        levels = bytes([100, 75, 50, 25, 0])
        head = struct.pack("<HHBBBBH", BATTERY_PERCENT, 2, 0, 100, self._battery()[1], 2, 5)
        known = arguments[0] == BATTERY_PERCENT
        return Reply(data=head + levels) if known else Reply(ResponseCode.NO_SUCH_PROPERTY)

    def _device_info(self, _arguments: Arguments, _data: bytes) -> Reply:
        canon = struct.pack("<HIH", 100, 11, 200) + string("") + bytes(2)
        raw, _ = RAW_FORMATS[self._model.raw_suffix]
        lists = (self._operations, (), (BATTERY_PERCENT,), (JPEG,), (FOLDER, JPEG, raw))
        names = ("Canon Inc.", self._model.name, "3-1.0.2", "0" * 32)
        return Reply(
            data=canon + b"".join(array("H", each) for each in lists) + b"".join(map(string, names))
        )

    def _canon_device_info(self, _arguments: Arguments, _data: bytes) -> Reply:
        events = (OBJECT_ADDED, VALUE_CHANGED, CHOICES_CHANGED, STATUS_CHANGED)
        lists = b"".join(array("I", each) for each in (events, self._values(), ()))
        return Reply(data=u32(len(lists) + 4) + lists)

    def _storage_ids(self, _arguments: Arguments, _data: bytes) -> Reply:
        empty_slot = STORAGE & ~0xFFFF
        missing = BodyFault.CARD_MISSING in self._faults
        return Reply(data=array("I", [empty_slot if missing else STORAGE]))

    def _storage_info(self, _arguments: Arguments, _data: bytes) -> Reply:
        locked = BodyFault.CARD_LOCKED in self._faults
        free = self._shots_left() * 6_400_000
        numbers = struct.pack("<HHHQQI", 4, 3, locked, 16_000_000_000, free, 0xFFFFFFFF)
        return Reply(data=numbers + string("SD") + string(""))

    def _object_handles(self, arguments: Arguments, _data: bytes) -> Reply:
        missing = BodyFault.CARD_MISSING in self._faults
        return Reply(data=array("I", [] if missing else self._card.children(arguments[2])))

    def _folder_entries(self, arguments: Arguments, _data: bytes) -> Reply:
        handles = (
            [] if BodyFault.CARD_MISSING in self._faults else self._card.children(arguments[1])
        )
        entries = (self._card.entries[handle].folder_entry() for handle in handles)
        return Reply(data=u32(len(handles)) + b"".join(entries))

    def _object_info(self, arguments: Arguments, _data: bytes) -> Reply:
        entry = self._card.entries.get(arguments[0])
        return Reply(data=entry.object_info()) if entry else Reply(ResponseCode.NO_SUCH_OBJECT)

    def _object(self, arguments: Arguments, _data: bytes) -> Reply:
        handle, start, count = arguments[:3]
        entry = self._card.entries.get(handle)
        if entry is None:
            return Reply(ResponseCode.NO_SUCH_OBJECT)
        end = start + count if count else len(entry.data)
        self._cable_out = BodyFault.CABLE_PULLED in self._faults
        entry.downloaded |= end >= len(entry.data) and not self._cable_out
        return Reply(data=entry.data[start:end], cut_short=self._cable_out)


def _focus_points(in_focus: bool) -> bytes:
    """One autofocus point in the middle of the frame, selected once it has found focus."""
    points = struct.pack("<7H4h2H", 0, 1, 1, 5184, 3456, 5184, 3456, 238, 231, 0, 0, in_focus, 0)
    return struct.pack("<IH", len(points) + 6, len(points) + 2) + points
