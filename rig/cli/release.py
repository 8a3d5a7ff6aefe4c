"""Commands that turn a study into a dataset."""

from typing import TYPE_CHECKING

from rig.api import Study
from rig.api.dataset import export_report
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import Version

group = CommandGroup("Dataset")

group.shows(Study.export)(export_report)


@group.shows(Study.releases)
def releases(found: list[Version]) -> str:
    rows = [(v.version, v.released, v.images, v.crops, v.options.title) for v in found]
    headings = ("Version", "Released", "Photos", "Crops", "Title")
    return table(headings, rows, "No version is frozen.")
