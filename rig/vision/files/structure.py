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
_ORIENTATION, _GPS, _LATITUDE, _BIG_TIFF = 274, 34853, 2, 43
_TIFF_SIZES = {3: 2, 4: 4, 5: 8, 9: 4, 10: 8, 12: 8}  # bytes of one value, by type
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


def publishable(data: bytes) -> bytes:
    """Without a GPS position, and with an Orientation of 1, since only some readers obey that."""
    edited = bytearray(data)
    view = memoryview(edited)
    if data.startswith(_JPEG):
        for marker, start in _segments(data):
            if marker == _EXIF_MARKER and data.startswith(b"Exif\0\0", start):
                _edit_tags(view[start + 6 : start - 2 + int.from_bytes(data[start - 2 : start])])
    elif data.startswith(_PNG):
        with suppress(struct.error):
            for start, end in _exif_chunks(data):
                _edit_tags(view[start:end])
                view[end : end + 4] = zlib.crc32(view[start - 4 : end]).to_bytes(4)
    else:
        _edit_tags(view)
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


def _edit_tags(tiff: memoryview) -> None:
    with suppress(struct.error, KeyError, OverflowError):  # no reader obeys tags that are broken
        tags = _Tags(tiff)
        for tag, kind, _, value in tags.entries(tags.read(tags.offset, tags.width)):
            if tag == _ORIENTATION and kind in _TIFF_INTEGERS:
                if tags.read(form := _TIFF_INTEGERS[kind], value) > 1:
                    struct.pack_into(tags.order + form, tiff, value, 1)
            elif tag == _GPS:
                tags.erase_position(tags.read(_TIFF_INTEGERS.get(kind, tags.offset), value))


class _Tags:
    def __init__(self, tiff: memoryview) -> None:
        self._tiff, self.order = tiff, {b"II": "<", b"MM": ">"}[bytes(tiff[:2])]
        big = self.read("H", 2) == _BIG_TIFF
        self._count, self.offset, self.width = ("Q", "Q", 8) if big else ("H", "I", 4)

    def read(self, form: str, at: int) -> int:
        return int(struct.unpack_from(self.order + form, self._tiff, at)[0])

    def entries(self, directory: int) -> Iterator[tuple[int, int, int, int]]:
        """Each one's tag, type and number of values, and where they or their offset stand."""
        for index in range(self.read(self._count, directory)):
            at = directory + struct.calcsize(self._count) + index * (4 + 2 * self.width)
            tag, kind, number = struct.unpack_from(f"{self.order}HH{self.offset}", self._tiff, at)
            yield tag, kind, number, at + 4 + self.width

    def erase_position(self, directory: int) -> None:
        """A camera with no receiver writes an empty directory, which stays as it is."""
        entries = list(self.entries(directory)) if directory else []
        if not any(tag == _LATITUDE for tag, *_ in entries):
            return
        for _, kind, number, value in entries:
            if (length := number * _TIFF_SIZES.get(kind, 1)) > self.width:
                self._erase(start := self.read(self.offset, value), start + length)
        self._erase(directory, entries[-1][-1] + self.width)

    def _erase(self, start: int, end: int) -> None:
        if end <= len(self._tiff):
            self._tiff[start:end] = bytes(end - start)
