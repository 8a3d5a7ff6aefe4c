"""Boxes of real seedlings, cut from their crops, that turn, sway and grow into each other."""

import csv
from dataclasses import dataclass
from datetime import timedelta

import cv2
import numpy as np

from rig.simulator import frame, sensor
from rig.simulator.scene import Scene, Shot, Tray
from rig.simulator.seedlings import plants
from rig.simulator.view import soil_view
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants.masks import plant_mask
from tests.analysis.series import START

SECTORS = 7  # about one to a leaf; each grows and sways by itself
TURN_DEG, SWAY_DEG, LEAN_MM = 6, 5, 0.8  # σ: the turn adds up from photo to photo
FIRST_RADIUS_MM, LAST_RADIUS_MM = 7, 36
LEAST_CROP_PX = 250


@dataclass(frozen=True)
class Cutout:
    rgba: np.ndarray
    stem: complex
    radius: float


def cutouts(data, species, random, count):
    """Crops of well-grown plants that stand alone, by the product's own mask."""
    with (data / "seedling-sizes.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["file"].startswith(f"{species}/")]
    names = [row["file"] for row in rows if int(row["width"]) >= LEAST_CROP_PX]
    found = []
    for name in random.permutation(names):
        rgb = decode_rgb((data / "seedlings" / name).read_bytes())
        mask = plant_mask(rgb)
        near = cv2.dilate(mask.view(np.uint8), np.ones((35, 35), np.uint8))
        _, parts, stats, _ = cv2.connectedComponentsWithStats(near)
        if len(stats) < 2:
            continue
        own = mask & (parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())
        y, x = np.nonzero(own)
        cut_off = min(x.min(), y.min()) == 0 or max(x.max(), y.max()) == len(mask) - 1
        if own.mean() > 0.05 and own.sum() > 0.9 * mask.sum() and not cut_off:
            stem = complex(x.mean(), y.mean())
            rgba = np.dstack([rgb, own * np.uint8(255)])
            found.append(Cutout(rgba, stem, np.abs(x + 1j * y - stem).max()))
        if len(found) == count:
            break
    return found


def composed_series(data, species, seed, settings, days):
    """For each day, a JPEG and the plant that shows at each of its pixels."""
    random = np.random.default_rng([seed, *species.encode()])
    stems = [plant.stem_mm for plant in plants(Tray(1, age_days=10, seed=seed), settings.box)]
    stock, count = cutouts(data, species, random, len(stems)), len(stems)
    vigour, late = random.uniform(0.7, 1.2, count), random.uniform(0, 0.12, count)
    pace = random.uniform(0.75, 1.3, (count, SECTORS))
    heading = random.uniform(0, 2 * np.pi, count)
    for day in days:
        scene = Scene(Tray(1, age_days=None, seed=seed), 100 * seed + day)
        shot, view = Shot(START + timedelta(days=day)), soil_view(scene, settings)
        picture = np.array(decode_rgb(frame.photograph(scene, shot, settings)))
        ids = np.zeros(picture.shape[:2], np.uint16)
        heading += np.radians(random.normal(0, TURN_DEG, count))
        for index in np.argsort(vigour):  # the stronger lie on top
            grown = max(0, day / days[-1] - late[index]) ** pace[index]
            radii = vigour[index] * (FIRST_RADIUS_MM + (LAST_RADIUS_MM - FIRST_RADIUS_MM) * grown)
            stem = view.to_px(stems[index] + complex(*random.normal(0, LEAN_MM, 2)))
            turn = heading[index] + np.angle(view.turn)
            cutout = stock[index % len(stock)]
            _lay(picture, ids, index + 1, cutout, stem, radii * view.px_per_mm, turn, random)
        yield sensor.jpeg(picture, shot, settings), ids


def _lay(picture, ids, number, cutout, stem, radii, turn, random):
    reach = int(radii.max()) + 6
    left, top = max(0, int(stem.real) - reach), max(0, int(stem.imag) - reach)
    window = np.s_[top : int(stem.imag) + reach, left : int(stem.real) + reach]
    y, x = np.indices(ids[window].shape)
    offset = (x + left + 1j * (y + top) - stem) * np.exp(-1j * turn)

    def around(values):
        angles = np.linspace(0, 2 * np.pi, SECTORS, endpoint=False)
        return np.interp(np.angle(offset), angles, values, period=2 * np.pi)

    sway = around(np.radians(random.normal(0, SWAY_DEG, SECTORS))) * np.abs(offset) / radii.max()
    source = cutout.stem + offset * np.exp(1j * sway) * cutout.radius / around(radii)
    sharp = cv2.GaussianBlur(cutout.rgba, (0, 0), max(0.3, 0.35 * cutout.radius / radii.mean()))
    maps = source.real.astype(np.float32), source.imag.astype(np.float32)
    rgba = cv2.remap(sharp, *maps, cv2.INTER_LINEAR).astype(np.float32)
    alpha = rgba[..., 3:] / 255
    light = around(random.normal(1, 0.05, SECTORS))[..., None]  # a leaf that tilts is lit anew
    picture[window] = (picture[window] * (1 - alpha) + rgba[..., :3] * light * alpha).clip(0, 255)
    ids[window][alpha[..., 0] > 0.5] = number
