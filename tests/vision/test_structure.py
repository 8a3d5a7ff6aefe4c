import io
import struct

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from rig.vision.files.header import read_header
from rig.vision.files.pixels import decode_for_checks, decode_rgb
from rig.vision.files.structure import publishable


def saved(format, orientation, endian="<", gps=None, **options):
    pixels = np.random.default_rng(0).integers(256, size=(16, 24, 3), dtype=np.uint8)
    exif, file = Image.Exif(), io.BytesIO()
    exif.endian = endian
    exif.update({ExifTags.Base.Model: "600D", ExifTags.Base.Orientation: orientation})
    if gps:
        exif[ExifTags.IFD.GPSInfo] = gps
    Image.fromarray(pixels).save(file, format, exif=exif.tobytes() if gps else exif, **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize(
    ("format", "options"),
    [("JPEG", {}), ("JPEG", {"endian": ">"}), ("PNG", {}), ("TIFF", {}), ("TIFF", {"big_tiff": 1})],
)
def test_every_reader_sees_the_stored_pixels(format, options, orientation):
    original = saved(format, orientation, **options)
    data, stored = publishable(original), decode_rgb(original)
    by_pillow = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    by_opencv = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert np.array_equal(decode_rgb(data), stored)
    for seen in (by_pillow, by_opencv):
        assert np.abs(seen.astype(int) - stored).max() <= 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_an_upright_or_broken_file_stays_byte_for_byte(format):
    data = saved(format, 1)
    assert all(publishable(data[:end]) == data[:end] for end in (*range(120), len(data)))


@pytest.mark.parametrize(
    ("format", "endian"), [("JPEG", "<"), ("JPEG", ">"), ("PNG", "<"), ("TIFF", "<")]
)
def test_a_phones_position_is_erased_and_nothing_else(format, endian):
    original = saved(format, 6, endian, {1: "N", 2: (55.0, 19.0, 31.0), 28: b"Flakkebjerg"})
    data, degrees = publishable(original), struct.pack(f"{endian}4I", 55, 1, 19, 1)
    assert degrees in original and degrees not in data and b"Flakkebjerg" not in data
    exif = (picture := Image.open(io.BytesIO(data))).getexif()
    assert (exif.get_ifd(ExifTags.IFD.GPSInfo), exif[ExifTags.Base.Model]) == ({}, "600D")
    assert picture.size == (24, 16) and np.array_equal(decode_rgb(data), decode_rgb(original))
    unplaced = saved(format, 1, endian, {0: bytes([2, 3, 0, 0])})
    assert publishable(unplaced) is unplaced


@pytest.mark.parametrize("busy", [np.s_[:300], np.s_[300:]])
def test_the_top_of_a_jpeg_is_decoded_whole_wherever_its_bytes_lie(busy):
    pixels, file = np.full((1200, 1200, 3), (200, 90, 60), np.uint8), io.BytesIO()
    pixels[busy] = np.random.default_rng(0).integers(256, size=pixels[busy].shape)
    Image.fromarray(pixels).save(file, "JPEG", quality=98)
    _, glance = decode_for_checks(data := file.getvalue(), read_header(data), 8)
    assert np.array_equal(glance(256)[:31], glance(1200)[:31])
