"""Why a box is not judged, and what would let it be. The plainest reasons need no photo opened."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import Session, select

from rig.protocol.aarhus import species_key
from rig.protocol.state import State
from rig.study.db.models import Capture
from rig.study.plans.changes import all_boxes


class Lack(NamedTuple):
    reason: str
    remedy: str


NO_PHOTO = Lack("No photo is accepted.", "Photograph a box once its plants are up.")
ONE_SPECIES = Lack(
    "There is no other species to compare with.", "Photograph boxes of a second species."
)
ONLY_BOX = Lack(
    "No other box of the same species has a photo.",
    "Photograph a second box of each species. A third shows which of two is wrong.",
)
FEW_PLANTS = Lack(
    "Too few plants stand alone and are large enough.",
    "Audit again after more photos, or mend the outlines under Plants.",
)
NO_LIKE_STAGE = Lack(
    "No other box of the same species shows plants of this size or age.",
    "Audit again when they have grown, or mark when the boxes emerged, so that ages are compared.",
)
KIN_SUSPECT = Lack(
    "The boxes of the same species to compare with are suspect.", "Correct them, and audit again."
)
TOO_ALIKE = Lack(
    "The plants fit another species about as well as their own.",
    "Check them by eye, or audit again when they have more leaves.",
)
UNLIKE_ALL = Lack(
    "The plants look like no other box, of their own species or another.",
    "Look at the photos. A treatment can do that, and so can seed that is not in the plan.",
)
DISPUTED = Lack(
    "Boxes disagree, and too few others say which label is wrong.",
    "Compare the pictures. A further box of these species would settle it.",
)


@dataclass(frozen=True)
class NotJudged:
    reason: str
    remedy: str
    boxes: list[int]


@dataclass(frozen=True)
class AuditNeeds:
    comparable: list[int]
    lacking: list[NotJudged]


def plain_lacks(db: Session) -> dict[int, Lack | None]:
    """Of every box. None for one that may be judged."""
    shot = set(db.exec(select(Capture.box).filter_by(state=State.ACCEPTED).distinct()))
    species = {number: species_key(box.species) for number, box in all_boxes(db).items()}
    boxes = Counter(name for number, name in species.items() if number in shot)

    def lack(box: int) -> Lack | None:
        if box not in shot:
            return NO_PHOTO
        return ONE_SPECIES if len(boxes) < 2 else ONLY_BOX if boxes[species[box]] < 2 else None

    return {box: lack(box) for box in species}


def needs_of(lacks: Mapping[int, Lack | None]) -> AuditNeeds:
    boxes = defaultdict(list)
    for box in sorted(lacks):
        boxes[lacks[box]].append(box)
    comparable = boxes.pop(None, [])
    in_order = sorted(filter(None, boxes), key=lambda lack: lack is NO_PHOTO)
    return AuditNeeds(comparable, [NotJudged(*lack, boxes[lack]) for lack in in_order])
