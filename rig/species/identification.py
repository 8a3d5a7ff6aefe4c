"""Training on a collection of files, and identifying files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rig.base.errors import BadInput
from rig.base.progress import Progress
from rig.base.text import count
from rig.species.cache import FeatureCache
from rig.species.choices import Classifier, Fusion, View
from rig.species.collection import Specimen, observations
from rig.species.features import Features, Unusable
from rig.species.model import Evidence, Model, RankedSpecies, Reference
from rig.species.model_file import save_model
from rig.species.names import some_of

Described = Sequence[Features | Unusable]


@dataclass(frozen=True)
class Identified:
    path: str  # of the first picture
    paths: list[str]
    observation: str
    ranking: list[RankedSpecies]
    nearest: list[Evidence]
    problems: list[str]


@dataclass(frozen=True)
class Trained:
    model: Path
    method: Classifier
    species: list[str]
    images: int
    words: dict[View, dict[str, int]]  # in the vocabulary of each kind of descriptor
    warnings: list[str]


def train_model(
    pictures: list[Specimen],
    out: Path,
    method: Classifier,
    seed: int,
    cache: FeatureCache,
    progress: Progress,
) -> Trained:
    described = describe_files(pictures, cache, progress)
    references = list(references_of(pictures, described).values())
    model = Model.train(references, method, seed, partial(progress, doing="Training"))
    save_model(model, out)
    words = {
        view: {kind: len(idf) for kind, idf in part.encoder.idf.items()}
        for view, part in model.views.items()
    }
    warnings = unusable_notes(pictures, described)
    return Trained(out, method, list(model.species), len(references), words, warnings)


def describe_files(pictures: list[Specimen], cache: FeatureCache, progress: Progress) -> Described:
    describing = partial(progress, doing="Describing")
    return cache.each(lambda p: cache.of_file(p.path, p.view), pictures, describing)


def references_of(pictures: list[Specimen], described: Described) -> dict[int, Reference]:
    """The usable pictures, by their positions."""
    references = {
        index: Reference(picture.name, picture.species, found)
        for index, (picture, found) in enumerate(zip(pictures, described, strict=True))
        if isinstance(found, Features)
    }
    if len({reference.species for reference in references.values()}) < 2:
        reasons = unusable_notes(pictures, described)
        raise BadInput("\n".join(["Fewer than two species have a usable picture.", *reasons]))
    return references


def unusable_notes(pictures: list[Specimen], described: Described) -> list[str]:
    names, usable = defaultdict(list), set()
    for picture, found in zip(pictures, described, strict=True):
        if isinstance(found, Unusable):
            names[str(found)].append(picture.name)
        else:
            usable.add(picture.species)
    notes = [
        f"{count(len(files), 'picture')} cannot be used ({some_of(files)}). {why}"
        for why, files in names.items()
    ]
    if lost := sorted({picture.species for picture in pictures} - usable):
        notes.append(f"No usable picture is left of {some_of(lost)}.")
    return notes


def identify(
    model: Model, pictures: list[Specimen], described: Described, fusion: Fusion | None
) -> list[Identified]:
    """One answer for each observation. A `fusion` asks for retrieval, which every model can do."""
    if fusion:
        model = replace(model, method=Classifier.RETRIEVAL)
    groups = observations(pictures)
    usable = [[f for i in group if isinstance(f := described[i], Features)] for group in groups]
    return [
        Identified(
            path=str(pictures[group[0]].path),
            paths=[str(pictures[index].path) for index in group],
            observation=pictures[group[0]].observation,
            ranking=model.rank(looks, fusion or Fusion.CLASS_AWARE),
            nearest=model.evidence(looks),
            problems=[
                f"{pictures[index].path}: {why}"
                for index in group
                if (why := _problem(model, described[index]))
            ],
        )
        for group, looks in zip(groups, model.look(usable), strict=True)
    ]


def _problem(model: Model, found: Features | Unusable) -> str:
    if isinstance(found, Unusable):
        return str(found)
    if found.view in model.views:
        return ""
    return f'The model knows no "{found.view}" view. Give --view, one of: {", ".join(model.views)}.'
