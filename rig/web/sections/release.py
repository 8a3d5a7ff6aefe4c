"""Exporting the dataset, freezing its versions, and fetching what was exported."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BeforeValidator, Field

from rig.api.jobs import Job
from rig.base.errors import BadInput, NotFound, RigError
from rig.release import shelf
from rig.release.contents.selection import unsettled
from rig.release.options import LICENCES, Options, Part
from rig.release.staging import check_destination
from rig.release.versions.frozen import Version, check_version_name, list_versions
from rig.study.corrections.history import Author
from rig.study.photos.review import doubtful_retakes, review_queue
from rig.web import errand_tasks
from rig.web.dependencies import Boxes, Folder, RequestBody, Signed, TheConsole, TheRig, TheStudy
from rig.web.downloads import saved_as
from rig.web.rendering import Render

router = APIRouter(tags=["dataset"])

Names = Annotated[
    list[str],
    BeforeValidator(
        lambda value: value.splitlines() if isinstance(value, str) else value,
        json_schema_input_type=list[str] | str,
    ),
]


class Placing(RequestBody):
    folder: Folder | None = Field(None, description="Default: a new one under exports/.")
    zipped: bool = False


class Exporting(Placing, Signed):
    """The options of `rig export`."""

    version: str | None = Field(None, description="A new one, to freeze. Default: a draft.")
    title: str | None = None
    authors: Names | None = Field(None, description="A list, or text with one on each line.")
    licence: str | None = None
    doi: str | None = None
    parts: list[Part] | None = None
    boxes: Boxes | None = None
    first_day: date | None = None
    last_day: date | None = None
    png: bool | None = Field(None, description="Default: as in the last version.")
    field_px_per_mm: float | None = None
    field_noise: float | None = None
    seed: int | None = None
    keep_touching: bool = False
    omit_unsettled: bool = False
    private: bool = False


class Repeating(Placing):
    version: str


class InFolder(RequestBody):
    folder: Folder


class OnShelf(RequestBody):
    name: str


@router.get("/dataset", include_in_schema=False)
def release_page(render: Render, rig: TheRig) -> Response:
    queue = rig.read(review_queue)
    return render(
        "release.html",
        unsettled=unsettled(queue, Options()),
        doubts=[photo.id for photo in doubtful_retakes(queue)],
        versions=rig.read(list_versions),
        exports=shelf.list_shelf(rig.study),
        licences=LICENCES,
        parts=list(Part),
    )


@router.get("/api/releases")
def releases(rig: TheRig) -> list[Version]:
    """The frozen versions."""
    return rig.read(list_versions)


@router.post("/api/export", status_code=202)
def start_export(console: TheConsole, rig: TheRig, body: Exporting) -> Job:
    """Start the job `export`: a draft, or a new version."""
    if body.parts == []:
        raise BadInput("No part is chosen. Tick at least one.")
    options = Options.given(**body.model_dump(include=set(Options.model_fields)))
    if body.version is not None and _is_frozen(rig, check_version_name(body.version)):
        raise BadInput(f"Version {body.version} is frozen already. Name a new one.")
    if (missing := unsettled(rig.read(review_queue), options)) and not options.omit_unsettled:
        raise RigError(f"{missing[0]} Settle such photos in Review, or choose to leave them out.")
    author = body.author(rig.study)
    return _start(console, rig, body, options, body.version, Author(author.name, author.why))


@router.post("/api/export/again", status_code=202)
def export_again(console: TheConsole, rig: TheRig, body: Repeating) -> Job:
    """Start the job `export` on a frozen version, which comes out as it was."""
    if not _is_frozen(rig, body.version):
        raise NotFound("No such version is frozen. Check its name.")
    return _start(console, rig, body, Options(), body.version, None)


@router.post("/api/export/verify", status_code=202)
def verify_export(console: TheConsole, study: TheStudy, body: InFolder) -> Job:
    """Start the job `release-check`: every file against its checksum and its frozen version."""
    return console.jobs.start(
        "release-check",
        partial(errand_tasks.verify, Path(body.folder)),
        errand_tasks.as_it_is,
    )


@router.post("/api/export/remove", status_code=204)
def remove_export(study: TheStudy, body: OnShelf) -> None:
    """Delete a release from exports/. Its version stays frozen."""
    shelf.remove_shelved(study, body.name)


@router.get("/api/exports")
def exports(study: TheStudy) -> list[shelf.Shelved]:
    """The releases in the study's exports/ folder."""
    return shelf.list_shelf(study)


@router.get("/api/exports/{name}", response_class=StreamingResponse)
def download_export(study: TheStudy, name: str) -> Response:
    """A zipped release as one download."""
    export = shelf.find_shelved(study, name)
    if not export.downloads:
        raise BadInput("Only a zipped release can be downloaded. Export it zipped.")
    return StreamingResponse(
        shelf.as_one_zip(export), 200, saved_as(f"{name}.zip"), "application/zip"
    )


@router.get("/api/exports/{name}/{file:path}", response_class=FileResponse)
def download_file(study: TheStudy, name: str, file: str) -> Response:
    """One file of a zipped release. A download that was cut off can be resumed."""
    path = shelf.find_shelved(study, name).download(file)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def _is_frozen(rig: TheRig, version: str) -> bool:
    return any(frozen.version == version for frozen in rig.read(list_versions))


def _start(
    console: TheConsole,
    rig: TheRig,
    place: Placing,
    options: Options,
    version: str | None,
    author: Author | None,
) -> Job:
    study = rig.study
    folder = Path(place.folder) if place.folder else shelf.new_folder(study, version)
    try:
        check_destination(folder)
    except OSError as error:
        raise BadInput(f"Cannot export to {folder}: {error.strerror}. Check the path.") from None

    work = partial(errand_tasks.export, folder, options, version, author, place.zipped)
    return console.jobs.start("export", work, errand_tasks.as_it_is)
