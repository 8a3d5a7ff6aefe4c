"""The entry point: gathers the commands, and turns expected failures into exit codes."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from itertools import islice

import typer

from rig.base.errors import BadInput, RigError
from rig.cli.app import app, shared
from rig.cli.output import print_json, warn

# Between two collections. At Python's 700, they take a fifth of an import or of a long list.
NEW_OBJECTS = 20_000
COMMAND_MODULES = (
    "setup",
    "serving",
    "photos",
    "schedule",
    "corrections",
    "segmenting",
    "measuring",
    "release",
    "auditing",
    "identifying",
    "safety",
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file name can hold any bytes
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it reads every installed package's metadata
    gc.set_threshold(NEW_OBJECTS)
    code = run(sys.argv[1:])
    if "zxingcpp" not in sys.modules:  # it would report its frozen objects as leaks
        gc.freeze()  # so that Python does not look through every object on its way out
    sys.exit(code)


def app_for(arguments: Sequence[str] = ()) -> typer.Typer:
    """The app with only the command that is called, if any: building them all takes 30 ms."""
    words = iter(arguments)
    word = next(words, "")
    while word in ("--json", "-C"):
        word = next(islice(words, word == "-C", None), "")
    for module in COMMAND_MODULES:
        importlib.import_module(f"rig.cli.{module}")
        for command in app.registered_commands:
            if word == (
                command.name or getattr(command.callback, "__name__", "").replace("_", "-")
            ):
                narrowed = copy(app)
                narrowed.registered_commands = [command]
                return narrowed
    return app


def run(arguments: list[str]) -> int:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in options:
        arguments = ["--json", *(a for a in options if a != "--json"), *arguments[len(options) :]]
    try:
        app_for(arguments)(arguments, prog_name="rig")
    except SystemExit as end:
        return int(end.code or 0)
    except (RigError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path and its permissions."
        warn(f"Error: {message}")
        if shared.json:
            problems = [asdict(problem) for problem in getattr(error, "problems", ())]
            print_json({"error": message, "problems": problems})
        return 2 if isinstance(error, BadInput) else 1
    return 0
