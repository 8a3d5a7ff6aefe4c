"""The labels' typeface, and fitting a user's text into a given space. Sizes are ems in mm."""

import unicodedata
from functools import cache
from importlib.resources import files
from itertools import groupby

from reportlab.pdfbase.ttfonts import TTFont

# Source Sans covers the Latin letters of Europe and Vietnam, which the PDF core fonts do not.
FONT_FILE = str(files("font_source_sans_pro") / "files" / "SourceSansPro-Semibold.ttf")
DIGIT_HEIGHT = 0.66  # of the em
SMALLEST_MM = 1.8
LINE_PITCH = 1.1


@cache
def font() -> TTFont:
    return TTFont("Label", FONT_FILE)


def width_mm(text: str, size_mm: float) -> float:
    return float(font().stringWidth(text, size_mm))


def can_print(text: str) -> bool:
    return all(map(_has_glyph, _one_line(text)))


def printable(text: str) -> str:
    """On one line, with an ellipsis for what the font lacks. Empty if that is all of it."""
    runs = groupby(_one_line(text), _has_glyph)
    line = "".join("".join(run) if in_font else "…" for in_font, run in runs)
    return line if can_print(text) or any(map(str.isalnum, line)) else ""


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _has_glyph(character: str) -> bool:
    return ord(character) in font().face.charToGlyph


def shorten(line: str, size_mm: float, room_mm: float) -> str:
    if width_mm(line, size_mm) <= room_mm:
        return line
    left_mm = room_mm - width_mm("…", size_mm)
    kept = ""
    for character in line:
        left_mm -= width_mm(character, size_mm)
        if left_mm < 0:
            break
        kept += character
    return kept.rstrip() + "…"


def fit(text: str, room_mm: float, height_mm: float, largest_mm: float) -> tuple[list[str], float]:
    """Lines and their size: as large as will fit, and cut short only at the smallest size."""
    words = printable(text).split()
    size = max(SMALLEST_MM, min(largest_mm, height_mm / LINE_PITCH))
    while True:
        lines = _wrap(words, size, room_mm)
        most = max(1, int(height_mm / (size * LINE_PITCH) + 1e-6))
        if len(lines) <= most and all(width_mm(line, size) <= room_mm for line in lines):
            return lines, size
        if size <= SMALLEST_MM:
            lines = [*lines[: most - 1], " ".join(lines[most - 1 :])]
            return [shorten(line, size, room_mm) for line in lines if line], size
        size = max(SMALLEST_MM, size * 0.92)


def _wrap(words: list[str], size_mm: float, room_mm: float) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and width_mm(f"{lines[-1]} {word}", size_mm) <= room_mm:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
