"""The application: every section's routes behind the guard."""

from importlib import import_module
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from rig import __version__
from rig.base.errors import RigError
from rig.web.dependencies import Site
from rig.web.errors import MEDIA_TYPE, ProblemDetails
from rig.web.guard import Guard
from rig.web.rendering import refuse
from rig.web.repeats import OnlyOnce
from rig.web.sections import SECTIONS

REFUSAL: dict[str, Any] = {
    "description": "Refused; `detail` gives the cause and the remedy.",
    "model": ProblemDetails,
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}},
}


class _Assets(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "no-cache"  # kept, and checked for an upgrade
        return response


def create_app(site: Site) -> ASGIApp:
    app = FastAPI(
        title="seedling-rig",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": REFUSAL, 503: REFUSAL},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    for section in SECTIONS:
        app.include_router(import_module(f"rig.web.sections.{section}").router)
    app.mount("/static", _Assets(packages=[("rig.web", "static")]))
    app.mount("/fonts", _Assets(directory=str(files("font_source_sans_pro") / "files")))
    for kind in (RigError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, refuse)
    return Guard(OnlyOnce(app, site.console.root), site.access)
