"""Exporting the dataset, freezing its versions, and fetching what was exported."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import Field, create_model

from rig.api import Study
from rig.api.console import Console
from rig.api.dataset import export_report
from rig.api.jobs import Job
from rig.api.parameters import parameters_of
from rig.api.records import LICENCES, ExportPreview, Part, Shelved, Version
from rig.api.safety import verification_report
from rig.base.errors import BadInput, NotFound
from rig.web.building import body_for
from rig.web.dependencies import Folder, RequestBody, TheConsole, TheRig, TheStudy, signer
from rig.web.downloads import saved_as
from rig.web.rendering import Render

router = APIRouter(tags=["dataset"])


class InNewFolder(RequestBody):
    folder: Folder | None = Field(None, description="Default: a new one under exports/.")


class Repeating(InNewFolder):
    version: str
    zipped: bool = False


class InFolder(RequestBody):
    folder: Folder


class OnShelf(RequestBody):
    name: str


_LISTS: dict[str, Any] = {  # a form sends text, and a script may send a list
    each.name: (list[str] | str | None, Field(None, description=each.about.text))
    for each in parameters_of(Study.export)
    if Sequence[str] in each.kinds
}
Exporting: Any = create_model(
    "Exporting", __base__=(body_for(Study.export, without=("destination",)), InNewFolder), **_LISTS
)


@router.get("/dataset", include_in_schema=False)
def release_page(render: Render, study: TheStudy, rig: TheRig) -> Response:
    return render(
        "release.html",
        unsettled=study.unsettled(rig.overviews.read().withheld),
        versions=study.cached(Study.releases),
        exports=study.exports(),
        licences=LICENCES,
        parts=list(Part),
        columns=study.cached(Study.plan_columns),
        published=study.cached(Study.published_columns),
    )


@router.get("/api/releases")
def releases(study: TheStudy) -> list[Version]:
    """The frozen versions."""
    return study.cached(Study.releases)


@router.post("/api/export", status_code=202)
def start_export(console: TheConsole, study: TheStudy, body: Exporting) -> Job:
    """Start the job `export`: a draft, or a new version."""
    _refuse_frozen(study, body.version)
    return _start(console, study, **dict(body) | {"who": signer(study, body.who)})


@router.post("/api/export/preview")
def preview_export(study: TheStudy, body: Exporting) -> ExportPreview:
    """What a new version with these options would hold. It changes nothing."""
    _refuse_frozen(study, body.version)
    return study.preview_export(**dict(body))


@router.post("/api/export/again", status_code=202)
def export_again(console: TheConsole, study: TheStudy, body: Repeating) -> Job:
    """Start the job `export` on a frozen version, which comes out as it was."""
    if not _is_frozen(study, body.version):
        raise NotFound("No such version is frozen. Check its name.")
    return _start(console, study, **dict(body))


@router.post("/api/export/verify", status_code=202)
def verify_export(console: TheConsole, study: TheStudy, body: InFolder) -> Job:
    """Start the job `release-check`: every file against its checksum and its frozen version."""
    work = partial(Study.verify_release, release=body.folder)
    report = partial(verification_report, of=Path(body.folder).name)
    return console.jobs.start("release-check", work, report)


@router.post("/api/export/remove", status_code=204)
def remove_export(study: TheStudy, body: OnShelf) -> None:
    """Delete a release from exports/. Its version stays frozen."""
    study.remove_export(body.name)


@router.get("/api/exports")
def exports(study: TheStudy) -> list[Shelved]:
    """The releases in the study's exports/ folder."""
    return study.exports()


@router.get("/api/exports/{name}", response_class=StreamingResponse)
def download_export(study: TheStudy, name: str) -> Response:
    """A release as one zip."""
    chunks = study.find_export(name).as_one_zip()
    return StreamingResponse(chunks, 200, saved_as(f"{name}.zip"), "application/zip")


@router.get("/api/exports/{name}/{file:path}", response_class=FileResponse)
def download_file(study: TheStudy, name: str, file: str) -> Response:
    """One file of a zipped release. A download that was cut off can be resumed."""
    path = study.find_export(name).download(file)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def _is_frozen(study: Study, version: str | None) -> bool:
    return any(frozen.version == version for frozen in study.releases())


def _refuse_frozen(study: Study, version: str | None) -> None:
    if _is_frozen(study, version):
        raise BadInput(f"Version {version} is frozen already. Name a new one.")


def _start(console: Console, study: Study, folder: str | None, **given: Any) -> Job:
    destination = folder or study.new_export_folder(given["version"])
    study.check_export(destination, **given)
    work = partial(Study.export, destination=destination, **given)
    return console.jobs.start("export", work, export_report)
