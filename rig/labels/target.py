"""The scale target, as a PDF to print."""

import io

import cv2
import numpy as np
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from rig.labels.pages import PAPER_MM, Paper
from rig.labels.pdf import blank_pdf
from rig.protocol.target import (
    CHECK_BAR_MM,
    CUT_OUT_MM,
    MARGIN_MARKERS,
    MARKER_DICTIONARY,
    MARKER_MM,
    SQUARE_MM,
    SQUARES,
)

BORDER_MM = 8.0
ADVICE = (
    "Print at 100 % on matt paper, and glue it to flat card. "
    f"Measure the bar: if it is not {CHECK_BAR_MM:g} mm, give its length when you calibrate.",
    "Cut along the dashed line and lay the target on the soil of a spare box, "
    "or leave the sheet whole and lay it across the rim.",
    "Then take a photo as of any box.",
)


def target_pdf(paper: Paper) -> bytes:
    width, height = PAPER_MM[paper]
    file = io.BytesIO()
    canvas = blank_pdf(file, "Scale target", paper)
    # From here on, units are mm from the cut-out's top left, with y negative down the sheet.
    canvas.scale(mm, mm)
    canvas.translate((width - CUT_OUT_MM[0]) / 2, (height + CUT_OUT_MM[1]) / 2)
    _draw_board(canvas)
    for marker, left in zip(MARGIN_MARKERS, (-3 - MARKER_MM, CUT_OUT_MM[0] + 3), strict=True):
        _draw_marker(canvas, marker, left, (CUT_OUT_MM[1] - MARKER_MM) / 2)
    _draw_check_bar(canvas, top=2 * BORDER_MM + SQUARES[1] * SQUARE_MM)
    canvas.setLineWidth(0.15)
    canvas.setStrokeGray(0.5)
    canvas.setDash(2, 2)
    canvas.rect(0, -CUT_OUT_MM[1], *CUT_OUT_MM)
    canvas.save()
    return file.getvalue()


def _draw_board(canvas: Canvas) -> None:
    """OpenCV's layout: a black square at the top left, and markers numbered row by row."""
    inset, marker = (SQUARE_MM - MARKER_MM) / 2, 0
    for row, column in np.ndindex(SQUARES[::-1]):
        left, top = BORDER_MM + column * SQUARE_MM, BORDER_MM + row * SQUARE_MM
        if (row + column) % 2:
            _draw_marker(canvas, marker, left + inset, top + inset)
            marker += 1
        else:
            canvas.rect(left, -top - SQUARE_MM, SQUARE_MM, SQUARE_MM, stroke=0, fill=1)


def _draw_marker(canvas: Canvas, marker: int, left: float, top: float) -> None:
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, MARKER_DICTIONARY))
    cells = dictionary.generateImageMarker(marker, dictionary.markerSize + 2)
    cell = MARKER_MM / len(cells)
    path = canvas.beginPath()  # one path, or viewers draw seams between the cells
    for row, column in np.argwhere(cells == 0).tolist():
        path.rect(left + column * cell, -top - (row + 1) * cell, cell, cell)
    canvas.drawPath(path, stroke=0, fill=1)


def _draw_check_bar(canvas: Canvas, top: float) -> None:
    left = (CUT_OUT_MM[0] - CHECK_BAR_MM) / 2
    canvas.rect(left, -top - 2, CHECK_BAR_MM, 2, stroke=0, fill=1)
    canvas.setFont("Helvetica", 3.3)
    lines = (f"Check bar: {CHECK_BAR_MM:g} mm from end to end", *ADVICE)
    for row, line in enumerate(lines):
        canvas.drawCentredString(CUT_OUT_MM[0] / 2, -top - 7 - 5 * row, line)
