"""Commands that correct the record. Each makes one entry in the history, and can be undone."""

from typing import TYPE_CHECKING

from rig.api import Study
from rig.api.corrections import CORRECTIONS
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.records import Entry, NoteView

group = CommandGroup("Corrections")


def describe_entry(entry: Entry | None) -> str:
    return f"{entry.summary} (entry {entry.id})" if entry else "That was so already."


for name in CORRECTIONS:
    if name != "mark":  # which stands with the schedule
        group.shows(getattr(Study, name))(describe_entry)


@group.shows(Study.notes)
def notes(found: list[NoteView]) -> str:
    rows = [(n.day, n.box, n.capture, n.plant_count, n.who, n.text) for n in found]
    return table(("Day", "Box", "Photo", "Plants", "Who", "Note"), rows, "No notes.")


@group.shows(Study.history)
def history(entries: list[Entry]) -> str:
    zone = shared.study.settings.study.zone
    rows = [
        (
            e.id,
            f"{e.at.astimezone(zone):%Y-%m-%d %H:%M}",
            e.who,
            e.summary + f" Why: {e.why}" * bool(e.why) + " (undone)" * bool(e.undone_by),
        )
        for e in entries
    ]
    return table(("Entry", "When", "Who", "What"), rows, "No corrections.")
