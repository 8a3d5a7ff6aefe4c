"""One photo's files: the tray, and each plant's crops."""

import hashlib
import zlib
from pathlib import Path

import cv2
import numpy as np

from rig.base.errors import RigError
from rig.release.contents.manifest import Manifest, ReleasedPhoto
from rig.release.contents.rows import PlantRow
from rig.release.options import FIELD_PART, Options, Part
from rig.release.staging import BLOCK_BYTES, Staging
from rig.vision.balance import gains_of
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.files.structure import publishable
from rig.vision.plants.blanking import blanked
from rig.vision.plants.types import Plant, Rgb


def write_pictures(stage: Staging, root: Path, photo: ReleasedPhoto, manifest: Manifest) -> None:
    data, options = _read_checked(root, photo), manifest.options
    converts = options.png and not photo.source.endswith(".png")
    trays = Part.FULLIMAGES in options.parts
    if trays and not converts:
        tray = publishable(data)
        known_hash = photo.image.sha256 if tray is data else None
        stage.write(f"{Part.FULLIMAGES}/{photo.image.file}", tray, known_hash)
    if not (photo.crops or (trays and converts)):
        return
    rgb = decode_rgb(data)
    if trays and converts:
        stage.write(f"{Part.FULLIMAGES}/{photo.image.file}", encode_png(rgb))
    plants = [*(find.plant for find in photo.finds), *photo.weeds]
    gains = gains_of(rgb, photo.ground if manifest.tray.has_rim else None, manifest.tray)
    for row, plant in photo.crops:
        crop = _square(rgb, row.x_px, row.y_px, row.side_px)
        if row.painted:
            crop = blanked(crop, (row.x_px, row.y_px), photo.ground, plants, gains)
        if Part.NONSEGMENTED in options.parts:
            stage.write(f"{Part.NONSEGMENTED}/{row.file}", encode_png(crop))
        if Part.SEGMENTED in options.parts:
            stage.write(f"{Part.SEGMENTED}/{row.file}", encode_png(_on_black(rgb, row, plant)))
        if options.field_px_per_mm:
            stage.write(
                f"{FIELD_PART}/{row.file}", encode_png(_as_field_camera(crop, row, options))
            )


def bytes_needed(photo: ReleasedPhoto, options: Options) -> int:
    """An upper bound: a PNG is never much larger than its pixels."""
    pixels = (photo.image.width_px or 0) * (photo.image.height_px or 0)
    tray = (3 * pixels if options.png else photo.size_bytes) * (Part.FULLIMAGES in options.parts)
    crops = sum(3 * row.side_px**2 + 2 * BLOCK_BYTES for row, _ in photo.crops)  # and its rows
    return tray + crops * len(options.crop_folders)


def _read_checked(root: Path, photo: ReleasedPhoto) -> bytes:
    path = root / photo.source
    data = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(data).hexdigest() != photo.image.sha256:
        raise RigError(
            f"The original of photo {photo.image.image_id} ({photo.source}) is missing or changed. "
            "Verify and repair."
        )
    return data


def _square(rgb: Rgb, x: int, y: int, side: int) -> Rgb:
    """Black where the square is larger than the photo."""
    inside = rgb[y : y + side, x : x + side]
    return np.pad(inside, ((0, side - inside.shape[0]), (0, side - inside.shape[1]), (0, 0)))


def _on_black(rgb: Rgb, row: PlantRow, plant: Plant) -> Rgb:
    x, y, width, height = plant.bbox
    left, top = x - row.x_px, y - row.y_px
    picture = np.zeros((row.side_px, row.side_px, 3), np.uint8)
    picture[top : top + height, left : left + width] = rgb[plant.window] * plant.mask[..., None]
    return picture


def _as_field_camera(crop: Rgb, row: PlantRow, options: Options) -> Rgb:
    assert options.field_px_per_mm
    side = max(round(row.side_px * options.field_px_per_mm / row.px_per_mm), 1)
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    # RandomState's stream, unlike Generator's, is the same in every NumPy.
    chance = np.random.RandomState([options.seed, zlib.crc32(row.crop.encode())])
    noisy = small + chance.normal(0, options.field_noise, small.shape)
    return np.asarray(noisy.round().clip(0, 255), np.uint8)
