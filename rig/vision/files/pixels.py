"""Between a file's bytes and its 8-bit pixels as stored. Missing pixels raise a Fault."""

import re
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Literal

import numpy as np
import simplejpeg
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image

from rig.protocol.problems import Fault, rejects
from rig.vision.files.header import Header, open_image, read_header
from rig.vision.files.structure import CUT_SHORT, top_of_jpeg

Grey = NDArray[np.uint8]
Glance = Callable[[int], NDArray[np.uint8]]  # RGB, down to at least this row of the photo

GLANCE_REDUCTION = 8
_HEADER_BYTES = 100_000

_UNREADABLE = rejects("unreadable", "The file is damaged. Copy it again, or retake the photo.")
# libjpeg's words. A few spare bytes are some cameras' padding; many mean that it lost its place.
_JPEG_CUT = re.compile(r"premature end", re.IGNORECASE)
_JPEG_DAMAGED = re.compile(r"Corrupt JPEG data: (?!\d{1,2} extraneous)")
# Pillow turns a TIFF by its Orientation tag while loading it.
_UNDO_TURN = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def decode_grey(data: bytes, header: Header, reduction: int) -> Grey:
    """Luminance, with each side divided by `reduction` (1, 2, 4 or 8) and rounded up."""
    return decode_for_checks(data, header, reduction)[0]


def decode_for_checks(data: bytes, header: Header, reduction: int) -> tuple[Grey, Glance]:
    """As `decode_grey`, and a way to see the colours, reduced by `GLANCE_REDUCTION`."""
    width, height = -(-header.width_px // reduction), -(-header.height_px // reduction)
    if header.format == "jpeg":
        # Pillow paints over missing and corrupt JPEG data in silence; simplejpeg reports it.
        try:
            pixels = simplejpeg.decode_jpeg(data, "GRAY", min_width=width, min_height=height)
            return np.asarray(pixels[:, :, 0]), partial(_glance_at_jpeg, data, header)
        except ValueError as error:
            if _JPEG_CUT.search(str(error)):
                raise Fault(CUT_SHORT) from None
            if _JPEG_DAMAGED.search(str(error)):
                raise Fault(_UNREADABLE) from None
            # What remains is an oddity, such as rare chroma sampling, which Pillow can judge.
    image = load(open_image(data), "RGB")
    small = np.asarray(image.reduce(GLANCE_REDUCTION))
    return np.asarray(image.convert("L").reduce(reduction)), lambda _: small


def _glance_at_jpeg(data: bytes, header: Header, rows: int) -> NDArray[np.uint8]:
    """At this size nearly all the time goes on unpacking, which can only start at the top."""
    rows = min(max(rows, GLANCE_REDUCTION), header.height_px)
    width, height = -(-header.width_px // GLANCE_REDUCTION), -(-rows // GLANCE_REDUCTION)
    # libjpeg would search all the rest for the file's end. What it lacks, it paints mid-grey.
    likely = round(1.3 * len(data) * rows / header.height_px) + _HEADER_BYTES
    progressive = open_image(data).info.get("progressive")  # whose colours may come last
    for length in (len(data) if progressive else likely, len(data)):
        top = top_of_jpeg(data[:length], rows)
        with suppress(ValueError) if length < len(data) else nullcontext():
            rgb = simplejpeg.decode_jpeg(
                top, "RGB", min_width=width, min_height=height, strict=False
            )
            if length >= len(data) or (rgb[-1, -1] != 128).any():
                break
    return np.asarray(rgb)


def decode_rgb(data: bytes, least_zoom: float = 1) -> NDArray[np.uint8]:
    """Red, green and blue. Only a JPEG comes smaller, and only as far as `least_zoom` lets it."""
    if (header := read_header(data)).format == "jpeg":
        width = round(header.width_px * least_zoom) if least_zoom < 1 else 0
        try:
            return np.asarray(simplejpeg.decode_jpeg(data, "RGB", min_width=width))
        except ValueError:
            decode_grey(data, header, 8)  # names the damage, and lets a mere oddity pass
    return np.asarray(load(open_image(data), "RGB"))


def encode_png(pixels: ArrayLike) -> bytes:
    """Of grey or RGB. Migrating a version frozen in format 0001 depends on these very bytes."""
    import cv2  # 25 MB that the previews' process can do without

    image = np.asarray(pixels)
    ordered = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", ordered)[1].tobytes()


def load(image: Image.Image, mode: Literal["L", "RGB"]) -> Image.Image:
    """Decode an image of any mode. What is transparent becomes white, like paper."""
    orientation = getattr(image, "tag_v2", {}).get(ExifTags.Base.Orientation)
    try:
        with warnings.catch_warnings(action="ignore"):
            image.load()
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise Fault(CUT_SHORT if "truncated" in str(error).lower() else _UNREADABLE) from None
    if orientation in _UNDO_TURN:
        image = image.transpose(_UNDO_TURN[orientation])
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    elif image.mode == "LAB":
        image = image.getchannel("L")
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep pixels instead of scaling them."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        return Image.fromarray((values >> 8).astype(np.uint8))
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    top = float(values.max())
    full_scale = next((scale for scale in (1, 255, 65535) if top <= scale), top)
    return Image.fromarray((values.clip(0) * (255 / full_scale)).astype(np.uint8))
