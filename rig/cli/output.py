"""What commands print: text for people, or one JSON value for scripts."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from rig.cli.app import shared
from rig.cli.hints import with_hints

if TYPE_CHECKING:
    from rig.protocol.problems import Problem


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(value, default=to_jsonable_python))


def say(text: str) -> None:
    print(text, file=sys.stderr if shared.json else sys.stdout, flush=True)


def warn(text: str) -> None:
    print(with_hints(text), file=sys.stderr, flush=True)


def finish(value: object, text: str = "", *, attention: bool = False) -> None:
    """End a command with its result. `attention` makes the exit code 1."""
    if shared.json:
        print_json(value)
    elif text:
        print(with_hints(text))
    if attention:
        raise typer.Exit(1)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> str:
    """Aligned columns, never cut short, so that they can be piped and searched."""
    lines = [["–" if cell is None else str(cell) for cell in row] for row in rows]
    if not lines:
        return empty
    if headings:
        lines.insert(0, list(headings))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
    )


def messages(problems: Iterable[Problem]) -> str:
    return " ".join(problem.message for problem in problems)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[..., None]]:
    """Yield a function to call with work done and work in all. Shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total, doing=doing: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total, doing=doing: bar.update(
            task, completed=done, total=total, description=doing
        )


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not shared.json
