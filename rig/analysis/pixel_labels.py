"""The pixels that a person labels plant or background, and the Bayes classifier fitted on them."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from sqlmodel import col, select

from rig.analysis.pipeline.inputs import fitted_bayes
from rig.analysis.pipeline.jobs import PhotoJob, Recipe
from rig.analysis.pipeline.run import photo_reader
from rig.base.errors import BadInput
from rig.base.text import count
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.lookup import get_capture
from rig.study.db.models import LabelledPixel
from rig.study.folder import StudyFolder
from rig.vision.plants.segmenter import DEFAULT_SEGMENTER
from rig.vision.plants.types import BayesModel

PAPER_PIXELS = 40
MAX_PIXELS_AT_ONCE = 500
MOST_TRIED = 50_000  # enough, even if the soil is a fiftieth of the photo
MAP_SIDES_PX = range(16, 4097)

Pixel = tuple[int, int]  # x, y


@dataclass(frozen=True)
class DrawnPixel:
    x: int
    y: int
    rgb: tuple[int, ...]
    patch: str  # its surroundings as a PNG in base64, with the pixel in the very middle


def draw_pixels(
    study: StudyFolder, capture_id: int, number: int = PAPER_PIXELS, seed: int | None = None
) -> list[DrawnPixel]:
    """Uniformly from the soil, or from the whole photo if it shows no box."""
    _check_number(number)
    job, width, height = _photo(study, capture_id)
    tried = min(width * height, MOST_TRIED)
    drawn = np.random.default_rng(seed).choice(width * height, tried, False)
    points = np.column_stack([drawn % width, drawn // width])
    if job.soil:
        corners = np.array(job.soil)
        sides, offsets = np.roll(corners, -1, axis=0) - corners, points[:, None] + 0.5 - corners
        inwards = sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0]
        points = points[(inwards > 0).all(axis=1)]  # the corners go clockwise
    return _shown(study, job, [(x, y) for x, y in points[:number].tolist()])


def pick_pixel(study: StudyFolder, capture_id: int, pixel: Pixel) -> DrawnPixel:
    return _shown(study, _job_with(study, capture_id, [pixel]), [pixel])[0]


def _shown(study: StudyFolder, job: PhotoJob, pixels: list[Pixel]) -> list[DrawnPixel]:
    with photo_reader() as reader:
        looks = reader.look_at(study.root, job, pixels)
    pairs = zip(pixels, looks, strict=True)
    return [DrawnPixel(*pixel, rgb, b64encode(png).decode()) for pixel, (rgb, png) in pairs]


def label_pixels(
    study: StudyFolder, author: Author, capture_id: int, is_plant: Mapping[Pixel, bool]
) -> Entry | None:
    """Adds to the study's labels. A pixel that has one already takes the new one."""
    _check_number(len(is_plant))
    job = _job_with(study, capture_id, is_plant)
    with photo_reader() as reader:
        looks = reader.look_at(study.root, job, list(is_plant))
    with correcting(study, author, "pixels") as correction:
        rows = correction.db.exec(select(LabelledPixel).filter_by(capture_id=capture_id))
        known = {(row.x, row.y): row for row in rows}
        for ((x, y), plant), ((red, green, blue), _) in zip(is_plant.items(), looks, strict=True):
            colour = {"red": red, "green": green, "blue": blue}
            if row := known.get((x, y)):
                correction.update(row, plant=plant, **colour)
            else:
                correction.add(
                    LabelledPixel(capture_id=capture_id, x=x, y=y, plant=plant, **colour)
                )
        correction.summary = f"Labelled {count(len(is_plant), 'pixel')} of photo {capture_id}."
    return correction.entry


def labelled_pixels(study: StudyFolder) -> list[LabelledPixel]:
    with study.read() as db:
        return list(db.exec(select(LabelledPixel).order_by(col(LabelledPixel.id))))


def forget_pixels(study: StudyFolder, author: Author) -> Entry | None:
    with correcting(study, author, "pixels") as correction:
        rows = correction.db.exec(select(LabelledPixel)).all()
        for row in rows:
            correction.remove(row)
        correction.summary = f"Forgot {count(len(rows), 'labelled pixel')}."
    return correction.entry


def study_bayes(study: StudyFolder) -> BayesModel:
    with study.read() as db:
        return fitted_bayes(db)


def posterior_png(study: StudyFolder, capture_id: int, long_side_px: int = 1296) -> bytes:
    """Each pixel's probability of being plant, from black to white."""
    if long_side_px not in MAP_SIDES_PX:
        raise BadInput(f"Ask for a map of {MAP_SIDES_PX[0]} to {MAP_SIDES_PX[-1]} px.")
    job, _, _ = _photo(study, capture_id)
    with photo_reader() as reader:
        return reader.posterior_map(study.root, job, study_bayes(study), long_side_px)


def _check_number(number: int) -> None:
    if not 1 <= number <= MAX_PIXELS_AT_ONCE:
        raise BadInput(f"That is {number} pixels. Take 1 to {MAX_PIXELS_AT_ONCE} at a time.")


def _job_with(study: StudyFolder, capture_id: int, pixels: Iterable[Pixel]) -> PhotoJob:
    job, width, height = _photo(study, capture_id)
    for x, y in pixels:
        if not (0 <= x < width and 0 <= y < height):
            raise BadInput(f"Pixel {x}, {y} is outside photo {capture_id}. Pick one within it.")
    return job


def _photo(study: StudyFolder, capture_id: int) -> tuple[PhotoJob, int, int]:
    with study.read() as db:
        capture = get_capture(db, capture_id)
        if not (capture.width_px and capture.height_px):
            raise BadInput(f"Photo {capture_id} cannot be read. Pick another.")
        soil = tuple((x, y) for x, y in capture.soil or ()) or None
        recipe = Recipe(study.settings, DEFAULT_SEGMENTER)
        job = PhotoJob(capture.path, capture.sha256, capture.px_per_mm, soil, recipe)
        return job, capture.width_px, capture.height_px
