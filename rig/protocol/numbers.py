"""Box and photo numbers as people type them: 7, 07, Box 7, 1-4, "1-4, 9"."""

import re
import unicodedata

from rig.base.errors import BadInput
from rig.protocol.payload import MAX_BOX

_SPAN = re.compile(r"#?0*([0-9]{1,9})(?:[.]00?)?(?:-0*([0-9]{1,9}))?")
_SPREADSHEET_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d+[/.]\d+[/.]\d+|\d+[-.] ?[a-z]{3}|[a-z]{3}-\d+")
_BOX_WORD = re.compile(
    r"\b(?:box(?:es)?|trays?|kasser?|bakker?|no|nr)(?![a-z])[ .:_#-]*(?=\d|n[or])"
)
MAX_PHOTO = 999_999


def parse_boxes(text: str) -> list[int]:
    """The numbers in the order given, repeats included."""
    bare = _BOX_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())
    if _SPREADSHEET_DATE.match(bare):
        raise BadInput(
            f'"{text}" is a date, not a box. Spreadsheets turn a range such as 1-4 into a date: '
            "format the column as text, and type the range again."
        )
    return _parse_numbers(text, bare, "box", MAX_BOX)


def parse_photos(text: str) -> list[int]:
    return _parse_numbers(text, text.casefold(), "photo", MAX_PHOTO)


def _parse_numbers(text: str, bare: str, noun: str, largest: int) -> list[int]:
    plain = re.sub(r"\s*(?:[-‐‑–—−~〜]|\.\.|\bto\b|\btil\b)\s*", "-", bare.strip(" '"))
    if re.fullmatch(r"\d+,00?", plain):  # a whole number with a decimal comma
        plain = plain.replace(",", ".")
    numbers: list[int] = []
    for part in re.split(r"(?:[,;&、\s]|\band\b|\bog\b)+", plain.strip(",; ")):
        match = _SPAN.fullmatch(part)
        if not match:
            raise BadInput(f'"{text}" is not a {noun}. Write a number, or a range such as 1-4.')
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= largest or len(numbers) > largest:
            raise BadInput(f'"{text}" is out of range. Count upwards, from 1 to {largest}.')
        numbers += range(first, last + 1)
    return numbers
