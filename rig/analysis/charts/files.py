"""A figure as SVG, as PDF, and as the table of its numbers."""

import io
from collections.abc import Iterator
from html import escape
from typing import Any

from rig.analysis.charts.figure import Figure
from rig.analysis.charts.layout import INK, TYPE_SIZE, Stroke, Words, lay_out
from rig.analysis.growth.choices import ChartFormat
from rig.analysis.plants.tables import csv_file
from rig.base.errors import BadInput
from rig.base.text import tidy

MOST_PANELS = 60


def chart_file(figure: Figure, kind: ChartFormat) -> bytes:
    if kind is ChartFormat.CSV:
        return b"".join(csv_file(list(figure.columns), figure.rows))
    if not figure.points:
        raise BadInput("No plants are measured there, so there is nothing to draw.")
    if len(figure.panels) > MOST_PANELS:
        raise BadInput(f"A chart holds at most {MOST_PANELS} species. Choose fewer boxes.")
    return svg_of(figure).encode() if kind is ChartFormat.SVG else _pdf(figure)


def svg_of(figure: Figure) -> str:
    """With no styles, which the pages forbid. Its words stay text, for editing."""
    drawing = lay_out(figure)
    width, height = drawing.size.real, drawing.size.imag
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}pt" height="{height:g}pt" '
        f'viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{escape(tidy(figure.title))}" '
        f'font-family="Source Sans, Arial, sans-serif" font-size="{TYPE_SIZE}" fill="{INK}" '
        f'stroke-linejoin="round">{"".join(_elements(drawing.shapes))}</svg>'
    )


def _elements(shapes: list[Stroke | Words]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, Words):
            turn, weight = " rotate(-90)" * shape.upright, ' font-weight="600"' * shape.bold
            yield (
                f'<text transform="translate({_pair(shape.at)}){turn}" '
                f'text-anchor="{shape.anchor}"{weight}>{escape(tidy(shape.text))}</text>'
            )
        elif shape.width:
            yield (
                f'<polyline points="{" ".join(map(_pair, shape.through))}" fill="none" '
                f'stroke="{shape.colour}" stroke-width="{shape.width}"/>'
            )
        else:
            yield f'<polygon points="{" ".join(map(_pair, shape.through))}" fill="{shape.colour}"/>'


def _pair(at: complex) -> str:
    return f"{at.real:.2f},{at.imag:.2f}"


def _pdf(figure: Figure) -> bytes:
    """Journals ask that every font be embedded, so none of PDF's own is named."""
    from reportlab.pdfbase.pdfmetrics import registerFont  # slow to import
    from reportlab.pdfbase.ttfonts import TTFont
    from reportlab.pdfgen.canvas import Canvas

    from rig.labels.lettering import FONT_FILE, printable

    for weight in ("Regular", "Semibold"):
        registerFont(TTFont(weight, weight.join(FONT_FILE.rsplit("Semibold", 1))))
    drawing, file = lay_out(figure), io.BytesIO()
    height = drawing.size.imag
    first_font: Any = "Regular"  # which the library's stubs take for a number
    canvas = Canvas(file, (drawing.size.real, height), invariant=True, initialFontName=first_font)
    canvas.setTitle(figure.title)
    canvas.setAuthor("")
    canvas.setLineJoin(1)
    anchored = {
        "start": canvas.drawString,
        "middle": canvas.drawCentredString,
        "end": canvas.drawRightString,
    }
    for shape in drawing.shapes:
        canvas.saveState()
        if isinstance(shape, Words):
            canvas.translate(shape.at.real, height - shape.at.imag)
            canvas.rotate(90 * shape.upright)
            canvas.setFont("Semibold" if shape.bold else "Regular", TYPE_SIZE)
            anchored[shape.anchor](0, 0, printable(shape.text) or "…")
        else:
            path = canvas.beginPath()
            for index, point in enumerate(shape.through):
                (path.lineTo if index else path.moveTo)(point.real, height - point.imag)
            canvas.setStrokeColor(shape.colour)
            canvas.setFillColor(shape.colour)
            canvas.setLineWidth(shape.width)
            canvas.drawPath(path, stroke=bool(shape.width), fill=not shape.width)
        canvas.restoreState()
    canvas.save()
    return file.getvalue()
