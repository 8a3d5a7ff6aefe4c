"""Accuracy and speed of species identification, on a folder of real crops.

python -m tests.benchmarks.identification FOLDER [accuracy kmeans largest audit scale]

FOLDER has a subfolder for each species, as the Plant Seedlings Dataset has.
"""

import resource
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin_min

from rig.base.progress import no_progress
from rig.species import vocabulary
from rig.species.audit import Crop, audit
from rig.species.benchmark import held_out, plan_folds
from rig.species.cache import FeatureCache
from rig.species.choices import Classifier, Folds, Fusion
from rig.species.collection import read_collection
from rig.species.features import KINDS, Features, decode
from rig.species.identification import describe_files
from rig.species.outline import LENGTH, tsla
from rig.species.scoring import NO_ANSWER, Prediction, score
from rig.vision.plants.masks import plant_mask

OBSERVATION, DRAWS = 5, 5
WORDS = 20_000
SEEDS, BOXES_PER_SPECIES = 10, 4


def accuracy(pictures):
    start = time.process_time()
    described = describe_files(pictures, FeatureCache(), no_progress)
    print(f"features: {time.process_time() - start:.0f} s of CPU for {len(pictures)} pictures")
    folds = plan_folds(pictures, (), 0)[0][Folds.SHUFFLED]
    singles, groups, models = defaultdict(dict), defaultdict(list), {}
    start = time.process_time()
    for number, model, looks in held_out(pictures, described, folds, Classifier.LINEAR, 0):
        fold, true = folds[number], pictures[number].species
        models[fold] = model
        groups[fold, true] += looks
        for name, ranking in rankings(model, looks).items():
            singles[name][number] = Prediction(fold, true, ranking[0] if ranking else NO_ANSWER)
    print(f"ten folds: {time.process_time() - start:.0f} s of CPU")
    ranks, chance = defaultdict(list), np.random.default_rng(0)
    for (fold, true), looks in list(groups.items()) * DRAWS:
        order = chance.permutation(len(looks))[: len(looks) // OBSERVATION * OBSERVATION]
        for five in order.reshape(-1, OBSERVATION):
            for name, ranking in rankings(models[fold], [looks[i] for i in five]).items():
                ranks[name].append(1 + ranking.index(true) if true in ranking else np.inf)
    for name, predictions in singles.items():
        whole, found = score(list(predictions.values())), np.array(ranks[name])
        untouched = score([p for number, p in predictions.items() if number % 2])
        print(
            f"{name:24} F1 {whole.f1:.3f} ({whole.ci_low:.3f} to {whole.ci_high:.3f}), "
            f"on every second file {untouched.f1:.3f}; {len(found)} observations of five: "
            f"top-1 {np.mean(found == 1):.3f}, inverse rank {np.mean(1 / found):.3f}"
        )
    by_class = score(list(singles["linear"].values())).classes
    print(", ".join(f"{c.species} {c.f1:.2f}" for c in by_class))


def rankings(model, looks):
    retrieval = replace(model, method=Classifier.RETRIEVAL)
    found = {"linear": model.rank(looks)} | {f.value: retrieval.rank(looks, f) for f in Fusion}
    for kept in (["colour", "outline"], *([kind] for kind in KINDS)):
        places = [list(KINDS).index(kind) for kind in kept]
        fewer = [look._replace(lists=[look.lists[place] for place in places]) for look in looks]
        found[f"only {' and '.join(kept)}"] = retrieval.rank(fewer)
    return {name: [c.species for c in ranking] for name, ranking in found.items()}


def kmeans(pictures):
    described = describe_files(pictures, FeatureCache(), no_progress)
    sift = np.concatenate([f.descriptors["colour"] for f in described if isinstance(f, Features)])
    sample = np.random.default_rng(0).permutation(sift)[: WORDS * vocabulary.SAMPLE_PER_WORD]
    axes = PCA(KINDS["colour"].dimensions).fit(sample[: vocabulary.AXES_SAMPLE])
    points, rounds = axes.transform(sample).astype(np.float32), vocabulary.ITERATIONS
    start = time.process_time()
    exact = KMeans(WORDS, init=points[:WORDS], n_init=1, max_iter=rounds, tol=0).fit(points)
    exact_s = (time.process_time() - start) / (exact.n_iter_ + 1)  # it assigns once more at the end
    start = time.process_time()
    centres = vocabulary.approximate_kmeans(points, points[:WORDS], rounds, 0)
    ours_s = (time.process_time() - start) / rounds
    distortion = np.square(pairwise_distances_argmin_min(points, centres)[1]).sum()
    excess = distortion / exact.inertia_ - 1
    print(
        f"{len(points)} descriptors into {WORDS} words: {ours_s:.2f} s an iteration against "
        f"{exact_s:.2f} s, {exact_s / ours_s:.1f}x; distortion {excess:+.1%}"
    )


def largest(pictures):
    """Outlines of the plants, turned and stretched, until they call for the largest vocabulary."""
    masks = [plant_mask(decode(p.path.read_bytes())).astype(np.uint8) for p in pictures[::2]]
    images, total, chance = [], 0, np.random.default_rng(0)
    while vocabulary.words_for(total) < vocabulary.MAX_WORDS:
        mask = masks[len(images) % len(masks)]
        turn = cv2.getRotationMatrix2D(np.divide(mask.shape, 2), chance.uniform(0, 360), 0.9)
        turn[0] *= chance.uniform(0.8, 1.1)
        images.append(tsla(cv2.warpAffine(mask, turn, mask.shape) > 0))
        total += len(images[-1])
    start = time.process_time()
    words = vocabulary.Vocabulary.fit(images, KINDS["outline"].dimensions, 0)
    print(
        f"{len(words.centres)} words from {total} descriptors ({total * LENGTH / 1e9:.1f} GB): "
        f"{time.process_time() - start:.0f} s of CPU, peak memory {peak_gb():.1f} GB"
    )


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def load(path):
    return decode(path.read_bytes()), None


def boxes_with_faults(pictures, seed, swapped_species=None):
    """Four boxes a species. Two exchange their labels, and six plants stray into other boxes."""
    chance = np.random.default_rng(seed)
    species = sorted({picture.species for picture in pictures})
    shuffled = sorted(chance.permutation(len(pictures)), key=lambda i: pictures[i].species)
    box_of = {
        index: species.index(pictures[index].species) * BOXES_PER_SPECIES + n % BOXES_PER_SPECIES
        for n, index in enumerate(shuffled)
    }
    claims = {box: species[box // BOXES_PER_SPECIES] for box in box_of.values()}
    order = chance.permutation(species).tolist()
    pair = swapped_species or order[:2]
    a, b = (species.index(s) * BOXES_PER_SPECIES + int(chance.integers(4)) for s in pair)
    claims[a], claims[b] = claims[b], claims[a]
    others = [name for name in order if name not in pair][:6]
    strays = [next(i for i in shuffled if pictures[i].species == name) for name in others]
    box_of |= dict(zip(strays, np.roll([box_of[i] for i in strays], 1).tolist(), strict=True))
    crops = [
        Crop(i, box, claims[box], partial(load, pictures[i].path)) for i, box in box_of.items()
    ]
    return crops, {a, b}, set(strays)


def swaps(pictures):
    grasses = ("Black-grass", "Loose Silky-bent")
    hardest = [(0, grasses)] * (set(grasses) <= {picture.species for picture in pictures})
    for seed, pair in [*((seed, None) for seed in range(SEEDS)), *hardest]:
        crops, swapped, strays = boxes_with_faults(pictures, seed, pair)
        result = audit(crops, seed=seed)
        flagged, named = {f.box for f in result.boxes}, {f.own[0] for f in result.strays}
        print(
            f"seed {seed}: {len(flagged & swapped)} of 2 swapped boxes, {len(flagged - swapped)} "
            f"false alarms; {len(named & strays)} of {len(strays)} strays, {len(named - strays)} "
            f"other plants; {[(f.claimed, f.suggested, round(f.margin, 2)) for f in result.boxes]}",
            flush=True,
        )


def scale(pictures):
    """56 boxes and 10,000 crops, with nothing cached. Only the time means anything."""
    species = sorted({picture.species for picture in pictures})
    paths = {name: [p.path for p in pictures if p.species == name] for name in species}
    crops = []
    for key in range(10_000):
        box, name = key % 56, species[key % 56 % len(species)]
        path = paths[name][key % len(paths[name])]
        crops.append(Crop(key, box, name, partial(load, path), key // 56 % 25, content=str(key)))
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        result = audit(crops, cache=FeatureCache(Path(folder)))
    seconds = time.process_time() - start
    print(f"{result.crops} of {len(crops)} crops: {seconds:.0f} s of CPU, {peak_gb():.1f} GB")


PARTS = {"accuracy": accuracy, "kmeans": kmeans, "largest": largest, "audit": swaps, "scale": scale}


def main():
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    pictures = read_collection(Path(sys.argv[1]))
    for part in sys.argv[2:] or PARTS:
        PARTS[part](pictures)


if __name__ == "__main__":
    main()
