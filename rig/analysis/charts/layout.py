"""A figure as lines, symbols and words. Places are x + iy, in points from the top left."""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, groupby
from operator import attrgetter
from typing import Literal

from rig.analysis.charts.axes import Axis, linear_axis, log_axis
from rig.analysis.charts.figure import ChartPoint, Figure

PANEL_WIDTH, PANELS_ACROSS = 241, 2  # 85 mm: one column of a journal
LEFT, RIGHT, TOP, BOTTOM = 42, PANEL_WIDTH - 10, 20, 140  # of the plot
TYPE_SIZE, LINE_PITCH, LETTER_WIDTH = 8, 11, 4.3
LONGEST_NAME = 44
INK, RULE = "#1b261f", "#e3e5dc"
# Okabe and Ito's, which stay apart for the colour-blind. The symbols do so in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
SYMBOLS = ((16, 2.3, 0), (3, 3.1, 0.75), (4, 2.8, 0.125), (4, 3, 0), (3, 3.1, 0.25))
MOST_HEADROOM = 1.6  # times the highest mean: a longer bar leaves the plot, and has no cap
DODGE, CAP = 3, 1.5


@dataclass(frozen=True)
class Stroke:
    through: Sequence[complex]
    colour: str
    width: float = 0.6  # 0 fills it instead


@dataclass(frozen=True)
class Words:
    at: complex
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    upright: bool = False
    bold: bool = False


@dataclass(frozen=True)
class ChartLayout:
    size: complex
    shapes: list[Stroke | Words]


def lay_out(figure: Figure) -> ChartLayout:
    shapes: list[Stroke | Words] = []
    top = 0.0
    for row in batched(figure.panels.items(), PANELS_ACROSS, strict=False):
        panels = [list(_panel(figure, title, points)) for title, points in row]
        for place, panel in enumerate(panels):
            shapes += (_moved(shape, complex(place * PANEL_WIDTH, top)) for shape in panel)
        top += 6 + max(s.at.imag for panel in panels for s in panel if isinstance(s, Words))
    return ChartLayout(complex(min(len(figure.panels), PANELS_ACROSS) * PANEL_WIDTH, top), shapes)


def _panel(figure: Figure, title: str, points: Sequence[ChartPoint]) -> Iterator[Stroke | Words]:
    across = linear_axis([point.x for point in points], 8, least_step=1)
    up = _value_axis(points, figure.log)

    def at(x: float, y: float) -> complex:
        return complex(
            LEFT + across.place(x) * (RIGHT - LEFT), BOTTOM - up.place(y) * (BOTTOM - TOP)
        )

    yield Words(complex(LEFT, TOP - 8), _short(title), "start", bold=True)
    for tick in up.ticks:
        start = at(across.ticks[0], tick)
        yield Stroke([start, complex(RIGHT, start.imag)], RULE)
        yield Words(start - 4 + 2.7j, f"{tick:g}", "end")
    for tick in across.ticks:
        yield Stroke([foot := at(tick, up.ticks[0]), foot + 3j], INK)
        yield Words(foot + 12j, f"{tick:g}")
    yield Stroke([complex(LEFT, TOP), complex(LEFT, BOTTOM), complex(RIGHT, BOTTOM)], INK)
    yield Words(complex((LEFT + RIGHT) / 2, BOTTOM + 24), figure.across)
    yield Words(complex(10, (TOP + BOTTOM) / 2), figure.up + " (log)" * up.log, upright=True)
    styles = {kind: style for style, kind in enumerate(figure.kinds)}
    shown = {kind: styles[kind] for kind in styles if any(p.kind == kind for p in points)}
    barred = any(point.high is not None for point in points)
    aside: dict[str | None, float] = {k: (n + 0.5) / len(shown) - 0.5 for n, k in enumerate(shown)}
    for (kind, _), same in groupby(points, attrgetter("kind", "line")):
        shift = aside.get(kind, 0) * DODGE * min(len(shown), 4) * barred
        style, line = styles.get(kind, 0), list(same)
        colour = COLOURS[style % len(COLOURS)]
        yield Stroke([at(point.x, point.y) + shift for point in line], colour, 1)
        for point in line:
            if point.low is not None and point.high is not None:
                ends = {value: at(point.x, value) + shift for value in (point.low, point.high)}
                yield Stroke(list(ends.values()), colour)
                inside = (end for v, end in ends.items() if up.ticks[0] <= v <= up.ticks[-1])
                yield from (Stroke([end - CAP, end + CAP], colour) for end in inside)
            yield _symbol(style, at(point.x, point.y) + shift)
    yield from _key(shown)


def _value_axis(points: Sequence[ChartPoint], log: bool) -> Axis:
    means = [point.y for point in points]
    ends = [end for point in points for end in (point.low, point.high) if end is not None]
    least, most = min(means) / MOST_HEADROOM, max(means) * MOST_HEADROOM
    values = [*means, *(min(max(end, least), most) for end in ends)]
    return log_axis(values) if log and least > 0 else linear_axis(values, 6)


def _key(styles: dict[str, int]) -> Iterator[Stroke | Words]:
    at = complex(LEFT, BOTTOM + 37)
    for kind, style in styles.items():
        width = 16 + LETTER_WIDTH * len(name := _short(kind))
        if at.real + width > PANEL_WIDTH and at.real > LEFT:
            at = complex(LEFT, at.imag + LINE_PITCH)
        yield _symbol(style, at + 3 - 2.5j)
        yield Words(at + 9, name, "start")
        at += width


def _symbol(style: int, at: complex) -> Stroke:
    corners, radius, start = SYMBOLS[style % len(SYMBOLS)]
    turns = (start + corner / corners for corner in range(corners))
    outline = [at + cmath.rect(radius, cmath.tau * turn) for turn in turns]
    return Stroke(outline, COLOURS[style % len(COLOURS)], 0)


def _short(name: str) -> str:
    half = LONGEST_NAME // 2 - 1  # names of groups often differ only at their ends
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


def _moved(shape: Stroke | Words, by: complex) -> Stroke | Words:
    if isinstance(shape, Words):
        return replace(shape, at=shape.at + by)
    return replace(shape, through=[point + by for point in shape.through])
