"""The tables of rig.db. A change here needs a migration."""

from dataclasses import asdict
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from pydantic import NaiveDatetime
from sqlalchemy import JSON, Dialect, Enum, TypeDecorator
from sqlmodel import Field, SQLModel

from rig.protocol.facts import Point
from rig.protocol.filing import FiledBy
from rig.protocol.problems import Effect, Problem
from rig.protocol.state import Stage, State

NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Origin(StrEnum):
    """What released the shutter."""

    PEDAL = "pedal"
    KEYBOARD = "keyboard"
    PAGE = "page"
    HTTP = "http"
    SCANNER = "scanner"
    CAMERA = "camera"  # its own button or remote, or a shot that arrived after its press failed
    IMPORT = "import"
    FOLDER = "folder"  # another program, into a folder that the station watches


class DatedBy(StrEnum):
    COMPUTER = "computer"
    EXIF = "exif"
    CORRECTED_EXIF = "corrected_exif"
    NAME = "name"  # its file's or folder's
    PERSON = "person"


class Dismissal(StrEnum):
    """Why something found in a box is not one of its plants."""

    STRAY_WEED = "stray_weed"
    FALSE_FIND = "false_find"


class ProblemList(TypeDecorator[list[Problem]]):
    impl = JSON
    cache_ok = True

    def process_bind_param(self, value: list[Problem] | None, dialect: Dialect) -> Any:
        return [asdict(problem) for problem in value or ()]

    def process_result_value(self, value: Any, dialect: Dialect) -> list[Problem]:
        return [Problem(p["code"], p["message"], Effect(p["effect"])) for p in value or ()]


def by_value(kind: type[StrEnum]) -> Any:
    return Enum(kind, native_enum=False, length=20, values_callable=lambda k: [m.value for m in k])


class Identity(SQLModel, table=True):
    """The one row that says which study this is. It is not in rig.toml, so it cannot be edited."""

    uid: str = Field(primary_key=True)
    code: str  # printed in every label
    practice: bool
    created_at: datetime


class Box(SQLModel, table=True):
    number: int = Field(primary_key=True)
    species: str
    latin: str = ""
    danish: str = ""
    eppo: str = ""
    extra: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    sown_on: date | None = None
    emerged_on: date | None = None
    started_on: date | None = None
    ended_on: date | None = None
    ending: Stage | None = Field(default=None, sa_type=by_value(Stage))


class DaySession(SQLModel, table=True):
    __tablename__ = "session"

    day: date = Field(primary_key=True)
    operator: str = ""
    opened_at: datetime
    active_at: datetime
    closed_at: datetime | None = None
    close_reason: str = ""


class Protocol(SQLModel, table=True):
    """Each distinct set of settings under which a photo was judged, as JSON."""

    id: int = Field(default=None, primary_key=True)
    settings: str = Field(unique=True)


class ScheduleRules(SQLModel, table=True):
    """The `[schedule]` settings in force from a day on, as JSON. Past days are judged by them."""

    __tablename__ = "schedule_rules"

    first_day: date = Field(primary_key=True)
    rules: str


class Capture(SQLModel, table=True):
    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    path: str = Field(unique=True)  # relative to the study
    sha256: str = Field(unique=True)
    size_bytes: int
    original_name: str = ""
    origin: Origin = Field(sa_type=by_value(Origin))
    taken_at: datetime = Field(index=True)
    dated_by: DatedBy = Field(sa_type=by_value(DatedBy))
    recorded_at: datetime = Field(index=True)
    session: date = Field(foreign_key="session.day", index=True)
    operator: str = ""
    protocol_id: int = Field(foreign_key="protocol.id")
    software_version: str

    # What the photo shows; None where it could not be read.
    width_px: int | None = None
    height_px: int | None = None
    iso: int | None = None
    exposure_s: float | None = None
    f_number: float | None = None
    focal_length_mm: float | None = None
    flash_fired: bool | None = None
    camera_time: NaiveDatetime | None = Field(default=None, index=True)
    camera: str | None = None
    serial: str | None = None
    lens: str | None = None
    px_per_mm: float | None = None  # nominal, at the soil
    rim_px_per_mm: float | None = None
    blur_mm: float | None = None
    white_level: float | None = None
    white: list[float] | None = Field(default=None, sa_type=JSON)  # the rim's red, green and blue
    outline: list[Point] | None = Field(default=None, sa_type=JSON)
    soil: list[Point] | None = Field(default=None, sa_type=JSON)
    problems: list[Problem] = Field(default_factory=list, sa_type=ProblemList)
    not_checked: list[str] | None = Field(default=None, sa_type=JSON)  # None in format 0001
    label_box: int | None = None  # what its label, a hand scan or an import's list said

    # What corrections change.
    filed_by: FiledBy | None = Field(default=None, sa_type=by_value(FiledBy))
    excluded: bool = False
    overridden: bool = False
    chosen: bool = False
    outranks_id: int | None = None  # accepted anyway, in place of the photos up to this one
    first_try_of: int | None = None  # filed by hand, behind the retake that came at once
    same_box_as: list[int] = Field(default_factory=list, sa_type=JSON)  # as a person has seen
    baseline: bool = False
    trusted: bool | None = None  # a person's word on its measurements,
    judged_mm2: float | None = None  # which showed this much plant

    # What follows from all that: see `settle`. Only a box that a person gave is set directly.
    box: int | None = Field(default=None, foreign_key="box.number", index=True)
    replaces_id: int | None = Field(default=None, foreign_key="capture.id")
    doubted: bool = False  # it may not show the same box as the photo in `replaces_id`
    state: State = Field(sa_type=by_value(State), index=True)


