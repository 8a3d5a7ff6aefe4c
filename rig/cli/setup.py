"""Commands that set a study up: init, plan, labels and optics."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig import api
from rig.api import Study
from rig.api.opened import find_study, settings_of
from rig.api.parameters import About, Written
from rig.api.setup import Started, check_backup_folder
from rig.base.errors import PlanInDoubt, RigError
from rig.base.text import count
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.output import can_ask, finish, say, table, warn

if TYPE_CHECKING:
    from rig.api.records import Optics, PlanChanges

group = CommandGroup("Set up")


@group.runs(api.init)
def init(call: partial[Started]) -> None:
    if can_ask() and not (call.keywords["backup"] or call.keywords["practice"]):
        call = partial(call, backup=_ask_for_backup(call.keywords["folder"]))
    try:
        made = call()
    except PlanInDoubt as doubt:
        if not can_ask():
            raise
        _confirm_meant(doubt.args[0])
        made = call(anyway=True)
    with api.open(made.path) as study:
        backup, box = study.backup_status().summary, study.settings.box
    by_rim = (
        ""
        if call.keywords["px_per_mm"]
        else f", for a box of {box.length_mm:g} × {box.width_mm:g} mm"
    )
    next_step = f"`rig labels labels.pdf`, then `rig serve{' --camera sim' * made.practice}`"
    finish(
        made,
        f"Made {'practice ' * made.practice}study {made.code} in {made.path}, with "
        f"{count(made.boxes, 'box', 'boxes')}. Its settings are in rig.toml.\n"
        f"Backup: {backup}.\n"
        f"{_likeness(made, by_rim)}"
        f"Next, in that folder: {next_step if box.has_rim else '`rig import FOLDER --box 1`'}.",
    )


def _likeness(made: Started, by_rim: str) -> str:
    if not made.like:
        return ""
    words = {True: "ok", False: "PROBLEM", None: "not checked"}
    rows = [(each.name, words[each.passed], f"{each.seen} {each.advice}") for each in made.like]
    unknown = ("unknown", "Areas mean little until `rig calibrate` gives it.")
    rows.append(
        ("Scale", *(("ok", f"{made.px_per_mm:.2f} px/mm{by_rim}.") if made.px_per_mm else unknown))
    )
    return f"\n{table((), rows)}\n\n"


def _ask_for_backup(folder: Path) -> Path | None:
    question = "Folder for automatic backups, on another disk (Enter for none)"
    while answer := typer.prompt(question, "", show_default=False, err=True).strip():
        try:
            check_backup_folder(folder, answer)
        except RigError as error:
            warn(str(error))
        else:
            return Path(answer)
    return None


@group.runs(Study.plan)
def plan(
    call: partial[PlanChanges],
    *,
    yes: Annotated[bool, About("Do not ask on a terminal.", ("--yes", "-y"))] = False,
) -> None:
    changes, consent = call(dry_run=True), ""
    if not shared.json:
        say("\n".join(filter(None, [table((), changes.lines()), changes.summary()])))
    if call.keywords["dry_run"] or not changes.any:
        return finish(changes, "Nothing was changed.")
    if can_ask() and not yes:
        if changes.cautions and not call.keywords["anyway"]:
            _confirm_meant(changes.questions())
        else:
            typer.confirm("Apply this plan?", abort=True)
        consent = changes.consent
    return finish(call(consent=consent), "Applied. `rig undo` takes it back.")


def _confirm_meant(questions: str) -> None:
    warn(questions)
    typer.confirm("Is the plan meant as it is?", abort=True, err=True)


@group.shows(Study.labels)
def labels(pdf: Written) -> str:
    return f"Wrote {pdf.path}. Print it at 100 %, never scaled to fit."


@group.shows(api.optics)
def optics(o: Optics) -> str:
    def length(mm: float | None) -> str:
        return "infinite" if mm is None else f"{mm:.2f} mm"

    box, height = settings_of(find_study(shared.folder)).box, o.plant_height_mm
    figures = table(
        (),
        [
            ("Lens", f"{o.focal_length_mm:g} mm at f/{o.aperture:g}"),
            ("Soil, focus", f"{o.distance_mm:g} mm, {o.focus_mm:g} mm from the sensor"),
            ("View angles", f"{o.view_angle_wide_deg:.2f}° × {o.view_angle_high_deg:.2f}°"),
            ("Field of view", f"{o.field_width_mm:.1f} × {o.field_height_mm:.1f} mm"),
            ("Scale", f"{o.px_per_mm:.3f} px/mm nominal (thin lens: {o.thin_lens_px_per_mm:.3f})"),
            ("Hyperfocal", length(o.hyperfocal_mm)),
            ("Near limit", length(o.near_mm)),
            ("Far limit", length(o.far_mm)),
            ("Depth of field", length(o.depth_of_field_mm)),
        ],
    )
    fit = (
        f"fits, with {o.box_margin_mm:.0f} mm to spare on each side"
        if o.box_fits
        else f"does not fit, by {-2 * o.box_margin_mm:.0f} mm. Raise the camera"
    )
    lines = [figures, "", f"The {box.length_mm:g} × {box.width_mm:g} mm box {fit}."]
    lines.append(
        f"A plant is sharp up to {o.sharp_height_mm:.0f} mm above the soil."
        if o.soil_sharp
        else "The soil is not sharp at this focus."
    )
    if o.plants_sharp:
        return "\n".join([*lines, f"That holds plants of {height:g} mm."])
    ways = []
    if o.aperture_at_best_focus:
        stop = max(o.aperture_at_best_focus, o.aperture)
        ways.append(f"focus at {o.best_focus_mm:.0f} mm with f/{stop:g}")
    if o.aperture_at_this_focus:
        ways.append(f"keep this focus and use f/{o.aperture_at_this_focus:g}")
    advice = ", or ".join(ways) or "raise the camera: no aperture is enough"
    return "\n".join([*lines, f"To hold 0–{height:g} mm, {advice}."])
