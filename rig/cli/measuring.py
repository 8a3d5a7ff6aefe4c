"""Commands for the scale and the plants' measurements."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from rig import api
from rig.api import Study
from rig.api.growth import GrowthRows
from rig.api.parameters import Written
from rig.api.plants import MeasuredRows
from rig.base.report import Report
from rig.base.text import count
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.corrections import describe_entry
from rig.cli.growth_tables import growth_tables
from rig.cli.output import finish, table

if TYPE_CHECKING:
    from rig.api.outlines import OutlineFile
    from rig.api.records import BoxMeasurement, Calibrated, CalibrationView, PlantMeasurement

group = CommandGroup("Plants")


@group.shows(api.target)
def target(written: Written) -> str:
    return f"Wrote {written.path}. Print it at 100 %, and follow what it says."


@group.shows(Study.calibrate)
def calibrate(made: Calibrated) -> str:
    lines = [
        f"{made.summary} (entry {made.entry})",
        f"That is {made.difference_percent:+.2f} % from the pinhole equation, and "
        f"{made.thin_lens_difference_percent:+.2f} % from the thin-lens one.",
        made.lay,
        f"It gives the scale of {count(made.photos_covered, 'photo')} so far.",
    ]
    if made.photos_nominal:
        lines.append(
            f"No calibration covers {count(made.photos_nominal, 'photo')}. "
            "If the camera stood as it does now, calibrate again with --from."
        )
    return "\n".join(lines)


@group.shows(Study.calibrations)
def calibrations(found: list[CalibrationView]) -> str:
    rows = [
        (
            *(
                c.id,
                "the start" if c.from_the_start else c.first_day,
                c.last_day,
                f"{c.px_per_mm:.3f}",
            ),
            *(f"{c.difference_percent:+.2f} %", c.photos_covered, c.photo),
        )
        for c in found
    ]
    headings = ("Id", "From", "Until", "px/mm", "Over nominal", "Photos", "Target")
    return table(headings, rows, "No calibrations, so each box's rim gives the scale.")


@group.runs(Study.measure)
def measure(call: partial[MeasuredRows[Any]]) -> None:
    rows, text = call(), ""
    if csv := call.keywords["csv"]:
        text = f"Wrote {count(len(rows), 'row')} to {csv}."
    elif not shared.json:  # a large study's table takes a while
        text = _box_table(rows) if call.keywords["by_box"] else _plant_table(rows)
    finish(rows, Report(text, attention=rows.needs_attention))


@group.runs(Study.growth)
def growth(call: partial[GrowthRows]) -> None:
    rows, given = call(), call.keywords
    lines = [f"Wrote {path}." for path in (given["csv"], given["chart"]) if path]
    if not (lines or shared.json):
        lines = growth_tables(rows, given["table"])
    finish(rows, Report("\n".join(lines), attention=rows.needs_attention))


@group.runs(Study.outlines)
def outlines(call: partial[list[OutlineFile]]) -> None:
    files = call()
    photos = count(len(files), "photo")
    if out := call.keywords["out"]:
        text = f"Wrote the outlines of {photos} to {out}."
    elif changed := sum(file.changed for file in files):
        plants = count(changed, "plant")
        text = f"Read the outlines of {photos}, which changed {plants}. `rig undo` takes that back."
    else:
        text = f"Read the outlines of {photos}. No plant differs."
    finish(files, text)


group.shows(Study.plant)(describe_entry)
group.shows(Study.use_method)(describe_entry)


def _planned() -> tuple[list[str], Callable[[int], list[str | None]]]:
    """The headings of the plan's columns that group boxes, and a box's cells in them."""
    columns = [each for each in shared.study.plan_columns() if each.kind == "groups"]
    return [c.heading for c in columns], lambda box: [c.values.get(box) or None for c in columns]


def _plant_table(plants: list[PlantMeasurement]) -> str:
    names, planned = _planned()
    headings = ("Box", *names, "Day", "Age", "Photo", "Plant", "Area mm²", "Width mm")
    headings += ("Perimeter mm", "Hull mm²")
    rows = [
        (
            *(p.box, *planned(p.box), p.day, p.age_days, p.capture, p.plant),
            *(f"{x:.1f}" for x in (p.area_mm2, p.width_mm, p.perimeter_mm, p.hull_area_mm2)),
            f"#{round(p.red):02x}{round(p.green):02x}{round(p.blue):02x}",
            f"{p.green_share:.0%}",
            *(p.scale_source, f"{p.method} {p.version}", _remarks(p)),
        )
        for p in plants
    ]
    return table((*headings, "Colour", "Green", "Scale", "Method", "Remarks"), rows, "No plants.")


def _remarks(plant: PlantMeasurement) -> str:
    remarks = (
        plant.withheld and f"withheld: {plant.withheld}",
        plant.mark and plant.mark.replace("_", " "),
        plant.doubt and f"unsure: {plant.doubt}",
        plant.merged_with and f"hides {' '.join(map(str, plant.merged_with))}",
        plant.mask_origin != "machine" and plant.mask_origin,
        plant.touching and "touching",
        plant.leaves_frame and "leaves the frame",
    )
    return ", ".join(str(remark) for remark in remarks if remark)


def _box_table(boxes: list[BoxMeasurement]) -> str:
    names, planned = _planned()
    headings = ("Box", "Species", *names, "Day", "Age", "Photo", "Plants", "Unsure")
    headings += ("Area mm²", "Cover")
    rows = [
        (
            *(b.box, b.species, *planned(b.box), b.day, b.age_days, b.capture, b.count, b.unsure),
            *(f"{b.area_mm2:.0f}", f"{b.green_cover:.1%}"),
            None if b.growth_rate_per_day is None else f"{b.growth_rate_per_day:.3f}",
            *(b.scale_source, f"{b.method} {b.version}", b.withheld),
        )
        for b in boxes
    ]
    return table((*headings, "Growth/day", "Scale", "Method", "Withheld"), rows, "No measurements.")
