"""Every protocol value, with the Aarhus defaults. Descriptions become the comments in rig.toml."""

import cmath
import re
from datetime import date
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, get_args, get_origin
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from rig.protocol.profiles import is_eos, profile_of

Weekday = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

# An EOS's f-numbers and shutter speeds, in third and half stops.
F_NUMBERS = (
    *(1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3.2, 3.5, 4, 4.5, 5, 5.6, 6.3, 6.7, 7.1),
    *(8, 9, 9.5, 10, 11, 13, 14, 16, 18, 19, 20, 22, 25, 27, 29, 32),
)
SHUTTER_DENOMINATORS = (
    *(4, 5, 6, 8, 10, 13, 15, 20, 25, 30, 40, 45, 50, 60, 80, 90, 100, 125, 160, 180, 200),
    *(250, 320, 350, 400, 500, 640, 750, 800, 1000, 1250, 1500, 1600, 2000, 2500, 3000, 3200, 4000),
)
SHUTTER_SPEEDS = (
    *(f"1/{n}" for n in reversed(SHUTTER_DENOMINATORS)),
    *("0.3", "0.4", "0.5", "0.6", "0.8", "1", "1.3", "1.6", "2", "2.5", "3.2", "4"),
)
ISO_SPEEDS = (
    *(100, 125, 160, 200, 250, 320, 400, 500, 640, 800, 1000, 1250, 1600, 2000, 2500, 3200),
    *(4000, 5000, 6400, 8000, 10000, 12800),
)


def setting(default: object, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: object, info: Any) -> object:
        """A choice may be typed in any letter case, but `true` is never the number 1."""
        kind = cls.model_fields[info.field_name].annotation
        if isinstance(value, bool) and kind is not bool:
            raise ValueError("true and false are not allowed here")
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        typed = str(value).strip().casefold()
        return next((choice for choice in choices if str(choice).casefold() == typed), value)


class StudySettings(Section):
    """The study and its days."""

    name: str = setting("", "Shown on pages, labels and the calendar.", max_length=80)
    timezone: str = setting("UTC", 'Where the rig stands, such as "Europe/Copenhagen".')
    day_turns_at_hour: int = setting(
        4, "A photo before this local hour belongs to the day before.", ge=0, le=12
    )
    idle_close_hours: float = setting(
        2.0, "A session closes by itself after this long with no photo.", gt=0, le=24
    )

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except KeyError, ValueError, OSError:
            for known in available_timezones():
                if known.casefold() == name.casefold():
                    return known
            raise ValueError('use an IANA name such as "Europe/Copenhagen" or "UTC"') from None
        return name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class CameraSettings(Section):
    """What the station sets on the camera, and demands of every photo."""

    model: str = setting(
        "Canon EOS 600D",
        "The study's camera, as EXIF names it. Empty if its photos name neither it nor the lens.",
        max_length=200,
    )
    delay_s: float = setting(
        2.0, "Seconds from the last press to the shot, for vibration to die.", ge=0, le=60
    )
    iso: int = setting(100, "Sensitivity.")
    shutter: str = setting("1/60", 'Exposure time as the camera shows it, such as "1/60" or "0.5".')
    aperture: float = setting(7.1, "The f-number as the camera shows it.")
    flash: bool = setting(True, "Whether the flash must fire (true) or must not (false).")
    focus: Literal["auto", "manual"] = setting(
        "auto", '"auto" is One Shot autofocus; "manual" needs the lens switch on MF.'
    )
    white_balance: Literal[
        "Daylight", "Shadow", "Cloudy", "Tungsten", "Fluorescent", "Flash", "Manual"
    ] = setting("Flash", "Fixed, so that colours compare between days.")
    picture_style: Literal["Standard", "Portrait", "Landscape", "Neutral", "Faithful"] = setting(
        "Standard", "Fixed, so that contrast compares between days."
    )

    @field_validator("shutter")
    @classmethod
    def _as_the_camera_shows_it(cls, typed: str) -> str:
        text = re.sub(r"\s|s\s*$", "", typed)
        if not re.fullmatch(r"1/0*[1-9][0-9]{0,5}|[0-9]{1,3}([.][0-9]{1,3})?", text):
            raise ValueError('write it like "1/60" or "0.5"')
        return f"1/{int(text[2:])}" if "/" in text else f"{float(text):g}"

    @field_validator("iso", "shutter", "aperture")
    @classmethod
    def _on_its_dials[T: (int, float, str)](cls, value: T, info: ValidationInfo) -> T:
        """The station sets an EOS, so its values must exist. Any other camera is only checked."""
        dials = {"iso": ISO_SPEEDS, "shutter": SHUTTER_SPEEDS, "aperture": F_NUMBERS}
        if is_eos(info.data.get("model", "")) and value not in (
            dial := dials[str(info.field_name)]
        ):
            raise ValueError(f"use one of {', '.join(map(str, dial))}")
        if not 0 < Fraction(value) < 10**6:
            raise ValueError("use a number above 0, as the camera shows it")
        return value

    @model_validator(mode="after")
    def _flash_can_sync(self) -> Self:
        fastest = profile_of(self.model).flash_sync_s
        if self.flash and fastest and self.exposure_s < fastest:
            raise ValueError(f"with the flash, shutter must be {fastest} or slower")
        return self

    @property
    def exposure_s(self) -> Fraction:
        return Fraction(self.shutter)


