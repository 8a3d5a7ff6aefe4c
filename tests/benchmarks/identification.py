"""Accuracy and speed of species identification, on a folder of real crops.

python -m tests.benchmarks.identification FOLDER [accuracy kmeans largest]

FOLDER has a subfolder for each species, as the Plant Seedlings Dataset has.
"""

import resource
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin_min

from rig.base.progress import no_progress
from rig.species import vocabulary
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


PARTS = {"accuracy": accuracy, "kmeans": kmeans, "largest": largest}


def main():
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    pictures = read_collection(Path(sys.argv[1]))
    for part in sys.argv[2:] or PARTS:
        PARTS[part](pictures)


if __name__ == "__main__":
    main()
