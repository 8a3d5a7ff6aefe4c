"""Finding and opening the files that a user points at."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rig.base.errors import BadInput
from rig.protocol.problems import Fault, rejects

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff"})
# Looked for too, so that each is refused by name and none is passed over in silence.
PICTURE_SUFFIXES = PHOTO_SUFFIXES | {".heic", ".heif", ".hif", ".avif", ".webp", ".jxl", ".bmp"}
MAX_FILE_BYTES = 500_000_000
MAX_FILES = 200_000


def find_files(paths: Sequence[Path], suffixes: frozenset[str] | None = None) -> list[Path]:
    """Files as named, and the visible files below each folder (only with `suffixes`, if given)."""
    found: dict[Path, None] = {}
    for path in paths:
        if not path.is_dir() and not path.is_file():
            raise BadInput(f"{path} is not a file or folder. Check the name.")
        for file in _below(path, suffixes) if path.is_dir() else [path]:
            found[file] = None
            if len(found) > MAX_FILES:
                raise BadInput(f"That is over {MAX_FILES:,} files. Name a smaller folder.")
    if not found:
        raise BadInput(f"There are no photos in {', '.join(map(str, paths))}. Check the folder.")
    return list(found)


@contextmanager
def reading_source() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}. Check the card or the permissions."
        raise Fault(rejects("unreadable", message)) from error


def read_source(path: Path, limit: int = -1) -> bytes:
    with reading_source(), path.open("rb") as file:
        if path.stat().st_size > MAX_FILE_BYTES:
            message = f"The file is over {MAX_FILE_BYTES // 10**6} MB. Use the camera's JPEG."
            raise Fault(rejects("too_large", message))
        return file.read(limit)


def _below(folder: Path, suffixes: frozenset[str] | None) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise BadInput(
            f"Cannot look into {error.filename}: {error.strerror}. Check its permissions."
        )

    walked: set[Path] = set()
    above = folder.resolve().parents  # a link back up would bring in all that lies around
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in walked or real in above:
            folders.clear()
            continue
        walked.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            wanted = suffixes is None or file.suffix.lower() in suffixes
            if wanted and (file.is_file() or not file.exists()):  # a dead link is named later
                yield file