class Mislabel(SQLModel, table=True):
    """A person's word that on these days, what passed for one box was another."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    box: int
    true_box: int
    both_ways: bool
    first_day: date | None = None
    last_day: date | None = None
    said_at: datetime
    relabelled_at: datetime | None = None

    @property
    def moves(self) -> dict[int, int]:
        return {self.box: self.true_box} | ({self.true_box: self.box} if self.both_ways else {})

    def covers(self, day: date) -> bool:
        return (self.first_day or date.min) <= day <= (self.last_day or date.max)


class RawFile(SQLModel, table=True):
    __tablename__ = "raw_file"

    path: str = Field(primary_key=True)
    capture_id: int = Field(foreign_key="capture.id", index=True)
    sha256: str
    size_bytes: int


class Note(SQLModel, table=True):
    """A dated remark or plant count on a photo, a box or the whole study."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    day: date
    box: int | None = Field(default=None, foreign_key="box.number")
    capture_id: int | None = Field(default=None, foreign_key="capture.id")
    text: str = ""
    plant_count: int | None = None
    who: str


class Calibration(SQLModel, table=True):
    """The scale at the soil, as measured from one photo of the target."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    first_day: date
    last_day: date | None = None
    px_per_mm: float
    nominal_px_per_mm: float
    thin_lens_px_per_mm: float
    long_side_px: int
    focal_length_mm: float
    height_mm: float  # of the target above the soil
    bar_mm: float  # the check bar's printed length
    taken_on: date
    photo: str
    sha256: str


class DismissedFind(SQLModel, table=True):
    """A person's word on the plant at one pixel of one photo, whatever method finds it there."""

    __tablename__ = "plant_mark"
    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    capture_id: int = Field(foreign_key="capture.id")
    x: int
    y: int
    mark: Dismissal = Field(sa_type=by_value(Dismissal))


class OutlineEdit(SQLModel, table=True):
    """The whole outlines of the plants that a person changed, or found right, in one step."""

    __tablename__ = "outline_edit"
    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    capture_id: int = Field(foreign_key="capture.id")
    outlines: list[dict[str, Any]] = Field(sa_type=JSON)


class LabelledPixel(SQLModel, table=True):
    """One of the pixels that the study's Bayes classifier is fitted on."""

    __tablename__ = "labelled_pixel"
    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    capture_id: int = Field(foreign_key="capture.id")
    x: int
    y: int
    red: int
    green: int
    blue: int
    plant: bool


class HistoryEntry(SQLModel, table=True):
    __tablename__ = "history"
    __table_args__ = NEVER_REUSE_IDS

    id: int = Field(default=None, primary_key=True)
    at: datetime
    who: str
    why: str
    action: str
    summary: str
    changes: list[dict[str, Any]] = Field(sa_type=JSON)  # {table, key, before, after}
    undoes_id: int | None = Field(default=None, foreign_key="history.id")


class ClockReading(SQLModel, table=True):
    """What a camera's clock showed at a known moment."""

    __tablename__ = "clock_reading"

    id: int = Field(default=None, primary_key=True)
    serial: str
    camera_time: NaiveDatetime
    true_time: datetime
