"""Parameters as people give them. One that has an `About` is an option of its command and route."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

from rig.base.errors import BadInput
from rig.protocol.numbers import parse_boxes, parse_photos


@dataclass(frozen=True)
class About:
    text: str
    flags: tuple[str, ...] = ()  # on the command line, where they are not the parameter's name
    metavar: str | None = None


@dataclass(frozen=True)
class Parameter:
    name: str
    kinds: tuple[Any, ...]  # the types that it takes, the most exact first
    about: About
    default: object  # `...` if it has none
    positional: bool

    @property
    def is_list(self) -> bool:
        return any(get_origin(kind) is Sequence for kind in self.kinds)


def parameters_of(function: Callable[..., object]) -> Iterator[Parameter]:
    for each in inspect.signature(
        function, annotation_format=Format.FORWARDREF
    ).parameters.values():
        if get_origin(each.annotation) is Annotated:
            kind, *_, about = get_args(each.annotation)
            kinds = get_args(kind) if get_origin(kind) is Union else (kind,)
            yield Parameter(
                each.name,
                tuple(kind for kind in kinds if kind is not NoneType),
                about,
                ... if each.default is each.empty else each.default,
                each.kind is not each.KEYWORD_ONLY,
            )


Numbers = Sequence[int | str] | int | str
Day = date | str | None
File = Path | str

Box = Annotated[int, About("A box's number.")]
Boxes = Annotated[Numbers, About("Box numbers and ranges, such as 1-4 9.")]
OnlyBox = Annotated[int | None, About("Only this box.")]
OnlyBoxes = Annotated[Numbers | None, About("Only these boxes, such as 1-4,9.")]
Where = Annotated[
    str | None, About("Only boxes with this in the plan, such as lot=B.", metavar="COLUMN=VALUE")
]
Photo = Annotated[int, About("A photo's id.")]
Photos = Annotated[Numbers, About("Photo ids and ranges, such as 12 20-31.")]
Files = Annotated[Sequence[File] | File, About("Photos, or folders of them.", metavar="PATH...")]
On = Annotated[Day, About("A date, such as 2027-03-25.", metavar="DATE")]
FirstDay = Annotated[Day, About("First day.", ("--from",), "DATE")]
LastDay = Annotated[Day, About("Last day.", ("--until",), "DATE")]
UnusualDate = Annotated[bool, About("Confirm a date that was refused as unusual.")]
Who = Annotated[str | None, About("Your name. Default: $RIG_OPERATOR, or your login name.")]
Why = Annotated[str, About("The reason. Releases may quote it.", ("--why", "--reason"))]


def box_numbers(given: Numbers) -> list[int]:
    return _numbers(given, parse_boxes)


def photo_ids(given: Numbers) -> list[int]:
    return _numbers(given, parse_photos)


def _numbers(given: Numbers, parse: Callable[[str], list[int]]) -> list[int]:
    return parse(str(given) if isinstance(given, int | str) else " ".join(map(str, given)))


def points(typed: str) -> list[tuple[float, float]]:
    """Pixels, written like "120,40 800,44"."""
    number = r"([0-9]{1,6}(?:[.][0-9]{1,6})?)"
    pair = rf"\s*{number}\s*,\s*{number}(?:[\s;]+|$)"
    if re.sub(pair, "", typed):
        raise BadInput(f'"{typed}" is not a list of pixels. Write it like "120,40 800,44".')
    return [(float(x), float(y)) for x, y in re.findall(pair, typed)]


def choice[Choice: StrEnum](choices: type[Choice], given: str) -> Choice:
    if (word := given.lower()) not in choices:
        raise BadInput(f'"{given}" is not one of {", ".join(choices)}. Check the word.')
    return choices(word)


def paths_of(given: Sequence[File] | File) -> list[Path]:
    return [Path(given)] if isinstance(given, File) else list(map(Path, given))


def output_file(given: File, suffix: str) -> Path:
    """Before any work, so that a slip of the keyboard cannot overwrite a file of another kind."""
    if (path := Path(given)).suffix.lower() != suffix or path.is_dir():
        raise BadInput(f"{path} is no {suffix} file. Give a name such as {path.stem}{suffix}.")
    return path


@dataclass(frozen=True)
class Written:
    path: Path
