"""Backing up and verifying."""

from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import Field

from rig.base.progress import Progress
from rig.study.safety.backup import back_up, set_destination
from rig.study.safety.backup_status import BackupStatus, backup_status
from rig.study.safety.repair import repair
from rig.study.safety.verify import verify
from rig.web.dependencies import Folder, RequestBody, TheConsole, TheStudy
from rig.web.jobs import Job, Report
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
    return backup_status(study)


@router.post("/api/backup/destination", status_code=202)
def choose_destination(console: TheConsole, study: TheStudy, body: Destination) -> Job:
    """Back up there automatically from now on, and start the job `backup`."""
    set_destination(study, Path(body.folder), new=body.new)
    return _start(console, study, new=body.new)


@router.post("/api/backup", status_code=202)
def start_backup(console: TheConsole, study: TheStudy) -> Job:
    """Start the job `backup`."""
    return _start(console, study, new=False)


@router.post("/api/verify", status_code=202)
def start_verify(console: TheConsole, study: TheStudy, body: Verifying) -> Job:
    """Start the job `verification`: the database, every original and the backup."""

    def work(progress: Progress) -> Report:
        found = repair(study, None, progress) if body.repair else verify(study, progress)
        return Report(found.summary("the study"), found.lines(), attention=bool(found.flaws))

    def troubled() -> bool:
        status = backup_status(console.running.study)
        return bool(status.flaw or status.study_flaws)

    return console.jobs.start("verification", "Verifying", work, troubled)


def _start(console: TheConsole, study: TheStudy, *, new: bool) -> Job:
    def work(progress: Progress) -> Report:
        done = back_up(study, new=new, progress=progress)
        return Report(done.summary, done.warnings, attention=bool(done.warnings))

    def troubled() -> bool:
        status = backup_status(console.running.study)
        return bool(status.flaw or status.error)

    return console.jobs.start("backup", "Backing up", work, troubled)
