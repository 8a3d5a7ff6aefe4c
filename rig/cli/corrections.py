"""Commands that correct the record. Each makes one entry in the history, and can be undone."""

from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.app import app, open_study
from rig.cli.arguments import (
    Boxes,
    On,
    Photos,
    Who,
    Why,
    box_numbers,
    changing_study,
    day_of,
    photo_ids,
)
from rig.cli.output import finish, table

if TYPE_CHECKING:
    from rig.study.corrections.history import Entry

PANEL = "Corrections"
Photo = Annotated[int, typer.Argument(help="A photo's id.")]
Box = Annotated[int, typer.Argument(help="A box's number.")]


def finish_correction(entry: Entry | None) -> None:
    finish(entry, f"{entry.summary} (entry {entry.id})" if entry else "That was so already.")


@app.command(rich_help_panel=PANEL)
def file(
    photos: Photos,
    box: Annotated[int, typer.Option(help="The box that they show.")],
    who: Who = None,
    why: Why = "",
) -> None:
    """File photos under a box."""
    from rig.study.corrections.photos import file_photos

    with changing_study(who, why) as (study, author):
        finish_correction(file_photos(study, author, photo_ids(photos), box))


@app.command(rich_help_panel=PANEL)
def accept(photos: Photos, who: Who = None, why: Why = "") -> None:
    """Accept rejected photos anyway, with a reason."""
    from rig.study.corrections.photos import accept_photos

    with changing_study(who, why) as (study, author):
        finish_correction(accept_photos(study, author, photo_ids(photos)))


@app.command(rich_help_panel=PANEL)
def exclude(photos: Photos, who: Who = None, why: Why = "") -> None:
    """Leave photos out of the dataset, with a reason. The files are kept."""
    from rig.study.corrections.photos import exclude_photos

    with changing_study(who, why) as (study, author):
        finish_correction(exclude_photos(study, author, photo_ids(photos)))


@app.command(rich_help_panel=PANEL)
def restore(photos: Photos, who: Who = None, why: Why = "") -> None:
    """Bring excluded photos back."""
    from rig.study.corrections.photos import restore_photos

    with changing_study(who, why) as (study, author):
        finish_correction(restore_photos(study, author, photo_ids(photos)))


@app.command(rich_help_panel=PANEL)
def choose(photo: Photo, who: Who = None, why: Why = "") -> None:
    """Choose one among a box's retakes."""
    from rig.study.corrections.photos import choose_photo

    with changing_study(who, why) as (study, author):
        finish_correction(choose_photo(study, author, photo))


@app.command(rich_help_panel=PANEL)
def confirm(photos: Photos, who: Who = None, why: Why = "") -> None:
    """Confirm that retakes made after other boxes do show the same box."""
    from rig.study.corrections.photos import confirm_retakes

    with changing_study(who, why) as (study, author):
        finish_correction(confirm_retakes(study, author, photo_ids(photos)))


@app.command(rich_help_panel=PANEL)
def refile(
    box: Annotated[int, typer.Argument(help="The box that the photos are filed under.")],
    to_box: Annotated[int, typer.Argument(help="The box that they really show.")],
    first: Annotated[str | None, typer.Option("--from", metavar="DATE", help="First day.")] = None,
    last: Annotated[str | None, typer.Option("--until", metavar="DATE", help="Last day.")] = None,
    both_ways: Annotated[
        bool, typer.Option("--both-ways", help="The two boxes wore each other's labels.")
    ] = False,
    who: Who = None,
    why: Why = "",
) -> None:
    """Move a mislabelled box's photos, dates and notes to another box."""
    from rig.study.corrections.labels import refile_box

    with changing_study(who, why) as (study, author):
        days = day_of(first, study), day_of(last, study)
        finish_correction(refile_box(study, author, box, to_box, *days, both_ways=both_ways))


@app.command(rich_help_panel=PANEL)
def relabelled(numbers: Boxes, who: Who = None, why: Why = "") -> None:
    """Record that refiled boxes now wear their own labels."""
    from rig.study.corrections.labels import mark_relabelled

    with changing_study(who, why) as (study, author):
        finish_correction(mark_relabelled(study, author, box_numbers(numbers)))


