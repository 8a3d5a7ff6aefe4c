"""Commands that identify species, and score anyone's predictions. None needs a study."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rig import api
from rig.base.report import Report
from rig.cli.building import CommandGroup
from rig.cli.output import table

if TYPE_CHECKING:
    from rig.api.species import Benchmark, Identified, Score, Trained

SHOWN_SPECIES = 3

group = CommandGroup("Species")


@group.shows(api.train)
def train(done: Trained) -> str:
    return f"Learnt {len(done.species)} species from {done.images} pictures, into {done.model}."


@group.shows(api.identify)
def identify(answers: list[Identified]) -> Report:
    rows = [
        (
            answer.observation or answer.path,
            ", ".join(f"{c.species} {c.score:.2f}" for c in answer.ranking[:SHOWN_SPECIES]) or None,
            ", ".join(found.file for found in answer.nearest[:SHOWN_SPECIES]) or None,
        )
        for answer in answers
    ]
    text = table(("Picture", "Species", "Nearest references"), rows)
    return Report(text, attention=any(answer.problems for answer in answers))


@group.shows(api.benchmark)
def benchmark(done: Benchmark) -> str:
    return f"{_report(done.by_folds)}\n\nMean inverse rank, as in LifeCLEF: {done.inverse_rank:.4f}"


@group.shows(api.score)
def score(result: Score) -> str:
    return _report({"": result})


def _report(results: Mapping[str, Score]) -> str:
    """Per-class figures of the first result, then the results side by side."""
    classes = [
        (c.species, f"{c.precision:.3f}", f"{c.recall:.3f}", f"{c.f1:.3f}", c.support)
        for c in next(iter(results.values())).species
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
