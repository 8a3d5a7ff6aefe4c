"""A body's settings in Canon's codes: what each offers, and what each is set to."""

from collections.abc import Collection
from datetime import datetime
from enum import IntEnum
from fractions import Fraction

from rig.simulator.faults import BodyFault
from rig.simulator.models import BodyModel
from rig.simulator.ptpip import u32
from rig.simulator.scene import Shot


class Property(IntEnum):
    APERTURE = 0xD101
    SHUTTER = 0xD102
    ISO = 0xD103
    MODE_DIAL = 0xD105
    DRIVE = 0xD106
    FOCUS_MODE = 0xD108
    WHITE_BALANCE = 0xD109
    COLOUR_SPACE = 0xD10F
    PICTURE_STYLE = 0xD110
    BATTERY = 0xD111
    CLOCK = 0xD113
    SHOTS_LEFT = 0xD11B
    DESTINATION = 0xD11C
    IMAGE_FORMAT = 0xD120
    ASPECT = 0xD194
    CUSTOM_FUNCTIONS = 0xD1A0
    SERIAL = 0xD1AF
    LIVE_VIEW_OUTPUT = 0xD1B0
    CONTINUOUS_AF = 0xD1C9
    COPYRIGHT = 0xD1D1
    FOCUS_POINTS = 0xD1D3
    LENS = 0xD1D8
    BRACKETING = 0xD1D9


def _scale(first: int, offsets: tuple[int, ...], values: str) -> dict[int, Fraction]:
    """Canon counts eight codes to a stop: thirds lie at 3 and 5, halves at 4."""
    codes = (code for code in range(first, 256) if code % 8 in offsets)
    return dict(zip(codes, map(Fraction, values.split()), strict=False))


THIRDS, HALVES = (0, 3, 5), (0, 4)
F_NUMBERS = {
    THIRDS: _scale(
        21, THIRDS, "1.8 2 2.2 2.5 2.8 3.2 3.5 4 4.5 5 5.6 6.3 7.1 8 9 10 11 13 14 16 18 20 22"
    ),
    HALVES: _scale(20, HALVES, "1.8 2 2.5 2.8 3.5 4 4.5 5.6 6.7 8 9.5 11 13 16 19 22"),
}
SHUTTER_DENOMINATORS = {
    THIRDS: _scale(
        72,
        THIRDS,
        "4 5 6 8 10 13 15 20 25 30 40 50 60 80 100 125 160 200 250 320 400 500 640 800 "
        "1000 1250 1600 2000 2500 3200 4000",
    ),
    HALVES: _scale(
        72, HALVES, "4 6 8 10 15 20 30 45 60 90 125 180 250 350 500 750 1000 1500 2000 3000 4000"
    ),
}
ISO_SPEEDS = {72 + 8 * stops: 100 << stops for stops in range(7)}
AUTO = 0
DIAL_M, DIAL_AUTO = 3, 9
MANUAL_FOCUS = 3
TO_CARD = 2
SRGB, ADOBE_RGB = 1, 2
SCREEN, COMPUTER = 1, 2  # where live view goes; 0 is nowhere
ASPECTS = {0: None, 1: 1.0, 2: 4 / 3, 7: 16 / 9}
FAULT_OF_FUNCTION = {
    0x101: BodyFault.HALF_STOPS,
    0x203: BodyFault.HIGHLIGHT_PRIORITY,
    0x60F: BodyFault.MIRROR_LOCKUP,
    0x701: BodyFault.BACK_BUTTON_FOCUS,
}


def _image_format(*files: tuple[int, int, int]) -> bytes:
    """Each file is its kind (1 JPEG, 6 RAW), size and compression."""
    return u32(len(files)) + b"".join(u32(16, *file) for file in files)


LARGE_FINE, MEDIUM_FINE = _image_format((1, 0, 3)), _image_format((1, 1, 3))
RAW_AND_LARGE_FINE = _image_format((6, 0, 4), (1, 0, 3))
COMPACT_RAW_AND_LARGE_FINE = _image_format((6, 0, 3), (1, 0, 3))
RAW_AND_SMALL_FINE = _image_format((6, 0, 4), (1, 14, 3))
SIZE_DIVISORS = {
    LARGE_FINE: 1.0,
    MEDIUM_FINE: 1.5,
    _image_format((1, 14, 3)): 2.0,
    RAW_AND_LARGE_FINE: 1.0,
}
MIRRORLESS_SIZE_DIVISORS = SIZE_DIVISORS | {COMPACT_RAW_AND_LARGE_FINE: 1, RAW_AND_SMALL_FINE: 2}


def _code(value: bytes) -> int:
    return int.from_bytes(value, "little")


def custom_functions(model: BodyModel, faults: Collection[BodyFault] = ()) -> bytes:
    """One group, in which each function is its code, its number of values, and those."""
    codes = model.custom_functions
    listed = b"".join(u32(code, 1, FAULT_OF_FUNCTION.get(code) in faults) for code in codes)
    return u32(len(listed) + 20, 1, 1, len(listed) + 8, len(codes)) + listed


