"""The entry point: gathers the commands, and turns expected failures into exit codes."""

import gc
import io
import logging
import os
import sys
from dataclasses import asdict
from importlib import import_module

from rig.base.errors import BadInput, RigError, in_words
from rig.cli.app import app, shared
from rig.cli.output import WarningLog, print_json, warn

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

for module in COMMAND_MODULES:
    import_module(f"rig.cli.{module}")
logging.getLogger("rig.api").addHandler(WarningLog())

__all__ = ["app", "main", "run"]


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


def run(arguments: list[str]) -> int:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in options:
        arguments = ["--json", *(a for a in options if a != "--json"), *arguments[len(options) :]]
    try:
        app(arguments, prog_name="rig")
    except SystemExit as end:
        return int(end.code or 0)
    except (RigError, OSError) as error:
        warn(f"Error: {(message := in_words(error))}")
        if shared.json:
            problems = [asdict(problem) for problem in getattr(error, "problems", ())]
            print_json({"error": message, "problems": problems})
        return 2 if isinstance(error, BadInput) else 1
    return 0
