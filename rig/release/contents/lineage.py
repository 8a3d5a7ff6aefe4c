"""What a version hands on to later ones: its names and folds, and what changes are told from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from rig.release.contents.manifest import Contents, ReleasedPhoto
from rig.release.contents.rows import BoxRow, ChangeRow

UNPAINTED = "as photographed"

Bbox = tuple[int, int, int, int]
Facts = dict[str, dict[str, str]]  # by kind of fact, then subject


@dataclass(frozen=True, slots=True)
class NamedCrop:
    crop: str
    file: str
    image_id: int
    box: int
    bbox: Bbox  # of its plant
    fold: int
    plant_fold: int
    box_fold: int


class Lineage(BaseModel):
    """Every later seedling-rig reads these, so a new field needs a default."""

    folders: dict[str, str]  # by species
    crops: list[NamedCrop]
    facts: Facts


def lineage_of(contents: Contents) -> Lineage:
    return Lineage(
        folders={row.species: row.folder for row in contents.manifest.species},
        crops=[
            NamedCrop(
                r.crop, r.file, r.image_id, r.box, plant.bbox, r.fold, r.plant_fold, r.box_fold
            )
            for photo in contents.photos()
            for r, plant in photo.crops
        ],
        facts=facts_of(contents.manifest.boxes, contents.photos()),
    )


def facts_of(boxes: Iterable[BoxRow], photos: Iterable[ReleasedPhoto]) -> Facts:
    facts: Facts = {
        kind: {} for kind in ("species", "image", "age", "scale", "crop", "mask", "paint")
    }
    for box in boxes:
        facts["species"][f"box {box.box}"] = box.species
    for photo in photos:
        image, name = photo.image, f"image {photo.image.image_id}"
        facts["image"][name] = image.file
        facts["age"][name] = f"{image.age_days} days from {image.age_from}"
        facts["scale"][name] = f"{image.px_per_mm} px/mm, {image.scale_source}"
        for crop, _ in photo.crops:
            facts["crop"][f"crop {crop.crop}"] = crop.file
            facts["mask"][f"crop {crop.crop}"] = f"{crop.area_px} px of plant {crop.plant}"
            facts["paint"][f"crop {crop.crop}"] = "painted" if crop.painted else UNPAINTED
    return facts


def list_changes(before: Facts, after: Facts) -> Iterator[ChangeRow]:
    before = {"paint": dict.fromkeys(before.get("crop", ()), UNPAINTED)} | before  # as in 0.2.0
    for kind in after:
        yield from _differences(kind, before.get(kind, {}), after[kind])


def _differences(
    kind: str, before: Mapping[str, str], after: Mapping[str, str]
) -> Iterator[ChangeRow]:
    is_file = kind in ("image", "crop")
    for subject in dict.fromkeys((*before, *after)):
        old, new = before.get(subject, ""), after.get(subject, "")
        if old and new and old != new:
            verb = "renamed" if is_file else "changed"
            yield ChangeRow(change=f"{kind} {verb}", subject=subject, before=old, after=new)
        elif is_file and old != new:
            verb = "added" if new else "removed"
            yield ChangeRow(change=f"{kind} {verb}", subject=subject, before=old, after=new)
