"""An empty PDF to draw on."""

from typing import BinaryIO

from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from rig.labels.pages import PAPER_MM, Paper


def blank_pdf(file: BinaryIO, title: str, paper: Paper) -> Canvas:
    """It asks to be printed at its true size, and the same drawing gives the same bytes."""
    width, height = PAPER_MM[paper]
    canvas = Canvas(file, (width * mm, height * mm), invariant=True)
    canvas.setTitle(title)
    canvas.setAuthor("")
    canvas.setCreator("seedling-rig")
    canvas.setViewerPreference("PrintScaling", "None")
    return canvas
