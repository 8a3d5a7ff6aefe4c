"""Commands that judge, take in and list photos."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rig import api
from rig.api import Study
from rig.base.report import Report
from rig.base.text import count, name_boxes
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.output import finish, messages, table, warn

if TYPE_CHECKING:
    from rig.api.records import CaptureView, ReviewItem, Scanned, Tally

group = CommandGroup("Photos")


@group.shows(api.scan)
def scan(results: list[Scanned]) -> Report:
    rows = [(r.path, r.box, r.state, messages(r.problems)) for r in results]
    failed = any(result.state != "accepted" for result in results)
    return Report(table(("File", "Box", "State", "Problems"), rows), attention=failed)


@group.runs(Study.import_photos, "import")
def import_photos(call: partial[Tally]) -> None:
    new = call()
    if call.keywords["dry_run"]:
        report = new.report()
        rows = table(("File", "Would be"), [(file.name, file.outcome) for file in report.files])
        return finish(new, replace(report, lines=(rows,)))
    for file in new.files:
        if file.duplicate and (known := file.capture):
            warn(f"{file.source} is in the study already, as photo {known.id} ({known.state}).")
    if call.keywords["taken_at"] and (dated := sum(photo.dated_by != "person" for photo in new)):
        warn(f"{count(dated, 'photo')} kept the date in their EXIF; `rig redate` changes it.")
    return finish(new, replace(new.report(), lines=(_photo_table(new, ""),)))


@group.shows(Study.captures)
def captures(found: list[CaptureView]) -> str:
    return _photo_table(found, "No photos.")


@group.shows(Study.review)
def review(queue: list[ReviewItem]) -> Report:
    text = _photo_table([item.capture for item in queue], "Nothing to review.")
    for item in queue:
        if item.missing_boxes:
            missing = name_boxes(item.missing_boxes)
            text += f"\nPhoto {item.capture.id} may show {missing}, with no photo that day."
    hint = "\nSettle them with `rig file`, `accept`, `exclude`, `choose` or `confirm`."
    if any(item.doubt == "measurements" for item in queue):
        hint += "\nFor doubtful measurements, there are also `rig trust` and `distrust`."
    return Report(text + hint * bool(queue), attention=bool(queue))


def _photo_table(found: Iterable[CaptureView], empty: str) -> str:
    zone = shared.study.settings.study.zone
    rows = [
        (
            c.id,
            f"{c.taken_at.astimezone(zone):%Y-%m-%d %H:%M}",
            c.box,
            c.state,
            messages(c.open_problems),
        )
        for c in found
    ]
    return table(("Photo", "Taken", "Box", "State", "Problems"), rows, empty)
