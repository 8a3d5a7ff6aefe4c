"""SHA256SUMS, in the form that `sha256sum -c` reads."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import Path as InZip

from rig.base.errors import BadInput

CHECKSUM_FILE = "SHA256SUMS"

Checksums = dict[str, str]  # by path within the release


def is_release(folder: Path) -> bool:
    return (folder / CHECKSUM_FILE).is_file()


def checksum_lines(checksums: Checksums) -> Iterator[str]:
    return (f"{checksums[name]}  {name}\n" for name in sorted(checksums))


def read_checksums(folder: Path | InZip) -> Checksums:
    lines = (
        (folder / CHECKSUM_FILE)
        .read_bytes()
        .decode(errors="replace")
        .replace("\r\n", "\n")
        .split("\n")
    )
    checksums = {}
    for number, line in enumerate(lines, start=1):
        if line:
            match = re.fullmatch(r"([0-9a-f]{64}) [ *]([^/\0][^\0]*)", line)
            if not match or ".." in match[2].split("/"):
                raise BadInput(f"{CHECKSUM_FILE}, line {number}, is damaged. Get the file again.")
            checksums[match[2]] = match[1]
    return checksums