class Controls:
    """Starts as a family camera is left: only the dial suits the protocol."""

    def __init__(self, faults: Collection[BodyFault], model: BodyModel) -> None:
        self._faults, self._model = faults, model
        self._sizes = MIRRORLESS_SIZE_DIVISORS if model.mirrorless else SIZE_DIVISORS
        self._chosen: dict[int, bytes] = {
            Property.APERTURE: u32(48),  # f/5.6
            Property.SHUTTER: u32(120),  # 1/250 s
            Property.ISO: u32(AUTO),
            Property.DRIVE: u32(0x11),  # two-second timer
            Property.FOCUS_MODE: u32(1),  # AI Servo
            Property.WHITE_BALANCE: u32(AUTO),
            Property.PICTURE_STYLE: u32(0x87),  # Auto
            Property.IMAGE_FORMAT: MEDIUM_FINE,
            Property.DESTINATION: u32(TO_CARD),
            Property.COLOUR_SPACE: u32(ADOBE_RGB),
            Property.BRACKETING: u32(8),  # a stop to each side
            Property.LIVE_VIEW_OUTPUT: u32(COMPUTER),
        }
        if model.mirrorless:
            self._chosen |= {
                Property.IMAGE_FORMAT: RAW_AND_SMALL_FINE,
                Property.LIVE_VIEW_OUTPUT: u32(SCREEN),
                Property.CONTINUOUS_AF: u32(1),
                Property.ASPECT: u32(7),
            }

    def choices(self) -> dict[int, list[bytes]]:
        highlights = BodyFault.HIGHLIGHT_PRIORITY in self._faults
        codes: dict[int, list[int]] = {
            Property.APERTURE: list(F_NUMBERS[self._steps]),
            Property.SHUTTER: list(SHUTTER_DENOMINATORS[self._steps]),
            Property.ISO: [AUTO, *list(ISO_SPEEDS)[highlights:]],
            Property.DRIVE: [0, 1, 0x10, 0x11, 7],
            Property.FOCUS_MODE: [] if BodyFault.LENS_ON_MF in self._faults else [0, 2, 1],
            Property.WHITE_BALANCE: [AUTO, 1, 8, 2, 3, 4, 5, 6],
            Property.PICTURE_STYLE: [0x87, *range(0x81, 0x87), 0x21, 0x22, 0x23],
            Property.DESTINATION: [TO_CARD],
            Property.COLOUR_SPACE: [SRGB, ADOBE_RGB],
            Property.BRACKETING: [0, 3, 5, 8],
            Property.LIVE_VIEW_OUTPUT: list(range(1, 8)),  # 0 is taken, but not listed
        }
        if self._model.mirrorless:
            codes |= {Property.CONTINUOUS_AF: [0, 1], Property.ASPECT: list(ASPECTS)}
        if self._automatic:
            codes |= {Property.APERTURE: [], Property.SHUTTER: [], Property.ISO: []}
        offered = {name: [u32(code) for code in listed] for name, listed in codes.items()}
        return offered | {Property.IMAGE_FORMAT: list(self._sizes)}

    def values(self) -> dict[int, bytes]:
        values = self._chosen | {
            Property.MODE_DIAL: u32(DIAL_AUTO if self._automatic else DIAL_M),
            Property.CUSTOM_FUNCTIONS: custom_functions(self._model, self._faults),
        }
        if self._automatic:
            values |= dict.fromkeys((Property.APERTURE, Property.SHUTTER, Property.ISO), u32(AUTO))
        if BodyFault.LENS_ON_MF in self._faults:
            values[Property.FOCUS_MODE] = u32(MANUAL_FOCUS)
        if BodyFault.RAW_AND_JPEG in self._faults:
            values[Property.IMAGE_FORMAT] = RAW_AND_LARGE_FINE
        return values

    def choose(self, name: int, value: bytes) -> bool:
        ends_live_view = (name, value) == (Property.LIVE_VIEW_OUTPUT, u32(0))
        if value not in self.choices().get(name, ()) and not ends_live_view:
            return False
        self._chosen[name] = value
        return True

    def slip_aperture(self) -> None:
        now = _code(self._chosen[Property.APERTURE])
        self._chosen[Property.APERTURE] = u32(48 if now != 48 else 56)

    def follow_menu(self) -> None:
        """A menu change moves each exposure setting to the nearest that is still on offer."""
        for name in (Property.APERTURE, Property.SHUTTER, Property.ISO):
            if offered := self.choices()[name]:
                now = _code(self._chosen[name])
                self._chosen[name] = u32(min((abs(_code(v) - now), _code(v)) for v in offered)[1])

    def shot(self, camera_time: datetime, flash_fired: bool) -> Shot:
        values = self.values()
        # What the camera picks for itself, where a setting is on automatic.
        denominator = SHUTTER_DENOMINATORS[self._steps].get(_code(values[Property.SHUTTER]), 60)
        return Shot(
            camera_time=camera_time,
            iso=ISO_SPEEDS.get(_code(values[Property.ISO]), 400),
            exposure_s=Fraction(1) / denominator,
            f_number=float(F_NUMBERS[self._steps].get(_code(values[Property.APERTURE]), 4)),
            flash_fired=flash_fired,
            manual_mode=not self._automatic,
            size_divisor=self._sizes[values[Property.IMAGE_FORMAT]],
            aspect=ASPECTS[_code(values.get(Property.ASPECT, b""))],
            focused=not self.skips_autofocus or BodyFault.LENS_ON_MF in self._faults,
            bracket_stops=-_code(values[Property.BRACKETING]) / 8,
            adobe_rgb=_code(values[Property.COLOUR_SPACE]) == ADOBE_RGB,
            custom_functions=values[Property.CUSTOM_FUNCTIONS],
            model=self._model,
        )

    @property
    def with_raw(self) -> bool:
        return _code(self.values()[Property.IMAGE_FORMAT][:4]) == 2  # files for each shot

    @property
    def skips_autofocus(self) -> bool:
        mirror_up = _code(self._chosen[Property.LIVE_VIEW_OUTPUT]) and not self._model.mirrorless
        return bool(mirror_up) or BodyFault.BACK_BUTTON_FOCUS in self._faults

    @property
    def _automatic(self) -> bool:
        return BodyFault.DIAL_TURNED in self._faults

    @property
    def _steps(self) -> tuple[int, ...]:
        return HALVES if BodyFault.HALF_STOPS in self._faults else THIRDS
