"""What can be seen in a photo, before any rule is applied to it."""

from dataclasses import dataclass
from datetime import datetime

from rig.protocol.colour import Colour

# The simulator writes this as EXIF Software, so that its frames stay out of real studies.
SIMULATED_MARK = "seedling-rig simulator"
MAX_PIXELS = 100_000_000

Point = tuple[float, float]


@dataclass(frozen=True)
class Exif:
    camera_time: datetime | None = None  # as the camera's clock read; it has no time zone
    iso: int | None = None
    exposure_s: float | None = None
    f_number: float | None = None
    focal_length_mm: float | None = None
    flash_fired: bool | None = None
    camera: str | None = None
    serial: str | None = None
    lens: str | None = None
    simulated: bool = False
    adobe_rgb: bool = False
    automatic: bool = False  # the camera chose some of the exposure
    sensor_diagonal_mm: float | None = None


@dataclass(frozen=True)
class Symbol:
    """One text read from a photo, with every decoder that found it."""

    text: str
    by_zbar: bool
    by_zxing: bool


@dataclass(frozen=True)
class BoxView:
    """The box as found in the frame. Points are (x, y) in stored pixels, clockwise."""

    outline: tuple[Point, Point, Point, Point]  # the rim's outer corners
    soil: tuple[Point, Point, Point, Point]
    soil_cut_off: bool
    rim_px_per_mm: float | None  # from the box's known size; None if it could not be measured
    sure: bool = True  # enough of the rim is seen to measure by it


@dataclass(frozen=True)
class PhotoFacts:
    width_px: int
    height_px: int
    exif: Exif
    symbols: tuple[Symbol, ...]
    zbar_available: bool
    rig_empty: bool  # certainly no box; an unfamiliar picture is not an empty rig
    box: BoxView | None
    blur_mm: float | None
    white_level: float | None  # of rim and labels, 0–255
    expects_rim: bool = False  # shaped like the rig's frames, so a whole box should be in it
    shows_target: bool = False  # the printed scale target
    white: Colour | None = None  # of rim and labels
    colourless: bool = False
