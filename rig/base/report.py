"""How work ended, in the same words at the prompt and on a page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileOutcome:
    name: str
    outcome: str
    photo: int | None


@dataclass(frozen=True)
class Report:
    summary: str
    lines: tuple[str, ...] = ()  # what it found
    warnings: tuple[str, ...] = ()  # a command gives these on stderr
    attention: bool = False  # a command exits with 1
    files: tuple[FileOutcome, ...] = ()  # of an import
