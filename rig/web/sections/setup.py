"""Setting a study up from a test shot, and its other settings."""

from typing import Annotated, Any, Literal, get_args, get_origin

from fastapi import APIRouter, Response
from pydantic import Field

from rig.api.records import WEEKDAYS, State, Trial, allowed_values, sections
from rig.api.uploads import BATCH_PATTERN
from rig.base.errors import BadInput
from rig.web.dependencies import RequestBody, Signed, TheConsole, TheRig, TheStudy, signer
from rig.web.rendering import Render

# Settings that a page of their own checks, or enters in the history.
ELSEWHERE = {
    "backup.destination": ("/backup", "Backup"),
    "analysis.method": ("/plants/pixels", "Bayes"),
    "schedule.days_off": ("/schedule", "Schedule"),
    "box.soil_region": ("/plants/scale/marks", "Mark a photo"),
}

router = APIRouter(tags=["setup"])


@router.get("/setup", include_in_schema=False)
def setup_page(render: Render, console: TheConsole, rig: TheRig) -> Response:
    source = [f for f in console.findings() if f.part in ("camera", "folder")]
    now, tried = rig.study.settings.model_dump(), rig.trials.latest
    changes = tried.trial.changes if tried else {}
    return render(
        "setup.html",
        source=next(iter(source), None),
        watching=console.devices.folder,
        tried=tried,
        changes=[
            (key, now[section][key], value)
            for section, values in changes.items()
            for key, value in values.items()
            if now[section][key] != value
        ],
        replaces_plan=rig.trials.replaces_plan(),
        last=rig.study.last_shot(),
        accepted=len(rig.study.capture_ids(state=State.ACCEPTED)),
    )


@router.get("/settings", include_in_schema=False)
def settings_page(render: Render) -> Response:
    def choices(kind: Any) -> tuple[object, ...]:
        return get_args(kind) if get_origin(kind) is Literal else ()

    return render(
        "settings.html",
        sections=list(sections()),
        allowed=allowed_values,
        choices=choices,
        elsewhere=ELSEWHERE,
        weekdays=WEEKDAYS,
    )


class SettingsChanges(RequestBody):
    changes: dict[str, dict[str, Any]] = Field(description="By section and key, as in rig.toml.")


@router.post("/api/settings", status_code=204)
def change_settings(study: TheStudy, body: SettingsChanges) -> None:
    """Change rig.toml, all or nothing."""
    for name, (_, page) in ELSEWHERE.items():
        section, _, key = name.partition(".")
        if key in body.changes.get(section, ()):
            raise BadInput(f"{name} is not changed here. Use the page {page}.")
    study.change_settings(body.changes)


class Example(RequestBody):
    batch: str | None = Field(None, pattern=BATCH_PATTERN, description="Of one uploaded file.")
    photo: int | None = Field(None, description="One that is in the study.")
    has_rim: bool | None = Field(None, description="Try the last one again, knowing this.")


@router.post("/api/setup/trial")
def try_a_photo(rig: TheRig, body: Example) -> Trial:
    """Judge a photo, and find the settings that suit it. With none, take a test shot."""
    if body.batch:
        with rig.uploads.one_file(body.batch) as file:
            return rig.trials.try_file(file)
    if body.photo is not None:
        return rig.trials.try_file(rig.previews.original(rig.study.capture(body.photo)))
    return (
        rig.trials.shoot() if body.has_rim is None else rig.trials.try_again(has_rim=body.has_rim)
    )


@router.get("/api/setup/trial.jpg", response_class=Response)
async def tried_photo(rig: TheRig) -> Response:
    """The photo that was tried last."""
    return Response(await rig.previews.of_file(rig.trials.tried().path), media_type="image/jpeg")


class Adoption(Signed):
    species: str = Field("", description="For trays with no rim, in place of the Aarhus plan.")


@router.post("/api/setup/adopt", status_code=204)
def adopt(rig: TheRig, body: Adoption) -> None:
    """Take on the settings that suit the photo that was tried last."""
    rig.trials.adopt(body.species, signer(rig.study, body.who))


class Soil(RequestBody):
    photo: int
    corners: Annotated[str, Field(max_length=200)] = ""


@router.post("/api/setup/soil", status_code=204)
def mark_soil(study: TheStudy, body: Soil) -> None:
    """For trays with no rim: the soil's four corners in this photo, as "x,y x,y x,y x,y"."""
    study.mark_soil(body.photo, body.corners)