class OpticsSettings(Section):
    """Lens, sensor and distance. `rig optics` shows what follows from them."""

    distance_mm: float = setting(1100.0, "From the sensor plane to the soil.", ge=100, le=100_000)
    focal_length_mm: float = setting(50.0, "The lens.", ge=1, le=600)
    sensor_width_mm: float = setting(22.3, "The sensor's long side.", ge=1, le=100)
    sensor_height_mm: float = setting(14.9, "The sensor's short side.", ge=1, le=100)
    image_width_px: int = setting(5184, "A photo's long side.", ge=320, le=12_000)
    image_height_px: int = setting(3456, "A photo's short side.", ge=240, le=8_000)
    circle_of_confusion_mm: float = setting(
        0.019, "The largest blur spot on the sensor that counts as sharp.", ge=0.001, le=0.2
    )
    plant_height_mm: float = setting(100.0, "The tallest plant expected.", ge=0, le=2000)

    @model_validator(mode="after")
    def _room_for_plants(self) -> Self:
        if self.distance_mm - self.plant_height_mm <= 2 * self.focal_length_mm:
            raise ValueError("distance_mm must exceed plant_height_mm plus twice focal_length_mm")
        return self

    @property
    def px_per_mm(self) -> float:
        """The nominal (pinhole) scale at the soil."""
        return (
            self.image_width_px * self.focal_length_mm / (self.sensor_width_mm * self.distance_mm)
        )


class BoxSettings(Section):
    """The boxes, seen from above."""

    length_mm: float = setting(270.0, "Outer long side.", ge=50, le=2000)
    width_mm: float = setting(210.0, "Outer short side.", ge=50, le=2000)
    rim_mm: float = setting(15.0, "Width of the white rim that carries the labels.", ge=8, le=50)
    rim_height_mm: float = setting(10.0, "How far the rim stands above the soil.", ge=0, le=200)
    plants_per_box: int = setting(25, "Plants sown in each box.", ge=1, le=1000)
    plants_wanted: int = setting(80, "Plants wanted of each species.", ge=1, le=100_000)
    has_rim: bool = setting(
        True, "Whether it has the white rim, by which framing, brightness and colour are checked."
    )
    soil_region: tuple[tuple[float, float], ...] = setting(
        (),
        "With no rim: the soil's four corners, each [x, y] as shares of the picture's width and "
        "height. Empty means the whole picture.",
    )
    never_moves: bool = setting(
        False, "Whether each box stays in its place under a fixed camera from photo to photo."
    )

    @field_validator("soil_region")
    @classmethod
    def _a_convex_shape(
        cls, corners: tuple[tuple[float, float], ...]
    ) -> tuple[tuple[float, float], ...]:
        """In any order. They come out clockwise."""
        if not corners:
            return ()
        if len(corners) != 4 or not all(0 <= share <= 1 for pair in corners for share in pair):
            raise ValueError("give four corners within the picture")
        points = [complex(*pair) for pair in corners]
        middle = sum(points) / 4
        points.sort(key=lambda point: cmath.phase(point - middle))
        sides = [points[index] - points[index - 1] for index in range(4)]
        if any((sides[i - 1].conjugate() * sides[i]).imag < 0.001 for i in range(4)):
            raise ValueError("give the four corners of an area with no dent in it")
        return tuple((point.real, point.imag) for point in points)

    @model_validator(mode="after")
    def _room_for_soil(self) -> Self:
        if not self.length_mm >= self.width_mm > 2 * self.rim_mm:
            raise ValueError("length_mm must be at least width_mm, and width_mm over twice rim_mm")
        return self

    @property
    def soil_mm(self) -> tuple[float, float]:
        return self.length_mm - 2 * self.rim_mm, self.width_mm - 2 * self.rim_mm

    @property
    def soil_mm2(self) -> float:
        length, width = self.soil_mm
        return length * width


