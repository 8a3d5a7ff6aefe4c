"""Commands that turn a study into a dataset."""

from functools import partial
from typing import TYPE_CHECKING

import typer

from rig.api import Study
from rig.api.dataset import export_report
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.output import can_ask, finish, table, warn

if TYPE_CHECKING:
    from rig.api.records import Exported, Version

group = CommandGroup("Dataset")


@group.runs(Study.export)
def export(call: partial[Exported]) -> None:
    given, study = call.keywords, shared.study
    version = given["version"]
    if study.plan_columns() and version not in [each.version for each in study.releases()]:
        options = {name: value for name, value in given.items() if name != "self"}
        study.check_export(**options)
        for line in study.preview_export(**options).choices:
            warn(f"{line.name}: {line.value}")
        if version and not given["columns"] and can_ask():
            typer.confirm(f"Freeze version {version} with these, for good?", abort=True, err=True)
    finish(done := call(), export_report(done))


@group.shows(Study.releases)
def releases(found: list[Version]) -> str:
    rows = [(v.version, v.released, v.images, v.crops, v.options.title) for v in found]
    headings = ("Version", "Released", "Photos", "Crops", "Title")
    return table(headings, rows, "No version is frozen.")
