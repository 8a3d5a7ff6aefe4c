"""What an import would do, from the files' names and headers alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from rig.base.report import FileOutcome, Report
from rig.base.text import count, name_boxes, showable
from rig.protocol.days import session_day
from rig.study.db.models import DatedBy
from rig.study.folder import StudyFolder
from rig.study.intake.archive import Archive, Description
from rig.study.intake.candidates import Candidate

DATED_BY = {DatedBy.NAME: "its name", DatedBy.PERSON: "your word", DatedBy.COMPUTER: "a station"}


@dataclass(frozen=True)
class Foreseen:
    file: Path
    box: int | None = None  # None: its label will tell
    taken_at: datetime | None = None  # local
    dated_by: DatedBy | None = None
    skipped: str | None = None

    def in_words(self) -> str:
        if not (self.taken_at and self.dated_by):
            return f"Will be skipped. {self.skipped}"
        box = f"Box {self.box}" if self.box else "Box by its label"
        return f"{box}, {self.taken_at:%Y-%m-%d %H:%M} by {DATED_BY.get(self.dated_by, 'EXIF')}"


class Forecast(list[Foreseen]):
    def __init__(self, files: Sequence[Foreseen], days: int, new_boxes: Sequence[int]) -> None:
        super().__init__(files)
        self._days, self._new_boxes = days, new_boxes

    def report(self, below: Path | None = None) -> Report:
        skipped = sum(bool(each.skipped) for each in self)
        summary = (
            f"{count(len(self) - skipped, 'photo')} of {count(self._days, 'day')} would be checked "
            f"and taken in, and {skipped} skipped. Nothing was changed."
        )
        if self._new_boxes:
            summary += f" The plan would gain {name_boxes(self._new_boxes)}."
        files = (
            FileOutcome(showable(str(each.file).removeprefix(f"{below}/")), each.in_words(), None)
            for each in self
        )
        return Report(summary, attention=bool(skipped), files=tuple(files))


def foresee(study: StudyFolder, paths: Sequence[Path], said: Description) -> Forecast:
    archive, days = Archive(study, paths, said), study.settings.study
    files = [
        _dated(each, days.zone)
        if isinstance(each, Candidate)
        else Foreseen(each[0], skipped=each[1].message)
        for each in archive.examine()
    ]
    sessions = {session_day(each.taken_at, days) for each in files if each.taken_at}
    return Forecast(files, len(sessions), [box.number for box in archive.new_boxes])


def _dated(candidate: Candidate, zone: ZoneInfo) -> Foreseen:
    arrival = candidate.arrival
    return Foreseen(
        candidate.source, candidate.box, arrival.taken_at.astimezone(zone), arrival.dated_by
    )
