"""What differs between Canon EOS bodies, and cannot be read from them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction


class MenuItem(StrEnum):
    EXPOSURE_STEPS = "Exposure level increments"
    TONE_PRIORITY = "Highlight tone priority"
    SHUTTER_BUTTON = "Shutter/AE lock button"


@dataclass(frozen=True)
class Profile:
    names: tuple[str, ...]  # in each market
    picture_px: tuple[int, int] | None = None  # None: only a photo can tell
    sensor_mm: tuple[float, float] | None = None
    flash_sync_s: Fraction | None = None
    mirrorless: bool = False
    freezes_between_sessions: bool = False
    function_numbers: Mapping[MenuItem, int] = field(default_factory=dict)

    def in_menu(self, item: MenuItem) -> str:
        number = self.function_numbers.get(item)
        return f"{item} (C.Fn {number})" if number else item


def _eos(*models: str) -> tuple[str, ...]:
    return tuple(f"Canon EOS {model}" for model in models)


APS_C_MM = (22.3, 14.9)
EOS_600D = Profile(
    _eos("600D", "Rebel T3i", "Kiss X5"),
    (5184, 3456),
    APS_C_MM,
    Fraction(1, 200),
    function_numbers=dict(zip(MenuItem, (1, 6, 9), strict=True)),
)
PROFILES = (
    EOS_600D,
    Profile(
        _eos("2000D", "1500D", "Rebel T7", "Kiss X90"),
        (6000, 4000),
        APS_C_MM,
        Fraction(1, 200),
        freezes_between_sessions=True,
        function_numbers=dict(zip(MenuItem, (1, 6, 8), strict=True)),
    ),
    Profile(
        _eos("250D", "Rebel SL3", "Kiss X10", "200D II"), (6000, 4000), APS_C_MM, Fraction(1, 200)
    ),
    Profile(_eos("R50"), (6000, 4000), APS_C_MM, Fraction(1, 250), mirrorless=True),
    Profile(_eos("R100"), (6000, 4000), APS_C_MM, Fraction(1, 250), mirrorless=True),
)


def profile_of(model: str) -> Profile:
    """A body that is not listed gets what its name tells."""
    for profile in PROFILES:
        if model.casefold() in map(str.casefold, profile.names):
            return profile
    return Profile((model,), mirrorless=bool(re.search(r"EOS (R(?!(?i:ebel))|M|Kiss M)", model)))


def is_eos(model: str) -> bool:
    return "EOS" in model


def same_model(one: str, other: str) -> bool:
    return profile_of(one).names[0].casefold() == profile_of(other).names[0].casefold()
