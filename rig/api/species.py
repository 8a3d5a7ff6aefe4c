"""Identifying species, and scoring anyone's predictions. None of it needs a study."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import warn
from rig.api.parameters import About, File, choice, output_file, paths_of
from rig.base.errors import BadInput
from rig.base.progress import Progress, no_progress
from rig.species.choices import Classifier, Folds, Fusion, View

if TYPE_CHECKING:  # these are not among the records, since they load the models' libraries
    from rig.species.benchmark import Benchmark as Benchmark
    from rig.species.cache import FeatureCache
    from rig.species.identification import Identified as Identified
    from rig.species.identification import Trained as Trained
    from rig.species.scoring import Score as Score

SEEDS = range(2**31)

Source = Annotated[
    File,
    About(
        "Folders of species, a release, or a table of file, species, observation, view.",
        metavar="DIR",
    ),
]
Seed = Annotated[int, About("Seeds every random choice.")]
Confusion = Annotated[File | None, About("Draw the confusion matrix.", metavar="OUT.png")]
Showing = Annotated[View | str, About("What the pictures show, unless a table says.")]
Fusing = Annotated[Fusion | str | None, About("How retrieval merges lists. Default: class-aware.")]
CacheFolder = Annotated[
    File | None,
    About("Where to keep features. Default: $RIG_CACHE, or your cache folder.", metavar="DIR"),
]


def train(
    source: Source,
    *,
    out: Annotated[File, About("The model file to write.", metavar="MODEL")],
    method: Annotated[Classifier | str, About("How to rank species.")] = Classifier.LINEAR,
    view: Showing = View.CROP,
    seed: Seed = 0,
    cache: CacheFolder = None,
    progress: Progress = no_progress,
) -> Trained:
    """Learn species from labelled pictures."""
    from rig.species.collection import read_collection
    from rig.species.identification import train_model
    from rig.species.model_file import check_model_path

    check_model_path(out := Path(out))
    pictures, method = read_collection(Path(source), choice(View, view)), choice(Classifier, method)
    trained = train_model(pictures, out, method, _checked(seed), _features(cache), progress)
    _warn_of(trained.warnings)
    return trained


def identify(
    paths: Annotated[
        Sequence[File] | File,
        About("Pictures, folders, or a table of file, observation, view.", metavar="PATH..."),
    ],
    *,
    model: Annotated[File, About("From `rig train`.", metavar="MODEL")],
    observation: Annotated[bool, About("All show one plant or box: give one answer.")] = False,
    fusion: Fusing = None,
    view: Showing = View.CROP,
    cache: CacheFolder = None,
    progress: Progress = no_progress,
) -> list[Identified]:
    """Rank the species for each picture, with the nearest reference pictures as evidence."""
    from rig.species.collection import pictures_to_identify
    from rig.species.identification import describe_files, identify
    from rig.species.model_file import load_model

    trained, fusion = load_model(Path(model)), choice(Fusion, fusion) if fusion else None
    pictures = pictures_to_identify(paths_of(paths), choice(View, view), together=observation)
    described = describe_files(pictures, _features(cache), progress)
    answers = identify(trained, pictures, described, fusion)
    _warn_of([problem for answer in answers for problem in answer.problems])
    return answers


def benchmark(
    source: Source,
    *,
    method: Annotated[
        Classifier | str | None, About("Default: linear, or retrieval with --fusion.")
    ] = None,
    folds: Annotated[
        Sequence[Folds | str] | None,
        About("May be repeated. Default: shuffled, and for a release box too."),
    ] = None,
    fusion: Fusing = None,
    view: Showing = View.CROP,
    seed: Seed = 0,
    confusion: Confusion = None,
    cache: CacheFolder = None,
    progress: Progress = no_progress,
) -> Benchmark:
    """Cross-validate a method by the Plant Seedlings paper's protocol."""
    from rig.species.benchmark import run_benchmark
    from rig.species.collection import read_collection

    method = choice(Classifier, method or (Classifier.RETRIEVAL if fusion else Classifier.LINEAR))
    if fusion and method is Classifier.LINEAR:
        raise BadInput("--fusion belongs to --method retrieval. Leave one of them out.")
    fusion = choice(Fusion, fusion or Fusion.CLASS_AWARE)
    kinds = [choice(Folds, kind) for kind in ([folds] if isinstance(folds, str) else folds or ())]
    matrix = output_file(confusion, ".png") if confusion else None
    pictures = read_collection(Path(source), choice(View, view))
    result = run_benchmark(
        pictures, kinds, method, fusion, _checked(seed), _features(cache), progress
    )
    return _shown(result, matrix)


def score(
    file: Annotated[
        File, About("Columns fold, true, predicted; or, with --release, file, species.")
    ],
    *,
    release: Annotated[
        File | None, About("Take labels and folds from this release.", metavar="DIR")
    ] = None,
    folds: Annotated[
        Folds | str | None, About("Which of the release's folds. Default: shuffled.")
    ] = None,
    seed: Seed = 0,
    confusion: Confusion = None,
) -> Score:
    """Score predictions as the Plant Seedlings paper does: weighted F1, with its interval."""
    from rig.species.predictions import read_predictions, read_predictions_for
    from rig.species.scoring import score

    matrix = output_file(confusion, ".png") if confusion else None
    if release:
        kind = choice(Folds, folds or Folds.SHUFFLED)
        predictions = read_predictions_for(Path(file), Path(release), kind)
    elif folds:
        raise BadInput("--folds chooses among a release's folds. Give --release too.")
    else:
        predictions = read_predictions(Path(file))
    return _shown(score(predictions, _checked(seed)), matrix)


def _checked(seed: int) -> int:
    if seed not in SEEDS:
        raise BadInput(f"The seed cannot be {seed}. Give a whole number from 0 to {SEEDS[-1]}.")
    return seed


def _features(folder: File | None) -> FeatureCache:
    from rig.species.cache import FeatureCache

    if not (folder := folder or os.environ.get("RIG_CACHE")):
        return FeatureCache()
    if Path(folder).is_file():
        raise BadInput(f"{folder} is a file. Name a folder for the cache.")
    return FeatureCache(Path(folder))


def _shown[Result: Score](result: Result, matrix: Path | None) -> Result:
    _warn_of(result.warnings)
    if matrix:
        from rig.species.confusion import save_confusion

        save_confusion(result, matrix)
    return result


def _warn_of(warnings: list[str]) -> None:
    for warning in warnings:
        warn(warning)
