"""Commands that judge, take in and list photos."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.app import app, open_study, settings_here, shared
from rig.cli.arguments import On, Who, changing_study, day_of
from rig.cli.output import finish, messages, progress_bar, table, warn
from rig.protocol.state import State

if TYPE_CHECKING:
    from rig.study.folder import StudyFolder
    from rig.study.photos.captures import CaptureView

PANEL = "Photos"
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos, or folders of them.")]


@app.command(rich_help_panel=PANEL)
def scan(paths: Paths) -> None:
    """Read the box and check each photo. Stores nothing."""
    from rig.study.intake.scanning import AARHUS_ROSTER, scan_files
    from rig.study.settings_file import find_study_folder
    from rig.vision.files.sources import PICTURE_SUFFIXES, find_files

    files, results = find_files(paths, PICTURE_SUFFIXES), []
    with ExitStack() as stack:
        roster = AARHUS_ROSTER
        if find_study_folder(shared.folder):
            from rig.study.intake.record import roster_at

            study = stack.enter_context(open_study())
            roster = roster_at(stack.enter_context(study.read()), study.clock.now())
        advance = stack.enter_context(progress_bar("Scanning"))
        for result in scan_files(files, settings_here(), roster):
            results.append(result)
            advance(len(results), len(files))
    rows = [(r.path, r.box, r.state, messages(r.problems)) for r in results]
    finish(
        results,
        table(("File", "Box", "State", "Problems"), rows),
        attention=any(result.state is not State.ACCEPTED for result in results),
    )


@app.command("import", rich_help_panel=PANEL)
def import_photos(
    paths: Paths,
    taken_at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help='When the first file with no date to trust was taken: "2027-03-25 09:30".',
        ),
    ] = None,
    override_dates: Annotated[
        bool, typer.Option("--override-dates", help="Use --taken-at for dated files too.")
    ] = False,
    who: Who = None,
) -> None:
    """Take in files and card folders, through the same checks as a live shot."""
    from rig.base.text import count
    from rig.study.intake.candidates import given_time
    from rig.study.intake.importing import Import
    from rig.study.intake.tally import tally_import

    with changing_study(who) as (study, author), progress_bar("Importing") as advance:
        given = given_time(study, taken_at, for_all=override_dates)
        done = tally_import(Import(study, paths, given, author=author), advance)
        for file in done.files:
            if file.skipped:
                warn(f"Skipped {file.source}: {file.skipped.message}")
            elif file.duplicate and (known := file.capture):
                warn(f"{file.source} is in the study already, as photo {known.id} ({known.state}).")
        if given and (dated := sum(capture.dated_by != "person" for capture in done.new)):
            warn(f"{count(dated, 'photo')} kept the date in their EXIF; `rig redate` changes it.")
        text = f"{capture_table(study, done.new, '')}\n{done.summary}".strip()
        finish(done.new, text, attention=done.needs_attention)


@app.command(rich_help_panel=PANEL)
def captures(
    box: Annotated[int | None, typer.Option(help="Only this box.")] = None,
    on: On = None,
    state: Annotated[State | None, typer.Option(case_sensitive=False)] = None,
) -> None:
    """List the photos."""
    from rig.study.photos.captures import list_captures

    with open_study() as study:
        found = list_captures(study, box, day_of(on, study), state)
        finish(found, capture_table(study, found, "No photos."))


@app.command(rich_help_panel=PANEL)
def review() -> None:
    """List the photos that wait for a person."""
    from rig.base.text import name_boxes
    from rig.study.photos.review import review_queue, with_suggestions

    with open_study() as study:
        queue = with_suggestions(study, review_queue(study))
        text = capture_table(study, [item.capture for item in queue], "Nothing to review.")
    for item in queue:
        if item.missing_boxes:
            missing = name_boxes(item.missing_boxes)
            text += f"\nPhoto {item.capture.id} may show {missing}, with no photo that day."
    hint = "\nSettle them with `rig file`, `accept`, `exclude`, `choose` or `confirm`."
    finish(queue, text + hint * bool(queue), attention=bool(queue))


def capture_table(study: StudyFolder, found: Iterable[CaptureView], empty: str) -> str:
    zone = study.settings.study.zone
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
