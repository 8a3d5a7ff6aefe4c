"""Segmenting many files, in child processes, so that one that crashes a decoder harms no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rig.base.child import Child, ChildLost
from rig.base.cores import share_out
from rig.base.durable import write_durably
from rig.base.errors import BadInput, RigError
from rig.protocol.problems import Problem
from rig.protocol.settings import Settings
from rig.vision.files.sources import read_source
from rig.vision.plants.method import Method
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import VERSION, Traits

if TYPE_CHECKING:
    from rig.vision.plants.mask_maker import MaskMaker

DEADLINE_S = 300.0
MASK_ENDINGS = ("_mask", "-mask", "-plants", "")


@dataclass(frozen=True)
class MaskOrder:
    photo: Path
    mask: Path | None
    posterior: Path | None
    true_mask: Path | None


@dataclass(frozen=True)
class Segmented:
    path: Path
    method: Method
    version: int = VERSION
    mask: Path | None = None
    posterior: Path | None = None
    plants: list[Traits] = field(default_factory=list)
    green_cover: float | None = None
    iou: float | None = None  # this and `f1` are against the user's own mask
    f1: float | None = None
    error: str | None = None
    problems: list[Problem] = field(default_factory=list)  # it is grey, nearly black or bare


def plan_jobs(
    photos: Sequence[Path], out: Path | None, *, posterior: bool, true_masks: Sequence[Path] = ()
) -> list[MaskOrder]:
    """Refuses, before any work, outputs that would replace an input or each other."""
    if posterior and not out:
        raise BadInput("The posterior is written as a picture. Give --out a folder for it.")
    if out and out.exists() and not out.is_dir():
        raise BadInput(f"{out} is a file. Give --out a folder.")
    truth = _match_masks(photos, true_masks)
    used_as_masks = {mask.resolve() for mask in truth.values()}
    distinct = {photo.resolve(): photo for photo in photos}
    jobs = [
        MaskOrder(
            photo,
            out and out / f"{photo.stem}.png",
            out / f"{photo.stem}-posterior.png" if out and posterior else None,
            truth.get(photo),
        )
        for real, photo in distinct.items()
        if real not in used_as_masks
    ]
    inputs = {_identity(path) for path in (*photos, *true_masks)}
    writers: dict[str, Path] = {}
    for job in jobs:
        for path in filter(None, (job.mask, job.posterior)):
            if path.exists() and _identity(path) in inputs:
                raise BadInput(f"{path} is an input and would be overwritten. Use another --out.")
            # Memory cards and many shared drives do not tell capitals from small letters.
            if (other := writers.setdefault(path.name.casefold(), job.photo)) != job.photo:
                raise BadInput(
                    f"{other} and {job.photo} would both be written to {path}. "
                    "Rename one, or segment each folder with its own --out."
                )
    return jobs


def run_jobs(
    jobs: Sequence[MaskOrder], settings: Settings, segmenter: Segmenter
) -> Iterator[Segmented]:
    def new_child() -> Child[MaskMaker]:
        factory = "rig.vision.plants.mask_maker:MaskMaker"
        return Child(factory, settings, segmenter)

    def run(child: Child[MaskMaker], job: MaskOrder) -> Segmented:
        try:
            photo, true = (
                read_source(job.photo),
                read_source(job.true_mask) if job.true_mask else None,
            )
            found, png, score, problem = child.within(DEADLINE_S).segment(photo, true)
            files = {job.mask: png} if job.mask else {}
            if job.posterior:
                files[job.posterior] = child.within(DEADLINE_S).posterior_png(photo)
        except ChildLost, MemoryError:
            return Segmented(
                job.photo,
                segmenter.method,
                error="The decoder failed on this photo. Save it again.",
            )
        except RigError as error:
            return Segmented(job.photo, segmenter.method, error=str(error))
        for path, data in files.items():
            write_durably(path, data)
        return Segmented(
            job.photo,
            segmenter.method,
            mask=job.mask,
            posterior=job.posterior,
            plants=list(map(Traits.of, found.plants)),
            green_cover=found.green_cover,
            iou=score.iou if score else None,
            f1=score.f1 if score else None,
            problems=[problem] if problem else [],
        )

    return share_out(new_child, run, jobs)


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name, link and spelling of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _match_masks(photos: Sequence[Path], masks: Sequence[Path]) -> dict[Path, Path]:
    by_stem: dict[str, list[Path]] = {}
    for mask in masks:
        by_stem.setdefault(mask.stem, []).append(mask)
    among_masks = {_identity(mask) for mask in masks}
    matched = {}
    for photo in photos:
        # With photos and masks in one folder, only the ending tells which is which.
        named = [
            mask
            for ending in MASK_ENDINGS
            for mask in by_stem.get(photo.stem + ending, ())
            if ending or _identity(photo) not in among_masks
        ]
        if len(named) > 1:
            raise BadInput(f"{named[0]} and {named[1]} are both masks of {photo}. Move one away.")
        if named:
            matched[photo] = named[0]
    if masks and not matched:
        raise BadInput(
            "No mask is named after a photo. Name each like its photo, "
            f"such as {photos[0].stem}.png or {photos[0].stem}_mask.png."
        )
    return matched
