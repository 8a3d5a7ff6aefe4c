"""What commands print: text for people, or one JSON value for scripts."""

import json
import logging
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import typer

from rig.base.report import Report
from rig.cli.app import shared
from rig.cli.hints import with_hints

if TYPE_CHECKING:
    from rich.progress import Progress

    from rig.api.records import Problem


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(value, default=to_jsonable_python))


def say(text: str) -> None:
    print(text, file=sys.stderr if shared.json else sys.stdout, flush=True)


def warn(text: str) -> None:
    print(with_hints(text), file=sys.stderr, flush=True)


class WarningLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def finish(value: object, shown: str | Report = "") -> None:
    """End a command with its result. A report that needs attention makes the exit code 1."""
    report = Report(shown) if isinstance(shown, str) else shown
    if hasattr(shared, "bar"):
        shared.bar.close()
    for warning in report.warnings:
        warn(warning)
    if shared.json:
        print_json(value)
    elif text := "\n".join(filter(None, (*report.lines, report.summary))):
        print(with_hints(text))
    if report.attention:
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


class Bar:
    """Progress, on a terminal only, from the first report of it."""

    def __init__(self, doing: str = "") -> None:
        self._doing = doing
        self._shown: Progress | None = None

    def __call__(self, done: int, total: int, /, doing: str = "") -> None:
        if not sys.stderr.isatty():
            return
        if self._shown is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._shown = Progress(*columns, console=Console(stderr=True), transient=True)
            self._shown.add_task("")
            self._shown.start()
        task = self._shown.task_ids[0]
        self._shown.update(task, completed=done, total=total, description=doing or self._doing)

    def close(self) -> None:
        if self._shown:
            self._shown.stop()
        self._shown = None


def progress_bar(doing: str = "") -> closing[Bar]:
    return closing(Bar(doing))


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not shared.json
