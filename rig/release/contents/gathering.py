"""From the study as it stands to the contents of a release."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from rig import __version__
from rig.analysis.growth.curves import at_common_ages, box_curves
from rig.analysis.pipeline.jobs import VERSION
from rig.base.progress import Progress
from rig.protocol.days import session_day
from rig.release.contents.lineage import Lineage, facts_of, list_changes
from rig.release.contents.manifest import Contents, Manifest, read_photos, write_photos
from rig.release.contents.naming import CropNamer, species_folders
from rig.release.contents.photo_rows import PhotoRows
from rig.release.contents.rows import (
    BoxRow,
    CorrectionRow,
    GrowthRow,
    NoteRow,
    SessionRow,
    SpeciesRow,
)
from rig.release.contents.selection import Selection
from rig.release.options import Options
from rig.study.folder import StudyFolder
from rig.study.schedule.agenda import series_of

ROUTINE_ACTIONS = frozenset({"note", "mark", "plan", "import"})  # the tables hold their outcome


def gather(
    study: StudyFolder,
    chosen: Selection,
    options: Options,
    version: str | None,
    earlier: dict[str, Lineage],
    photos_file: Path,
    progress: Progress,
) -> Contents:
    """`earlier` is every frozen version, oldest first."""
    namer = CropNamer(earlier.values(), options.seed)
    folders = species_folders((box.species for box in chosen.boxes.values()), namer.folders)
    rows = PhotoRows(study, chosen, options, namer, folders)
    write_photos(photos_file, rows.photos(progress))
    boxes = list(_box_rows(chosen, options))
    changes, previous = [], next(reversed(earlier), None)
    if previous:
        before = earlier[previous].facts
        changes = list(list_changes(before, facts_of(boxes, read_photos(photos_file))))
    method = f"method {chosen.snapshot.recipe.method}, version {VERSION}"
    manifest = Manifest(
        version=version,
        released=study.today() if version else None,
        previous_version=previous,
        options=options,
        title=options.title or chosen.name or f"Seedling study {chosen.identity.code}",
        study_code=chosen.identity.code,
        practice=chosen.identity.practice,
        software_version=__version__,
        segmentation=method if options.crop_folders else None,
        protocols=[chosen.protocols[key] for key in sorted(chosen.protocols)],
        species=list(_species_rows(chosen, folders, rows)),
        boxes=boxes,
        columns=chosen.columns,
        growth=[GrowthRow(**vars(row)) for row in at_common_ages(box_curves(rows.days))],
        sessions=list(_session_rows(chosen, options.private)),
        corrections=list(_correction_rows(chosen, options.private)),
        changes=changes,
        notes=[NoteRow.model_validate(vars(note)) for note in chosen.notes],
        omitted=chosen.omitted,
        doubted=chosen.doubted,
        no_crop=rows.no_crop,
    )
    return Contents(manifest, photos_file)


def _species_rows(
    chosen: Selection, folders: dict[str, str], rows: PhotoRows
) -> Iterator[SpeciesRow]:
    boxes = Counter(box.species for box in chosen.boxes.values())
    images = Counter(photo.species for photo in chosen.photos)
    for name, box in {box.species: box for box in chosen.boxes.values()}.items():
        yield SpeciesRow(
            species=name,
            latin=box.latin,
            danish=box.danish,
            eppo=box.eppo,
            folder=folders[name],
            boxes=boxes[name],
            images=images[name],
            plants=rows.plants[name],
            crops=rows.crops[name],
        )


def _box_rows(chosen: Selection, options: Options) -> Iterator[BoxRow]:
    # Not today, or the same study would give other bytes tomorrow.
    last_day = max(photo.session for photo in chosen.photos)
    days = {box.box: [photo.session for photo in box.photos] for box in chosen.snapshot.boxes}
    images = Counter(photo.box for photo in chosen.photos)
    for number, box in chosen.boxes.items():
        series = series_of(box, chosen.snapshot.rulebook, days.get(number, ()))
        missed = filter(options.covers, series.missed_days(last_day + timedelta(1)))
        yield BoxRow(
            box=number,
            species=box.species,
            sown=box.sown_on,
            emerged=box.emerged_on,
            ended=box.ended_on,
            state=box.ending or series.stage(last_day),
            images=images[number],
            missed_days=" ".join(map(str, missed)),
        )


def _session_rows(chosen: Selection, private: bool) -> Iterator[SessionRow]:
    operators: dict[date, list[str]] = defaultdict(list)
    for photo in chosen.photos:
        operators[photo.session].append(photo.operator)
    for day, names in sorted(operators.items()):
        yield SessionRow(
            session=day,
            images=len(names),
            operators="; ".join(sorted(set(names) - {""})) if private else "",
            remark=chosen.sessions[day].close_reason if private else "",
        )


def _correction_rows(chosen: Selection, private: bool) -> Iterator[CorrectionRow]:
    for entry in chosen.history:
        if entry.action not in ROUTINE_ACTIONS:
            yield CorrectionRow(
                entry=entry.id,
                day=session_day(entry.at, chosen.settings.study),
                what=entry.summary,
                why=entry.why,
                who=entry.who if private else "",
            )
