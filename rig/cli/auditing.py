"""The command that checks each box's species against its plants."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rig.api import Study
from rig.base.report import Report
from rig.base.text import name_boxes
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import AuditReport


@CommandGroup("Dataset").shows(Study.audit)
def audit(report: AuditReport) -> Report:
    text = "\n\n".join(filter(None, _paragraphs(report)))
    return Report(text, warnings=tuple(report.unread), attention=report.needs_attention)


def _paragraphs(report: AuditReport) -> Iterator[str]:
    yield report.summary
    rows = [
        (s.box, s.claimed, s.suggested, f"{s.agreeing} of {s.crops}", f"{s.margin:.2f}")
        for s in report.boxes
    ]
    yield table(("Box", "Recorded as", "Looks like", "Crops", "Margin"), rows)
    yield "\n".join(
        f"Boxes {s.box} and {s.exchange_with} look exchanged. If they were swapped at sowing: "
        f"`rig exchange {s.box} {s.exchange_with}`."
        for s in report.boxes
        if s.exchange_with and s.box < s.exchange_with
    )
    if report.boxes:
        yield "Look first, with --pictures. `rig species` and `rig refile` correct a single box."
    strays = [
        (s.box, s.own[0].capture, s.plant, s.claimed, s.suggested, f"{s.margin:.2f}")
        for s in report.strays
    ]
    yield table(("Box", "Photo", "Plant", "Recorded as", "Looks like", "Margin"), strays)
    if strays:
        yield "If one is a stray: `rig plant PHOTO PLANT weed`."
    yield "\n".join(f"Not judged: {name_boxes(n.boxes)}. {n.reason}" for n in report.unjudged)
