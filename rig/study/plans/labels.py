"""This study's label sheets."""

from collections.abc import Sequence

from rig.base.text import name_boxes
from rig.labels.lettering import can_print
from rig.labels.pages import Paper
from rig.labels.sheet import BoxLabel, labels_pdf
from rig.study.db.lookup import get_box
from rig.study.db.models import Box
from rig.study.folder import StudyFolder
from rig.study.plans.changes import all_boxes


def study_labels_pdf(study: StudyFolder, numbers: Sequence[int] | None, paper: Paper) -> bytes:
    """For every box, or for a reprint of `numbers`."""
    labels = [BoxLabel(box.number, _name_to_print(box)) for box in _boxes(study, numbers)]
    return labels_pdf(labels, study.identity.code, study.name, study.settings.box, paper)


def unprintable_names(study: StudyFolder, numbers: Sequence[int] | None = None) -> str:
    """What to tell a person whose labels will not carry the species as the plan spells it."""
    boxes = [box.number for box in _boxes(study, numbers) if not can_print(box.species)]
    if not boxes:
        return ""
    return (
        f"The labels' typeface lacks letters in the species of {name_boxes(boxes)}. A label then "
        "carries the Latin name or EPPO code, if the plan gives one, or else leaves them out."
    )


def _name_to_print(box: Box) -> str:
    names = (box.species, box.latin, box.eppo, box.danish)
    return next((name for name in names if name and can_print(name)), box.species)


def _boxes(study: StudyFolder, numbers: Sequence[int] | None) -> list[Box]:
    with study.read() as db:
        if not numbers:
            return list(all_boxes(db).values())
        return [get_box(db, number) for number in dict.fromkeys(numbers)]
