"""An axis: round ticks that span the values, and where a value lies between its ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    log: bool = False

    def place(self, value: float) -> float:
        """From 0 to 1. What lies beyond an end lies at it."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        return log10(value / low) / log10(high / low) if self.log else (value - low) / (high - low)


def linear_axis(values: Sequence[float], most_steps: int, least_step: float = 1e-6) -> Axis:
    """It spans zero too."""
    low, high = min([0, *values]), max([least_step, *values])
    least_step = max(least_step, (high - low) / most_steps)
    power = 10 ** floor(log10(least_step))
    step = next(times * power for times in (1, 2, 5, 10) if times * power >= least_step)
    return Axis([index * step for index in range(floor(low / step), ceil(high / step) + 1)])


def log_axis(values: Sequence[float]) -> Axis:
    low, high = min(values) / 1.001, max(values) * 1.001
    between = (1, 2, 5) if high / low < 300 else (1,)
    powers = range(floor(log10(low)) - 1, ceil(log10(high)) + 2)
    ticks = [times * 10.0**power for power in powers for times in between]
    first = max(tick for tick in ticks if tick <= low)
    last = min(tick for tick in ticks if tick >= high)
    return Axis([tick for tick in ticks if first <= tick <= last], log=True)
