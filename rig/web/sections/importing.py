"""Taking in a card: from a folder on the rig's computer, or uploaded."""

import shutil
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi import Path as InPath
from pydantic import Field

from rig.base.errors import BadInput
from rig.base.progress import Progress
from rig.study.intake.candidates import given_time
from rig.study.intake.importing import Import
from rig.study.intake.tally import tally_import
from rig.web.dependencies import FILE_BODY, Body, Folder, TheConsole, TheStudy
from rig.web.jobs import Job, Report
from rig.web.rendering import Render
from rig.web.uploads import BATCH_PATTERN, batch_folder, receive_file

router = APIRouter(tags=["import"])


class Source(Body):
    folder: Folder | None = None
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of uploaded files.")
    taken_at: str | None = Field(None, description="Local time, for files with no date to trust.")
    override_dates: bool = False


@router.get("/import", include_in_schema=False)
def import_page(render: Render) -> Response:
    return render("import.html")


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
            done = tally_import(Import(study, [source], given, background=True), progress)
        finally:
            if uploaded:
                shutil.rmtree(uploaded, ignore_errors=True)
        lines = (
            f"{str(path).removeprefix(f'{source}/')}: {problem.message}"
            for path, problem in done.skipped
        )
        return Report(done.summary, tuple(lines), done.needs_attention)

    return console.jobs.start("import", "Importing", work)
