"""This study's label sheets."""

from collections.abc import Sequence

from rig.labels.pages import Paper
from rig.labels.sheet import BoxLabel, labels_pdf
from rig.study.folder import Study
from rig.study.lookup import get_box
from rig.study.plan import all_boxes


def study_labels_pdf(study: Study, numbers: Sequence[int] | None, paper: Paper) -> bytes:
    """For every box, or for a reprint of `numbers`."""
    with study.read() as db:
        boxes = [get_box(db, number) for number in dict.fromkeys(numbers or all_boxes(db))]
    labels = [BoxLabel(box.number, box.species) for box in boxes]
    return labels_pdf(labels, study.identity.code, study.name, study.settings.box, paper)
