"""What differs between two versions."""

from collections.abc import Iterable, Iterator, Mapping

from rig.release.contents.manifest import ReleasedPhoto
from rig.release.contents.rows import BoxRow, ChangeRow

Facts = dict[str, dict[str, str]]  # by kind of fact, then subject


def facts_of(boxes: Iterable[BoxRow], photos: Iterable[ReleasedPhoto]) -> Facts:
    facts: Facts = {kind: {} for kind in ("species", "image", "age", "scale", "crop", "mask")}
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
    return facts


def list_changes(before: Facts, after: Facts) -> Iterator[ChangeRow]:
    for kind in after:
        yield from _differences(kind, before[kind], after[kind])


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
