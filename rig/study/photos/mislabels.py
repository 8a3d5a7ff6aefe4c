"""Which box a label stands for, once people have said that it was on the wrong one."""

from collections.abc import Iterable, Sequence
from datetime import date

from sqlmodel import Session, col, select

from rig.base.text import name_boxes
from rig.protocol.problems import Problem, unfiles, warns
from rig.study.db.models import Box, Capture, Mislabel

WRONG_LABEL = "wrong_label"


def all_mislabels(db: Session) -> Sequence[Mislabel]:
    """Oldest first. Each speaks of the boxes as the earlier ones left them."""
    return db.exec(select(Mislabel).order_by(col(Mislabel.id))).all()


def box_behind_label(db: Session, capture: Capture, mislabels: Iterable[Mislabel]) -> int | Problem:
    """The same whether the photo came in before or after they were said."""
    box = capture.label_box
    assert box is not None
    for each in mislabels:
        if box in each.moves and each.covers(capture.session):
            if capture.taken_at <= each.said_at:
                box = each.moves[box]
            elif each.relabelled_at is None or capture.taken_at <= each.relabelled_at:
                return unfiles(
                    WRONG_LABEL,
                    f"Label {box} was found on box {each.moves[box]}, and nobody had said that it "
                    "was replaced. Give this box's true number, and replace the label.",
                )
    if db.get(Box, box) is None:
        return unfiles(WRONG_LABEL, f"Box {box} has left the plan. Give this box's number.")
    return box


def still_worn(db: Session, today: date) -> list[Mislabel]:
    return [
        each
        for each in all_mislabels(db)
        if each.relabelled_at is None and today <= (each.last_day or date.max)
    ]


def relabelling_needed(mislabel: Mislabel) -> Problem:
    return warns(
        "relabel",
        f"Put new labels on {name_boxes(mislabel.moves.values())}, and then record that they are "
        f"replaced. Until then, a photo labelled {' or '.join(map(str, mislabel.moves))} waits in "
        "Review.",
    )
