"""Writes docs/reference/ from the code: `make docs`. A test fails when the two differ."""

import ast
import json
from collections import defaultdict
from enum import EnumType
from pathlib import Path

import typer

from rig.cli.main import app
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import allowed_values, sections
from rig.release.contents.rows import ReleaseRow

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- Written by `make docs`. Change the code, not this page. -->"
EFFECTS = {
    "stops": ("The station or a command stops", "The station goes on by itself once it is fixed."),
    "unfiles": ("The photo is unfiled", "It is kept, and waits in Review."),
    "rejects": (
        "The photo is rejected",
        "A shot is kept. On import, a file that is no whole photo is skipped.",
    ),
    "warns": ("Warnings", "Work goes on."),
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|") for c in line) + " |" for line in lines
    )


def commands_page():
    root = typer.main.get_command(app)
    parts = [
        "# Commands",
        "`rig [-C DIR] [--json] COMMAND` finds the study at or above the current folder, or `DIR`. "
        "With `--json`, stdout holds one JSON value and all else goes to stderr; a failed command "
        "prints `{error, problems}`. Exit codes: 0 done, 1 something needs attention, 2 bad usage "
        "or input. `--who` and `--why` go into the history.",
    ]
    panels = defaultdict(list)
    for name, command in root.commands.items():
        panels[command.rich_help_panel].append((name, command))
    for panel, commands in sorted(panels.items()):
        parts.append(f"## {panel}")
        for name, command in commands:
            arguments = [p for p in command.params if p.param_type_name == "argument"]
            parts += [f"### {' '.join(['rig', name, *map(_usage, arguments)])}", command.help]
            rows = [_parameter(p) for p in command.params if p.name not in ("who", "why")]
            if rows:
                parts.append(table(["Takes", "Meaning"], rows))
    return parts


def _usage(argument):
    name = (argument.metavar or argument.name.upper()).strip("[]")
    name += "..." * (argument.nargs == -1 and not name.endswith("..."))
    return name if argument.required else f"[{name}]"


def _parameter(parameter):
    is_argument = parameter.param_type_name == "argument"
    name = _usage(parameter) if is_argument else ", ".join(parameter.opts)
    meaning = [parameter.help or ""]
    kind = parameter.type_descriptor.annotation
    if isinstance(kind, EnumType) and not is_argument:
        meaning.append(f"One of {', '.join(kind)}.")
    if parameter.default not in (None, False, "") and not is_argument:
        meaning.append(f"Default: {parameter.default}.")
    return f"`{name}`", " ".join(meaning).strip()


def settings_page():
    parts = [
        "# Settings",
        "They stand in the study's `rig.toml`. A key left out has its default, which is the Aarhus "
        "rig's. A running station follows changes, and each photo records those in force.",
    ]
    defaults = Settings().model_dump(mode="json")
    for name, model in sections():
        rows = [
            (
                f"`{key}`",
                f"`{json.dumps(defaults[name][key])}`",
                field.description,
                allowed_values(field),
            )
            for key, field in model.model_fields.items()
        ]
        parts += [
            f"## [{name}]",
            model.__doc__,
            table(["Key", "Default", "Meaning", "Allowed"], rows),
        ]
    return parts


def columns_page():
    parts = ["# A release's columns", "Tables are UTF-8 CSV. An empty cell is a missing value."]
    for row in ReleaseRow.__subclasses__():
        rows = [(f"`{name}`", field.description) for name, field in row.model_fields.items()]
        parts += [f"## tables/{row.table}.csv", row.__doc__, table(["Column", "Meaning"], rows)]
    return parts


def problems_page():
    parts = [
        "# Troubleshooting by problem code",
        "Codes are stable, so scripts may test them; the wording may change. "
        "… stands for the particulars. `rig doctor` lists all standing problems at once.",
    ]
    found = defaultdict(lambda: defaultdict(dict))
    for source in sorted((ROOT / "rig").rglob("*.py")):
        tree = ast.parse(source.read_text())
        for call in ast.walk(tree):
            effect = isinstance(call, ast.Call) and getattr(call.func, "id", None)
            if effect in EFFECTS and isinstance(call.args[0], ast.Constant):
                found[effect][call.args[0].value][_text(call.args[1], tree)] = None
    for effect, (heading, meaning) in EFFECTS.items():
        rows = [(f"`{code}`", "<br>".join(texts)) for code, texts in sorted(found[effect].items())]
        parts += [f"## {heading}", meaning, table(["Code", "What it says"], rows)]
    return parts


def _text(node, tree):
    """A message as written in the source, with … for what is filled in when it is shown."""
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.JoinedStr):
        pieces = (
            _text(p, tree) if isinstance(p, ast.Constant) else _constant(p, tree)
            for p in node.values
        )
        return "".join(pieces)
    if isinstance(node, ast.BinOp):
        return _text(node.left, tree) + _text(node.right, tree)
    if isinstance(node, ast.Name) and (value := _assigned(node, tree)):
        return _text(value, tree)
    if isinstance(node, ast.Call):  # a function of this file that words the message
        for function in tree.body:
            if getattr(function, "name", "") == getattr(node.func, "id", None):
                return _text(function.body[-1].value, tree)
    return "…"


def _constant(filled, tree):
    name = getattr(filled.value, "id", "")
    return _text(filled.value, tree) if name.isupper() else "…"


def _assigned(name, tree):
    earlier = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        and getattr(node.targets[0], "id", None) == name.id
        and node.lineno < name.lineno
    ]
    return max(earlier, key=lambda node: node.lineno).value if earlier else None


def pages():
    makers = {
        "commands": commands_page,
        "settings": settings_page,
        "columns": columns_page,
        "problems": problems_page,
    }
    return {
        ROOT / f"docs/reference/{name}.md": "\n\n".join([NOTICE, *make()]) + "\n"
        for name, make in makers.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
