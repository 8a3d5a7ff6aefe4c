"""The camera as the station sees it. Use it from one thread."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rig.base.child import Child, ChildCrashed, ChildLost, ChildTimedOut
from rig.base.errors import BadInput
from rig.devices.camera import checklist, messages
from rig.devices.camera.body_clock import BodyClock
from rig.devices.camera.card_stock import CLOCK_DOUBT, CardStock, group_shots
from rig.devices.camera.maker_note import has_back_button_focus
from rig.devices.camera.types import (
    CameraFile,
    CameraStatus,
    CardFile,
    Deadlines,
    NoFocus,
    Refused,
    Release,
    Widgets,
)
from rig.protocol.problems import Effect, Fault
from rig.protocol.profiles import profile_of
from rig.protocol.settings import CameraSettings

if TYPE_CHECKING:
    from rig.devices.camera.session import Session

DRIVER_ENVIRONMENT = {
    # libgphoto2 translates setting values, and ignores a write in the wrong language.
    "LC_ALL": "C",
    "LANGUAGE": "C",
    # It takes the camera's clock for local time, which would shift it around daylight saving.
    "TZ": "UTC0",
    # Its settings file is shared with the user's other programs; the session brings its own.
    "XDG_CONFIG_HOME": os.devnull,
    "HOME": os.devnull,
}
HANGS_BEFORE_POWER_CYCLE = 2
MOST_SHOTS_COLLECTED = 4  # in one call, so that a backlog does not hold up the pedal
CARD_TIME_STEP = timedelta(seconds=2)
EXIT_S = 2.0
# The library leaks a little with every call, and tells the camera's time once in a session.
RENEW_AFTER_S = 3600
RENEW_RARELY_AFTER_S = 7 * 24 * 3600  # for a body that can freeze between sessions


def full_port(port: str) -> str:
    """The port as libgphoto2 wants it."""
    if port in ("usb", "usb:"):
        return "usb"
    if usb := re.fullmatch(r"usb:([0-9]{1,3}),([0-9]{1,3})", port):
        return f"usb:{int(usb[1]):03},{int(usb[2]):03}"
    if ip := re.fullmatch(r"ptpip:([0-9.]{7,15})(?::([0-9]{1,5}))?(?::([0-9]{1,5}))?", port):
        command = int(ip[2] or 15740)
        events = int(ip[3] or command)  # left out, the library would use 15740 regardless
        octets = ip[1].split(".")
        is_address = len(octets) == 4 and all(octet and int(octet) < 256 for octet in octets)
        if is_address and 0 < command < 65536 and 0 < events < 65536:
            return f"ptpip:{ip[1]}:{command}:{events}"
    raise BadInput(
        f"{port!r} is not a camera port. Use usb, usb:BUS,DEVICE (such as usb:001,004) "
        "or ptpip:ADDRESS:PORT (such as ptpip:127.0.0.1:15740)."
    )


class Camera:
    def __init__(
        self,
        port: str,
        wanted: CameraSettings,
        deadlines: Deadlines = Deadlines(),  # noqa: B008 (frozen)
        log: Path | None = None,
    ) -> None:
        """`log` gets the library's own. `wanted` may be replaced between calls."""
        self._port = full_port(port)
        self.wanted = wanted
        self.panel: Widgets | None = None  # as last read
        self.release = Release.AT_ONCE
        self._release_proven = False
        self._profile = profile_of(wanted.model)
        self._deadlines = deadlines
        self._driver: Child[Session] = Child(
            "rig.devices.camera.session:Session", log, env=DRIVER_ENVIRONMENT
        )
        self._session_pid: int | None = None
        self._renewed_at = time.monotonic()
        self._stock = CardStock()
        self._clock = BodyClock()
        self._last_contact: datetime | None = None
        self._files_per_shot = 1
        self._write_all = False
        self._flash_raised = False
        self._card_listed = False
        self._wants_new_session = self._renewed_for_writes = False
        self._back_button_focus = False
        self._ready = False
        self._unanswered_since: datetime | None = None  # a failed press, by the camera's clock
        self._hangs = 0

    @property
    def driver_pid(self) -> int | None:
        return self._driver.pid

    def prepare(self) -> CameraStatus:
        """Connect if need be and apply the protocol. Raises Fault if the camera must not shoot."""
        self._ready = False
        rarely = self._profile.freezes_between_sessions
        old = time.monotonic() - self._renewed_at > (
            RENEW_RARELY_AFTER_S if rarely else RENEW_AFTER_S
        )
        if old or self._wants_new_session:
            self._hang_up()
        if self._session_pid is None:
            self._connect()
        with self._guard():
            panel = self._apply(self._read_panel())
        found = checklist.problems(self.wanted, panel)
        if panel.has_card and not self._card_listed:
            self._wants_new_session = True  # the library would not notice what is on this card
            return self.prepare()
        self._card_listed = panel.has_card
        if self._back_button_focus and self.wanted.focus == "auto":
            found.append(messages.back_button_focus(self._profile))
        if self._stock.left_on_card:
            found.append(messages.left_on_card(len(self._stock.left_on_card)))
        if any(problem.effect is Effect.STOPS for problem in found):
            raise Fault(*found)  # the warnings too, so that one visit to the camera mends all
        self._ready = True
        return CameraStatus(
            model=panel.value("cameramodel"),
            serial=panel.value("eosserialnumber"),
            lens=panel.value("lensname"),
            battery=checklist.battery(panel),
            camera_time=self._clock.estimate(),
            warnings=tuple(found),
        )

    def shoot(self) -> list[CameraFile]:
        """The files of this press and no other, JPEG first."""
        if not self._ready:
            self.prepare()
        earlier, now = self._unanswered_since, self._clock.estimate()
        self._unanswered_since = earlier or now

        def is_late(file: CardFile) -> bool:
            """After a press that gave nothing, the next file may be that one's. Its time tells."""
            if earlier is None or now is None:
                return False
            return earlier - CLOCK_DOUBT <= file.written < now - CARD_TIME_STEP

        try:
            with self._guard():
                self._press()
                shot, files = self._receive(is_late)
        except NoFocus:
            self._unanswered_since = earlier
            self.prepare()  # a full card or a flat battery is refused in just the same way
            autofocus = self.wanted.focus == "auto"
            raise Fault(messages.NO_FOCUS if autofocus else messages.BUSY) from None
        except Fault as fault:
            if messages.NO_FILE in fault.problems and not self._release_proven:
                self.release = self.release.other  # a body may also ignore what it does not know
            raise
        self._release_proven = True
        self._back_button_focus = has_back_button_focus(files[0].data)
        if self.release is Release.IN_TWO_STAGES and self._stock.follows_a_gap(shot[0]):
            self._wants_new_session = True  # whose listing finds the photo that was dropped
        self._stock.delivered(shot)
        self._stock.left_on_card.clear()
        self._unanswered_since = None
        self._hangs = 0
        return files

    def collect(self) -> list[list[CameraFile]]:
        """Shots that no shoot() returned, oldest first, a few at a time.

        It never raises and never connects. What it cannot fetch now stays owed, and prepare()
        reports the cause.
        """
        collected: list[list[CameraFile]] = []
        if self._session_pid is None:
            return collected
        with suppress(Fault), self._guard():
            self._arrivals(wait_s=0)
            owed = self._stock.owed_shots(self._files_per_shot, self._deadlines.file_s)
            for shot in owed[:MOST_SHOTS_COLLECTED]:
                collected.append(self._fetch(shot))
                self._stock.delivered(shot)
        return collected

    def reset(self) -> None:
        """Distrust the library's cached values. The next prepare() writes every setting."""
        if not self._profile.freezes_between_sessions:
            self._hang_up()
        self._write_all, self._flash_raised, self._ready = True, False, False

    def close(self) -> None:
        self._hang_up()

    def _connect(self) -> None:
        connect_s = self._deadlines.connect_s
        with self._guard():
            found = self._driver.within(connect_s).find(self._port)
        if found is None:  # the process stays, since a camera may be off for days
            self._hangs = 0
            raise Fault(messages.MISSING)
        with self._guard():
            try:
                with TemporaryDirectory(prefix="rig-camera-") as scratch:
                    self._driver.within(connect_s).open(*found, scratch)
            except OSError:
                raise Fault(messages.NO_SCRATCH) from None
            self._session_pid = self._driver.pid
            self.panel = panel = self._session(connect_s).panel()
            self._profile = profile_of(panel.value("cameramodel"))
            if problem := checklist.unsupported(panel):
                self._hang_up()
                raise Fault(problem)
            self._clock.hear(panel.value("datetime"), new_session=True)
            self._session(self._deadlines.call_s).let_go()  # a killed driver may have been pressing
            if panel.has_card:
                paths = self._session(connect_s).list_card()
                looked_at = self._session(connect_s).describe(self._stock.worth_a_look(paths))
                self._stock.take_stock(paths, looked_at, self._last_contact)
        self._flash_raised, self._card_listed = False, panel.has_card

    def _press(self) -> None:
        session = self._session(self._deadlines.press_s)
        self.release, before = session.press(self.release, self._deadlines.refusals_s)
        self._stock.announce(before)

    def _read_panel(self) -> Widgets:
        self.panel = panel = self._session(self._deadlines.call_s).panel()
        self._clock.hear(panel.value("datetime"), new_session=False)
        self._files_per_shot = checklist.files_per_shot(panel)
        if panel.has_card and self._card_listed:
            self._arrivals(wait_s=0)
        return panel

    def _apply(self, panel: Widgets) -> Widgets:
        targets = checklist.targets(self.wanted, panel)
        if not targets:
            return panel
        writes: dict[str, str | int] = {
            target.widget: value
            for target in targets
            if (self._write_all or not target.is_met(panel))
            and (value := target.value_to_write(panel)) is not None
        }
        if checklist.in_live_view(panel):
            writes["viewfinder"] = 0
        if self.wanted.flash and not self._flash_raised and "popupflash" in panel.widgets:
            writes["popupflash"] = 1
        refused = set()
        for name, setting in writes.items():
            try:
                self._session(self._deadlines.call_s).write(name, setting)
            except Refused:  # reading back shows whether it matters
                refused.add(name)
        self._write_all = False
        self._flash_raised = "popupflash" not in refused
        # The library can start sending writes in a form that is refused, until the session ends.
        stuck = bool(refused - {"popupflash"})
        self._wants_new_session |= stuck and not self._renewed_for_writes
        self._renewed_for_writes = stuck
        return self._read_panel() if writes else panel

    def _receive(
        self, is_late: Callable[[CardFile], bool]
    ) -> tuple[list[CardFile], list[CameraFile]]:
        ours: list[CardFile] = []

        def listen(wait_s: float) -> None:
            ours.extend(file for file in self._arrivals(wait_s) if not is_late(file))

        until = time.monotonic() + self._deadlines.file_s
        while len(ours) < self._files_per_shot and (left_s := until - time.monotonic()) > 0:
            listen(left_s)
        if not any(file.is_jpeg for file in ours):
            raise Fault(messages.NO_FILE)
        shot = group_shots(ours)[0]
        files = self._fetch(shot)
        listen(0)
        if len(group_shots(ours)) > 1:
            raise Fault(messages.TWO_SHOTS)
        rest = [file for file in ours if file not in shot]
        return shot + rest, files + self._fetch(rest)

    def _arrivals(self, wait_s: float) -> list[CardFile]:
        new = self._stock.announce(self._session(wait_s + self._deadlines.call_s).arrivals(wait_s))
        self._last_contact = self._clock.estimate()
        return new

    def _fetch(self, shot: list[CardFile]) -> list[CameraFile]:
        transfer_s = self._deadlines.transfer_s
        try:
            return [CameraFile(file.name, self._session(transfer_s).fetch(file)) for file in shot]
        except Fault, ChildLost:
            self._stock.fetch_failed(shot)
            raise

    def _session(self, deadline_s: float) -> Session:
        self._driver.start()
        if self._driver.pid != self._session_pid:  # it died between calls, and its session with it
            raise ChildCrashed
        return self._driver.within(deadline_s)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Any failure but a missed focus ends the process: its leaks and stale caches go too."""
        try:
            yield
        except NoFocus:
            raise
        except Refused:
            self._hang_up()
            problem = messages.BUSY
        except ChildCrashed:
            problem = messages.CRASHED
        except ChildTimedOut:
            problem = messages.HUNG
        except Fault as fault:
            problem = fault.problems[0]
        else:
            return
        self._kill()
        if problem == messages.MISSING:
            self._hangs = 0
        elif problem == messages.HUNG:
            self._hangs += 1
            if self._hangs >= HANGS_BEFORE_POWER_CYCLE:
                problem = messages.POWER_CYCLE
        raise Fault(problem)

    def _hang_up(self) -> None:
        """End the session politely if the camera still listens, so that it leaves remote mode."""
        if self._session_pid is not None:
            with suppress(Fault, Refused, ChildLost):
                self._session(EXIT_S).exit()
        self._kill()

    def _kill(self) -> None:
        self._session_pid, self._ready, self._wants_new_session = None, False, False
        self._driver.close()
        self._renewed_at = time.monotonic()
