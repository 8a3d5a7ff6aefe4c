"""The pictures behind pixel labelling. They decode a whole photo, so a child process makes them."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from rig.analysis.pipeline.jobs import PhotoJob
from rig.vision.checks.target import measure_target
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.files.sources import read_source
from rig.vision.plants.masks import posterior_levels
from rig.vision.plants.photo import prepare
from rig.vision.plants.types import BayesModel, Rgb

PATCH_PX = 65


def look_at(
    root: Path, job: PhotoJob, pixels: Sequence[tuple[int, int]]
) -> list[tuple[tuple[int, ...], bytes]]:
    """Each pixel's colour, and a PNG of its surroundings."""
    rgb = _balanced(root, job)
    return [
        (tuple(rgb[y, x].tolist()), encode_png(cv2.getRectSubPix(rgb, (PATCH_PX,) * 2, (x, y))))
        for x, y in pixels
    ]


def posterior_map(root: Path, job: PhotoJob, model: BayesModel, long_side_px: int) -> bytes:
    levels = posterior_levels(_balanced(root, job), model)
    height, width = levels.shape
    shrink = min(1, long_side_px / max(width, height))
    size = (max(1, round(width * shrink)), max(1, round(height * shrink)))
    return encode_png(cv2.resize(levels, size, interpolation=cv2.INTER_AREA))


def _balanced(root: Path, job: PhotoJob) -> Rgb:
    rgb = decode_rgb(read_source(root / job.path))
    return prepare(rgb, job.recipe.settings, job.px_per_mm, job.soil).rgb


class PhotoReader:
    look_at, posterior_map = staticmethod(look_at), staticmethod(posterior_map)
    measure_target = staticmethod(measure_target)
