"""Pictures in which a pixel's value is its plant's number, as napari and Fiji keep them."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin
from scipy import ndimage

from rig.base.errors import BadInput
from rig.vision.files.header import open_image
from rig.vision.files.pixels import load
from rig.vision.plants.traits import measure_mask
from rig.vision.plants.types import Plant

Numbers = NDArray[np.uint16]

MOST_PLANTS = 2000
_STAMP = "seedling-rig"


def encode_numbers(numbers: Numbers, stamp: str) -> bytes:
    notes, file = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text(_STAMP, stamp)
    Image.fromarray(numbers).save(file, "PNG", pnginfo=notes, compress_level=2)
    return file.getvalue()


def decode_numbers(data: bytes, shape: tuple[int, ...]) -> tuple[Numbers, str]:
    """Also its stamp, if the program that saved it has kept that."""
    image = open_image(data)
    if image.size != shape[::-1]:
        sizes = f"{image.width} × {image.height} px, and its photo {shape[1]} × {shape[0]}"
        raise BadInput(f"It has {sizes}. Save it at the photo's size, and unturned.")
    if image.format == "JPEG" or len(image.getbands()) > 1:
        raise BadInput("It holds colours, not numbers. Save the labels as 16-bit PNG or TIFF.")
    load(image, "L")  # names any damage
    values = np.asarray(image)
    if not np.array_equal(
        values, numbers := np.nan_to_num(values).clip(0, 65_535).astype(np.uint16)
    ):
        raise BadInput("Its values are not all whole numbers from 0 to 65535. Save it as 16-bit.")
    return numbers, str(image.info.get(_STAMP, ""))


def plants_in(numbers: Numbers) -> dict[int, Plant]:
    """With no colour."""
    windows = {n: window for n, window in enumerate(ndimage.find_objects(numbers), 1) if window}
    if len(windows) > MOST_PLANTS:
        raise BadInput(f"It has over {MOST_PLANTS} numbers. Check that it holds labels.")
    frame = numbers.shape[1], len(numbers)
    return {
        number: measure_mask(
            numbers[rows, across] == number, (across.start, rows.start), (0, 0, 0), frame
        )
        for number, (rows, across) in windows.items()
    }
