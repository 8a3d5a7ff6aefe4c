"""Backing up and verifying."""

from functools import partial

from fastapi import APIRouter, Response
from pydantic import Field

from rig.api import Study
from rig.api.jobs import Job
from rig.api.records import BackupStatus
from rig.api.safety import backup_report, verification_report
from rig.web.dependencies import Folder, RequestBody, TheConsole, TheStudy
from rig.web.rendering import Render

router = APIRouter(tags=["backup"])


class Destination(RequestBody):
    folder: Folder
    new: bool = Field(False, description="Start a backup where a disk seems to be unmounted.")


class Verifying(RequestBody):
    repair: bool = Field(False, description="Mend what can be, with files from the backup.")


@router.get("/backup", include_in_schema=False)
def backup_page(render: Render) -> Response:
    return render("backup.html")


@router.get("/api/backup")
def backup(study: TheStudy) -> BackupStatus:
    return study.backup_status()


@router.post("/api/backup/destination", status_code=202)
def choose_destination(console: TheConsole, study: TheStudy, body: Destination) -> Job:
    """Back up there automatically from now on, and start the job `backup`."""
    study.set_backup(body.folder, new=body.new)
    return console.jobs.start("backup", partial(Study.backup, new=body.new), backup_report)


@router.post("/api/backup", status_code=202)
def start_backup(console: TheConsole, study: TheStudy) -> Job:
    """Start the job `backup`."""
    return console.jobs.start("backup", Study.backup, backup_report)


@router.post("/api/verify", status_code=202)
def start_verify(console: TheConsole, study: TheStudy, body: Verifying) -> Job:
    """Start the job `verification`: the database, every original and the backup."""
    work = partial(Study.verify, repair=body.repair)
    return console.jobs.start("verification", work, verification_report)
