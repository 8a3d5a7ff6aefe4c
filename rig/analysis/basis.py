"""All that an audit takes from a study. The audit is out of date once this differs."""

from collections.abc import Iterable
from dataclasses import dataclass

from rig.analysis.snapshot import Snapshot
from rig.study.db.models import Box


@dataclass(frozen=True)
class BoxBasis:
    species: str
    photos: list[str]  # keys of their measurements, oldest first
    marks: list[tuple[int, int, int]]  # photo, x and y


Basis = dict[int, BoxBasis]


def basis_of(snapshot: Snapshot, boxes: Iterable[Box]) -> Basis:
    basis = {box.number: BoxBasis(box.species, [], []) for box in boxes}
    for series in snapshot.boxes:
        own = basis[series.box]
        for photo, job in zip(series.photos, series.jobs, strict=True):
            own.photos.append(job.key)
            own.marks.extend((photo.id, m.x, m.y) for m in snapshot.marks.get(photo.id, ()))
    return basis
