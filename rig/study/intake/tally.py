"""An import run to its end, and summed up for a person."""

from dataclasses import dataclass, replace

from rig.base.progress import Progress
from rig.base.text import count
from rig.protocol.state import State
from rig.study.intake.importing import Import, Imported
from rig.study.photos.captures import CaptureView, list_captures
from rig.study.photos.review import review_queue


@dataclass(frozen=True)
class Tally:
    files: list[Imported]  # each photo as it stands now, since a later file can supersede it
    doubtful: int  # of the new ones

    @property
    def new(self) -> list[CaptureView]:
        return [file.capture for file in self.files if file.capture and not file.duplicate]

    @property
    def summary(self) -> str:
        known = sum(file.duplicate for file in self.files)
        skipped = sum(bool(file.skipped) for file in self.files)
        doubts = f" {self.doubtful} did not pass the checks: see Review." * bool(self.doubtful)
        return (
            f"{count(len(self.new), 'photo')} imported, {known} known, {skipped} skipped.{doubts}"
        )

    @property
    def needs_attention(self) -> bool:
        return bool(self.doubtful) or any(file.skipped for file in self.files)


def tally_import(job: Import, progress: Progress) -> Tally:
    files = []
    for file in job.run():
        files.append(file)
        progress(min(len(files), len(job.photos)), len(job.photos))
    now = {capture.id: capture for capture in list_captures(job.study)}
    files = [replace(file, capture=file.capture and now[file.capture.id]) for file in files]
    waiting = {item.capture.id for item in review_queue(job.study)}
    new = Tally(files, 0).new
    return Tally(files, sum(photo.id in waiting or photo.state is State.REJECTED for photo in new))
