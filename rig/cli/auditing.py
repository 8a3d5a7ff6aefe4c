"""The command that checks each box's species against its plants."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rig.api import Study
from rig.base.report import Report
from rig.base.text import name_boxes
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import AuditReport, Suspect


@CommandGroup("Dataset").shows(Study.audit)
def audit(report: AuditReport) -> Report:
    text = "\n\n".join(filter(None, _paragraphs(report)))
    return Report(text, warnings=tuple(report.unread), attention=report.needs_attention)


def _paragraphs(report: AuditReport) -> Iterator[str]:
    yield report.summary
    yield _boxes(report.boxes)
    yield "\n".join(
        f"Boxes {s.box} and {s.exchange_with} look exchanged. If they were swapped at sowing: "
        f"`rig exchange {s.box} {s.exchange_with}`."
        for s in report.boxes
        if s.exchange_with and s.box < s.exchange_with
    )
    if report.boxes:
        yield "Look first, with --pictures. `rig species` and `rig refile` correct a single box."
    if report.doubts:
        yield "In doubt: some of these are mislabelled, and the plants cannot say which."
        yield _boxes(report.doubts)
    strays = [
        (s.box, s.own[0].capture, s.plant, s.claimed, s.suggested, f"{s.margin:.1f}")
        for s in report.strays
    ]
    yield table(("Box", "Photo", "Plant", "Recorded as", "Looks like", "Margin"), strays)
    if strays:
        yield "If one is a stray: `rig plant PHOTO PLANT weed`."
    for each in report.unjudged:
        yield f"Not judged: {name_boxes(each.boxes)}. {each.reason}\n{each.remedy}"


def _boxes(suspects: list[Suspect]) -> str:
    rows = [
        (
            s.box,
            f"{s.claimed} ({name_boxes([shown.box for shown in s.typical])})",
            f"{s.suggested} ({name_boxes([shown.box for shown in s.nearest])})",
            f"{s.agreeing} of {s.crops}",
            f"{s.margin:.1f}",
        )
        for s in suspects
    ]
    return table(("Box", "Recorded as", "Looks like", "Crops", "Margin"), rows)
