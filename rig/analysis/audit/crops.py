"""The audit's crops, cut from a photo only when one of them is not cached."""

import hashlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

from PIL import Image, ImageOps

from rig.analysis.audit.report import Shown, picture_path
from rig.analysis.pipeline.jobs import PhotoJob
from rig.analysis.pipeline.worker import read_original
from rig.analysis.plants.rows import MeasuredPhoto, PlantMeasurement
from rig.protocol.problems import Fault
from rig.species.audit import Crop
from rig.species.features import SMALLEST_SIDE_PX, Unusable
from rig.study.folder import StudyFolder
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.photo import prepare
from rig.vision.plants.types import Mask, Plant, Rgb

PICTURE_PX = 224
PLANT_SPAN = 0.9  # of a picture's side
PHOTOS_IN_HAND = 16  # crops are asked for in order, so only the threads' spread matters

Cuttings = dict[str, tuple[Rgb, Image.Image]]  # by name: the plant's own window, and its picture


class Cutter:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._plants: dict[int, tuple[PhotoJob, dict[str, Plant]]] = {}  # by photo
        self._in_hand: dict[int, Future[Cuttings]] = {}
        self._lock = threading.Lock()
        self.unread: dict[int, str] = {}  # by photo

    def crops_of(self, photo: MeasuredPhoto, job: PhotoJob) -> Iterator[Crop[Shown]]:
        shapes: dict[str, Plant] = {}
        self._plants[photo.capture.id] = job, shapes
        for plant, shape in ((each.measurement, each.shape) for each in photo.plants):
            if _tells_its_species(plant):
                name = hashlib.sha256(f"{job.key} {shape.bbox} {shape.area_px}".encode())
                shown = Shown(
                    name.hexdigest()[:32],
                    *(plant.capture, plant.box, plant.day, plant.plant, plant.bbox),
                )
                shapes[shown.picture] = shape
                load = partial(self.load, shown)
                yield Crop(shown, plant.box, plant.species, load, plant.plant, shown.picture)

    def load(self, shown: Shown) -> tuple[Rgb, Mask]:
        """Keeps its picture too, or showing a finding would decode the photo again."""
        rgb, picture = self._cuttings(shown.capture)[shown.picture]
        path = picture_path(self._study, shown.picture)
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=88)
        return rgb, self._plants[shown.capture][1][shown.picture].mask

    def _cuttings(self, capture: int) -> Cuttings:
        ours: Future[Cuttings] = Future()
        with self._lock:
            cuttings = self._in_hand.setdefault(capture, ours)
            if len(self._in_hand) > PHOTOS_IN_HAND:
                del self._in_hand[next(iter(self._in_hand))]
        if cuttings is ours:
            try:
                ours.set_result(self._cut(capture))
            except Exception as error:  # for every thread that waits for this photo
                ours.set_exception(error)
        return cuttings.result()

    def _cut(self, capture: int) -> Cuttings:
        job, shapes = self._plants[capture]
        try:
            data = read_original(self._study.root, job)
            rgb = prepare(decode_rgb(data), job.recipe.settings, job.px_per_mm, job.soil).rgb
        except Fault as fault:
            self.unread[capture] = str(fault)
            raise Unusable(str(fault)) from None
        return {name: (rgb[s.window].copy(), _picture(rgb, s)) for name, s in shapes.items()}


def _tells_its_species(plant: PlantMeasurement) -> bool:
    alone = plant.apart and not plant.touching
    return alone and not plant.mark and max(plant.bbox[2:]) >= SMALLEST_SIDE_PX


def _picture(rgb: Rgb, plant: Plant) -> Image.Image:
    x, y, width, height = plant.bbox
    side = round(max(width, height) / PLANT_SPAN)
    left, top = max(x - (side - width) // 2, 0), max(y - (side - height) // 2, 0)
    around = Image.fromarray(rgb[top : top + side, left : left + side])
    return ImageOps.pad(around, (PICTURE_PX, PICTURE_PX))
