"""A photo's format, size and EXIF, without decoding a pixel."""

import io
import logging
import math
import re
import warnings
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

import exifread

from rig.protocol.facts import MAX_PIXELS, SIMULATED_MARK, Exif
from rig.protocol.problems import Fault, rejects

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

Format = Literal["jpeg", "png", "tiff"]

_FORMATS: dict[str | None, Format] = {"JPEG": "jpeg", "MPO": "jpeg", "PNG": "png", "TIFF": "tiff"}
_TIFF_SUBFILE_TYPE, _TIFF_WIDTH, _TIFF_HEIGHT, _TIFF_DNG_VERSION = 254, 256, 257, 50706
_MANUAL_PROGRAM = 1
_UNIT_MM: dict[float | None, float] = {2: 25.4, 3: 10, 4: 1}

# exifread would print a line for every file without EXIF.
logging.getLogger("exifread").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Header:
    format: Format
    width_px: int
    height_px: int
    exif: Exif


def read_header(data: bytes) -> Header:
    """The start of a JPEG is enough; a PNG or TIFF may keep its tags at the end."""
    image = open_image(data)
    block = image.info.get("exif")
    tags = _tags(block.removeprefix(b"Exif\0\0") if isinstance(block, bytes) else data)
    return Header(_FORMATS[image.format], *stored_size(image), _exif(tags))


def open_image(data: bytes) -> ImageFile:
    """The image, not yet decoded, if it is of a format and size that we accept."""
    from PIL import Image

    too_large = rejects(
        "too_large", f"The picture has over {MAX_PIXELS // 10**6} million pixels. Shrink it."
    )
    not_an_image = rejects(
        "not_an_image", "This is not a JPEG, PNG or TIFF photo. Use the camera's JPEG."
    )
    if data[4:11] in (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf"):
        message = (
            "This is a HEIC photo, which cannot be read. Export it as a JPEG with its date, and "
            "set the camera to JPEG (on an iPhone, Most Compatible)."
        )
        raise Fault(rejects("heic", message))
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF"))
    except Image.DecompressionBombError:
        raise Fault(too_large) from None
    except Exception:  # Pillow's parsers fail on junk in many ways.
        raise Fault(not_an_image) from None
    if _is_raw(image, data):
        raise Fault(not_an_image)
    if image.width * image.height > MAX_PIXELS:
        raise Fault(too_large)
    return image


def stored_size(image: ImageFile) -> tuple[int, int]:
    """Pillow gives a TIFF's size as it is after turning by Orientation."""
    tags = getattr(image, "tag_v2", None)
    return image.size if tags is None else (tags[_TIFF_WIDTH], tags[_TIFF_HEIGHT])


def _is_raw(image: ImageFile, data: bytes) -> bool:
    """RAW files are TIFFs whose first picture is only a preview."""
    tags = getattr(image, "tag_v2", None)
    return tags is not None and (
        data[8:10] == b"CR" or _TIFF_DNG_VERSION in tags or tags.get(_TIFF_SUBFILE_TYPE) == 1
    )


def _tags(data: bytes) -> dict[str, Any]:
    """Values by tag name, from the EXIF directory or else the main one."""
    try:
        found = exifread.process_file(io.BytesIO(data), details=False, extract_thumbnail=False)
    except Exception:  # Broken EXIF is no EXIF, and exifread has no error type for it.
        return {}
    return {
        key.removeprefix(directory): tag.values
        for directory in ("Image ", "EXIF ", "Interoperability ")
        for key, tag in found.items()
        if key.startswith(directory)
    }


def _exif(tags: dict[str, Any]) -> Exif:
    iso = _positive(tags.get("ISOSpeedRatings"))
    flash = _number(tags.get("Flash"))
    return Exif(
        camera_time=_time(tags.get("DateTimeOriginal"), tags.get("SubSecTimeOriginal")),
        iso=None if iso is None else round(iso),
        exposure_s=_positive(tags.get("ExposureTime")),
        f_number=_positive(tags.get("FNumber")),
        focal_length_mm=_positive(tags.get("FocalLength")),
        flash_fired=None if flash is None else bool(int(flash) & 1),
        camera=_text(tags.get("Model")),
        serial=_text(tags.get("BodySerialNumber")),
        lens=_text(tags.get("LensModel")),
        simulated=SIMULATED_MARK in (_text(tags.get("Software")) or ""),
        adobe_rgb=_text(tags.get("InteroperabilityIndex")) == "R03",
        automatic=_number(tags.get("ExposureProgram")) not in (None, 0, _MANUAL_PROGRAM),
        sensor_diagonal_mm=_sensor_diagonal_mm(tags),
    )


def _sensor_diagonal_mm(tags: dict[str, Any]) -> float | None:
    """Phones and most cameras give the lens's 35 mm equivalent, and Canons their pixels' pitch."""
    names = ("FocalLength", "FocalLengthIn35mmFilm", "FocalPlaneXResolution")
    focal, equivalent, per_unit = (_positive(tags.get(name)) for name in names)
    if focal and equivalent:
        return math.hypot(36, 24) * focal / equivalent
    sides = [_positive(tags.get(name)) or 0 for name in ("ExifImageWidth", "ExifImageLength")]
    unit_mm = _UNIT_MM.get(_number(tags.get("FocalPlaneResolutionUnit")))
    return math.hypot(*sides) * unit_mm / per_unit if per_unit and unit_mm and all(sides) else None


def _number(values: Any) -> float | None:
    if not isinstance(values, list) or not values:
        return None
    first = values[0]
    try:
        number = float(first[0] if isinstance(first, tuple) else first)  # floats come in tuples
    except TypeError, ValueError, ZeroDivisionError:
        return None
    return number if math.isfinite(number) else None


def _positive(values: Any) -> float | None:
    number = _number(values)
    return number if number is not None and number > 0 else None


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if not isinstance(value, str):
        return None
    return "".join(filter(str.isprintable, value)).strip()[:200] or None


def _time(stamp: Any, sub_seconds: Any) -> datetime | None:
    match = re.match(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d):(\d\d):(\d\d)", _text(stamp) or "")
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups())
    digits = _text(sub_seconds) or ""
    microsecond = int(digits[:6].ljust(6, "0")) if digits.isdecimal() else 0
    try:
        return datetime(year, month, day, hour, minute, second, microsecond)
    except ValueError:
        return None
