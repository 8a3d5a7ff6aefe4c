"""Text as people save it, and text that must stay text."""

import unicodedata
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from rig.base.errors import BadInput

# Left to choose among all code pages, the detector reads a short Danish file as Polish.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
JOINERS = "\u200c\u200d"  # unseen, but part of the spelling in some scripts


class Decoded(NamedTuple):
    text: str
    is_unicode: bool  # otherwise its letters are a guess: no file says which code page it is in


def decode(data: bytes, name: str) -> str:
    return decoded(data, name).text


def decoded(data: bytes, name: str) -> Decoded:
    from charset_normalizer import from_bytes  # slow to import, and few commands need it

    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise BadInput(f"{name} is not Unicode text. Save it as UTF-8.")
    return Decoded(str(match), match.encoding.startswith("utf"))


def tidy(text: str) -> str:
    """One line in composed form, without control characters or stray spaces."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    if spaced.isprintable():
        return spaced
    unseen = ("Cc", "Cf", "Cs")
    return "".join(
        c for c in spaced if c in JOINERS or unicodedata.category(c) not in unseen
    ).strip()


def showable(text: str) -> str:
    """A file's name need not be UTF-8, but a page and the database must be."""
    return text.encode(errors="replace").decode()


def spans(numbers: Iterable[int]) -> str:
    """1, 2, 3, 7 as "1-3, 7"."""
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    groups = [[number for _, number in run] for _, run in runs]
    return ", ".join(f"{g[0]}-{g[-1]}" if len(g) > 1 else str(g[0]) for g in groups)


def name_boxes(numbers: Collection[int]) -> str:
    return f"{'box' if len(set(numbers)) == 1 else 'boxes'} {spans(numbers)}"


def name_photos(ids: Collection[int]) -> str:
    return f"{'photo' if len(set(ids)) == 1 else 'photos'} {spans(ids)}"


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    """Such as "0.70 (0.61 to 0.80)"."""
    if value is None:
        return "–"
    places = 0 if abs(value) >= 100 else 1 if abs(value) >= 3 else 2 if abs(value) >= 0.3 else 3
    interval = "" if low is None or high is None else f" ({low:.{places}f} to {high:.{places}f})"
    return f"{value:.{places}f}{interval}"


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number} {singular if number == 1 else plural or singular + 's'}"
