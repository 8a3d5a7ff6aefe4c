"""What lens, light and sensor make of a scene, and the file that the body writes."""

import io
import math
from functools import lru_cache

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from rig.protocol.facts import SIMULATED_MARK
from rig.protocol.settings import CameraSettings, Settings
from rig.simulator.chance import chance, placement_chance
from rig.simulator.scene import Scene, Shot

SERIAL_NUMBER = "000000000001"
EXIF_TIME = "%Y:%m:%d %H:%M:%S"

LENS_BLUR_MM = 0.075
UNFOCUSED_MM = 0.7
LEAST_BLUR_PX = 0.45
ROOM_LIGHT = 0.06  # its share of a photo taken with the flash
FLASH_SPREAD_STOPS = 0.12
NOISE_LEVELS = 2.6
NOISE_ROWS = 64
JPEG_QUALITY = 96
# Applied to the encoded levels, which is near enough: greens lose their depth.
TO_ADOBE_RGB = np.array([[0.715, 0.285, 0], [0, 1, 0], [0, 0.041, 0.959]])
SRGB, UNCALIBRATED = 1, 0xFFFF


def expose(
    frame: MatLike, scene: Scene, shot: Shot, camera: CameraSettings, px_per_mm: float
) -> None:
    """Blur the frame, light it and add noise, in place."""
    height, width = frame.shape[:2]
    random = placement_chance("exposure", scene)
    lens_px = max(LEAST_BLUR_PX, (LENS_BLUR_MM if shot.focused else UNFOCUSED_MM) * px_per_mm)
    cv2.GaussianBlur(frame, (0, 0), math.hypot(lens_px, scene.blur_px), frame)

    stops = scene.exposure_stops + random.uniform(-FLASH_SPREAD_STOPS, FLASH_SPREAD_STOPS)
    stops += shot.bracket_stops
    tones = np.dstack([_tones(2**stops * _light(shot, camera) * share) for share in scene.tint])
    x, y = np.meshgrid(np.linspace(-1, 1, 24), np.linspace(-0.67, 0.67, 16))
    spot_x, spot_y = random.uniform(-0.15, 0.15, 2)
    falloff = 255 * (1 - 0.05 * ((x - spot_x) ** 2 + (y - spot_y) ** 2))
    lit = cv2.resize(falloff.astype(np.uint8), (width, height))
    noise = _noise(width)
    grain = math.sqrt(shot.iso / 100)
    # Band by band, each step finds its pixels still in the processor's cache.
    for top in range(0, height, NOISE_ROWS):
        band = frame[top : top + NOISE_ROWS]
        light = cv2.cvtColor(lit[top : top + NOISE_ROWS], cv2.COLOR_GRAY2RGB)
        cv2.multiply(band, light, band, 1 / 255)
        cv2.LUT(band, tones, band)
        row, column = random.integers(NOISE_ROWS), random.integers(256)
        speckle = noise[row : row + len(band), column : column + width]
        cv2.addWeighted(band, 1, speckle, grain, -128 * grain, band)
        if scene.monochrome:
            cv2.cvtColor(cv2.cvtColor(band, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB, band)
        if shot.adobe_rgb:
            cv2.transform(band, TO_ADOBE_RGB, band)


def jpeg(frame: MatLike, shot: Shot, settings: Settings) -> bytes:
    height, width = frame.shape[:2]
    tag = ExifTags.Base
    time = shot.camera_time.strftime(EXIF_TIME)
    exif = Image.Exif()
    exif.update(
        {
            tag.Make: "Canon",
            tag.Model: shot.model.name,
            tag.Orientation: 1,
            tag.Software: SIMULATED_MARK,
            tag.DateTime: time,
        }
    )
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {
            tag.ExposureTime: IFDRational(shot.exposure_s),
            tag.FNumber: IFDRational(round(shot.f_number * 10), 10),
            tag.ExposureProgram: 1 if shot.manual_mode else 2,
            tag.ISOSpeedRatings: shot.iso,
            tag.DateTimeOriginal: time,
            tag.SubsecTimeOriginal: f"{shot.camera_time.microsecond // 10_000:02d}",
            tag.Flash: 9 if shot.flash_fired else 16,
            tag.FocalLength: IFDRational(round(settings.optics.focal_length_mm * 10), 10),
            tag.ExifImageWidth: width,
            tag.ExifImageHeight: height,
            tag.BodySerialNumber: SERIAL_NUMBER,
            tag.LensModel: shot.model.lens,
            tag.MakerNote: shot.custom_functions,
            tag.ColorSpace: UNCALIBRATED if shot.adobe_rgb else SRGB,
            ExifTags.IFD.Interop: {
                ExifTags.Interop.InteropIndex: "R03" if shot.adobe_rgb else "R98"
            },
        }
    )
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "JPEG", quality=JPEG_QUALITY, subsampling="4:2:2", exif=exif)
    return file.getvalue()


def _light(shot: Shot, camera: CameraSettings) -> float:
    """The light that this shot gathers, as a multiple of the protocol's."""
    room = ROOM_LIGHT if camera.flash else 1
    flash = (1 - ROOM_LIGHT) * shot.flash_fired  # too brief for the shutter speed to matter
    arriving = room * float(shot.exposure_s / camera.exposure_s) + flash
    return arriving * shot.iso / camera.iso * (camera.aperture / shot.f_number) ** 2


def _tones(gain: float) -> MatLike:
    """The sRGB level that each level becomes under `gain` times the light."""
    level = np.arange(256) / 255
    linear = gain * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    level = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    tones: MatLike = np.rint(255 * level.clip(0, 1)).astype(np.uint8)
    return tones


@lru_cache(maxsize=2)
def _noise(width: int) -> MatLike:
    grey = chance("noise").standard_normal((2 * NOISE_ROWS, width + 256), np.float32)
    return cv2.cvtColor(np.rint(128 + NOISE_LEVELS * grey).astype(np.uint8), cv2.COLOR_GRAY2RGB)
