"""Commands for the scale and the plants' measurements."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.api.setup import PaperSize as Paper
from rig.cli.app import app, open_study, shared
from rig.cli.arguments import Who, Why, box_numbers, changing_study, check_output, day_of
from rig.cli.corrections import finish_correction
from rig.cli.output import finish, progress_bar, table, warn

if TYPE_CHECKING:
    from rig.analysis.plants.rows import BoxMeasurement, PlantMeasurement

PANEL = "Plants"


class Verdict(StrEnum):
    WEED = "weed"
    FALSE = "false"
    SOWN = "sown"


@app.command(rich_help_panel=PANEL)
def target(
    out: Annotated[Path, typer.Argument(metavar="OUT.pdf", help="The PDF to write.")],
    paper: Annotated[Paper, typer.Option(case_sensitive=False)] = Paper.A4,
) -> None:
    """Make the scale target for `rig calibrate`."""
    from rig.base.durable import write_durably
    from rig.labels.target import target_pdf

    check_output(out, ".pdf")
    write_durably(out, target_pdf(paper.value))
    finish({"path": out}, f"Wrote {out}. Print it at 100 %, and follow what it says.")


@app.command(rich_help_panel=PANEL)
def calibrate(
    photo: Annotated[str, typer.Argument(help="A photo of the target: a file, or a photo's id.")],
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="DATE", help="Its first day. Default: the photo's."),
    ] = None,
    last: Annotated[
        str | None, typer.Option("--until", metavar="DATE", help="Its last day.")
    ] = None,
    height_mm: Annotated[
        float | None,
        typer.Option(
            help="The target's height above the soil. "
            "Default: 0 if it is cut out, and the rim's if the sheet is whole."
        ),
    ] = None,
    bar_mm: Annotated[float, typer.Option(help="The check bar's length as printed.")] = 200,
    who: Who = None,
    why: Why = "",
) -> None:
    """Measure the scale from a photo of the target. Measurements follow at once."""
    from dataclasses import asdict

    from rig.analysis import calibration as calibrating
    from rig.base.text import count

    is_id = photo.isascii() and photo.isdigit() and len(photo) < 19 and not Path(photo).is_file()
    with changing_study(who, why) as (study, author):
        done = calibrating.calibrate(
            study,
            author,
            int(photo) if is_id else Path(photo),
            first_day=day_of(first, study),
            last_day=day_of(last, study),
            height_mm=height_mm,
            bar_mm=bar_mm,
        )
        made = done.calibration
        lines = [
            f"{done.entry.summary} (entry {done.entry.id})",
            f"That is {made.difference_percent:+.2f} % from the pinhole equation, and "
            f"{made.thin_lens_difference_percent:+.2f} % from the thin-lens one.",
            f"The target was taken to lie {done.lay}, with a check bar of {bar_mm:g} mm.",
            f"It gives the scale of {count(made.photos_covered, 'photo')} so far.",
        ]
        if made.photos_nominal:
            lines.append(
                f"The scale stays nominal for {count(made.photos_nominal, 'photo')}. "
                "If the camera stood as it does now, calibrate again with --from."
            )
        finish({**asdict(made), "entry": done.entry.id}, "\n".join(lines))


@app.command(rich_help_panel=PANEL)
def calibrations() -> None:
    """List the calibrations. `rig undo` takes one back."""
    from rig.study.photos.calibrations import list_calibrations

    with open_study() as study:
        found = list_calibrations(study)
    rows = [
        (
            *(c.id, c.first_day, c.last_day, f"{c.px_per_mm:.3f}"),
            *(f"{c.difference_percent:+.2f} %", c.photos_covered, c.photo),
        )
        for c in found
    ]
    headings = ("Id", "From", "Until", "px/mm", "Over nominal", "Photos", "Target")
    finish(found, table(headings, rows, "No calibrations, so the scale is nominal."))


@app.command(rich_help_panel=PANEL)
def measure(
    box: Annotated[
        list[str] | None, typer.Option("--box", help="Only these boxes, such as 1-4,9.")
    ] = None,
    by_box: Annotated[
        bool, typer.Option("--boxes", help="A row for each box and day, not for each plant.")
    ] = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a CSV file.")
    ] = None,
) -> None:
    """Measure every plant on every day. Only what has changed is computed."""
    from rig.analysis.measurements import measure_study
    from rig.analysis.plants.tables import boxes_csv, plants_csv
    from rig.base.durable import write_durably
    from rig.base.text import count

    check_output(csv, ".csv")
    with open_study() as study, progress_bar("Measuring") as advance:
        found = measure_study(study, box_numbers(box) if box else None, advance)
    for failure in found.failures:
        warn(f"Photo {failure.capture} of box {failure.box}: {failure.problem.message}")
    if found.pending:
        warn(
            f"derived/ changed meanwhile, so {count(len(found.pending), 'photo')} wait. Run again."
        )
    if nominal := sum(day.scale_source == "nominal" for day in found.boxes):
        warn(f"The scale is nominal for {count(nominal, 'photo')}; `rig calibrate` measures it.")
    rows, text = found.boxes if by_box else found.plants, ""
    if csv:
        pieces = boxes_csv(found.boxes) if by_box else plants_csv(found.plants)
        write_durably(csv, b"".join(pieces))
        text = f"Wrote {count(len(rows), 'row')} to {csv}."
    elif not shared.json:
        text = _box_table(found.boxes) if by_box else _plant_table(found.plants)
    finish(rows, text, attention=bool(found.failures or found.pending))


@app.command(rich_help_panel=PANEL)
def plant(
    photo: Annotated[int, typer.Argument(help="A photo's id.")],
    number: Annotated[int, typer.Argument(help="The plant's number, from `rig measure`.")],
    verdict: Annotated[Verdict, typer.Argument(case_sensitive=False, help="What it is.")],
    who: Who = None,
    why: Why = "",
) -> None:
    """Mark a plant as a stray weed or a false find, or as sown after all."""
    from rig.analysis.dismissing import dismiss_plant
    from rig.study.db.models import Dismissal

    mark = {Verdict.WEED: Dismissal.STRAY_WEED, Verdict.FALSE: Dismissal.FALSE_FIND}.get(verdict)
    with changing_study(who, why) as (study, author):
        finish_correction(dismiss_plant(study, author, photo, number, mark))


def _plant_table(plants: list[PlantMeasurement]) -> str:
    headings = ("Box", "Day", "Photo", "Plant", "Area mm²", "Width mm", "Perimeter mm", "Hull mm²")
    rows = [
        (
            *(p.box, p.day, p.capture, p.plant),
            *(f"{x:.1f}" for x in (p.area_mm2, p.width_mm, p.perimeter_mm, p.hull_area_mm2)),
            f"#{round(p.red):02x}{round(p.green):02x}{round(p.blue):02x}",
            *(p.scale_source, f"{p.method} {p.version}", _remarks(p)),
        )
        for p in plants
    ]
    return table((*headings, "Colour", "Scale", "Method", "Remarks"), rows, "No plants.")


def _remarks(plant: PlantMeasurement) -> str:
    remarks = (
        plant.mark and plant.mark.replace("_", " "),
        plant.doubt and f"unsure: {plant.doubt}",
        plant.merged_with and f"with {' '.join(map(str, plant.merged_with))}",
        plant.touching and "touching",
        plant.leaves_frame and "leaves the frame",
    )
    return ", ".join(str(remark) for remark in remarks if remark)


def _box_table(boxes: list[BoxMeasurement]) -> str:
    headings = ("Box", "Species", "Day", "Photo", "Plants", "Unsure", "Area mm²", "Cover")
    rows = [
        (
            *(b.box, b.species, b.day, b.capture, b.count, b.unsure),
            *(f"{b.area_mm2:.0f}", f"{b.green_cover:.1%}"),
            None if b.growth_rate_per_day is None else f"{b.growth_rate_per_day:.3f}",
            *(b.scale_source, f"{b.method} {b.version}"),
        )
        for b in boxes
    ]
    return table((*headings, "Growth/day", "Scale", "Method"), rows, "No accepted photos.")
