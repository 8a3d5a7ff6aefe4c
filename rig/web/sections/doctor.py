"""Every problem of the rig at once."""

from fastapi import APIRouter, Response

from rig.api.records import Finding
from rig.web.dependencies import TheConsole, TheStudy
from rig.web.rendering import Render

router = APIRouter(tags=["station"])


@router.get("/doctor", include_in_schema=False)
def doctor_page(render: Render, console: TheConsole, study: TheStudy) -> Response:
    given = {"pedal": console.devices.pedal, "backup": study.settings.backup.destination}
    not_set_up = {part for part, value in given.items() if not value}
    return render("doctor.html", findings=console.findings(), not_set_up=not_set_up)


@router.get("/doctor/wall", include_in_schema=False)
def wall_page(render: Render) -> Response:
    return render("wall.html")


@router.get("/api/doctor")
async def doctor(console: TheConsole) -> list[Finding]:
    """Each part of the rig, as the station saw it within the last seconds."""
    return console.findings()
