"""Simulated frames, stickers and files for the reader's tests."""

import io
import math
from dataclasses import replace
from datetime import datetime
from functools import cache

import cv2
import numpy as np
import zxingcpp
from PIL import Image

from rig.protocol.filing import Roster, file_photo
from rig.protocol.picture_checks import picture_problems
from rig.protocol.settings import OpticsSettings, Settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Shot
from rig.vision.checks.inspection import inspect_photo

SMALL = Settings(optics=OpticsSettings(image_width_px=1728, image_height_px=1152))
PX_PER_MM = SMALL.optics.px_per_mm


@cache
def frame(scene, settings=SMALL):
    return photograph(scene, Shot(datetime(2027, 3, 1, 9)), settings)


def pixels(scene, settings=SMALL):
    return np.array(Image.open(io.BytesIO(frame(scene, settings))).convert("L"))


def encoded(image, format="JPEG", **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    file = io.BytesIO()
    image.save(file, format, **({"quality": 95} if format == "JPEG" else {}) | options)
    return file.getvalue()


def verdict(photo, settings=SMALL):
    """The box and the problems' codes, for a file's bytes or for pixels."""
    facts = inspect_photo(photo if isinstance(photo, bytes) else encoded(photo), settings)
    if not isinstance(photo, bytes):  # these are drawn in grey, which is quicker
        facts = replace(facts, colourless=False)
    filing = file_photo(facts, Roster(range(1, 100)))
    problems = (*filing.problems, *picture_problems(facts, settings.picture))
    return filing.box, [problem.code for problem in problems]


def sticker(text, kind, module_px, height_px=40):
    code = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind))
    modules = np.array(code.to_image(add_quiet_zones=False))
    if kind == "QRCode":
        modules = np.pad(modules, 3, constant_values=255)
    else:
        bars = modules[:1].repeat(math.ceil(height_px / module_px), axis=0)
        modules = np.pad(bars, ((2, 2), (10, 10)), constant_values=255)
    large = np.where(modules, 160, 45).astype(np.uint8).repeat(16, axis=0).repeat(16, axis=1)
    return cv2.resize(large, None, None, module_px / 16, module_px / 16, cv2.INTER_AREA)


def stuck(picture, label, at, angle_deg=0):
    centre = np.array(label.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(centre, angle_deg, 1)
    matrix[:, 2] += at - centre
    size = picture.shape[::-1]
    return cv2.warpAffine(label, matrix, size, picture.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def on_paper(label, angle_deg=0):
    side = max(label.shape) + 40
    return stuck(np.full((side, side), 160, np.uint8), label, (side / 2, side / 2), angle_deg)
