"""From the study as it stands to the contents of a release."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from rig import __version__
from rig.analysis.growth.curves import at_common_ages, box_curves
from rig.analysis.pipeline.jobs import VERSION
from rig.base.progress import Progress
from rig.protocol.days import session_day
from rig.protocol.series import Series
from rig.protocol.settings import Settings
from rig.release.contents.lineage import Lineage, facts_of, list_changes
from rig.release.contents.manifest import Contents, Manifest, read_photos, write_photos
from rig.release.contents.naming import CropNamer, species_folders
from rig.release.contents.photo_rows import PhotoRows
from rig.release.contents.rows import (
    BoxRow,
    CorrectionRow,
    GrowthRow,
    NoteRow,
    ProtocolRow,
    SessionRow,
    SpeciesRow,
)
from rig.release.contents.selection import Selection
from rig.release.options import Options
from rig.study.folder import StudyFolder
from rig.study.schedule.agenda import series_of

DAY = timedelta(1)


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
        tray=chosen.settings.box,
        protocols=list(_protocol_rows(chosen)),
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
        uncropped=rows.uncropped,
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
    released = defaultdict(list)
    for photo in chosen.photos:
        released[photo.box].append(photo.session)
    for number, box in chosen.boxes.items():
        series = series_of(box, chosen.snapshot.rulebook, days.get(number, ()))
        gaps = _gaps(series, released[number], options, last_day)
        yield BoxRow(
            box=number,
            species=box.species,
            sown=box.sown_on,
            emerged=box.emerged_on,
            ended=box.ended_on,
            state=box.ending or series.stage(last_day),
            images=len(released[number]),
            gaps=" ".join(f"{first}/{last}" for first, last in gaps),
        )


def _gaps(
    series: Series, released: list[date], options: Options, last_day: date
) -> Iterator[tuple[date, date]]:
    """Whole runs of days, since which of them would have been sessions is anyone's guess."""
    if not (series.first_day and series.last_day):
        return
    shown = [day for day in series.photo_days if day in released or not options.covers(day)]
    missed = replace(series, photo_days=tuple(shown)).missed_days(last_day + DAY)
    start = max(series.first_day, options.first_day or date.min)
    end = min(series.last_day, last_day, (series.ended_on or date.max) - DAY)
    marks = [start - DAY, *(day for day in shown if start <= day <= end), end + DAY]
    for before, after in pairwise(marks):
        if any(before < day < after for day in missed):
            yield before + DAY, after - DAY


def _protocol_rows(chosen: Selection) -> Iterator[ProtocolRow]:
    for number, key in enumerate(sorted(chosen.protocols), start=1):
        asked = Settings.model_validate(chosen.protocols[key])
        camera, box = asked.camera, asked.box
        flash = "flash" if camera.flash else "no flash"
        exposure = f"ISO {camera.iso}, {camera.shutter} s, f/{camera.aperture}, {flash}"
        yield ProtocolRow.model_validate(
            camera.model_dump(mode="json")
            | asked.schedule.model_dump()
            | {
                "protocol": number,
                "exposure": exposure if asked.picture.check_exposure else "",
                "distance_mm": asked.optics.distance_mm,
                "box_length_mm": box.length_mm if box.has_rim else None,
                "box_width_mm": box.width_mm if box.has_rim else None,
                "plants_per_box": box.plants_per_box,
            }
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
        yield CorrectionRow(
            entry=entry.id,
            day=session_day(entry.at, chosen.settings.study),
            what=entry.summary,
            why=entry.why,
            who=entry.who if private else "",
        )
