"""Templates, and what every page shows around its own content."""

import re
from datetime import date, datetime
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from rig.api import Study
from rig.api.console import Unavailable
from rig.api.records import svg_of
from rig.base.dates import age_in_words, name_day
from rig.base.text import count, spans, with_interval
from rig.web.access import Role
from rig.web.dependencies import TheConsole, TheRig
from rig.web.errors import explain
from rig.web.sections import NAVIGATION


@pass_context
def _day(context: Context, day: date | None) -> str:
    return name_day(day, context["today"]) if day else "–"


@pass_context
def _moment(context: Context, moment: datetime, pattern: str = "") -> str:
    local = moment.astimezone(context["settings"].study.zone)
    return local.strftime(pattern or f"{_day(context, local.date())}, %H:%M")


def _setting_name(key: str) -> str:
    words = re.sub(r"_(mm|px|s|hours|percent|stops)$", r", \1", key).replace("_", " ")
    return words.upper() if key == "iso" else words.capitalize()


@pass_context
def _url_with(context: Context, **changes: object) -> str:
    """This page, with some of its query changed."""
    query = {**context["request"].query_params, **changes}
    return "?" + urlencode({name: value for name, value in query.items() if value})


templates = Environment(
    loader=PackageLoader("rig.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    age=age_in_words,
    day=_day,
    moment=_moment,
    spans=spans,
    svg=svg_of,
    counted=count,
    setting_name=_setting_name,
    words=lambda s: s.replace("_", " "),
)
templates.globals.update(with_interval=with_interval, url_with=_url_with, navigation=NAVIGATION)


class _Renderer:
    def __init__(self, request: Request, console: TheConsole, rig: TheRig) -> None:
        version = console.version()  # first, so that a change during the reading shows
        study, overview = rig.study, rig.overviews.latest
        waiting = {item.capture.id for item in study.cached(Study.waiting)}
        waiting |= {each.capture for each in overview.withheld if each.waits}
        self._around = {
            "version": version,
            "request": request,
            "controls": request.state.role is Role.CONTROL,
            "study": study,
            "settings": study.settings,
            "identity": study.identity,
            "today": study.today(),
            "groupings": [c for c in study.cached(Study.plan_columns) if c.kind == "groups"],
            "session": study.cached(Study.session),
            "badges": {"/review": len(waiting), "/plants": len(overview.suggestions)},
            "backup": study.backup_status(),
            "jobs": console.jobs.latest,
        }

    def __call__(self, template: str, **values: object) -> HTMLResponse:
        return HTMLResponse(templates.get_template(template).render(self._around | values))


Render = Annotated[_Renderer, Depends()]


def refuse(request: Request, error: Exception) -> Response:
    """A page for a person who opened one, and problem details for everything else."""
    details, headers = explain(error), getattr(error, "headers", None)
    if request.scope["path"].startswith("/api/") or "html" not in request.headers.get("accept", ""):
        return details.response(headers)
    page = templates.get_template("refused.html").render(
        details=details, waiting=isinstance(error, Unavailable)
    )
    return HTMLResponse(page.encode(errors="replace"), details.status, headers)
