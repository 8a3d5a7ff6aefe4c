"""Commands that identify species, and score anyone's predictions. None needs a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.base.errors import BadInput
from rig.cli.app import app
from rig.cli.arguments import check_output
from rig.cli.output import finish, progress_bar, table, warn
from rig.species.choices import Classifier, Folds, Fusion, View

if TYPE_CHECKING:
    from rig.species.collection import Specimen
    from rig.species.identification import Described
    from rig.species.scoring import Score

PANEL = "Species"
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds every random choice.")]
Confusion = Annotated[
    Path | None, typer.Option(metavar="OUT.png", help="Draw the confusion matrix.")
]
Collection = Annotated[
    Path,
    typer.Argument(
        metavar="DIR",
        help="Folders of species, a release, or a table of file, species, observation, view.",
    ),
]
MethodOption = Annotated[
    Classifier, typer.Option(case_sensitive=False, help="How to rank species.")
]
ViewOption = Annotated[
    View, typer.Option(case_sensitive=False, help="What the pictures show, unless a table says.")
]
FusionOption = Annotated[
    Fusion | None,
    typer.Option(case_sensitive=False, help="How retrieval merges lists. Default: class-aware."),
]
Cache = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="RIG_CACHE",
        file_okay=False,
        help="Where to keep features. Default: your cache folder.",
    ),
]
SHOWN_SPECIES = 3


@app.command(rich_help_panel=PANEL)
def train(
    source: Collection,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: MethodOption = Classifier.LINEAR,
    view: ViewOption = View.CROP,
    seed: Seed = 0,
    cache: Cache = None,
) -> None:
    """Learn species from labelled pictures."""
    from rig.species.collection import read_collection
    from rig.species.identification import references_of, unusable_notes
    from rig.species.model import Model
    from rig.species.model_file import check_model_path, save_model

    check_model_path(out)
    pictures = read_collection(source, view)
    described = _describe(pictures, cache)
    references = list(references_of(pictures, described).values())
    warnings = _warn(unusable_notes(pictures, described))
    with progress_bar("Training") as advance:
        model = Model.train(references, method, seed, advance)
    save_model(model, out)
    words = {
        seen: {kind: len(idf) for kind, idf in part.encoder.idf.items()}
        for seen, part in model.views.items()
    }
    facts = {"species": model.species, "images": len(references), "words": words}
    finish(
        {"model": str(out), "method": method, **facts, "warnings": warnings},
        f"Learnt {len(model.species)} species from {len(references)} pictures, into {out}.",
    )


@app.command(rich_help_panel=PANEL)
def identify(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Pictures, folders, or a table of file, observation, view."
        ),
    ],
    model: Annotated[Path, typer.Option("--model", metavar="MODEL", help="From `rig train`.")],
    observation: Annotated[
        bool, typer.Option("--observation", help="All show one plant or box: give one answer.")
    ] = False,
    fusion: FusionOption = None,
    view: ViewOption = View.CROP,
    cache: Cache = None,
) -> None:
    """Rank the species for each picture, with the nearest reference pictures as evidence."""
    from dataclasses import replace

    from rig.species import identification
    from rig.species.model_file import load_model

    trained, pictures = load_model(model), _pictures_to_identify(paths, view)
    if fusion:  # every model holds its reference pictures' histograms
        trained = replace(trained, method=Classifier.RETRIEVAL)
    if observation:
        pictures = [replace(picture, observation="all") for picture in pictures]
    described = _describe(pictures, cache)
    answers = identification.identify(trained, pictures, described, fusion or Fusion.CLASS_AWARE)
    problems = _warn([problem for answer in answers for problem in answer.problems])
    rows = [
        (
            answer.observation or answer.path,
            ", ".join(f"{c.species} {c.score:.2f}" for c in answer.ranking[:SHOWN_SPECIES]) or None,
            ", ".join(found.file for found in answer.nearest[:SHOWN_SPECIES]) or None,
        )
        for answer in answers
    ]
    text = table(("Picture", "Species", "Nearest references"), rows)
    finish(answers, text, attention=bool(problems))


@app.command(rich_help_panel=PANEL)
def benchmark(
    source: Collection,
    method: Annotated[
        Classifier | None,
        typer.Option(case_sensitive=False, help="Default: linear, or retrieval with --fusion."),
    ] = None,
    folds: Annotated[
        list[Folds] | None,
        typer.Option(help="May be repeated. Default: shuffled, and for a release box too."),
    ] = None,
    fusion: FusionOption = None,
    view: ViewOption = View.CROP,
    seed: Seed = 0,
    confusion: Confusion = None,
    cache: Cache = None,
) -> None:
    """Cross-validate a method by the Plant Seedlings paper's protocol."""
    from rig.species.benchmark import cross_validate, plan_folds
    from rig.species.collection import read_collection
    from rig.species.identification import unusable_notes

    if fusion and method is Classifier.LINEAR:
        raise BadInput("--fusion belongs to --method retrieval. Leave one of them out.")
    method = method or (Classifier.RETRIEVAL if fusion else Classifier.LINEAR)
    check_output(confusion, ".png")
    pictures = read_collection(source, view)
    plans, warnings = plan_folds(pictures, folds or (), seed)
    described, results = _describe(pictures, cache), {}
    warnings += unusable_notes(pictures, described)
    for kind, plan in plans.items():
        with progress_bar(f"Testing {kind} folds") as advance:
            results[kind.value] = cross_validate(
                pictures, described, plan, method, fusion or Fusion.CLASS_AWARE, seed, advance
            )
        warnings += [f"{kind.capitalize()} folds: {text}" for text in results[kind].warnings]
    first = next(iter(results.values()))
    _draw(first, confusion)
    finish(
        vars(first) | {"method": method, "by_folds": results, "warnings": _warn(warnings)},
        f"{_report(results)}\n\nMean inverse rank, as in LifeCLEF: {first.inverse_rank:.4f}",
    )


