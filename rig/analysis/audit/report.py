"""The last audit, as it is kept under derived/. Reading it loads none of the models' libraries."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rig.analysis.audit.needs import NotJudged
from rig.analysis.measurements import measured_so_far
from rig.analysis.pipeline.inputs import BoxRevision
from rig.base.durable import write_durably
from rig.base.errors import BadInput, NotFound
from rig.base.report import Report
from rig.base.text import count, name_boxes
from rig.protocol.state import State
from rig.study.folder import StudyFolder
from rig.study.photos.captures import view_captures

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
    margin: float  # how many times as far it lies from the claimed species as from the suggested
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
            (f"{self.suggested}, which it looks like", self.nearest),
            (f"{self.claimed}, as it is recorded", self.typical),
        ]


@dataclass(frozen=True)
class AuditReport:
    made_at: datetime
    boxes: list[Suspect]  # the clearest first
    doubts: list[Suspect]  # it or another box is mislabelled, and the plants cannot say which
    strays: list[Suspect]
    unjudged: list[NotJudged]
    judged: list[int]
    photographed: int  # boxes
    crops: int
    unread: list[str]  # photos that were left out, and why

    @property
    def needs_attention(self) -> bool:
        return bool(self.boxes or self.doubts) or not self.judged

    @property
    def summary(self) -> str:
        doubts = f" In doubt: {name_boxes([s.box for s in self.doubts])}." * bool(self.doubts)
        if not self.judged:
            return f"No box could be judged.{doubts}"
        boxes = count(len(self.boxes), "suspect box", "suspect boxes")
        return (
            f"Judged {len(self.judged)} of {count(self.photographed, 'box', 'boxes')} with photos: "
            f"{boxes} and {count(len(self.strays), 'possible stray')}.{doubts}"
        )

    def report(self) -> Report:
        return Report(self.summary, attention=self.needs_attention)


@dataclass(frozen=True)
class KeptAudit:
    report: AuditReport
    revisions: dict[int, str]  # of each box's plants

    def out_of_date(self, now: Mapping[int, BoxRevision]) -> bool:
        return self.revisions != {box: revision.plants for box, revision in now.items()}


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


def overtaken(study: StudyFolder, suspect: Suspect) -> bool:
    """Whether a correction has touched it since. A second exchange would undo the first."""
    photos = view_captures(study, [shown.capture for shown in suspect.own])
    then = suspect.box, suspect.claimed, State.ACCEPTED
    if any((photo.box, photo.species, photo.state) != then for photo in photos):
        return True
    if suspect.plant is None:
        return False
    with suppress(BadInput):  # nothing can be measured, so its number means nothing
        rows = measured_so_far(study, [suspect.box]).plants
        sown = {(row.capture, row.plant, row.bbox) for row in rows if not row.mark}
        return any((shown.capture, shown.plant, shown.bbox) not in sown for shown in suspect.own)
    return True