class ScheduleSettings(Section):
    """When each box is photographed."""

    start_after_days: int = setting(2, "Days from emergence to the first photo.", ge=0, le=60)
    series_days: int = setting(21, "How long a box's series runs.", ge=1, le=366)
    min_gap_days: int = setting(2, "Fewest days between two photos of a box.", ge=1, le=30)
    max_gap_days: int = setting(3, "Most days between two photos of a box.", ge=1, le=30)
    working_days: Annotated[tuple[Weekday, ...], Field(min_length=1)] = setting(
        WEEKDAYS[:5], "The weekdays on which sessions may fall."
    )
    days_off: tuple[date, ...] = setting((), "Dates with no session, such as [2027-03-26].")

    @field_validator("working_days", mode="before")
    @classmethod
    def _any_spelling(cls, days: object) -> object:
        if isinstance(days, list):
            return [day.strip()[:3].title() if isinstance(day, str) else day for day in days]
        return days

    @field_validator("days_off", mode="before")
    @classmethod
    def _no_timestamps(cls, days: object) -> object:
        if isinstance(days, list) and any(str(day).isdigit() for day in days):
            raise ValueError("write each date like 2027-03-26")
        return days

    @model_validator(mode="after")
    def _gaps_in_order(self) -> Self:
        if self.min_gap_days > self.max_gap_days:
            raise ValueError("min_gap_days must not exceed max_gap_days")
        return self


class DriftSettings(Section):
    """How far a photo may differ from earlier ones before the station warns."""

    scale_percent: float = setting(2.0, "Change in the box's apparent size.", gt=0, le=50)
    brightness_stops: float = setting(0.5, "Change in the rim's brightness.", gt=0, le=5)
    colour_percent: float = setting(5.0, "Change in the rim's colour.", gt=0, le=100)


class PictureSettings(Section):
    """Limits past which a photo is rejected. They are judged on rim and stones, not on plants."""

    check_exposure: bool = setting(
        True, "Whether EXIF must show the camera's ISO, shutter, aperture and flash."
    )
    max_blur_mm: float = setting(0.25, "Blur, as a Gaussian's sigma at the soil.", gt=0, le=10)
    min_white_level: float = setting(118.0, "Darkest label white allowed, 0–255.", ge=0, le=255)
    max_white_level: float = setting(225.0, "Brightest label white allowed, 0–255.", ge=0, le=255)
    max_cast_percent: float = setting(
        50.0, "Colour cast: the rim's strongest channel over its weakest.", gt=0, le=1000
    )

    @model_validator(mode="after")
    def _levels_in_order(self) -> Self:
        if self.min_white_level >= self.max_white_level:
            raise ValueError("min_white_level must be below max_white_level")
        return self


class AnalysisSettings(Section):
    """How plants are found and measured. A change never touches a photo or its verdict."""

    method: Literal["default", "bayes", "exg", "exgr"] = setting(
        "default", 'What counts as plant. "bayes" is fitted on the labelled pixels, if any.'
    )
    covered_percent: float = setting(
        70.0, 'Green cover from which "covered" is suggested for a box.', gt=0, le=100
    )


class BackupSettings(Section):
    """Backups run when a session closes and after corrections."""

    destination: str = setting("", "A folder on another disk. Empty means no backup.")


def _defaults() -> Any:
    """Unlike a factory, this needs no second validator for the section, which is slow to build."""
    return Field({}, validate_default=True)


class Settings(Section):
    study: StudySettings = _defaults()
    camera: CameraSettings = _defaults()
    optics: OpticsSettings = _defaults()
    box: BoxSettings = _defaults()
    schedule: ScheduleSettings = _defaults()
    picture: PictureSettings = _defaults()
    drift: DriftSettings = _defaults()
    analysis: AnalysisSettings = _defaults()
    backup: BackupSettings = _defaults()
