"""Setting a study up: its folder, plan, labels and optics."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened, settings_of, warn
from rig.api.parameters import (
    About,
    File,
    Numbers,
    Who,
    Why,
    Written,
    box_numbers,
    choice,
    output_file,
    points,
)
from rig.base.durable import write_durably
from rig.base.errors import BadInput, PlanInDoubt
from rig.protocol.problems import Fault

if TYPE_CHECKING:
    from rig.api.records import Aspect, Optics, PlanChanges, Trial
    from rig.protocol.settings import Settings


class PaperSize(StrEnum):
    A4 = "a4"
    LETTER = "letter"


Paper = Annotated[PaperSize | str, About("The sheet's size.")]
Anyway = Annotated[bool, About("Use the plan as it is, though it raises questions.")]


@dataclass(frozen=True)
class Started:
    path: Path
    code: str
    practice: bool
    boxes: int
    backup: str | None
    like: list[Aspect]  # what the example photo showed
    px_per_mm: float | None  # if it was given, or measured in that photo


class Planning(Opened):
    def plan(
        self,
        file: Annotated[File | bytes, About("CSV, TSV or xlsx, with columns box and species.")],
        *,
        merge: Annotated[bool, About("Keep the boxes that the file leaves out.")] = False,
        dry_run: Annotated[bool, About("Only show the changes.")] = False,
        anyway: Anyway = False,
        consent: str = "",
        name: str = "plan",
        who: Who = None,
        why: Why = "",
    ) -> PlanChanges:
        """Replace the plan of boxes, all or nothing.

        A dry run's `consent` answers just the questions that it raised. `name` is for bytes.
        """
        from rig.base.tables import read_file
        from rig.study.plans.changes import apply_plan, preview_plan
        from rig.study.plans.file import read_plan

        if isinstance(file, bytes):
            boxes = read_plan(file, name, self.today())
        else:
            boxes = read_plan(read_file(Path(file)), Path(file).name, self.today())
        if dry_run:
            return preview_plan(self._folder, boxes, merge=merge)
        if anyway:
            consent = preview_plan(self._folder, boxes, merge=merge).consent
        return self._change(apply_plan, who, why, boxes, merge=merge, consent=consent)

    def change_settings(self, changes: Mapping[str, Mapping[str, object]]) -> None:
        """By section and key, as in rig.toml, whose comments are kept. All or nothing."""
        from rig.study.settings_changes import change_settings

        change_settings(self._folder, changes)
        self._keep_safe()

    def mark_soil(self, photo: int, corners: str) -> None:
        """For trays with no rim: the soil's four corners in a photo's pixels, as "x,y x,y ..."."""
        from rig.study.photos.captures import view_capture

        capture = view_capture(self._folder, photo)
        self.change_settings(soil_changes(corners, (capture.width_px or 1, capture.height_px or 1)))

    def labels(
        self,
        out: Annotated[File, About("The PDF to write.", metavar="OUT.pdf")],
        *,
        boxes: Annotated[
            Numbers | None, About("Reprint only these, such as 1-4,9.", ("--boxes", "--box"))
        ] = None,
        paper: Paper = PaperSize.A4,
    ) -> Written:
        """Make label strips for all four sides of each box."""
        write_durably(path := output_file(out, ".pdf"), self.labels_pdf(boxes, paper))
        if note := self.unprintable_names(boxes):
            warn(note)
        return Written(path)

    def labels_pdf(self, boxes: Numbers | None = None, paper: Paper = PaperSize.A4) -> bytes:
        from rig.study.plans.labels import study_labels_pdf

        numbers = None if boxes is None else box_numbers(boxes)
        return study_labels_pdf(self._folder, numbers, choice(PaperSize, paper).value)

    def unprintable_names(self, boxes: Numbers | None = None) -> str:
        """A sentence, if some labels cannot carry the species as the plan spells it."""
        from rig.study.plans.labels import unprintable_names

        return unprintable_names(self._folder, None if boxes is None else box_numbers(boxes))


def init(
    folder: Annotated[File, About("The study's folder.", metavar="DIR")],
    *,
    plan: Annotated[
        File | None, About("A CSV, TSV or xlsx plan. Default: the 56 Aarhus boxes.")
    ] = None,
    like: Annotated[
        File | None,
        About("Take the camera, picture size, exposure and distance from this.", metavar="PHOTO"),
    ] = None,
    species: Annotated[str, About("In place of a plan: one box, of this species.")] = "",
    px_per_mm: Annotated[float | None, About("The scale at the soil, if you know it.")] = None,
    soil: Annotated[
        str | None,
        About("In a photo with no rim: the soil's four corners, in pixels.", metavar="'X,Y ...'"),
    ] = None,
    practice: Annotated[bool, About("A study that may use the simulated camera.")] = False,
    name: Annotated[str, About("Shown on pages and labels.")] = "",
    timezone: Annotated[str | None, About("Default: this computer's.")] = None,
    backup: Annotated[
        File | None, About("Back up automatically to this folder.", metavar="DIR")
    ] = None,
    anyway: Anyway = False,
) -> Started:
    """Start a study."""
    from tzlocal import get_localzone_name

    from rig.base.clock import Clock
    from rig.base.tables import read_file
    from rig.base.text import tidy
    from rig.protocol.settings_checks import changed_settings
    from rig.study.creation import create_study
    from rig.study.plans.changes import all_boxes, preview_first_plan
    from rig.study.plans.file import aarhus_plan, read_plan
    from rig.study.plans.placeholder import one_box_of
    from rig.study.safety.backup import set_destination
    from rig.study.settings_changes import change_settings

    typed = {key: value for key, value in (("name", tidy(name)), ("timezone", timezone)) if value}
    values = {"timezone": get_localzone_name() or "UTC"} | typed
    settings = changed_settings(settings_of(None), {"study": values}, "init")
    today = Clock().now().astimezone(settings.study.zone).date()
    if plan and species:
        raise BadInput("A plan names its own species. Give one of the two.")
    if px_per_mm is not None:
        from rig.analysis.calibration import check_figure

        check_figure(px_per_mm)
    settings, trial = _like(settings, Path(folder), like, soil)
    if plan:
        boxes = read_plan(read_file(Path(plan)), Path(plan).name, today)
    else:  # other trays do not hold the Aarhus species
        boxes = one_box_of(species) if species or not settings.box.has_rim else aarhus_plan()
    if not anyway and (questions := preview_first_plan(boxes, today).questions()):
        raise PlanInDoubt(questions)
    if backup:
        check_backup_folder(folder, backup)
    with create_study(Path(folder), settings, boxes, practice=practice) as study:
        if study.settings.study != settings.study and typed:  # the folder had a rig.toml already
            change_settings(study, {"study": typed})
        if backup:
            set_destination(study, Path(backup))
        if px_per_mm is not None:
            from rig.analysis.calibration import calibrate_by_figure

            Opened(study)._change(calibrate_by_figure, None, "", px_per_mm)
        Opened(study)._keep_safe()
        with study.read() as db:
            made = len(all_boxes(db))  # a plan kept beside the photos wins over the default
        identity, destination = study.identity, study.settings.backup.destination
        return Started(
            study.root,
            identity.code,
            identity.practice,
            made,
            destination or None,
            trial.aspects if trial else [],
            px_per_mm or (trial.px_per_mm if trial else None),
        )


def _like(
    settings: Settings, folder: Path, photo: File | None, soil: str | None
) -> tuple[Settings, Trial | None]:
    from rig.protocol.settings_checks import changed_settings
    from rig.study.settings_file import SETTINGS_FILE

    trial = None
    if photo:
        from rig.study.intake.trial import try_photo

        if (folder / SETTINGS_FILE).exists():
            raise BadInput(f"{folder} has its settings already. Choose another folder.")
        try:
            trial = try_photo(Path(photo), settings)
        except Fault as fault:
            raise BadInput(f"{photo}: {fault}") from None
        settings = changed_settings(settings, trial.changes, str(photo))
    if soil is not None:
        if trial is None or trial.has_rim:
            raise BadInput("The soil is marked only in an example photo that shows no rim.")
        settings = changed_settings(settings, soil_changes(soil, trial.size_px), "the soil")
    return settings, trial


def soil_changes(corners: str, size_px: tuple[int, int]) -> dict[str, dict[str, object]]:
    shares = [(round(x / size_px[0], 4), round(y / size_px[1], 4)) for x, y in points(corners)]
    return {"box": {"soil_region": shares}}


def check_backup_folder(folder: File, backup: File) -> None:
    """Raises a RigError unless a study that is yet to be made in `folder` can back up there."""
    from rig.study.safety.backup import check_before_init

    check_before_init(Path(folder), Path(backup))


def optics(
    *,
    distance_mm: Annotated[float | None, About("From the sensor plane to the soil.")] = None,
    focus_mm: Annotated[
        float | None, About("Where the lens is focused. Default: the soil.")
    ] = None,
    focal_length_mm: Annotated[float | None, About("The lens.")] = None,
    aperture: Annotated[float | None, About("The f-number.")] = None,
    plant_height_mm: Annotated[float | None, About("The tallest plant.")] = None,
    sensor_width_mm: Annotated[float | None, About("The sensor's long side.")] = None,
    sensor_height_mm: Annotated[float | None, About("The sensor's short side.")] = None,
    image_width_px: Annotated[int | None, About("A photo's long side.")] = None,
    circle_of_confusion_mm: Annotated[float | None, About("The largest sharp spot.")] = None,
    study: File | None = None,
) -> Optics:
    """Show what the lens sees and holds sharp, for the study's values or those given."""
    given = {name: value for name, value in locals().items() if value is not None}
    from rig.protocol.optics import compute_optics
    from rig.protocol.settings_checks import changed_settings

    settings = settings_of(study)
    changes = {
        section: {name: value for name, value in given.items() if name in known}
        for section, known in settings.model_dump(include={"optics", "camera"}).items()
    }
    return compute_optics(changed_settings(settings, changes, "optics"), focus_mm)
