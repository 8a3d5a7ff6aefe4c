"""The `rig` command itself, and the options that every command shares."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from rig import __version__

if TYPE_CHECKING:
    from rig.api import Study
    from rig.cli.output import Bar


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """In their groups, but without rich, which would double the time that help takes."""
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, command in self.commands.items():
            groups[getattr(command, "rich_help_panel", "")].append((name, command.help or ""))
        for group, rows in groups.items():
            with formatter.section(group):
                formatter.write_dl(rows)


app = typer.Typer(
    name="rig",
    cls=_Commands,
    help="Photograph boxes of seedlings, and export them as a dataset.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


class Shared:
    folder = Path()
    json = False
    study: Study  # while a command that works on one runs
    bar: Bar


shared = Shared()


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"seedling-rig {__version__}")
        raise typer.Exit


@app.callback()
def shared_options(
    folder: Annotated[
        Path,
        typer.Option(
            "-C",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Look for the study at or above DIR. Other paths stay relative to where you are.",
        ),
    ] = Path(),
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON value. May also follow the command.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    shared.folder, shared.json = folder, json
