"""How true the masks are on photos that the network was not trained on.

python -m tests.benchmarks.real_photos DATA [--cases DIR] [--sheets DIR] [--methods]

docs/model.md says what DATA holds. --sheets writes the outlines that have to be judged by eye.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from rig.protocol.settings import Settings
from rig.vision.files.pixels import decode_rgb, encode_png
from rig.vision.plants.finding import find_plants
from rig.vision.plants.photo import decode_mask
from rig.vision.plants.scoring import score_mask
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import Method
from tests.vision.mishaps import MISHAPS
from training.pictures import pictures_in, split

SETTINGS = Settings()
SEEDS, CROPS = 5, 100
SHEET_COLUMNS, SHEET_CELL_PX = 5, 250
COLOURS = [(0, 255, 255), (255, 0, 255), (255, 255, 0), (255, 255, 255), (255, 90, 0)]


def read(path):
    return decode_rgb(path.read_bytes())


def area(found):
    return sum(plant.area_px for plant in found.plants)


def outlined(rgb, found, side):
    zoom = side / max(rgb.shape)
    shown = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    for rank, plant in enumerate(sorted(found.plants, key=lambda plant: -plant.area_px)):
        whole = np.zeros(rgb.shape[:2], np.uint8)
        whole[plant.window] = 255 * plant.mask
        mask = (cv2.resize(whole, shown.shape[1::-1]) > 100).view(np.uint8)
        shown[cv2.dilate(mask, np.ones((3, 3), np.uint8)) > mask] = COLOURS[rank % len(COLOURS)]
    return shown


def overlaps(data, methods):
    def with_masks(folder, paths):
        return [(path, data / folder / "masks" / f"{path.stem}.png") for path in paths]

    sets = {
        name: with_masks(name, split(pictures_in(data / name / "images"))[1])
        for name in ("wheat-masks", "soy")
    }
    sets["tray-series"] = with_masks("tray-series", pictures_in(data / "tray-series/images"))
    sets["trays"] = composed_trays(data)
    for name, pairs in sets.items():
        for method in methods:
            scores = [
                score_mask(
                    find_plants(read(photo), SETTINGS, Segmenter(method)).mask,
                    decode_mask(mask.read_bytes()),
                ).iou
                for photo, mask in pairs
            ]
            print(f"{name}, {len(pairs)} photos, {method}: mean IoU {np.mean(scores):.3f}")
            # Some of soy's masks call all the ground plant.
            sound = [decode_mask(mask.read_bytes()).mean() < 0.8 for _, mask in pairs]
            if name == "soy" and not all(sound):
                print(f"  the {sum(sound)} with sound masks: {np.mean(scores, where=sound):.3f}")


def composed_trays(data):
    masks = sorted((data / "trays").glob("*-plants.png"))
    return [(mask.with_name(mask.name.replace("-plants.png", ".jpg")), mask) for mask in masks]


def other_rigs(data, sheet):
    rgb = read(data / "tray-pots/arabidopsis.jpg")
    found = find_plants(rgb.copy(), SETTINGS)
    print(f"tray-pots: {len(found.plants)} plants, {found.mask.mean():.2%} of the frame")
    sheet("pots", outlined(rgb, found, 1300))
    frames = [read(path) for path in pictures_in(data / "tray-series/images")]
    series = [find_plants(frame.copy(), SETTINGS) for frame in frames]
    card = np.s_[70:285, :150]
    on_card = [
        sum(plant.mask.sum() for plant in found.plants if within(plant, card)) for found in series
    ]
    print(
        f"tray-series: {np.count_nonzero(on_card)} of {len(series)} frames with a plant on the card"
    )
    shown = [outlined(*pair, 440) for pair in list(zip(frames, series, strict=True))[::3]]
    sheet("series", grid(shown, 3))


def within(plant, window):
    x, y = plant.centroid
    return window[0].start <= y < window[0].stop and x < window[1].stop


def mishaps(data):
    ratios = defaultdict(list)
    for photo, mask in composed_trays(data):
        rgb, plants = read(photo), cv2.imread(str(mask), cv2.IMREAD_UNCHANGED)
        soil = np.array(find_plants(rgb.copy(), SETTINGS).soil)
        for mishap in MISHAPS:
            for seed in range(SEEDS):
                random = np.random.default_rng(seed)
                changed = mishap(rgb, plants, soil, SETTINGS.optics.px_per_mm, random)
                found = find_plants(decode_rgb(simplejpeg.encode_jpeg(changed, 92)), SETTINGS)
                ratios[mishap.__name__].append(area(found) / np.count_nonzero(plants))
    ratios["all mishaps"] = sum(ratios.values(), [])  # noqa: RUF017
    for name, each in ratios.items():
        close = sum(abs(ratio - 1) <= 0.1 for ratio in each)
        print(f"{name}: {close} of {len(each)} within 10 %; {min(each):.2f} to {max(each):.2f}")


def crops(data, sheet):
    """Each at its true size. Plants that the crop's edge cuts are its neighbours."""
    with (data / "seedling-sizes.csv").open() as file:
        sizes = {
            row["file"]: (int(row["width"]), int(row["height"])) for row in csv.DictReader(file)
        }
    held_out = split(pictures_in(data / "seedlings"))[1]
    shown, single, whole = [], 0, 0
    for index in sorted(np.random.default_rng(1).choice(len(held_out), CROPS, replace=False)):
        path = held_out[index]
        size = sizes[f"{path.parent.name}/{path.name}"]
        rgb = cv2.resize(read(path), size, interpolation=cv2.INTER_CUBIC)
        found = find_plants(rgb.copy(), SETTINGS)
        own = [plant for plant in found.plants if not plant.leaves_frame] or found.plants[:1]
        single += len(own) == 1
        whole += len(own) == 1 and cv2.connectedComponents(own[0].mask.view(np.uint8))[0] == 2
        shown.append(outlined(cv2.convertScaleAbs(rgb, alpha=1.4), found, SHEET_CELL_PX))
    print(f"crops: {single} of {CROPS} give one plant, and {whole} give it in one piece")
    for first in range(0, CROPS, 20):
        sheet(f"crops-{first + 1}", grid(shown[first : first + 20], SHEET_COLUMNS))


def grid(pictures, columns):
    rows, across, _ = np.max([picture.shape for picture in pictures], axis=0)
    cells = [np.pad(p, [(0, rows - len(p)), (0, across - p.shape[1]), (0, 0)]) for p in pictures]
    return np.vstack([np.hstack(cells[i : i + columns]) for i in range(0, len(cells), columns)])


def cases(folder):
    for photo in sorted(folder.glob("*.jpg")):
        found, true = find_plants(read(photo), SETTINGS), folder / "truth" / f"{photo.stem}.png"
        right = f" of {decode_mask(true.read_bytes()).sum()}" if true.exists() else ""
        print(f"{photo.name}: {len(found.plants)} plants, {area(found)} px{right}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=Path, help="Photos, with masks of some in truth/.")
    parser.add_argument("--sheets", type=Path)
    parser.add_argument("--methods", action="store_true", help="The published ones too.")
    arguments = parser.parse_args()

    def sheet(name, picture):
        if arguments.sheets:
            (arguments.sheets / f"{name}.png").write_bytes(encode_png(picture))

    overlaps(arguments.data, Method if arguments.methods else [Method.DEFAULT])
    other_rigs(arguments.data, sheet)
    crops(arguments.data, sheet)
    if arguments.cases:
        cases(arguments.cases)
    mishaps(arguments.data)


if __name__ == "__main__":
    main()
