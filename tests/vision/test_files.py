import io
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from rig.protocol.facts import Exif
from rig.protocol.problems import Fault
from rig.simulator.scene import Scene, Tray
from rig.vision.checks.inspection import inspect_photo
from rig.vision.files.header import read_header
from rig.vision.files.preview import preview_jpeg
from tests.vision.pictures import SMALL, encoded, frame, on_paper, sticker, verdict

Tag = ExifTags.Base
LABEL = Image.fromarray(on_paper(sticker("42", "Code128", 3), 30))
TAGS = {
    Tag.DateTimeOriginal: "2027:03:01 09:15:07",
    Tag.SubsecTimeOriginal: "05",
    Tag.ISOSpeedRatings: 100,
    Tag.ExposureTime: IFDRational(1, 60),
    Tag.FNumber: IFDRational(71, 10),
    Tag.FocalLength: IFDRational(50),
    Tag.Flash: 16,
    Tag.ExposureProgram: 1,
    Tag.BodySerialNumber: "043022015995",
}


def tagged(tags, format="JPEG", in_main_directory=False, image=LABEL):
    exif = Image.Exif()
    (exif if in_main_directory else exif.get_ifd(ExifTags.IFD.Exif)).update(tags)
    return encoded(image, format, exif=exif.tobytes())


def refusal(data):
    with pytest.raises(Fault) as fault:
        inspect_photo(data, SMALL)
    return fault.value.problems[0].code


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("in_main_directory", [False, True])
def test_exif_is_read_wherever_it_is_kept(format, in_main_directory):
    header = read_header(tagged(TAGS, format, in_main_directory))
    assert (header.format, header.width_px, header.height_px) == (format.lower(), *LABEL.size)
    assert header.exif == Exif(
        datetime(2027, 3, 1, 9, 15, 7, 50_000),
        iso=100,
        exposure_s=1 / 60,
        f_number=7.1,
        focal_length_mm=50,
        flash_fired=False,
        serial="043022015995",
    )


def test_zero_and_junk_values_are_missing_values():
    junk = {
        Tag.DateTimeOriginal: "0000:00:00 00:00:00",
        Tag.ISOSpeedRatings: 0,
        Tag.ExposureTime: IFDRational(1, 0),
        Tag.FNumber: IFDRational(0, 1),
        Tag.FocalLength: "wide",
        Tag.ExposureProgram: 0,
        Tag.LensModel: "   ",
    }
    assert read_header(tagged(junk)).exif == Exif()


def test_the_start_of_a_jpeg_gives_its_whole_header():
    data = frame(Scene(Tray(7)))
    assert len(data) > 256_000
    assert read_header(data[:256_000]) == read_header(data)
    assert read_header(data).exif.simulated


def test_a_multi_picture_file_is_a_jpeg():
    data = encoded(LABEL, "MPO", save_all=True, append_images=[LABEL.resize((40, 40))])
    assert (read_header(data).format, verdict(data)[0]) == ("jpeg", 42)


def test_reading_headers_loads_no_opencv():
    code = "import sys, rig.vision.files.header; sys.exit(bool({'cv2', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_other_files_are_not_photos():
    tiff = encoded(LABEL, "TIFF")
    (size,) = struct.unpack("<H", tiff[8:10])
    directory = tiff[8 : 14 + 12 * size]
    canon_raw = b"II*\0" + struct.pack("<I", len(tiff)) + b"CR\2\0" + tiff[12:] + directory
    assert Image.open(io.BytesIO(canon_raw)).size == LABEL.size
    for data in (b"", b"box,species", encoded(LABEL, "GIF"), canon_raw):
        assert refusal(data) == "not_an_image"


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = encoded(LABEL, "PNG")
    chunk = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    assert (
        refusal(png[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]) == "too_large"
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_cut_file_is_refused(format):
    data = encoded(LABEL, format)
    assert refusal(data[: len(data) * 2 // 3]) == "truncated"


def test_a_jpeg_that_lost_data_is_refused_although_it_ends_properly():
    data = frame(Scene(Tray(7)))
    start, rest = data[: len(data) // 2], data[len(data) // 2 + 65536 :]
    for damaged in (start + b"\xff\xd9", start + rest, start + bytes(65536) + rest):
        assert refusal(damaged) in ("truncated", "unreadable")


def test_padding_is_no_damage():
    data = encoded(LABEL)
    assert verdict(data + bytes(500))[0] == verdict(data[:-2] + bytes(20) + data[-2:])[0] == 42


@pytest.mark.parametrize(
    ("image", "format", "options"),
    [
        (LABEL.convert("RGB"), "JPEG", {"progressive": True}),
        (LABEL.convert("CMYK"), "JPEG", {}),
        (LABEL.convert("CMYK"), "TIFF", {"compression": "tiff_lzw"}),
        (LABEL.convert("RGBA"), "PNG", {}),
        (LABEL.convert("LA"), "PNG", {}),
        (LABEL.convert("P"), "PNG", {}),
        (Image.fromarray(np.uint16(LABEL) * 257), "PNG", {}),
        (Image.fromarray(np.uint16(LABEL) * 257), "TIFF", {}),
        (Image.fromarray(np.float32(LABEL) / 255), "TIFF", {}),
    ],
)
def test_every_mode_is_read_and_previewed_alike(image, format, options, tmp_path):
    data = encoded(image, format, **options)
    assert verdict(data) == (42, [])
    (tmp_path / "photo").write_bytes(data)
    preview = Image.open(io.BytesIO(preview_jpeg(tmp_path / "photo", 64)))
    assert (preview.format, preview.mode, preview.size) == ("JPEG", "RGB", (64, 64))
    assert preview.getpixel((1, 1)) == pytest.approx((160,) * 3, abs=4)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_ignored(format, orientation, tmp_path):
    image = Image.new("L", (90, 60))
    image.paste(255, (0, 0, 30, 20))
    data = tagged({Tag.Orientation: orientation}, format, True, image)
    assert read_header(data).width_px == 90
    (tmp_path / "photo").write_bytes(data)
    preview = Image.open(io.BytesIO(preview_jpeg(tmp_path / "photo", 500)))
    assert preview.size == (90, 60)
    assert preview.getpixel((10, 10))[0] > 240
    assert not preview.getexif()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "size", [(1, 1), (1, 900), (7, 7), (8, 8), (9, 5000), (17, 33), (640, 427), (1728, 1152)]
)
@pytest.mark.parametrize("levels", [1, 256])
def test_any_size_of_nothing_is_no_box_and_no_empty_rig(size, levels):
    noise = np.random.default_rng(0).integers(levels, size=size[::-1], dtype=np.uint8)
    facts = inspect_photo(encoded(noise), SMALL)
    assert (facts.width_px, facts.height_px) == size
    assert not (facts.symbols or facts.box or facts.rig_empty)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(["JPEG", "PNG", "TIFF"]),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_damaged_bytes_give_facts_or_a_named_fault(format, changes):
    data = bytearray(tagged(TAGS, format, image=LABEL.resize((48, 48))))
    for position, value in changes:
        data[position % len(data)] = value
    try:
        assert inspect_photo(bytes(data), SMALL).width_px > 0
    except Fault as fault:
        assert fault.problems[0].code in ("not_an_image", "too_large", "truncated", "unreadable")