@app.command(rich_help_panel=PANEL)
def score(
    file: Annotated[
        Path,
        typer.Argument(help="Columns fold, true, predicted; or, with --release, file, species."),
    ],
    release: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take labels and folds from this release.")
    ] = None,
    folds: Annotated[
        Folds | None, typer.Option(help="Which of the release's folds. Default: shuffled.")
    ] = None,
    seed: Seed = 0,
    confusion: Confusion = None,
) -> None:
    """Score predictions as the Plant Seedlings paper does: weighted F1, with its interval."""
    from rig.species import scoring
    from rig.species.predictions import read_predictions, read_predictions_for

    check_output(confusion, ".png")
    if release:
        predictions = read_predictions_for(file, release, folds or Folds.SHUFFLED)
    elif folds:
        raise BadInput("--folds chooses among a release's folds. Give --release too.")
    else:
        predictions = read_predictions(file)
    result = scoring.score(predictions, seed)
    _draw(result, confusion)
    _warn(result.warnings)
    finish(result, _report({"": result}))


def _pictures_to_identify(paths: list[Path], view: View) -> list[Specimen]:
    from rig.species import collection
    from rig.vision.files.sources import PICTURE_SUFFIXES, find_files

    if len(paths) == 1 and paths[0].suffix.lower() in collection.TABLE_SUFFIXES:
        pictures = collection.read_picture_table(paths[0], view, ("file",))
    else:
        files = find_files(paths, PICTURE_SUFFIXES)
        pictures = [collection.Specimen(file, str(file), view) for file in files]
    collection.check_count(pictures)
    return pictures


def _describe(pictures: list[Specimen], cache: Path | None) -> Described:
    from rig.species.cache import FeatureCache
    from rig.species.identification import describe_files

    with progress_bar("Describing") as advance:
        return describe_files(pictures, FeatureCache(cache) if cache else FeatureCache(), advance)


def _warn(warnings: list[str]) -> list[str]:
    for warning in warnings:
        warn(warning)
    return warnings


def _draw(result: Score, path: Path | None) -> None:
    if path:
        from rig.species.confusion import save_confusion

        save_confusion(result, path)


def _report(results: Mapping[str, Score]) -> str:
    """Per-class figures of the first result, then the results side by side."""
    from rig.species.scoring import NO_ANSWER

    classes = [
        (c.species, f"{c.precision:.3f}", f"{c.recall:.3f}", f"{c.f1:.3f}", c.support)
        for c in next(iter(results.values())).classes
        if c.species != NO_ANSWER
    ]
    totals = [
        (
            f"{len(result.folds)} {name}".strip(),
            f"{result.f1:.4f}",
            f"{result.ci_low:.4f} to {result.ci_high:.4f}",
            " ".join(f"{fold:.3f}" for fold in result.folds),
        )
        for name, result in results.items()
    ]
    return "\n\n".join(
        [
            table(("Species", "Precision", "Recall", "F1", "Images"), classes),
            table(("Folds", "Weighted F1", "95 % interval", "Each fold"), totals),
        ]
    )
