"""The body's memory card. It forgets old files, so that a long run holds no more memory."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime

from rig.simulator.ptpip import string, u32

STORAGE = 0x00020001
ROOT = 0xFFFFFFFF
DCIM = 0x90000000
FOLDER, JPEG = 0x3001, 0x3801
# By suffix: Canon's code for the format, and how such a file starts.
RAW_FORMATS = {
    "CR2": (0xB103, b"II*\0\x10\0\0\0CR\x02\0" + bytes(4)),
    "CR3": (0xB108, b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom"),
}
FILES_IN_FOLDER = 9999
KEPT_AFTER_DOWNLOAD = 8
MOST_FILES = 64


@dataclass
class StoredPhoto:
    handle: int
    parent: int
    kind: int
    name: str
    written: datetime
    data: bytes = b""
    downloaded: bool = False

    def object_info(self) -> bytes:
        stamp = string(f"{self.written:%Y%m%dT%H%M}{self.written.second & ~1:02}")  # FAT's step
        numbers = struct.pack(
            "<IHHI26xIH8x", STORAGE, self.kind, 0, len(self.data), self.parent, self.kind == FOLDER
        )
        return numbers + string(self.name) + stamp + stamp + string("")

    def folder_entry(self) -> bytes:
        """As Canon lists a whole folder in one answer."""
        seconds = int(self.written.replace(tzinfo=UTC).timestamp()) & ~1
        numbers = u32(self.handle, STORAGE, self.kind, 0, 0, len(self.data), self.parent, 0)
        return u32(60) + numbers + self.name.encode().ljust(16, b"\0") + u32(seconds, 0)

    def announcement(self) -> bytes:
        numbers = u32(self.handle, STORAGE, self.kind, 0, 0, len(self.data), self.parent, 0)
        return numbers + self.name.encode() + b"\0"


class Card:
    def __init__(self, formatted: datetime) -> None:
        self.entries = {DCIM: StoredPhoto(DCIM, 0, FOLDER, "DCIM", formatted)}
        self._shots = 0
        self._recent: list[StoredPhoto] = []

    def store(self, jpeg: bytes, raw_suffix: str | None, written: datetime) -> list[StoredPhoto]:
        """Returns the new entries, in the order in which the camera announces them."""
        new = self._add(jpeg, raw_suffix, written)
        self._recent += [entry for entry in new if entry.kind != FOLDER]
        self._forget()
        return new

    def fill(self, files: int, written: datetime) -> None:
        """With stubs of someone's earlier photos, which are never forgotten."""
        for _ in range(files):
            self._add(b"\xff\xd8\xff\xd9", None, written)

    def _add(self, jpeg: bytes, raw_suffix: str | None, written: datetime) -> list[StoredPhoto]:
        folder_number, number = divmod(self._shots, FILES_IN_FOLDER)
        self._shots += 1
        folder = DCIM + (folder_number + 1 << 18)
        handle, stem = folder + (number + 1 << 4), f"IMG_{number + 1:04}"
        new = []
        if folder not in self.entries:
            new.append(StoredPhoto(folder, DCIM, FOLDER, f"{100 + folder_number}CANON", written))
        if raw_suffix:
            kind, signature = RAW_FORMATS[raw_suffix]
            raw = signature + jpeg[-4096:] + jpeg[:65536]  # enough to make it this shot's
            new.append(StoredPhoto(handle + 1, folder, kind, f"{stem}.{raw_suffix}", written, raw))
        new.append(StoredPhoto(handle + 2, folder, JPEG, f"{stem}.JPG", written, jpeg))
        self.entries |= {entry.handle: entry for entry in new}
        return new

    def children(self, parent: int) -> list[int]:
        """Parent 0 asks for everything."""
        wanted = 0 if parent == ROOT else parent
        return [e.handle for e in self.entries.values() if not parent or e.parent == wanted]

    def _forget(self) -> None:
        downloaded = [entry for entry in self._recent if entry.downloaded]
        for entry in downloaded[:-KEPT_AFTER_DOWNLOAD] + self._recent[:-MOST_FILES]:
            if self.entries.pop(entry.handle, None):
                self._recent.remove(entry)
