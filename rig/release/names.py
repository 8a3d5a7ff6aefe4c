"""Paths in a release, spelled as the Plant Seedlings dataset spells them."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from rig.study.photos.captures import CaptureView

LONGEST_FOLDER_BYTES = 150
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
# In lower case in a path, these make Hugging Face invent splits and drop the metadata.
_SPLIT_WORDS = re.compile(
    r"(?<![A-Za-z])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![A-Za-z])"
)


def image_name(capture: CaptureView, png: bool) -> str:
    suffix = ".png" if png else PurePosixPath(capture.path).suffix
    return f"{capture.box}/IMG_{capture.id:04d}_{capture.session:%d-%m}{suffix}"


def species_folders(names: Iterable[str], earlier: dict[str, str]) -> dict[str, str]:
    """A folder for each species that is safe on any file system. Earlier versions' are kept."""
    folders = dict(earlier)
    for name in names:
        if name not in folders:
            folder, taken = _safe(name), {other.casefold() for other in folders.values()}
            while folder.casefold() in taken:
                folder += "_"
            folders[name] = folder
    return folders


def _safe(name: str) -> str:
    folder = re.sub(r'[/\\:*?"<>|\[\]]|\.{2,}', "_", name.replace("'", "’"))
    folder = _SPLIT_WORDS.sub(lambda word: word[0].capitalize(), folder)
    folder = folder.encode()[:LONGEST_FOLDER_BYTES].decode(errors="ignore")
    folder = folder.lstrip(" ._=+-@~").rstrip(" .") or "Species"
    return f"Species {folder}" if _WINDOWS_DEVICES.fullmatch(folder) else folder
