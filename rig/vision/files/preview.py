"""A small JPEG of any accepted photo, for a browser."""

import io
from pathlib import Path

from PIL import Image

from rig.vision.files.header import open_image, stored_size
from rig.vision.files.pixels import load


def preview_jpeg(path: Path, long_side_px: int) -> bytes:
    """Stored pixels with no EXIF, so no browser turns them. A small photo is not enlarged."""
    image = open_image(path.read_bytes())
    width, height = stored_size(image)
    shrink = min(1, long_side_px / max(width, height))
    size = (max(1, round(width * shrink)), max(1, round(height * shrink)))
    image.draft("RGB", size)
    return _jpeg(load(image, "RGB").resize(size, Image.Resampling.BICUBIC, reducing_gap=2))


def square_jpeg(path: Path, left: int, top: int, side: int, side_px: int) -> bytes:
    """A square of the stored pixels, scaled to `side_px`."""
    image = open_image(path.read_bytes())
    width, height = stored_size(image)
    image.draft("RGB", (max(1, width * side_px // side), max(1, height * side_px // side)))
    pixels = load(image, "RGB")
    x, y = pixels.width / width, pixels.height / height
    right, bottom = min((left + side) * x, pixels.width), min((top + side) * y, pixels.height)
    square = (left * x, top * y, right, bottom)
    return _jpeg(pixels.resize((side_px, side_px), Image.Resampling.BICUBIC, square))


class Previewer:
    whole, square = staticmethod(preview_jpeg), staticmethod(square_jpeg)


def _jpeg(image: Image.Image) -> bytes:
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
