"""Long lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Page[Item]:
    rows: Sequence[Item]
    number: int
    last: int
    total: int


def paged[Item](rows: Sequence[Item], number: int, size: int) -> Page[Item]:
    """A page past the end is the last one, since lists shrink while people work on them."""
    last = max(ceil(len(rows) / size), 1)
    number = min(max(number, 1), last)
    return Page(rows[(number - 1) * size : number * size], number, last, len(rows))
