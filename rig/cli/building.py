"""Making commands of the API's functions, so that each option and its help are written once."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import EnumType
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from rig import api
from rig.api.opened import find_study
from rig.api.parameters import Parameter, parameters_of
from rig.base.report import Report
from rig.cli.app import app, shared
from rig.cli.output import finish, progress_bar

type Show[Result] = Callable[[Result], str | Report]


class CommandGroup:
    """A group of commands in the help."""

    def __init__(self, title: str) -> None:
        self._title = title

    def shows[Result](
        self, work: Callable[..., Result], name: str = ""
    ) -> Callable[[Show[Result]], Show[Result]]:
        """The command does `work`. The decorated function words its result for a person."""

        def register(show: Show[Result]) -> Show[Result]:
            self.runs(work, name or work.__name__)(lambda call: finish(done := call(), show(done)))
            return show

        return register

    def runs(self, work: Callable[..., object], name: str = "") -> Callable[..., None]:
        """For a command that asks or stays: the decorated function is given `work` ready to call.

        That function's own parameters with an `About` are further options, and its docstring, if
        it has one, is the help.
        """

        def register(run: Callable[..., None]) -> None:
            own = {each.name: each for each in parameters_of(run)}

            def command(**given: Any) -> None:
                extra = {key: given.pop(key) for key in own}
                with _supplied(work, given) as call:
                    run(call, **extra)

            every = [*parameters_of(work), *own.values()]
            vars(command)["__signature__"] = inspect.Signature(list(map(_for_typer, every)))
            about = (run.__doc__ or work.__doc__ or "").partition("\n")[0]
            title = (name or run.__name__).replace("_", "-")
            app.command(title, help=about, rich_help_panel=self._title)(command)

        return register


@contextmanager
def _supplied(work: Callable[..., object], given: dict[str, Any]) -> Iterator[Callable[..., Any]]:
    """Besides its options, a function may take the open study, the study's folder, and progress."""
    code = work.__code__
    takes = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    with ExitStack() as stack:
        shared.bar = stack.enter_context(progress_bar())
        if "self" in takes:
            given["self"] = stack.enter_context(api.open(shared.folder, progress=shared.bar))
            shared.study = given["self"]
        if "study" in takes:  # one that can do without a study gets none outside one
            optional = (work.__kwdefaults__ or {}).get("study") is None
            given["study"] = find_study(shared.folder) if optional else shared.folder
        if "progress" in takes:
            given["progress"] = shared.bar
        yield partial(work, **given)


def _for_typer(each: Parameter) -> inspect.Parameter:
    kinds = [kind for outer in each.kinds for kind in (*_inner(outer), outer)]
    choices = next((kind for kind in kinds if isinstance(kind, EnumType)), None)
    kind: Any = choices or (Path if Path in kinds else str if str in kinds else each.kinds[0])
    if each.is_list:
        kind = list[kind]
    shown: dict[str, Any] = {"help": each.about.text, "metavar": each.about.metavar}
    if each.positional:
        how = typer.Argument(case_sensitive=False, **shown)
    else:
        flags = each.about.flags or (f"--{each.name.replace('_', '-')}",)
        how = typer.Option(*flags, case_sensitive=False, **shown)
    return inspect.Parameter(
        each.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if each.default is ... else each.default,
        annotation=Annotated[kind | None if each.default is None else kind, how],
    )


def _inner(kind: object) -> list[object]:
    """What a `Sequence[A | B]` holds."""
    return [inner for held in get_args(kind) for inner in get_args(held) or (held,)]
