"""Commands that turn a study into a dataset."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.app import app, open_study
from rig.cli.arguments import Who, box_numbers, changing_study, day_of
from rig.cli.output import finish, progress_bar, table, warn

PANEL = "Dataset"


@app.command(rich_help_panel=PANEL)
def export(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new folder.")],
    zipped: Annotated[bool, typer.Option("--zip", help="One archive for each part.")] = False,
    version: Annotated[
        str | None,
        typer.Option("--version", help="Freeze it as this version, or write that one again."),
    ] = None,
    title: Annotated[str | None, typer.Option("--title", help="The dataset's title.")] = None,
    authors: Annotated[
        list[str] | None, typer.Option("--author", help='"Family, Given" or a group. Repeat it.')
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", help="Such as CC-BY-4.0 or CC-BY-SA-4.0."),
    ] = None,
    doi: Annotated[
        str | None, typer.Option("--doi", help="One reserved at the repository.")
    ] = None,
    parts: Annotated[
        str | None, typer.Option("--parts", help="Some of fullimages,nonsegmented,segmented.")
    ] = None,
    boxes: Annotated[str | None, typer.Option("--boxes", help="Only these, such as 1-4,9.")] = None,
    first: Annotated[str | None, typer.Option("--from", help="First day.", metavar="DATE")] = None,
    last: Annotated[str | None, typer.Option("--until", help="Last day.", metavar="DATE")] = None,
    png: Annotated[
        bool | None,
        typer.Option("--png/--originals", help="Trays as PNG, as the published ones are."),
    ] = None,
    field_px_per_mm: Annotated[
        float | None,
        typer.Option("--field-px-per-mm", help="Add crops as a field camera sees them."),
    ] = None,
    field_noise: Annotated[
        float | None,
        typer.Option("--field-noise", help="Their noise, in levels of 255. Default: 4."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option("--seed", help="For noise and folds. Default: 0.")
    ] = None,
    keep_touching: Annotated[
        bool, typer.Option("--keep-touching", help="Also crop plants that have grown together.")
    ] = False,
    omit_unsettled: Annotated[
        bool,
        typer.Option(
            "--omit-unsettled",
            help="Knowingly leave out the photos, boxes and days that wait in Review.",
        ),
    ] = False,
    private: Annotated[
        bool,
        typer.Option("--private", help="Include operators' names, notes and the plan's columns."),
    ] = False,
    who: Who = None,
) -> None:
    """Export a dataset in the Plant Seedlings layout: a draft, unless it has a --version."""
    from rig.release.export import export_study
    from rig.release.options import Options

    with changing_study(who) as (study, author), progress_bar("Exporting") as advance:
        options = Options.given(
            title=title,
            authors=authors or None,
            licence=licence,
            doi=doi,
            parts=None if parts is None else parts.split(","),
            boxes=None if boxes is None else box_numbers([boxes]),
            first_day=day_of(first, study),
            last_day=day_of(last, study),
            png=png,
            field_px_per_mm=field_px_per_mm,
            field_noise=field_noise,
            seed=seed,
            keep_touching=keep_touching or None,
            omit_unsettled=omit_unsettled or None,
            private=private or None,
        )
        done = export_study(
            study,
            destination,
            options,
            version=version,
            author=author,
            zipped=zipped,
            progress_of=lambda step: partial(advance, doing=step),
        )
    for warning in done.warnings:
        warn(warning)
    finish(done, done.summary)


@app.command(rich_help_panel=PANEL)
def releases() -> None:
    """List the frozen versions."""
    from rig.release.versions.frozen import list_versions

    with open_study() as study:
        found = list_versions(study)
    rows = [(v.version, v.released, v.images, v.crops, v.options.title) for v in found]
    headings = ("Version", "Released", "Photos", "Crops", "Title")
    finish(found, table(headings, rows, "No version is frozen."))
