"""A file's structure, and small edits to its header that leave its picture data as it is."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

from rig.protocol.problems import rejects

CUT_SHORT = rejects("truncated", "The file is cut short. Copy it again, or retake the photo.")
_JPEG, _PNG = b"\xff\xd8", b"\x89PNG"
_FRAME_MARKERS, _EXIF_MARKER, _SCAN_MARKER = (0xC0, 0xC1, 0xC2), 0xE1, 0xDA
_SECTOR = 512
_ORIENTATION, _BIG_TIFF = 274, 43
_TIFF_INTEGERS = {1: "B", 3: "H", 4: "I"}


def has_its_end(data: bytes) -> bool:
    """False for a JPEG or PNG that lacks its last bytes, which a decoder may not miss."""
    if data.startswith(_JPEG):
        return _picture_data(data)[1] > 0
    return b"IEND\xaeB`\x82" in data or not data.startswith(_PNG)


def may_have_a_hole(data: bytes) -> bool:
    """A JPEG that is written out of order has zeros for now, and those may decode without error."""
    return data.startswith(_JPEG) and data.find(bytes(_SECTOR), *_picture_data(data)) >= 0


def _picture_data(jpeg: bytes) -> tuple[int, int]:
    """Its start, past any thumbnail, and its end, or -1 if it has none."""
    last = max((start for _, start in _segments(jpeg)), default=4)
    start = last - 2 + int.from_bytes(jpeg[last - 2 : last])
    return start, jpeg.find(b"\xff\xd9", start)


def top_of_jpeg(data: bytes, rows: int) -> bytes:
    """A file that claims only so many rows, so that a decoder stops there."""
    for marker, start in _segments(data):
        if marker in _FRAME_MARKERS:
            return b"".join((data[: start + 1], rows.to_bytes(2), memoryview(data)[start + 3 :]))
    return data


def unturned(data: bytes) -> bytes:
    """With its Orientation tag set to 1. Some readers obey that tag, and others do not."""
    edited = bytearray(data)
    with suppress(struct.error, KeyError):  # no reader obeys tags that are broken
        if data.startswith(_JPEG):
            for marker, start in _segments(data):
                if marker == _EXIF_MARKER and data.startswith(b"Exif\0\0", start):
                    _reset_orientation(edited, start + 6)
        elif data.startswith(_PNG):
            for start, end in _exif_chunks(data):
                _reset_orientation(edited, start)
                edited[end : end + 4] = zlib.crc32(edited[start - 4 : end]).to_bytes(4)
        else:
            _reset_orientation(edited, 0)
    return data if edited == data else bytes(edited)


def _segments(jpeg: bytes) -> Iterator[tuple[int, int]]:
    """Each marker before the picture data, and where its contents start."""
    at = len(_JPEG)
    while 0 <= (at := jpeg.find(b"\xff", at)) < len(jpeg) - 4 and jpeg[at + 1] != _SCAN_MARKER:
        if jpeg[at + 1] == 0xFF:  # padding
            at += 1
        else:
            yield jpeg[at + 1], at + 4
            at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])


def _exif_chunks(png: bytes) -> Iterator[tuple[int, int]]:
    at = 8
    while at < len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        if kind == b"eXIf" and at + 12 + length <= len(png):
            yield at + 8, at + 8 + length
        at += 12 + length


def _reset_orientation(file: bytearray, tiff: int) -> None:
    order = {b"II": "<", b"MM": ">"}[bytes(file[tiff : tiff + 2])]

    def read(form: str, at: int) -> int:
        return int(struct.unpack_from(order + form, file, at)[0])

    count, offset, width = ("Q", "Q", 8) if read("H", tiff + 2) == _BIG_TIFF else ("H", "I", 4)
    directory = tiff + read(offset, tiff + width)
    for index in range(read(count, directory)):
        entry = directory + struct.calcsize(count) + index * (4 + 2 * width)
        if read("H", entry) == _ORIENTATION:
            form, value = _TIFF_INTEGERS[read("H", entry + 2)], entry + 4 + width
            if read(form, value) > 1:
                struct.pack_into(order + form, file, value, 1)
