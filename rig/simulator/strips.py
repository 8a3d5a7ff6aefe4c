"""The label strips that a simulated box wears, as pictures."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from cv2.typing import MatLike
from PIL import Image, ImageDraw, ImageFont

from rig.labels import lettering
from rig.labels.strip import (
    INSET_MM,
    BoxLabel,
    Strip,
    barcode,
    coded_strips,
    numeral,
    strip_sizes,
)
from rig.protocol.settings import BoxSettings
from rig.simulator.scene import Scene, Tray

NUMERAL_GAP_MM = 28.0


@dataclass(frozen=True, eq=False)
class Sticker:
    """A printed strip: 255 is paper and 0 is ink."""

    pixels: MatLike
    px_per_mm: float


def stickers(scene: Scene, box: BoxSettings, px_per_mm: float) -> list[Sticker | None]:
    """What is on each side of the rim, clockwise from a long side."""
    tray = scene.tray
    if tray is None:
        return []
    sides: list[Sticker | None] = [None] * 4
    if tray.label != "none":
        own = Tray(tray.number, tray.species, None, tray.label, tray.study_code)
        sides = [*_printed(own, box, px_per_mm)] * 2
    if scene.stray_label is not None:
        kind = "aarhus" if tray.label == "none" else tray.label
        other = Tray(scene.stray_label, tray.species, None, kind, tray.study_code)
        sides[2] = _printed(other, box, px_per_mm)[0]
    return sides


def print_strip(strip: Strip, px_per_mm: float) -> Sticker:
    width, height = round(strip.length_mm * px_per_mm), round(strip.height_mm * px_per_mm)
    page = Image.new("L", (width, height), 255)
    draw = ImageDraw.Draw(page)
    for text in strip.texts:
        face = ImageFont.truetype(
            lettering.FONT_FILE,
            max(1, text.size_mm * px_per_mm),
            layout_engine=ImageFont.Layout.BASIC,
        )
        origin = (text.left_mm * px_per_mm, text.baseline_mm * px_per_mm)
        draw.text(origin, text.text, fill=0, font=face, anchor="ls")

    # Module edges fall between pixels, so each pixel gets the share of ink that covers it.
    code = strip.barcode
    rows, columns = code.modules.shape
    across = np.zeros((width, columns), np.float32)
    for left in strip.barcode_lefts_mm:
        across += _coverage(width, left * px_per_mm, code.module_mm * px_per_mm, columns)
    row_mm = strip.bar_height_mm if rows == 1 else code.module_mm
    top_mm = max(INSET_MM, (strip.height_mm - rows * row_mm) / 2)
    down = _coverage(height, top_mm * px_per_mm, row_mm * px_per_mm, rows)
    ink = np.einsum("yr,rx->yx", down, np.einsum("rc,xc->rx", code.modules, across))
    return Sticker((np.asarray(page) * (1 - ink.clip(0, 1))).astype(np.uint8), px_per_mm)


def _coverage(pixels: int, start_px: float, module_px: float, modules: int) -> MatLike:
    """How much of each pixel (row) each module (column) covers."""
    edges = (start_px + module_px * np.arange(modules + 1)).astype(np.float32)
    return np.diff((edges - np.arange(pixels, dtype=np.float32)[:, None]).clip(0, 1))


@lru_cache(maxsize=8)
def _printed(tray: Tray, box: BoxSettings, px_per_mm: float) -> tuple[Sticker, ...]:
    if tray.label == "coded":
        strips = coded_strips(BoxLabel(tray.number, tray.species), tray.study_code, box)
    else:
        strips = [_bare_strip(tray, *size) for size in strip_sizes(box)]
    return tuple(print_strip(strip, px_per_mm) for strip in strips)


def _bare_strip(tray: Tray, length_mm: float, height_mm: float) -> Strip:
    """Numeral and barcode in turn, cut off wherever the strip ends, as on the Aarhus boxes."""
    digits = f"{tray.number:02d}" if tray.label == "aarhus" else str(tray.number)
    if tray.label == "aarhus":
        code = barcode(digits, "Code39", 1.3)
    elif tray.label == "code128":
        code = barcode(digits, "Code128", 0.8)
    else:
        code = barcode(digits, "QRCode", (height_mm - 2 * INSET_MM) / 21)
    starts = np.arange(0, length_mm, NUMERAL_GAP_MM + code.width_mm).tolist()
    texts = tuple(numeral(digits, start + 8, NUMERAL_GAP_MM - 16, height_mm) for start in starts)
    lefts = tuple(start + NUMERAL_GAP_MM for start in starts)
    return Strip(length_mm, height_mm, code, lefts, texts)
