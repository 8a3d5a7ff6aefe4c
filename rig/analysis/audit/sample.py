"""Which plants the audit looks at: a few photos of each box, and in turn each of its plants."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from rig.analysis.audit.report import Shown
from rig.analysis.pipeline.inputs import BoxPhotos
from rig.analysis.pipeline.jobs import PhotoJob
from rig.analysis.plants.rows import MeasuredBox, MeasuredPhoto, PlantMeasurement
from rig.protocol.facts import Point
from rig.species.appearance import SMALLEST_SIDE_PX
from rig.vision.plants.types import Plant

PHOTOS_PER_BOX = 4
CROPS_PER_BOX = 56
FULL_PHOTO = 5  # plants


@dataclass(frozen=True)
class SampledPlant:
    shown: Shown
    shape: Plant
    area_mm2: float


@dataclass(frozen=True)
class SampledPhoto:
    capture: int
    job: PhotoJob
    species: str
    age_days: int | None
    px_per_mm: float
    width_px: int
    soil: tuple[Point, ...] | None
    plants: list[SampledPlant]


def photos_to_use(box: MeasuredBox) -> list[int]:
    """Spread over its series, from the photos in which enough plants stand alone."""
    alone = {p.capture.id: sum(map(_tells_its_species, p.rows)) for p in box.believed}
    enough = max(min(FULL_PHOTO, max(alone.values(), default=0)), 1)
    ids = [capture for capture, plants in alone.items() if plants >= enough]
    places = (round(n * (len(ids) - 1) / (PHOTOS_PER_BOX - 1)) for n in range(PHOTOS_PER_BOX))
    return sorted({ids[place] for place in places}) if ids else []


def sample(box: MeasuredBox, series: BoxPhotos, emerged: date | None) -> Iterator[SampledPhoto]:
    """`box` holds only the photos to use, with their masks."""
    jobs = {photo.id: job for photo, job in zip(series.photos, series.jobs, strict=True)}
    seen = Counter[int]()
    for photo in reversed(box.photos):  # the last has the fewest plants to choose from
        job = jobs[photo.capture.id]
        plants = sorted(_plants(photo, job), key=lambda p: (seen[p.shown.plant], p.shown.picture))
        plants = plants[: CROPS_PER_BOX // len(box.photos)]
        seen.update(plant.shown.plant for plant in plants)
        assert photo.shapes
        yield SampledPhoto(
            capture=photo.capture.id,
            job=job,
            species=photo.totals.species,
            age_days=(photo.totals.day - emerged).days if emerged else None,
            px_per_mm=photo.scale.px_per_mm,
            width_px=photo.shapes.found.width_px,
            soil=photo.shapes.found.soil,
            plants=plants,
        )


def _plants(photo: MeasuredPhoto, job: PhotoJob) -> Iterator[SampledPlant]:
    for row, shape in ((each.measurement, each.shape) for each in photo.plants):
        if _tells_its_species(row):
            name = hashlib.sha256(f"{job.key} {shape.bbox} {shape.area_px}".encode()).hexdigest()
            shown = Shown(name[:32], row.capture, row.box, row.day, row.plant, row.bbox)
            yield SampledPlant(shown, shape, row.area_mm2)


def _tells_its_species(plant: PlantMeasurement) -> bool:
    whole = plant.apart and not (plant.touching or plant.leaves_frame or plant.mark)
    return whole and plant.area_mm2 > 0 and max(plant.bbox[2:]) >= SMALLEST_SIDE_PX