@app.command(rich_help_panel=PANEL)
def species(
    name: Annotated[str, typer.Argument(help="What really grows in them.")],
    numbers: Boxes,
    latin: Annotated[str, typer.Option(help="The Latin name, for a new species.")] = "",
    who: Who = None,
    why: Why = "",
) -> None:
    """Change the species of mis-sown boxes. Photos keep their box."""
    from rig.study.corrections.boxes import set_species

    with changing_study(who, why) as (study, author):
        finish_correction(set_species(study, author, box_numbers(numbers), name, latin))


@app.command(rich_help_panel=PANEL)
def exchange(box: Box, other_box: Box, who: Who = None, why: Why = "") -> None:
    """Exchange the species of two boxes that were swapped at sowing."""
    from rig.study.corrections.boxes import exchange_species

    with changing_study(who, why) as (study, author):
        finish_correction(exchange_species(study, author, box, other_box))


@app.command(rich_help_panel=PANEL)
def redate(
    photos: Photos,
    taken_at: Annotated[
        str, typer.Option(metavar="TIME", help="The first one's true time; the rest shift with it.")
    ],
    who: Who = None,
    why: Why = "",
) -> None:
    """Correct the time of photos taken under a wrong clock."""
    from rig.protocol.days import parse_moment
    from rig.study.corrections.photos import redate_photos

    with changing_study(who, why) as (study, author):
        moment = parse_moment(taken_at, study.settings.study)
        finish_correction(redate_photos(study, author, photo_ids(photos), moment))


@app.command(rich_help_panel=PANEL)
def baseline(photo: Photo, who: Who = None, why: Why = "") -> None:
    """Compare scale and brightness with this photo from now on."""
    from rig.study.corrections.photos import set_baseline

    with changing_study(who, why) as (study, author):
        finish_correction(set_baseline(study, author, photo))


@app.command(rich_help_panel=PANEL)
def note(
    text: Annotated[str, typer.Argument(help="What to note.")] = "",
    box: Annotated[int | None, typer.Option(help="The box that it is about.")] = None,
    photo: Annotated[int | None, typer.Option(help="The photo that it is about.")] = None,
    plants: Annotated[int | None, typer.Option(help="How many plants you counted.")] = None,
    on: On = None,
    who: Who = None,
) -> None:
    """Add a dated note or plant count."""
    from rig.study.corrections.notes import add_note

    with changing_study(who) as (study, author):
        day = day_of(on, study)
        finish_correction(
            add_note(study, author, text, plant_count=plants, box=box, capture_id=photo, day=day)
        )


@app.command(rich_help_panel=PANEL)
def notes(box: Annotated[int | None, typer.Option(help="Only this box.")] = None) -> None:
    """List the notes and plant counts."""
    from rig.study.corrections.notes import list_notes

    with open_study() as study:
        found = list_notes(study, box)
    rows = [(n.day, n.box, n.capture, n.plant_count, n.who, n.text) for n in found]
    finish(found, table(("Day", "Box", "Photo", "Plants", "Who", "Note"), rows, "No notes."))


@app.command(rich_help_panel=PANEL)
def history() -> None:
    """List the corrections, newest first."""
    from rig.study.corrections.history import list_history

    with open_study() as study:
        entries, zone = list_history(study), study.settings.study.zone
    rows = [
        (
            e.id,
            f"{e.at.astimezone(zone):%Y-%m-%d %H:%M}",
            e.who,
            e.summary + f" Why: {e.why}" * bool(e.why) + " (undone)" * bool(e.undone_by),
        )
        for e in entries
    ]
    finish(entries, table(("Entry", "When", "Who", "What"), rows, "No corrections."))


@app.command(rich_help_panel=PANEL)
def undo(
    entry: Annotated[int | None, typer.Argument(help="Default: the newest in force.")] = None,
    who: Who = None,
    why: Why = "",
) -> None:
    """Undo an entry in the history."""
    from rig.study.corrections.undo import undo as undo_entry

    with changing_study(who, why) as (study, author):
        finish_correction(undo_entry(study, author, entry))
