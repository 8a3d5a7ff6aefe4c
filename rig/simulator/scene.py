"""What stands under the simulated camera. The same description always gives the same frame."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import Literal

from rig.simulator.models import EOS_600D, BodyModel

LabelKind = Literal["coded", "aarhus", "code128", "qr", "none"]


@dataclass(frozen=True)
class Tray:
    """One box on one day. Its stones and plants follow from `seed` and `number` alone."""

    number: int
    species: str = "Charlock"
    age_days: float | None = 8  # since the first plants emerged; None before that
    label: LabelKind = "aarhus"
    study_code: str = "1000"  # printed on coded labels
    seed: int = 0
    stunting: float = 0  # the share of each plant's area that a treatment has cost it
    yellowed: float = 0  # the share of the leaves
    twins: bool = False  # a second seed fell beside the first one up


@dataclass(frozen=True)
class Target:
    """The printed scale target, lying over the box."""

    height_mm: float = 0  # of its middle, above the soil
    cut_out: bool = True
    print_scale: float = 1
    tilt_deg: float = 0


@dataclass(frozen=True)
class Scene:
    tray: Tray | None  # None is an empty rig
    placement: int = 0  # seeds how the box was put down, and the sensor's noise
    angle_deg: float | None = None  # None: a little askew, either way round
    offset_mm: tuple[float, float] | None = None  # None: near the centre, all soil in view
    leaves_over_rim: int = 0
    blur_px: float = 0  # a Gaussian's σ, on top of the lens's own
    exposure_stops: float = 0
    tint: tuple[float, float, float] = (
        1,
        1,
        1,
    )  # of the light: red, green and blue
    monochrome: bool = False
    scale: float = 1  # the true px/mm over the nominal one
    stray_label: int | None = None  # another box's strip on one side of the rim
    target: Target | None = None


@dataclass(frozen=True)
class Shot:
    """What the body really did, and so writes into EXIF."""

    camera_time: datetime
    iso: int = 100
    exposure_s: Fraction = Fraction(1, 60)
    f_number: float = 7.1
    flash_fired: bool = True
    manual_mode: bool = True
    size_divisor: float = 1  # above 1 for the M and S image sizes
    aspect: float | None = None  # width over height, if the frame is cropped
    focused: bool = True
    bracket_stops: float = 0
    adobe_rgb: bool = False
    custom_functions: bytes = b""
    model: BodyModel = EOS_600D
