"""How often the audit is right, wrong and silent, on studies put together from real crops.

python -m tests.benchmarks.audit FOLDER SIZES.csv [CACHE]

FOLDER has a subfolder for each species of the Plant Seedlings Dataset, under its own file names.
SIZES.csv gives each `file` its published `width`, since copies are often resized.
"""

import csv
import pickle
import re
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from rig.analysis.audit.crops import FINEST_PX_PER_MM
from rig.species.appearance import appearance
from rig.species.audit import audit
from rig.species.features import decode
from rig.species.likeness import Crop
from rig.species.rulings import Standing
from rig.vision.plants.masks import plant_mask

PUBLISHED_PX_PER_MM, SHRINKS = 10.5, (1, 3)
BOXES, FEWEST_IN_BOX, SERIES_DAYS = 4, 15, 21
LIGHT = (0.09, 0.03, 0.03)  # how a box's brightness and colour stray, as logarithms
SEEDS = range(1000, 1100)  # the thresholds were chosen on seeds under 300


def masked(path, width_px):
    """As a camera of each picture size would have given it."""
    rgb = decode(path.read_bytes())
    sides = [min(len(rgb), round(width_px / shrink)) for shrink in SHRINKS]
    sized = {side: cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA) for side in sides}
    pairs = {side: (pixels, plant_mask(pixels)) for side, pixels in sized.items()}
    return [pairs[side] for side in sides]


def described(rgb, mask, width_px):
    if not mask.any():
        return None
    px_per_mm = PUBLISHED_PX_PER_MM * len(rgb) / width_px
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    numbers = appearance(rgb[window], mask[window], FINEST_PX_PER_MM / px_per_mm)
    return None if numbers is None else (numbers, mask.sum() / px_per_mm**2)


def real_boxes(widths):
    """The files are numbered box by box and day by day, so sizes fall where a box begins."""
    by_species = defaultdict(list)
    for file in sorted(widths, key=lambda file: int(re.search(r"/(\d+)", file)[1])):
        by_species[file.partition("/")[0]].append(file)
    for species, files in sorted(by_species.items()):
        sizes, starts = np.log([widths[file] for file in files]), []
        places = range(FEWEST_IN_BOX, len(files) - FEWEST_IN_BOX + 1)
        for at in sorted(places, key=lambda at: sizes[at:][:6].mean() - sizes[:at][-6:].mean()):
            if len(starts) < BOXES - 1 and all(abs(at - s) >= FEWEST_IN_BOX for s in starts):
                starts.append(at)
        yield species, [files[a:b] for a, b in pairwise([0, *sorted(starts), len(files)])]


def study(boxes, looks, seed):
    """3 to 12 species in 2 to 4 boxes. Each box has its own light, part of its series, and day
    from which its pictures are large. Every second study records emergence.
    """
    chance, crops, box = np.random.default_rng(seed), [], 0
    for species in chance.permutation(list(boxes))[: chance.integers(3, 13)].tolist():
        for which in chance.permutation(BOXES)[: chance.integers(2, 5)]:
            box, files, span = box + 1, boxes[species][which], chance.uniform(0.35, 1)
            first = chance.choice([0, chance.uniform(0, 1 - span)])
            large_from, light = chance.choice([0, chance.random(), 1]), chance.normal(0, LIGHT)
            for place, file in enumerate(files):
                when = place / len(files)
                if first <= when <= first + span and (look := looks[file][int(when < large_from)]):
                    numbers = look[0] + np.pad(light, (0, len(look[0]) - len(light)))
                    age = 2 + SERIES_DAYS * when if seed % 2 else None
                    crops.append(Crop(file, box, species, file, look[1], age, numbers))
    return crops, chance


def two_species(crops, chance, taken=()):
    free = [crop for crop in crops if crop.box not in taken]
    one = free[chance.integers(len(free))]
    others = [crop for crop in free if crop.species != one.species]
    return one, others[chance.integers(len(others))]


def swaps(boxes, looks, pairs):
    right, wrong = Counter(), Counter()
    for seed in SEEDS:
        (crops, chance), claims = study(boxes, looks, seed), {}
        for _ in range(pairs):
            one, other = two_species(crops, chance, claims)
            claims |= {one.box: other.species, other.box: one.species}
        found = audit([replace(c, species=claims.get(c.box, c.species)) for c in crops])
        for box, ruling in found.rulings.items():
            (wrong if box in claims else right)[ruling.outcome] += 1
    for name, boxes_by_outcome in (("right", right), ("swapped", wrong)):
        counts = ", ".join(f"{each.name.lower()} {boxes_by_outcome[each]}" for each in Standing)
        print(f"{pairs} swaps a study, {boxes_by_outcome.total()} {name} boxes: {counts}")


def strays(boxes, looks):
    put = found = others = plants = 0
    for seed in SEEDS:
        crops, chance = study(boxes, looks, seed)
        moves = (two_species(crops, chance) for _ in range(3))
        moved = {a.key: replace(a, box=b.box, species=b.species) for a, b in moves}
        named = {stray.plant for stray in audit([moved.get(c.key, c) for c in crops]).strays}
        put, plants = put + len(moved), plants + len(crops)
        found, others = found + len(named & moved.keys()), others + len(named - moved.keys())
    print(f"{found} of {put} strays, by one crop each; {others} of {plants} other plants named")


def main():
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    folder, sizes, *cache = map(Path, sys.argv[1:])
    with sizes.open(encoding="utf-8") as file:
        widths = {row["file"]: int(row["width"]) for row in csv.DictReader(file)}
    if cache and cache[0].exists():
        masks = pickle.loads(cache[0].read_bytes())
    else:
        masks = {file: masked(folder / file, width) for file, width in widths.items()}
        for path in cache:
            path.write_bytes(pickle.dumps(masks))
    looks = {file: [described(*pair, widths[file]) for pair in masks[file]] for file in widths}
    boxes = dict(real_boxes(widths))
    for pairs in (0, 1, 2):
        swaps(boxes, looks, pairs)
    strays(boxes, looks)


if __name__ == "__main__":
    main()
