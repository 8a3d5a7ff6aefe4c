"""What a chart shows. Its picture and its table both come from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class ChartPoint(NamedTuple):
    panel: str
    kind: str | None  # what the key calls its colour and symbol
    line: str | int | None
    x: int
    y: float
    low: float | None = None
    high: float | None = None
    boxes: int = 1


@dataclass(frozen=True)
class Figure:
    points: Sequence[ChartPoint]
    across: str
    up: str
    columns: dict[str, str]  # each heading of its table, and the points' field that is under it
    kinds: Sequence[str] = ()  # in order, so that each has the same colour in every chart
    log: bool = False

    @property
    def panels(self) -> dict[str, list[ChartPoint]]:
        panels: dict[str, list[ChartPoint]] = {}
        for point in self.points:
            panels.setdefault(point.panel, []).append(point)
        return panels

    @property
    def title(self) -> str:
        return f"{', '.join(self.panels)}: {self.up}"

    @property
    def rows(self) -> list[list[object]]:
        return [[getattr(point, name) for name in self.columns.values()] for point in self.points]
