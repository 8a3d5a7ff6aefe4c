"""The command that checks each box's species against its plants."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.base.errors import BadInput
from rig.cli.app import app, open_study
from rig.cli.arguments import check_output
from rig.cli.output import finish, progress_bar, table, warn
from rig.cli.release import PANEL

if TYPE_CHECKING:
    from rig.analysis.audit.report import AuditReport


@app.command(rich_help_panel=PANEL)
def audit(
    pictures: Annotated[
        Path | None,
        typer.Option(metavar="OUT.png", dir_okay=False, help="Draw the findings side by side."),
    ] = None,
) -> None:
    """Find boxes that look like another species, and plants that look like strays."""
    check_output(pictures, ".png")

    from rig.analysis.audit.run import audit_study
    from rig.analysis.audit.sheet import write_sheet

    with open_study() as study, progress_bar("Auditing") as advance:
        if pictures and pictures.resolve().is_relative_to(study.photos):
            raise BadInput("photos/ holds the originals alone. Write the picture elsewhere.")
        report = audit_study(study, lambda step: partial(advance, doing=step))
        if pictures:
            write_sheet(study, report, pictures)
    for line in report.unread:
        warn(line)
    finish(report, "\n\n".join(filter(None, _paragraphs(report))), attention=report.needs_attention)


def _paragraphs(report: AuditReport) -> Iterator[str]:
    from rig.base.text import name_boxes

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
