"""Corrections for a box that wore another's label."""

from collections.abc import Sequence
from datetime import date

from sqlmodel import col, select

from rig.base.errors import BadInput
from rig.base.text import count, name_boxes, name_photos
from rig.protocol.filing import FiledBy
from rig.study.corrections.history import Author, Correction, Entry, correcting
from rig.study.corrections.photos import move_photo
from rig.study.db.lookup import get_box
from rig.study.db.models import Box, Capture, Mislabel, Note
from rig.study.folder import StudyFolder
from rig.study.photos.mislabels import relabelling_needed, still_worn
from rig.study.schedule.days import Ahead, check_dates, check_day, study_days

# Each step's day, with what is recorded along with it.
STEPS = (("sown_on",), ("emerged_on",), ("started_on",), ("ended_on", "ending"))


def refile_box(
    study: StudyFolder,
    author: Author,
    box: int,
    to_box: int,
    first_day: date | None = None,
    last_day: date | None = None,
    *,
    both_ways: bool = False,
) -> Entry | None:
    """What is recorded of `box` on those days is of `to_box`, and so are photos yet to come in.

    With `both_ways`, the two wore each other's labels.
    """
    if box == to_box:
        raise BadInput(f"Both boxes are {box}. Name the box that the photos really show.")
    mislabel = Mislabel(
        said_at=study.clock.now(),
        box=box,
        true_box=to_box,
        both_ways=both_ways,
        first_day=first_day,
        last_day=last_day,
    )
    with correcting(study, author, "refile") as correction:
        db = correction.db
        for day in filter(None, (first_day, last_day)):
            check_day(day, study.today(), study_days(db, study.today()), Ahead.USUAL)
        boxes = {number: get_box(db, number) for number in (box, to_box)}
        filed = db.exec(select(Capture).where(col(Capture.box).in_(mislabel.moves)))
        moving = [capture for capture in filed if mislabel.covers(capture.session)]
        if not moving:
            raise BadInput(f"Box {box} has no photos between those dates. Check the dates.")
        mislabel.said_at = max(mislabel.said_at, *(capture.taken_at for capture in moving))
        correction.add(mislabel)
        for capture in moving:
            by_hand = capture.filed_by is FiledBy.PERSON
            place = {"box": mislabel.moves[capture.box or 0]} if by_hand else {}
            move_photo(correction, capture, **place)
        moved = [name_photos([capture.id for capture in moving])]
        moved += [count(notes, "note")] if (notes := _move_notes(correction, mislabel)) else []
        moved += ["the dates"] * _move_dates(correction, mislabel, boxes)
        way = f"between boxes {box} and {to_box}" if both_ways else f"from box {box} to {to_box}"
        correction.summary = f"Refiled {' and '.join(moved)} {way}."
        if mislabel in still_worn(db, study.today()):
            correction.advice.append(relabelling_needed(mislabel).message)
    return correction.entry


def mark_relabelled(study: StudyFolder, author: Author, numbers: Sequence[int]) -> Entry | None:
    """From now on these boxes wear their own labels."""
    with correcting(study, author, "relabel") as correction:
        named = {get_box(correction.db, number).number for number in numbers}
        done: set[int] = set()
        for each in still_worn(correction.db, study.today()):
            if named & {each.box, each.true_box}:
                correction.update(each, relabelled_at=max(study.clock.now(), each.said_at))
                done.update(each.moves.values())
        correction.summary = f"Replaced the labels of {name_boxes(done)}."
    return correction.entry


def _move_notes(correction: Correction, mislabel: Mislabel) -> int:
    """Notes on a photo follow it by themselves."""
    notes = correction.db.exec(select(Note).where(col(Note.box).in_(mislabel.moves)))
    moving = [note for note in notes if mislabel.covers(note.day)]
    for note in moving:
        correction.update(note, box=mislabel.moves[note.box or 0])
    return len(moving)


def _move_dates(correction: Correction, mislabel: Mislabel, boxes: dict[int, Box]) -> bool:
    """A step moves unless it meets another day of the same step, which only a person can weigh."""
    after = {number: Box(**box.model_dump()) for number, box in boxes.items()}
    clash = False
    for step in STEPS:
        days = {number: getattr(box, step[0]) for number, box in boxes.items()}
        leaving = [n for n in mislabel.moves if days[n] and mislabel.covers(days[n])]
        if any(days[(to := mislabel.moves[n])] and to not in leaving for n in leaving):
            clash |= len(set(days.values())) > 1
        elif leaving:
            for number, other in zip(boxes, reversed(boxes.values()), strict=True):
                after[number].sqlmodel_update(other.model_dump(include=set(step)))
    try:
        for box in after.values():
            check_dates(box)
    except BadInput:
        clash, after = True, boxes
    if clash:
        correction.advice.append(
            f"The dates of {name_boxes(boxes)} disagree, so some stayed. Check them."
        )
    made = len(correction.changes)
    for number, box in boxes.items():
        correction.update(box, **{n: getattr(after[number], n) for step in STEPS for n in step})
    return len(correction.changes) > made
