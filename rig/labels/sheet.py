"""Sheets of label strips, as a PDF to print."""

import io
import re
import threading
from collections.abc import Sequence

import numpy as np
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from rig.base.errors import BadInput
from rig.labels import lettering
from rig.labels.pages import MARGIN_MM, PAPER_MM, Paper, PlacedStrip, arrange
from rig.labels.pdf import blank_pdf
from rig.labels.proof import proofread
from rig.labels.strip import INSET_MM, BoxLabel, Strip
from rig.protocol.payload import MAX_BOX
from rig.protocol.settings import BoxSettings

__all__ = ["BoxLabel", "labels_pdf"]

RULER_MM = 100
CUT_MARK_MM = 3.0
# Neither PDFium nor a ReportLab font is thread-safe, and the web console works in threads.
_ONE_AT_A_TIME = threading.Lock()


def labels_pdf(
    labels: Sequence[BoxLabel], study_code: str, study_name: str, box: BoxSettings, paper: Paper
) -> bytes:
    """Four strips for each box, in the order given. Every barcode has been read back."""
    _check(labels, study_code, paper)
    pages = arrange(labels, study_code, box, paper)
    title = " · ".join(filter(None, [f"study {study_code}", lettering.printable(study_name)]))
    with _ONE_AT_A_TIME:
        pdf = _draw(pages, title, paper)
        proofread(pdf, pages, study_code)
    return pdf


def _draw(pages: Sequence[Sequence[PlacedStrip]], title: str, paper: Paper) -> bytes:
    width, height = PAPER_MM[paper]
    pdfmetrics.registerFont(lettering.font())
    file = io.BytesIO()
    canvas = blank_pdf(file, f"Box labels · {title}", paper)
    for number, strips in enumerate(pages, 1):
        # From here on, units are mm from the top left, with y negative down the sheet.
        canvas.translate(0, height * mm)
        canvas.scale(mm, mm)
        _draw_header(canvas, f"Sheet {number} of {len(pages)} · {title}", width)
        for placed in strips:
            _draw_strip(canvas, placed)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def _check(labels: Sequence[BoxLabel], study_code: str, paper: str) -> None:
    if paper not in PAPER_MM:
        raise BadInput(f"There is no paper size {paper!r}. Use {' or '.join(PAPER_MM)}.")
    if not re.fullmatch(r"[1-9][0-9]{3}", study_code):
        raise BadInput(f"The study code {study_code!r} is not a number from 1000 to 9999.")
    if not 1 <= len(labels) <= MAX_BOX:
        raise BadInput(f"Labels were asked for {len(labels)} boxes. Choose 1 to {MAX_BOX} boxes.")
    for label in labels:
        if not 1 <= label.number <= MAX_BOX:
            raise BadInput(f"Box {label.number} cannot be labelled. Number boxes 1 to {MAX_BOX}.")


def _draw_header(canvas: Canvas, title: str, paper_width_mm: float) -> None:
    ruler_left = paper_width_mm - MARGIN_MM - RULER_MM
    top = MARGIN_MM
    _write(canvas, lettering.shorten(title, 4, ruler_left - MARGIN_MM - 5), MARGIN_MM, top + 3.5, 4)
    advice = "Cut along the grey lines. Stick a strip on each side of the rim, numeral in a corner."
    _write(canvas, advice, MARGIN_MM, top + 8, 3)
    canvas.setLineWidth(0.2)
    canvas.line(ruler_left, -top - 3.5, ruler_left + RULER_MM, -top - 3.5)
    for tick in range(0, RULER_MM + 1, 10):
        tall = 3.5 if tick % 50 == 0 else 2
        canvas.line(ruler_left + tick, -top - 3.5, ruler_left + tick, -top - 3.5 + tall)
    check = f"Print at 100 % (actual size). This ruler must measure {RULER_MM} mm."
    _write(canvas, check, ruler_left, top + 8, 3)


def _draw_strip(canvas: Canvas, placed: PlacedStrip) -> None:
    strip = placed.strip
    canvas.saveState()
    canvas.translate(placed.left_mm, -placed.top_mm)
    canvas.setLineWidth(0.1)
    for y in (0, -strip.height_mm):
        canvas.line(-1 - CUT_MARK_MM, y, -1, y)
    canvas.line(
        strip.length_mm + 1, -strip.height_mm, strip.length_mm + 1 + CUT_MARK_MM, -strip.height_mm
    )
    # Only a pale line may touch a strip: a black one would count as a bar.
    canvas.setStrokeGray(0.6)
    canvas.rect(0, -strip.height_mm, strip.length_mm, strip.height_mm)
    for text in strip.texts:
        _write(canvas, text.text, text.left_mm, text.baseline_mm, text.size_mm)
    bars = _bars(strip)
    for left_mm in strip.barcode_lefts_mm:
        canvas.saveState()
        module, bottom = strip.barcode.module_mm, INSET_MM - strip.height_mm
        canvas.transform(module, 0, 0, strip.bar_height_mm, left_mm, bottom)
        canvas.addLiteral(bars)
        canvas.restoreState()
    canvas.restoreState()


def _bars(strip: Strip) -> str:
    """One PDF path in units of modules. Viewers widen separate rectangles to whole pixels."""
    edges = np.flatnonzero(np.diff(strip.barcode.modules[0], prepend=False, append=False))
    rectangles = (f"{start} 0 {end - start} 1 re" for start, end in edges.reshape(-1, 2).tolist())
    return f"{' '.join(rectangles)} f"


def _write(canvas: Canvas, text: str, left_mm: float, baseline_mm: float, size_mm: float) -> None:
    canvas.setFont(lettering.font().fontName, size_mm)
    canvas.drawString(left_mm, -baseline_mm, text)
