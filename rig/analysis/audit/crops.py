"""The sampled plants as numbers and as pictures. A photo is decoded only if one of them is new."""

import io
import shutil
from collections.abc import Sequence
from contextlib import suppress
from zipfile import BadZipFile

import cv2
import numpy as np
from PIL import Image, ImageOps

from rig.analysis.audit.report import FOLDER, PICTURE_FOLDER, Shown, picture_path
from rig.analysis.audit.sample import SampledPhoto
from rig.analysis.pipeline.worker import read_original
from rig.base.cores import core_count, in_threads
from rig.base.durable import write_durably
from rig.base.progress import Progress
from rig.protocol.problems import Fault
from rig.species.appearance import VERSION, Appearance, appearance
from rig.species.likeness import Crop
from rig.study.folder import StudyFolder
from rig.vision.balance import balanced
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.types import Rgb

KEPT_FILE = f"{FOLDER}/appearances.npz"
FINEST_PX_PER_MM = 3.5  # real seedlings are told apart no better with more
DECODED_DETAIL = 1.4  # times what is compared, so that every photo is reduced the same way
PICTURE_PX = 224
PLANT_SPAN = 0.9  # of a picture's side
MOST_THREADS = 3  # each holds a photo

Appearances = dict[str, Appearance | None]  # by picture; None for a plant that shows too little


def describe_crops(
    study: StudyFolder, photos: Sequence[SampledPhoto], progress: Progress
) -> tuple[list[Crop[Shown]], dict[int, str]]:
    """All at the scale of the coarsest photo. Also why a photo could not be read, by its id."""
    scale = round(min([FINEST_PX_PER_MM, *(photo.px_per_mm for photo in photos)]), 1)
    recipe = f"{VERSION} {scale}"
    known, unread = _kept(study, recipe), {}
    (study.derived / PICTURE_FOLDER).mkdir(parents=True, exist_ok=True)

    def describe(photo: SampledPhoto) -> Appearances:
        names = [plant.shown.picture for plant in photo.plants]
        if all(name in known and _has_picture(study, name) for name in names):
            return {name: known[name] for name in names}
        try:
            return _describe(study, photo, scale)
        except Fault as fault:
            unread[photo.capture] = str(fault)
            return {}

    found: Appearances = {}
    for done, each in enumerate(in_threads(describe, photos, min(core_count(), MOST_THREADS)), 1):
        found |= each
        progress(done, len(photos))
    _keep(study, recipe, found)
    crops = [
        Crop(
            p.shown, p.shown.box, photo.species, p.shown.plant, p.area_mm2, photo.age_days, numbers
        )
        for photo in photos
        for p in photo.plants
        if (numbers := found.get(p.shown.picture)) is not None
    ]
    return crops, unread


def _describe(study: StudyFolder, photo: SampledPhoto, scale: float) -> Appearances:
    data, box = read_original(study.root, photo.job), photo.job.recipe.settings.box
    rgb = decode_rgb(data, DECODED_DETAIL * scale / photo.px_per_mm)
    zoom = rgb.shape[1] / photo.width_px
    soil = [(x * zoom, y * zoom) for x, y in photo.soil or () if box.has_rim]
    rgb = balanced(rgb, soil, box)
    found: Appearances = {}
    for plant in photo.plants:
        x, y, width, height = plant.shape.bbox
        left, top = int(x * zoom), int(y * zoom)
        window = rgb[
            top : int(np.ceil((y + height) * zoom)), left : int(np.ceil((x + width) * zoom))
        ]
        # The window's edges fall between the mask's pixels.
        before = (y - round(top / zoom), x - round(left / zoom))
        spare = np.rint(np.divide(window.shape[:2], zoom)).astype(int) - (height, width) - before
        cover = np.pad(plant.shape.mask * np.uint8(255), np.column_stack([before, spare]).clip(0))
        mask = cv2.resize(cover, window.shape[1::-1], interpolation=cv2.INTER_AREA) > 110
        name = plant.shown.picture
        found[name] = appearance(window, mask, scale / (photo.px_per_mm * zoom))
        _picture(rgb, left, top, *window.shape[1::-1]).save(picture_path(study, name), quality=88)
    return found


def _picture(rgb: Rgb, x: int, y: int, width: int, height: int) -> Image.Image:
    side = round(max(width, height) / PLANT_SPAN)
    left, top = max(x - (side - width) // 2, 0), max(y - (side - height) // 2, 0)
    around = Image.fromarray(rgb[top : top + side, left : left + side])
    return ImageOps.pad(around, (PICTURE_PX, PICTURE_PX), Image.Resampling.BILINEAR)


def _has_picture(study: StudyFolder, name: str) -> bool:
    """A power cut may leave it empty."""
    return (path := picture_path(study, name)).is_file() and path.stat().st_size > 0


def _kept(study: StudyFolder, recipe: str) -> Appearances:
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        kept = np.load(io.BytesIO((study.derived / KEPT_FILE).read_bytes()))
        if kept["recipe"] == recipe:
            described = zip(kept["names"].tolist(), kept["numbers"], strict=True)
            return dict.fromkeys(kept["unusable"].tolist()) | dict(described)
    return {}


def _keep(study: StudyFolder, recipe: str, found: Appearances) -> None:
    """And drop all that this audit has no use for."""
    usable = {name: numbers for name, numbers in found.items() if numbers is not None}
    unusable, numbers = [*found.keys() - usable], np.array([*usable.values()])
    np.savez(
        file := io.BytesIO(), recipe=recipe, names=[*usable], numbers=numbers, unusable=unusable
    )
    write_durably(study.derived / KEPT_FILE, file.getvalue())
    for path in (study.derived / PICTURE_FOLDER).glob("*.jpg"):
        if path.stem not in found:
            path.unlink()
    shutil.rmtree(study.derived / FOLDER / "features", ignore_errors=True)  # of 0.2.0, up to 2 GB
