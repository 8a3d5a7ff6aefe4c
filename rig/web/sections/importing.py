"""Taking in a card: from a folder on the rig's computer, or uploaded."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import Field

from rig.api.jobs import Job
from rig.api.uploads import BATCH_PATTERN
from rig.web.dependencies import FILE_BODY, Folder, Signed, TheConsole, TheRig, TheStudy, signer
from rig.web.paging import paged
from rig.web.rendering import Render

FILES_PER_PAGE = 100

router = APIRouter(tags=["import"])


class Source(Signed):
    folder: Folder | None = None
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of uploaded files.")
    taken_at: str | None = Field(
        None, description="Local time of the first file with no date to trust."
    )
    override_dates: bool = False
    box: int | None = Field(None, description="The box in photos that show no label.")
    manifest_batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of a manifest.")
    pattern: str | None = Field(None, max_length=200, description="As for `rig import`.")
    year: int | None = None
    dry_run: bool = Field(False, description="Start `import-preview`, and keep the batches.")


@router.get("/import", include_in_schema=False)
def import_page(render: Render, console: TheConsole, study: TheStudy, page: int = 1) -> Response:
    last = console.jobs.latest.get("import")
    files = paged(last.files if last else (), page, FILES_PER_PAGE)
    photos = study.captures_by_id([file.photo for file in files.rows if file.photo])
    preview = console.jobs.latest.get("import-preview")
    foreseen = paged(preview.files if preview else (), page, FILES_PER_PAGE)
    return render("import.html", files=files, photos=photos, foreseen=foreseen)


@router.put("/api/uploads/{batch}", status_code=204, openapi_extra=FILE_BODY)
async def upload(
    rig: TheRig, batch: Annotated[str, Path(pattern=BATCH_PATTERN)], name: str, file: Request
) -> None:
    """Add one file to a batch, whose name you make up."""
    await rig.uploads.receive(batch, name, file.stream())


@router.post("/api/import", status_code=202)
def start_import(console: TheConsole, rig: TheRig, body: Source) -> Job:
    """Start the job `import`, on a folder or a batch."""
    options = body.model_dump(exclude={"who", "why"})
    return rig.uploads.start_import(console.jobs, who=signer(rig.study, body.who), **options)
