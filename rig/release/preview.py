"""What a version would hold, in words, to be read before it is frozen for good."""

from dataclasses import dataclass

from rig.base.text import count, name_boxes
from rig.protocol.state import State
from rig.release.contents.selection import unsettled
from rig.release.options import Options, Part
from rig.release.preflight import check_name, waiting, with_columns
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from rig.study.plans.columns import ColumnKind, read_columns
from rig.study.safety.frozen_versions import version_records


@dataclass(frozen=True)
class PreviewLine:
    name: str
    value: str
    unusual: bool = False  # it leaves something out, or makes something public


@dataclass(frozen=True)
class ExportPreview:
    choices: list[PreviewLine]
    unsettled: list[str]


def preview_export(study: StudyFolder, options: Options, version: str | None) -> ExportPreview:
    if version is not None:
        check_name(version, [each.version for each in version_records(study)])
    gaps = unsettled(waiting(study), options, freezing=True)
    return ExportPreview(
        [*_extent(study, options), *_form(options), *_columns(study, options)], gaps
    )


def _extent(study: StudyFolder, options: Options) -> list[PreviewLine]:
    accepted = list_captures(study, state=State.ACCEPTED)
    photos = [photo for photo in accepted if options.covers(photo.session, photo.box)]
    all_boxes, boxes = ({p.box for p in group if p.box} for group in (accepted, photos))
    days = sorted({photo.session for photo in photos})
    held = f"{len(photos)} of {count(len(accepted), 'accepted photo')}"
    which = name_boxes(boxes).capitalize() if boxes else "None"
    if all_boxes - boxes:
        which += f" (left out: {name_boxes(all_boxes - boxes)})"
    when = f"{days[0]} to {days[-1]}" if days else "None"
    limits = {"before": options.first_day, "after": options.last_day}
    if cut := " or ".join(f"{word} {day}" for word, day in limits.items() if day):
        when += f" (left out: any {cut})"
    return [
        PreviewLine("Photos", held, len(photos) < len(accepted) or not photos),
        PreviewLine("Boxes", which, boxes != all_boxes),
        PreviewLine("Days", when, bool(cut)),
    ]


def _form(options: Options) -> list[PreviewLine]:
    parts = ", ".join(options.parts)
    if lacking := [part for part in Part if part not in options.parts]:
        parts += f" (left out: {', '.join(lacking)})"
    choices = [PreviewLine("Parts", parts, bool(lacking))]
    if options.png:
        choices.append(PreviewLine("Tray photos", "As PNG"))
    if options.keep_touching:
        choices.append(PreviewLine("Crops", "Also of plants that cannot be told apart", True))
    if options.keep_print:
        choices.append(PreviewLine("Labels", "Left in the crops", True))
    if options.field_px_per_mm:
        field = f"{options.field_px_per_mm:g} px/mm, with noise of {options.field_noise:g}"
        choices.append(PreviewLine("Field camera", field))
    if options.seed:
        choices.append(PreviewLine("Seed", str(options.seed)))
    if options.private:
        choices.append(PreviewLine("Made public", "Operators' names, and notes", True))
    return choices


def _columns(study: StudyFolder, options: Options) -> list[PreviewLine]:
    with study.read() as db:
        columns = read_columns(db)
    names = with_columns(study, options).columns or ()
    lines = [
        PreviewLine("Published column", each.in_words, each.kind is not ColumnKind.GROUPS)
        for each in columns
        if each.name in names
    ]
    if kept := [each for each in columns if each.name not in names]:
        groups = any(each.kind is ColumnKind.GROUPS for each in kept)
        lines.append(PreviewLine("Columns left out", ", ".join(each.name for each in kept), groups))
    return lines
