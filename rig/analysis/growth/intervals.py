"""95 % intervals for the mean of a few boxes, and for the ratio of two such means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from statistics import NormalDist, fmean
from typing import NamedTuple

UPPER_TAIL = 0.975
Z = NormalDist().inv_cdf(UPPER_TAIL)


class Domain(Enum):
    POSITIVE = auto()  # its error is relative, so its interval is found on a log scale
    SHARE = auto()
    ANY = auto()


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Replicates:
    """One value of each box in a group."""

    values: Sequence[float]
    domain: Domain
    # Of the mean, by counting or rounding alone. Boxes that happen to agree prove no more.
    least_variance: float = 0

    @cached_property
    def mean(self) -> float:
        return fmean(self.values)

    @property
    def freedom(self) -> int:
        return len(self.values) - 1

    @property
    def variance(self) -> float:
        """Of the mean."""
        return fmean((value - self.mean) ** 2 for value in self.values) / self.freedom


def counting_variance(share: float, plants: int) -> float:
    """Agresti and Coull's, which is not zero when every plant lives."""
    adjusted = (min(share, 1) * plants + 2) / (plants + 4)
    return adjusted * (1 - adjusted) / (plants + 4)


def mean_of(group: Replicates) -> Estimate:
    if len(group.values) < 2:
        return Estimate(*group.values)
    mean = group.mean
    reach = max(_t(group.freedom) * math.sqrt(group.variance), Z * math.sqrt(group.least_variance))
    if group.domain is Domain.POSITIVE:
        return _times(mean, reach / mean)
    if group.domain is Domain.SHARE:
        return Estimate(mean, max(0, mean - reach), min(max(1, mean), mean + reach))
    return Estimate(mean, mean - reach, mean + reach)


def ratio_of(group: Replicates, control: Replicates) -> Estimate:
    """Neither group is taken to vary as the other does, since a treatment often changes that."""
    if not (group.values and control.values) or control.mean <= 0:
        return Estimate()
    ratio = group.mean / control.mean
    if not (group.freedom and control.freedom):
        return Estimate(ratio)
    parts = group.variance, ratio**2 * control.variance
    spread = parts[0] ** 2 / group.freedom + parts[1] ** 2 / control.freedom
    t = _t(sum(parts) ** 2 / spread if spread else 1)  # Welch and Satterthwaite's
    if group.domain is Domain.POSITIVE:
        return _times(ratio, t * math.sqrt(sum(parts)) / group.mean)
    means = group.mean, control.mean
    between = _fieller(*means, t**2 * group.variance, t**2 * control.variance)
    least = _fieller(*means, Z**2 * group.least_variance, Z**2 * control.least_variance)
    if not (between and least):
        return Estimate(ratio)
    low, high = min(*between, *least), max(*between, *least)
    return Estimate(ratio, max(0, low) if group.domain is Domain.SHARE else low, high)


def _fieller(
    top: float, bottom: float, top_error: float, bottom_error: float
) -> tuple[float, float] | None:
    """The errors are squared margins. There is no bound if `bottom` may be zero."""
    if (square := bottom**2 - bottom_error) <= 0:
        return None
    root = math.sqrt(top**2 * bottom_error + square * top_error)
    return (top * bottom - root) / square, (top * bottom + root) / square


def _times(value: float, log_reach: float) -> Estimate:
    return Estimate(value, value * math.exp(-log_reach), value * math.exp(log_reach))


def _t(freedom: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, UPPER_TAIL))
