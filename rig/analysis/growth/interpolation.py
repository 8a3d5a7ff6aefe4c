"""A smooth curve through points that never overshoots them: Fritsch and Butland's PCHIP.

Seedlings slow down as they grow, so straight lines between the logs of their areas lie too low.
scipy has the same curve, but takes longer to set one up than a page can wait for every box.
"""

from bisect import bisect_left
from collections.abc import Sequence


def interpolated(xs: Sequence[int], ys: Sequence[float], x: int) -> float:
    """`x` lies between two of the rising `xs`."""
    steps = [xs[n + 1] - xs[n] for n in range(len(xs) - 1)]
    chords = [(ys[n + 1] - ys[n]) / step for n, step in enumerate(steps)]
    n = bisect_left(xs, x) - 1
    way = (x - xs[n]) / steps[n]
    start, end = (_slope(steps, chords, point) - chords[n] for point in (n, n + 1))
    return ys[n] + (x - xs[n]) * (chords[n] + (1 - way) * ((1 - way) * start - way * end))


def _slope(steps: Sequence[int], chords: Sequence[float], point: int) -> float:
    if len(steps) == 1:
        return chords[0]
    if 0 < point < len(steps):
        if (before := chords[point - 1]) * (after := chords[point]) <= 0:
            return 0
        first, second = 2 * steps[point] + steps[point - 1], steps[point] + 2 * steps[point - 1]
        return (first + second) / (first / before + second / after)
    outer, inner = (-1, -2) if point else (0, 1)
    bend = (chords[outer] - chords[inner]) * steps[outer] / (steps[outer] + steps[inner])
    slope = chords[outer] + bend
    return min(slope, 3 * chords[outer], key=abs) if slope * chords[outer] > 0 else 0
