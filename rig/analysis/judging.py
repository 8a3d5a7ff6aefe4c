"""Measurements that wait in Review, and a person's word on them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from rig.analysis.dismissing import accepted_box
from rig.analysis.measurements import boxes_so_far, masked_boxes
from rig.analysis.pipeline.inputs import cache_of, read_snapshot
from rig.analysis.plants.rows import Failure
from rig.base.errors import BadInput
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.lookup import get_captures
from rig.study.folder import StudyFolder
from rig.study.photos.captures import view_captures
from rig.study.photos.review import ReviewItem, ReviewReason


def withheld_so_far(study: StudyFolder) -> list[Failure]:
    with suppress(BadInput):  # a method that cannot be used has measured nothing
        if cache_of(study).editions():
            return [each for box in boxes_so_far(read_snapshot(study)) for each in box.withheld]
    return []


def review_items(study: StudyFolder, withheld: Iterable[Failure]) -> list[ReviewItem]:
    """The doubt is shown as the first of the photo's problems."""
    doubts = {each.capture: each.problem for each in withheld if each.waits}
    return [
        ReviewItem(ReviewReason.MEASUREMENTS, replace(c, problems=[doubts[c.id], *c.problems]))
        for c in view_captures(study, list(doubts))
    ]


def judge_measurements(
    study: StudyFolder, author: Author, ids: Sequence[int], *, trusted: bool
) -> Entry | None:
    """The area is kept with the word, which lapses if another method or scale changes it much."""
    if not ids:
        raise BadInput("No photo was named. Pick at least one.")
    with study.read() as db:
        boxes = {accepted_box(db, each) for each in ids}
    measured = masked_boxes(study, read_snapshot(study, boxes), set(ids))
    areas = {photo.capture.id: photo.totals.area_mm2 for box in measured for photo in box.photos}
    if failed := set(ids) - areas.keys():
        raise BadInput(
            f"Photo {min(failed)} could not be measured. Exclude it, or verify the study."
        )
    with correcting(study, author, "trust" if trusted else "distrust") as correction:
        for capture in get_captures(correction.db, ids):
            correction.update(capture, trusted=trusted, judged_mm2=areas[capture.id])
        found = "right" if trusted else "wrong, and left them out"
        correction.summary = f"Found the measurements of {correction.photos} {found}."
    return correction.entry
