"""The paper's protocol: train on all folds but one, test on that one, and score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rig.base.errors import BadInput
from rig.base.progress import Progress, no_progress
from rig.species.cache import FeatureCache
from rig.species.choices import Classifier, Folds, Fusion
from rig.species.collection import Specimen, observations
from rig.species.features import Features
from rig.species.identification import Described, describe_files, references_of, unusable_notes
from rig.species.model import Look, Model
from rig.species.names import some_of
from rig.species.scoring import NO_ANSWER, Prediction, Score, score

FOLDS = 10


@dataclass(frozen=True)
class CrossValidation(Score):
    inverse_rank: float  # LifeCLEF's score: 1 over the true species' rank, averaged


@dataclass(frozen=True)
class Benchmark(CrossValidation):
    """Its own figures are those of the first kind of folds."""

    method: Classifier
    by_folds: dict[str, CrossValidation]


def run_benchmark(
    pictures: list[Specimen],
    kinds: Sequence[Folds],
    method: Classifier,
    fusion: Fusion,
    seed: int,
    cache: FeatureCache,
    progress: Progress,
) -> Benchmark:
    plans, warnings = plan_folds(pictures, kinds, seed)
    described, results = describe_files(pictures, cache, progress), {}
    warnings += unusable_notes(pictures, described)
    for kind, plan in plans.items():
        testing = partial(progress, doing=f"Testing {kind} folds")
        result = cross_validate(pictures, described, plan, method, fusion, seed, testing)
        warnings += [f"{kind.capitalize()} folds: {text}" for text in result.warnings]
        results[kind.value] = result
    first = replace(next(iter(results.values())), warnings=warnings)
    return Benchmark(**vars(first), method=method, by_folds=results)


def plan_folds(
    pictures: list[Specimen], kinds: Sequence[Folds], seed: int
) -> tuple[dict[Folds, list[str]], list[str]]:
    """The folds of each kind that can be run, and why any cannot."""
    usual = (Folds.SHUFFLED, Folds.BOX) if pictures[0].folds else (Folds.SHUFFLED,)
    plans = {kind: _fold_names(pictures, kind, seed) for kind in kinds or usual}
    species = [pictures[members[0]].species for members in observations(pictures)]
    runnable, notes = {}, []
    for kind, plan in plans.items():
        folds = Counter(name for name, _ in set(zip(species, plan, strict=True)))
        untrained = sorted(name for name, among in folds.items() if among == 1)
        if len(set(plan)) < 2 or (kind is Folds.BOX and len(untrained) == len(folds)):
            notes.append(
                f"All pictures of a species are in the same {kind} fold, so nothing is left to "
                "train on. Add boxes."
            )
            continue
        runnable[kind] = plan
        if kind is Folds.BOX and untrained:
            notes.append(f"In a single box fold, and so never recognised: {some_of(untrained)}.")
    if not runnable:
        raise BadInput(notes[0])
    return runnable, notes


def _fold_names(pictures: list[Specimen], kind: Folds, seed: int) -> list[str]:
    """Each observation's fold: the release's, or else shuffled and dealt species by species."""
    firsts = [pictures[members[0]] for members in observations(pictures)]
    if firsts[0].folds:
        return [picture.folds[kind] for picture in firsts]
    if kind is not Folds.SHUFFLED:
        raise BadInput(f"Only a release knows which {kind} a picture shows. Leave out --folds.")
    shuffled = np.random.default_rng(seed).permutation(len(firsts)).tolist()
    dealt = sorted(shuffled, key=lambda index: firsts[index].species)
    return [str(place % FOLDS) for place in np.argsort(dealt)]


def held_out(
    pictures: list[Specimen],
    described: Described,
    folds: Sequence[str],
    method: Classifier,
    seed: int,
    progress: Progress = no_progress,
) -> Iterator[tuple[int, Model, list[Look]]]:
    """Each observation's number and looks, by a model of which no part saw its fold."""
    groups, references = observations(pictures), references_of(pictures, described)
    names = sorted(set(folds))
    for done, name in enumerate(names):
        progress(done, len(names))
        tested = [number for number, fold in enumerate(folds) if fold == name]
        hidden = {index for number in tested for index in groups[number]}
        training = [reference for index, reference in references.items() if index not in hidden]
        if not training:
            raise BadInput(
                f"Every usable picture is in fold {name}. A benchmark needs more plants."
            )
        model = Model.train(training, method, seed)
        queries = [
            [f for i in groups[n] if isinstance(f := described[i], Features)] for n in tested
        ]
        for number, looks in zip(tested, model.look(queries), strict=True):
            yield number, model, looks


def cross_validate(
    pictures: list[Specimen],
    described: Described,
    folds: Sequence[str],
    method: Classifier,
    fusion: Fusion,
    seed: int,
    progress: Progress = no_progress,
) -> CrossValidation:
    """An observation with no usable picture counts as wrong."""
    truth = [pictures[members[0]].species for members in observations(pictures)]
    predictions, inverse_ranks = [], []
    for number, model, looks in held_out(pictures, described, folds, method, seed, progress):
        ranking, true = [c.species for c in model.rank(looks, fusion)], truth[number]
        predictions.append(Prediction(folds[number], true, ranking[0] if ranking else NO_ANSWER))
        inverse_ranks.append(1 / (1 + ranking.index(true)) if true in ranking else 0)
    result = CrossValidation(
        **vars(score(predictions, seed)), inverse_rank=float(np.mean(inverse_ranks))
    )
    return replace(result, warnings=result.warnings + _never_trained(truth, folds))


def _never_trained(truth: Sequence[str], folds: Sequence[str]) -> list[str]:
    seen_in = defaultdict(set)
    for species, fold in zip(truth, folds, strict=True):
        seen_in[species].add(fold)
    lone = sorted(species for species, names in seen_in.items() if len(names) == 1)
    return [f"In one fold only, so never learnt before their test: {some_of(lone)}."] * bool(lone)
