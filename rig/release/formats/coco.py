"""The plants' masks as COCO annotations on the tray photos."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TextIO

import numpy as np

from rig.analysis.plants.drawn import MaskOrigin
from rig.release.contents.manifest import Contents
from rig.release.contents.rows import ImageRow
from rig.release.options import LICENCES, Part
from rig.vision.plants.types import Plant

BY_MACHINE = {MaskOrigin.MACHINE, MaskOrigin.CONFIRMED}
COCO_FILE = "annotations/coco.json"


def write_coco(file: TextIO, contents: Contents) -> None:
    manifest = contents.manifest
    categories = {row.species: number for number, row in enumerate(manifest.species, start=1)}
    licence = manifest.options.licence
    lists: dict[str, Iterable[object]] = {
        "licenses": [{"id": 1, "name": licence, "url": LICENCES[licence][1]}] if licence else [],
        "categories": [
            {"id": number, "name": name, "supercategory": "plant"}
            for name, number in categories.items()
        ],
        "images": (_image(photo.image) for photo in contents.photos() if photo.annotated),
        "annotations": _annotations(contents, categories),
    }
    file.write(f'{{"info":{json.dumps(_info(contents))}')
    for name, items in lists.items():  # item by item, so that memory stays flat
        file.write(f',\n"{name}":[')
        for index, item in enumerate(items):
            file.write(("," if index else "") + "\n" + json.dumps(item, separators=(",", ":")))
        file.write("]")
    file.write("}\n")


def _info(contents: Contents) -> dict[str, object]:
    manifest = contents.manifest
    origins = {find.origin for photo in contents.photos() for find in photo.finds}
    return {
        "description": f"{manifest.title}. Masks are machine-made, except as their origin says.",
        "version": manifest.version or "draft",
        "machine_made": origins <= BY_MACHINE,
        "method": manifest.segmentation,
    }


def _image(row: ImageRow) -> dict[str, object]:
    return {
        "id": row.image_id,
        "file_name": f"{Part.FULLIMAGES}/{row.file}",
        "width": row.width_px,
        "height": row.height_px,
    }


def _annotations(contents: Contents, categories: dict[str, int]) -> Iterator[dict[str, object]]:
    ids = count(1)
    for photo in contents.photos():
        image = photo.image
        width, height = image.width_px or 0, image.height_px or 0
        for find in photo.finds:
            yield {
                "id": next(ids),
                "image_id": image.image_id,
                "category_id": categories[image.species],
                "bbox": find.plant.bbox,
                "area": find.plant.area_px,
                "iscrowd": int(find.crop is None),
                "machine_made": find.origin in BY_MACHINE,
                "origin": find.origin,
                "crop": find.crop and find.crop.crop,
                "segmentation": {
                    "size": [height, width],
                    "counts": _runs(find.plant, width, height),
                },
            }


def _runs(plant: Plant, width: int, height: int) -> list[int]:
    """Lengths of background and plant in turn, down each column of the whole photo."""
    x, y, _, own_height = plant.bbox
    by_column = np.pad(np.ascontiguousarray(plant.mask.T), ((0, 0), (0, 1))).ravel()
    columns, rows = np.divmod(np.flatnonzero(np.diff(by_column, prepend=False)), own_height + 1)
    edges = (columns + x) * height + rows + y
    runs: list[int] = np.diff(edges, prepend=0, append=width * height).tolist()
    return runs
