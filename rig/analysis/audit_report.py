"""The last audit, as it is kept under derived/. Reading it loads none of the models' libraries."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rig.analysis.basis import Basis
from rig.base.durable import write_durably
from rig.base.errors import NotFound
from rig.base.text import count
from rig.study.folder import StudyFolder

FOLDER = "audit"
REPORT_FILE = f"{FOLDER}/report.json"
PICTURE_FOLDER = f"{FOLDER}/pictures"


@dataclass(frozen=True)
class Shown:
    """One plant in one photo."""

    picture: str  # names its pixels and mask
    capture: int
    box: int
    day: date
    plant: int
    bbox: tuple[int, int, int, int]


@dataclass(frozen=True)
class Suspect:
    box: int
    plant: int | None  # None for a whole box
    claimed: str
    suggested: str
    margin: float  # 0 is a tie, and about 2 is certain
    crops: int
    agreeing: int
    exchange_with: int | None  # a suspect that looks like this one's species, and the reverse
    own: list[Shown]
    typical: list[Shown]  # of the claimed species, from other boxes
    nearest: list[Shown]  # of the suggested species

    @property
    def name(self) -> str:
        return f"Box {self.box}" if self.plant is None else f"Plant {self.plant} of box {self.box}"

    @property
    def groups(self) -> list[tuple[str, list[Shown]]]:
        """The pictures to compare, each group with its caption."""
        return [
            (self.name, self.own),
            (f"Looks like {self.suggested}", self.nearest),
            (f"Recorded as {self.claimed}", self.typical),
        ]


@dataclass(frozen=True)
class NotJudged:
    reason: str
    boxes: list[int]


@dataclass(frozen=True)
class AuditReport:
    made_at: datetime
    boxes: list[Suspect]  # the clearest first
    strays: list[Suspect]
    unjudged: list[NotJudged]
    judged: list[int]
    crops: int
    unread: list[str]  # photos that were left out, and why

    @property
    def needs_attention(self) -> bool:
        return bool(self.boxes) or not self.judged

    @property
    def summary(self) -> str:
        if not self.judged:
            return "No box could be judged."
        boxes = count(len(self.boxes), "suspect box", "suspect boxes")
        return (
            f"Judged {count(len(self.judged), 'box', 'boxes')} by {count(self.crops, 'crop')}: "
            f"{boxes} and {count(len(self.strays), 'possible stray')}."
        )


@dataclass(frozen=True)
class KeptAudit:
    report: AuditReport
    basis: Basis

    def overtaken(self, suspect: Suspect, now: Basis) -> bool:
        """Whether a correction has touched it since. A second exchange would undo the first."""
        before, box = self.basis[suspect.box], now.get(suspect.box)
        if box is None or box.species != before.species:
            return True
        if box.photos[: len(before.photos)] != before.photos:
            return True
        if suspect.plant is None:
            return False
        return any(_covers(shown, *mark) for shown in suspect.own for mark in box.marks)


_KEPT = TypeAdapter(KeptAudit)


def keep_audit(study: StudyFolder, kept: KeptAudit) -> None:
    write_durably(study.derived / REPORT_FILE, _KEPT.dump_json(kept))


def last_audit(study: StudyFolder) -> KeptAudit | None:
    with suppress(OSError, ValidationError):
        return _KEPT.validate_json((study.derived / REPORT_FILE).read_bytes())
    return None


def picture_path(study: StudyFolder, picture: str) -> Path:
    return study.derived / PICTURE_FOLDER / f"{picture}.jpg"


def find_picture(study: StudyFolder, picture: str) -> Path:
    if re.fullmatch("[0-9a-f]{32}", picture) and (path := picture_path(study, picture)).is_file():
        return path
    raise NotFound("The audit has no such picture. Run it again.")


def _covers(shown: Shown, capture: int, x: int, y: int) -> bool:
    left, top, width, height = shown.bbox
    return capture == shown.capture and left <= x < left + width and top <= y < top + height
