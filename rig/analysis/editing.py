"""A person's edit of a photo's plants, as a correction.

It works on what the cache holds, and decodes no photo, so it needs no child process.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count

from rig.analysis.dismissing import accepted_box
from rig.analysis.pipeline.inputs import cache_of, take_snapshot
from rig.analysis.pipeline.run import followed_until
from rig.analysis.pipeline.worker import Worker
from rig.analysis.plants.drawn import NO_PLANT, Drawn, MaskOrigin
from rig.analysis.plants.gestures import Gesture, Tool
from rig.analysis.plants.redrawing import Sketch
from rig.analysis.plants.spots import heart_of
from rig.base.errors import BadInput
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.models import OutlineEdit
from rig.study.folder import StudyFolder
from rig.vision.plants.types import Plant

Sightings = Mapping[int, tuple[int, Plant]]  # by number: the last photo of a plant, and its shape


def edit_plants(study: StudyFolder, author: Author, capture: int, gesture: Gesture) -> Entry | None:
    with study.read() as db:
        (series,) = take_snapshot(study, db, [accepted_box(db, capture)]).boxes
    ids = [photo.id for photo in series.photos]
    position = ids.index(capture)
    tracked = followed_until(study, series, capture, ids[: position + 1])
    if position not in tracked.shapes:
        raise BadInput(f"Photo {capture} is not measured yet. Wait until it is measured.")
    look = Worker(study.root, cache_of(study)).look(series.jobs[position])
    used = {seen.identity.number for day in tracked.days for seen in day.plants}
    used |= {each.number for edits in series.edits.values() for edit in edits for each in edit}
    spare = count(max(used, default=0) + 1)
    sketch = Sketch(tracked.days[position], tracked.shapes[position], look, spare)
    earlier = {
        seen.identity.number: (photo.id, shape)
        for index, photo in enumerate(series.photos[:position])
        if index in tracked.shapes
        for seen, shape in zip(
            tracked.days[index].plants, tracked.shapes[index].found.plants, strict=True
        )
    }
    outcome, origin = sketch.after(gesture), MaskOrigin.EDITED
    if gesture.tool is Tool.NUMBER and gesture.number not in earlier:
        raise BadInput("No earlier photo of the box shows that number. Look at the last one.")
    if gesture.tool is Tool.CONFIRM:
        if sketch.identities[gesture.plant or 0].origin is not MaskOrigin.MACHINE:
            return None
        origin = MaskOrigin.CONFIRMED
    drawn = [
        replace(each, unnamed=not each.follows)
        for each in as_drawn(outcome.plants, outcome.cleared, origin, earlier)
    ]
    with correcting(study, author, "outline") as correction:
        correction.add(as_row(capture, drawn))
        correction.summary = outcome.summary.format(f"photo {capture}")
    return correction.entry


def as_drawn(
    plants: Mapping[int, Plant], cleared: Plant | None, origin: MaskOrigin, earlier: Sightings
) -> list[Drawn]:
    drawn = [Drawn.of(cleared, origin, NO_PLANT)] if cleared else []
    for number, shape in plants.items():
        each = Drawn.of(shape, origin, number)
        if number in earlier:
            capture, then = earlier[number]
            each = replace(each, follows=(capture, *heart_of(then)))
        drawn.append(each)
    return drawn


def as_row(capture: int, drawn: Sequence[Drawn]) -> OutlineEdit:
    return OutlineEdit(capture_id=capture, outlines=[asdict(each) for each in drawn])
