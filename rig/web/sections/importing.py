"""Taking in a card: from a folder on the rig's computer, or uploaded."""

import shutil
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi import Path as InPath
from pydantic import Field

from rig.base.errors import BadInput
from rig.base.progress import Progress
from rig.base.text import showable
from rig.study.intake.candidates import given_time
from rig.study.intake.importing import Import, Imported
from rig.study.intake.tally import tally_import
from rig.study.photos.captures import view_captures
from rig.web.dependencies import FILE_BODY, Folder, Signed, TheConsole, TheStudy
from rig.web.jobs import FileOutcome, Job, Report
from rig.web.paging import paged
from rig.web.rendering import Render
from rig.web.uploads import BATCH_PATTERN, batch_folder, receive_file

FILES_PER_PAGE = 100

router = APIRouter(tags=["import"])


class Source(Signed):
    folder: Folder | None = None
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of uploaded files.")
    taken_at: str | None = Field(
        None, description="Local time of the first file with no date to trust."
    )
    override_dates: bool = False


@router.get("/import", include_in_schema=False)
def import_page(render: Render, console: TheConsole, study: TheStudy, page: int = 1) -> Response:
    last = console.jobs.latest.get("import")
    files = paged(last.files if last else (), page, FILES_PER_PAGE)
    photos = view_captures(study, [file.photo for file in files.rows if file.photo])
    return render("import.html", files=files, photos={photo.id: photo for photo in photos})


@router.put("/api/uploads/{batch}", status_code=204, openapi_extra=FILE_BODY)
async def upload(
    study: TheStudy, batch: Annotated[str, InPath(pattern=BATCH_PATTERN)], name: str, file: Request
) -> None:
    """Add one file to a batch, whose name you make up."""
    await receive_file(study, batch, name, file.stream())


@router.post("/api/import", status_code=202)
def start_import(console: TheConsole, study: TheStudy, body: Source) -> Job:
    """Start the job `import`, on a folder or a batch."""
    uploaded = batch_folder(study, body.batch) if body.batch else None
    source = Path(body.folder) if body.folder else uploaded
    if source is None or (uploaded and body.folder):
        raise BadInput("Choose files or name a folder, one of the two.")
    given = given_time(study, body.taken_at or None, for_all=body.override_dates)

    def work(progress: Progress) -> Report:
        try:
            job = Import(study, [source], given, author=body.author(study), background=True)
            done = tally_import(job, progress)
        finally:
            if uploaded:
                shutil.rmtree(uploaded, ignore_errors=True)
        files = tuple(_outcome(file, source) for file in done.files)
        skipped = tuple(f"{file.name}: {file.outcome}" for file in files if file.photo is None)
        return Report(done.summary, skipped, done.needs_attention, files)

    return console.jobs.start("import", "Importing", work)


def _outcome(file: Imported, source: Path) -> FileOutcome:
    outcome = "Already in the study" if file.duplicate else "Imported"
    return FileOutcome(
        showable(str(file.source).removeprefix(f"{source}/")),
        file.skipped.message if file.skipped else outcome,
        file.capture.id if file.capture else None,
    )
