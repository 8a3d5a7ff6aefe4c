"""How long work reports its progress."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, done: int, total: int, /, doing: str = "") -> None:
        """`doing` names the step, in work that has several."""


def no_progress(done: int, total: int, /, doing: str = "") -> None:
    pass
