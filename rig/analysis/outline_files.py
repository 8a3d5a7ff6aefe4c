"""Each photo's plants as a picture of their numbers, out to other programs and back."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rig.analysis.dismissing import accepted_box
from rig.analysis.editing import as_drawn, as_row
from rig.analysis.measurements import whole_boxes
from rig.analysis.pipeline.inputs import read_snapshot
from rig.analysis.plants.drawn import MaskOrigin
from rig.analysis.plants.rows import MeasuredPhoto
from rig.base.durable import write_durably
from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress, no_progress
from rig.base.text import count, name_photos
from rig.study.corrections.history import Author, correcting
from rig.study.db.models import OutlineEdit
from rig.study.folder import StudyFolder
from rig.vision.files.sources import read_source
from rig.vision.plants.label_files import Numbers, decode_numbers, encode_numbers, plants_in
from rig.vision.plants.look import shared_px
from rig.vision.plants.types import Plant

SUFFIXES = (".png", ".tif", ".tiff")


@dataclass(frozen=True)
class OutlineFile:
    capture: int
    path: Path
    photo: Path  # the original that it lies over
    plants: int
    changed: int = 0  # plants that reading it has changed, added or removed


def write_outlines(
    study: StudyFolder, folder: Path, boxes: Collection[int] | None, progress: Progress
) -> list[OutlineFile]:
    snapshot = read_snapshot(study, boxes)
    ids = {photo.id for box in snapshot.boxes for photo in box.photos}
    if folder.exists() and (not folder.is_dir() or ids & _files_in(folder).keys()):
        raise BadInput(f"{folder} is in use, and edits there would be lost. Name a new folder.")
    written = []
    for photo in (p for box in whole_boxes(study, snapshot, ids, progress) for p in box.photos):
        numbers, capture = _numbers_of(photo), photo.capture
        path = folder / f"{capture.id}.png"
        write_durably(path, encode_numbers(numbers, _stamp(photo, numbers)))
        written.append(OutlineFile(capture.id, path, study.root / capture.path, len(photo.rows)))
    return written


def read_outlines(
    study: StudyFolder,
    author: Author,
    folder: Path,
    boxes: Collection[int] | None,
    progress: Progress,
) -> list[OutlineFile]:
    """All files or none, as one correction. Only plants that differ count as given."""
    if not folder.is_dir() or not (files := _files_in(folder)):
        raise BadInput(f"{folder} holds no file named like 12.png, for photo 12. Check the folder.")
    with study.read() as db:
        named = {accepted_box(db, capture) for capture in files}
    snapshot = read_snapshot(study, named & set(boxes or named))
    ids = {photo.id for box in snapshot.boxes for photo in box.photos}
    read, rows = list[OutlineFile](), list[OutlineEdit]()
    for box in whole_boxes(study, snapshot, ids, no_progress):
        if failed := files.keys() & {failure.capture for failure in box.failures}:
            raise BadInput(f"Photo {min(failed)} could not be measured. Take its file away.")
        earlier: dict[int, tuple[int, Plant]] = {}
        for photo in box.photos:
            capture = photo.capture
            plants = now = {each.measurement.plant: each.shape for each in photo.plants}
            if path := files.get(capture.id):
                plants, cleared = _given(path, photo, now)
                changed = dict(_changed(plants, now))
                if changed or cleared:
                    rows.append(
                        as_row(capture.id, as_drawn(changed, cleared, MaskOrigin.IMPORTED, earlier))
                    )
                differing = len(changed.keys() | (now.keys() - plants.keys()))
                original = study.root / capture.path
                read.append(OutlineFile(capture.id, path, original, len(plants), differing))
                progress(len(read), len(files))
            earlier |= {number: (capture.id, shape) for number, shape in plants.items()}
    with correcting(study, author, "outline") as correction:
        for row in rows:
            correction.add(row)
        plants_given = count(sum(each.changed for each in read), "plant")
        photos = name_photos([each.capture for each in read if each.changed]) if rows else ""
        correction.summary = f"Read the outlines of {plants_given} in {photos} from files."
    return read


def _files_in(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in SUFFIXES or path.name.startswith("."):
            continue
        if not re.fullmatch(r"[0-9]{1,9}", path.stem):
            raise BadInput(f"{path} is named for no photo. Name it like 12.png, or take it away.")
        if (twin := files.setdefault(int(path.stem), path)) != path:
            raise BadInput(f"{twin} and {path.name} are of the same photo. Take one away.")
    return files


def _given(
    path: Path, photo: MeasuredPhoto, now: dict[int, Plant]
) -> tuple[dict[int, Plant], Plant | None]:
    """The file's plants, and the pixels that it takes from all plants."""
    before = _numbers_of(photo)
    try:
        numbers, stamp = decode_numbers(read_source(path), before.shape)
        if stamp and not stamp.startswith(photo.capture.sha256):
            raise BadInput(
                f"It was written for another photo than {photo.capture.id}. Check its name."
            )
        if stamp == _stamp(photo, numbers):  # untouched, so it must not take back later changes
            return now, None
        plants = plants_in(numbers)
        if len(plants) == 1 and len(np.unique(before[(numbers > 0) & (before > 0)])) > 2:
            raise BadInput("All its plants have one value. Give each its own number.")
    except RigError as error:
        raise BadInput(f"{path}: {error}") from None
    return plants, plants_in(((before > 0) & (numbers == 0)).astype(np.uint16)).get(1)


def _changed(plants: dict[int, Plant], now: dict[int, Plant]) -> Iterator[tuple[int, Plant]]:
    for number, plant in plants.items():
        was = now.get(number)
        if not (was and was.area_px == plant.area_px == shared_px(was, plant)):
            yield number, plant


def _numbers_of(photo: MeasuredPhoto) -> Numbers:
    assert photo.shapes
    numbers = np.zeros((photo.shapes.found.height_px, photo.shapes.found.width_px), np.uint16)
    for plant in photo.plants:
        numbers[plant.shape.window][plant.shape.mask] = plant.measurement.plant
    return numbers


def _stamp(photo: MeasuredPhoto, numbers: Numbers) -> str:
    return f"{photo.capture.sha256} {hashlib.sha256(numbers.tobytes()).hexdigest()}"
