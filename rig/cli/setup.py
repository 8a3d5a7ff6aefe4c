"""Commands that set a study up: init, plan, labels and optics."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rig.base.errors import BadInput, RigError
from rig.cli.app import app, open_study, settings_here, shared
from rig.cli.arguments import Who, Why, box_numbers, changing_study, check_output, keep_safe
from rig.cli.output import can_ask, finish, say, table, warn

if TYPE_CHECKING:
    from rig.protocol.optics import Optics
    from rig.protocol.settings import Settings
    from rig.study.plans.changes import PlanChanges

PANEL = "Set up"


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"


Anyway = Annotated[
    bool, typer.Option("--anyway", help="Use the plan as it is, though it raises questions.")
]


@app.command(rich_help_panel=PANEL)
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")],
    plan: Annotated[
        Path | None, typer.Option(help="A CSV, TSV or xlsx plan. Default: the 56 Aarhus boxes.")
    ] = None,
    practice: Annotated[
        bool, typer.Option("--practice", help="A study that may use the simulated camera.")
    ] = False,
    name: Annotated[str, typer.Option(help="Shown on pages and labels.")] = "",
    timezone: Annotated[str | None, typer.Option(help="Default: this computer's.")] = None,
    backup: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Back up automatically to this folder.")
    ] = None,
    anyway: Anyway = False,
) -> None:
    """Start a study."""
    from tzlocal import get_localzone_name

    from rig.base.clock import Clock
    from rig.base.tables import read_file
    from rig.base.text import count, tidy
    from rig.protocol.settings import Settings
    from rig.protocol.settings_checks import changed_settings
    from rig.study.creation import create_study
    from rig.study.plans.changes import all_boxes, preview_first_plan
    from rig.study.plans.file import aarhus_plan, read_plan
    from rig.study.safety.backup import check_before_init, set_destination
    from rig.study.safety.backup_status import backup_status
    from rig.study.settings_changes import change_settings

    values = {"name": tidy(name), "timezone": timezone or get_localzone_name() or "UTC"}
    settings = changed_settings(Settings(), {"study": values}, "init")
    today = Clock().now().astimezone(settings.study.zone).date()
    boxes = read_plan(read_file(plan), plan.name, today) if plan else aarhus_plan()
    if (changes := preview_first_plan(boxes, today)).cautions and not anyway:
        _stop_for_questions(changes, ask=can_ask())
    if backup:
        check_before_init(folder, backup)
    elif can_ask() and not practice:
        backup = _ask_for_backup(folder)
    with create_study(folder, settings, boxes, practice=practice) as study:
        identity, kept = study.identity, study.settings.study
        asked = [key for key, typed in (("name", name), ("timezone", timezone)) if typed]
        chosen = settings.study.model_dump(include=set(asked))
        if chosen != kept.model_dump(include=set(asked)):  # the folder had a rig.toml already
            change_settings(study, {"study": chosen})
        if backup:
            set_destination(study, backup)
        keep_safe(study)
        destination = study.settings.backup.destination
        with study.read() as db:
            made = len(all_boxes(db))  # a plan kept beside the photos wins over the default
        finish(
            {
                "path": study.root,
                "code": identity.code,
                "practice": identity.practice,
                "boxes": made,
                "backup": destination or None,
            },
            f"Made {'practice ' * identity.practice}study {identity.code} in {study.root}, with "
            f"{count(made, 'box', 'boxes')}. Its settings are in rig.toml.\n"
            f"Backup: {backup_status(study).summary}.\n"
            f"Next, in that folder: `rig labels labels.pdf`, then `rig serve"
            f"{' --camera sim' * identity.practice}`.",
        )


def _ask_for_backup(folder: Path) -> Path | None:
    from rig.study.safety.backup import check_before_init

    question = "Folder for automatic backups, on another disk (Enter for none)"
    while answer := typer.prompt(question, "", show_default=False, err=True).strip():
        try:
            check_before_init(folder, Path(answer))
        except RigError as error:
            warn(str(error))
        else:
            return Path(answer)
    return None


@app.command(rich_help_panel=PANEL)
def plan(
    file: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx, with columns box and species.")],
    merge: Annotated[
        bool, typer.Option("--merge", help="Keep the boxes that the file leaves out.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    anyway: Anyway = False,
    who: Who = None,
    why: Why = "",
) -> None:
    """Replace the plan of boxes, all or nothing."""
    from rig.base.tables import read_file
    from rig.study.plans.changes import apply_plan, preview_plan
    from rig.study.plans.file import read_plan

    with changing_study(who, why) as (study, author):
        boxes = read_plan(read_file(file), file.name, study.today())
        changes = preview_plan(study, boxes, merge=merge)
        if not shared.json:
            say(_describe_changes(changes))
        if dry_run or not changes.any:
            finish(changes, "Nothing was changed.")
            return
        ask = can_ask() and not yes
        if changes.cautions and not anyway:
            _stop_for_questions(changes, ask=ask)
        elif ask:
            typer.confirm("Apply this plan?", abort=True)
        applied = apply_plan(study, author, boxes, merge=merge, consent=changes.consent)
        finish(applied, "Applied. `rig undo` takes it back.")


def _stop_for_questions(changes: PlanChanges, *, ask: bool) -> None:
    if not ask:
        raise BadInput(
            f"{changes.questions()}\nNothing was changed. Mend the file, or, if it is meant as it "
            "is, give the command again with --anyway."
        )
    warn(changes.questions())
    typer.confirm("Is the plan meant as it is?", abort=True, err=True)


def _describe_changes(changes: PlanChanges) -> str:
    return "\n".join(filter(None, [table((), changes.lines()), changes.summary()]))


@app.command(rich_help_panel=PANEL)
def labels(
    out: Annotated[Path, typer.Argument(metavar="OUT.pdf", help="The PDF to write.")],
    boxes: Annotated[
        str | None, typer.Option("--boxes", "--box", help="Reprint only these, such as 1-4,9.")
    ] = None,
    paper: Annotated[Paper, typer.Option(case_sensitive=False)] = Paper.A4,
) -> None:
    """Make label strips for all four sides of each box."""
    from rig.base.durable import write_durably
    from rig.study.plans.labels import study_labels_pdf, unprintable_names

    check_output(out, ".pdf")
    with open_study() as study:
        numbers = box_numbers([boxes]) if boxes is not None else None
        write_durably(out, study_labels_pdf(study, numbers, paper.value))
        if note := unprintable_names(study, numbers):
            warn(note)
    finish({"path": out}, f"Wrote {out}. Print it at 100 %, never scaled to fit.")


def _value(about: str) -> Any:
    return typer.Option(help=about, show_default=False)


@app.command(rich_help_panel=PANEL)
def optics(
    distance_mm: Annotated[float | None, _value("From the sensor plane to the soil.")] = None,
    focus_mm: Annotated[
        float | None, _value("Where the lens is focused. Default: the soil.")
    ] = None,
    focal_length_mm: Annotated[float | None, _value("The lens.")] = None,
    aperture: Annotated[float | None, _value("The f-number.")] = None,
    plant_height_mm: Annotated[float | None, _value("The tallest plant.")] = None,
    sensor_width_mm: Annotated[float | None, _value("The sensor's long side.")] = None,
    sensor_height_mm: Annotated[float | None, _value("The sensor's short side.")] = None,
    image_width_px: Annotated[int | None, _value("A photo's long side.")] = None,
    circle_of_confusion_mm: Annotated[float | None, _value("The largest sharp spot.")] = None,
) -> None:
    """Show what the lens sees and holds sharp, for the study's values or those given."""
    from rig.protocol.optics import compute_optics
    from rig.protocol.settings_checks import changed_settings

    given = {
        "distance_mm": distance_mm,
        "focal_length_mm": focal_length_mm,
        "plant_height_mm": plant_height_mm,
        "sensor_width_mm": sensor_width_mm,
        "sensor_height_mm": sensor_height_mm,
        "image_width_px": image_width_px,
        "circle_of_confusion_mm": circle_of_confusion_mm,
    }
    changes = {
        "optics": {key: value for key, value in given.items() if value is not None},
        "camera": {} if aperture is None else {"aperture": aperture},
    }
    settings = changed_settings(settings_here(), changes, "optics")
    result = compute_optics(settings, focus_mm)
    finish(result, _describe_optics(result, settings))


def _describe_optics(o: Optics, settings: Settings) -> str:
    def length(mm: float | None) -> str:
        return "infinite" if mm is None else f"{mm:.2f} mm"

    box, height = settings.box, settings.optics.plant_height_mm
    figures = table(
        (),
        [
            ("Lens", f"{settings.optics.focal_length_mm:g} mm at f/{settings.camera.aperture:g}"),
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
        stop = max(o.aperture_at_best_focus, settings.camera.aperture)
        ways.append(f"focus at {o.best_focus_mm:.0f} mm with f/{stop:g}")
    if o.aperture_at_this_focus:
        ways.append(f"keep this focus and use f/{o.aperture_at_this_focus:g}")
    advice = ", or ".join(ways) or "raise the camera: no aperture is enough"
    return "\n".join([*lines, f"To hold 0–{height:g} mm, {advice}."])
