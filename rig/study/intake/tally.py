"""An import run to its end, and summed up for a person."""

from dataclasses import dataclass
from pathlib import Path

from rig.base.progress import Progress
from rig.base.text import count
from rig.protocol.problems import Problem
from rig.protocol.state import State
from rig.study.captures import CaptureView, list_captures
from rig.study.intake.importing import Import
from rig.study.review import review_queue


@dataclass(frozen=True)
class Tally:
    new: list[CaptureView]  # as they stand at the end, since a later file can supersede one
    known: list[tuple[Path, int]]  # each with the photo that it is
    skipped: list[tuple[Path, Problem]]
    doubtful: int  # of the new ones

    @property
    def summary(self) -> str:
        new, known, skipped = count(len(self.new), "photo"), len(self.known), len(self.skipped)
        doubts = f" {self.doubtful} did not pass the checks: see Review." * bool(self.doubtful)
        return f"{new} imported, {known} known, {skipped} skipped.{doubts}"

    @property
    def needs_attention(self) -> bool:
        return bool(self.skipped or self.doubtful)


def tally_import(job: Import, progress: Progress) -> Tally:
    new_ids, known, skipped = set(), [], []
    for done, result in enumerate(job.run(), start=1):
        if result.skipped:
            skipped.append((result.source, result.skipped))
        elif result.capture and result.duplicate:
            known.append((result.source, result.capture.id))
        elif result.capture:
            new_ids.add(result.capture.id)
        progress(min(done, len(job.photos)), len(job.photos))
    new = [capture for capture in list_captures(job.study) if capture.id in new_ids]
    waiting = {item.capture.id for item in review_queue(job.study)}
    doubtful = sum(capture.id in waiting or capture.state is State.REJECTED for capture in new)
    return Tally(new, known, skipped, doubtful)
