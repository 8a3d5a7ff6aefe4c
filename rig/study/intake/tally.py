"""An import run to its end, and summed up for a person."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rig.base.progress import Progress
from rig.base.report import FileOutcome, Report
from rig.base.text import count, showable
from rig.protocol.state import State
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.intake.archive import Description
from rig.study.intake.importing import Import, Imported
from rig.study.photos.captures import CaptureView, list_captures
from rig.study.photos.review import review_queue


class Tally(list[CaptureView]):
    """The new photos. `files` says what became of every file."""

    def __init__(self, files: list[Imported], waiting: set[int]) -> None:
        super().__init__(file.capture for file in files if file.capture and not file.duplicate)
        self.files = files
        self.doubtful = sum(photo.id in waiting or photo.state is State.REJECTED for photo in self)

    def report(self, below: Path | None = None) -> Report:
        """Files are named from the folder `below` on."""
        files = tuple(_outcome(file, below) for file in self.files)
        skipped = tuple(f"Skipped {each.name}: {each.outcome}" for each in files if not each.photo)
        known = len(files) - len(self) - len(skipped)
        summary = f"{count(len(self), 'photo')} imported, {known} known, {len(skipped)} skipped."
        if self.doubtful:
            summary += f" {self.doubtful} did not pass the checks: see Review."
        return Report(summary, (), skipped, bool(skipped or self.doubtful), files)


def import_files(
    study: StudyFolder,
    author: Author,
    paths: Sequence[Path],
    said: Description,
    progress: Progress,
) -> Tally:
    job, files = Import(study, paths, said, author=author), []
    for file in job.run():
        files.append(file)
        progress(min(len(files), len(job.photos)), len(job.photos), "Importing")
    # As they stand at the end, since a later file can supersede one.
    now = {capture.id: capture for capture in list_captures(study)}
    files = [replace(file, capture=file.capture and now[file.capture.id]) for file in files]
    return Tally(files, {item.capture.id for item in review_queue(study)})


def _outcome(file: Imported, below: Path | None) -> FileOutcome:
    outcome = "Already in the study" if file.duplicate else "Imported"
    return FileOutcome(
        showable(str(file.source).removeprefix(f"{below}/")),
        file.skipped.message if file.skipped else outcome,
        file.capture.id if file.capture else None,
    )
