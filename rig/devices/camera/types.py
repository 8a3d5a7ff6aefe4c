"""What the camera hands to the station, and what the driver's two processes tell each other."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from rig.base.errors import RigError
from rig.protocol.problems import Problem


@dataclass(frozen=True)
class Deadlines:
    """How long each step may take before the driver gives up on it."""

    connect_s: float = 20  # starting the process and opening the session; again to list the card
    call_s: float = 10  # one read or write of settings
    press_s: float = 25  # each try at the shutter: 8 s to focus and 10 s to refuse have been seen
    refusals_s: float = 5  # of trying again, which lets a flash charge
    file_s: float = 15  # from the release until the camera announces the file
    transfer_s: float = 30  # one file


@dataclass(frozen=True)
class CameraFile:
    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class CameraStatus:
    model: str
    serial: str
    lens: str
    battery: str
    camera_time: datetime | None  # naive, as EXIF would have it now; None if the body has no clock
    warnings: tuple[Problem, ...]


class Release(Enum):
    """The two ways to work the shutter that are known from real bodies."""

    AT_ONCE = "stage 3"  # libgphoto2's recipe for eosremoterelease
    IN_TWO_STAGES = "stage 1, then 2"  # its own capture, which drops the events that it meets

    @property
    def other(self) -> Release:
        return next(each for each in Release if each is not self)


CardPath = tuple[str, str]  # folder and name


@dataclass(frozen=True)
class CardFile:
    """A photo on the camera's card. The size tells apart names reused after formatting."""

    folder: str
    name: str
    size: int
    written: datetime = field(compare=False)  # by the camera's clock

    @property
    def path(self) -> CardPath:
        return self.folder, self.name

    @property
    def shot(self) -> tuple[str, str]:
        """What a RAW file and its JPEG share."""
        return self.folder, self.name.rpartition(".")[0]

    @property
    def is_jpeg(self) -> bool:
        return self.name.upper().endswith(".JPG")


@dataclass(frozen=True)
class Widget:
    value: str
    choices: tuple[str, ...] = ()
    section: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class Widgets:
    """The camera's state at one moment, in libgphoto2's names and spellings."""

    widgets: dict[str, Widget]
    batteries: tuple[str, ...]  # the body reports its level twice, on different scales
    has_card: bool
    card_locked: bool

    def value(self, name: str) -> str:
        return self.widgets[name].value if name in self.widgets else ""


class Refused(RigError):
    """The camera would not do a step. The link is sound."""


class NoFocus(Refused):
    """The camera takes a half press, and refuses a full one."""
