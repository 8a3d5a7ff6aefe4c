"""What routes ask for by type, and the fields that several request bodies share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from rig.api import Study
from rig.api.console import Console, Running
from rig.api.parameters import box_numbers, photo_ids
from rig.base.errors import BadInput
from rig.web.access import Access
from rig.web.feed import Feed

MAX_PATH_BYTES = 1000


@dataclass(frozen=True)
class Site:
    console: Console
    access: Access
    feed: Feed


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


async def _console(site: TheSite) -> Console:
    return site.console


TheConsole = Annotated[Console, Depends(_console)]


async def _running(console: TheConsole) -> Running:
    return console.usable


TheRig = Annotated[Running, Depends(_running)]


async def _study(rig: TheRig) -> Study:
    return rig.study


TheStudy = Annotated[Study, Depends(_study)]


def _or_ranges(parse: Callable[[str], list[int]]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: parse(value) if isinstance(value, str) else value,
        json_schema_input_type=list[int] | str,
    )


_RANGES = 'Numbers, or text such as "1-4, 9".'
Boxes = Annotated[list[int], Field(min_length=1, description=_RANGES), _or_ranges(box_numbers)]
Photos = Annotated[list[int], Field(min_length=1, description=_RANGES), _or_ranges(photo_ids)]


def _whole_path(text: str) -> str:
    """A relative path would start from wherever the station was started."""
    if not text.startswith("/") or not text.isprintable() or len(text.encode()) > MAX_PATH_BYTES:
        raise BadInput("That is not a folder's whole path. Write it like /media/rig/DISK/folder.")
    return text


Folder = Annotated[str, Field(description="On the rig's computer."), AfterValidator(_whole_path)]
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def _filtered(study: TheStudy, where: str = "") -> list[int] | None:
    return study.chosen_boxes(where=where)


Filtered = Annotated[list[int] | None, Depends(_filtered)]  # the boxes; None stands for all


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped field must not pass as its default


def signer(study: Study, who: str) -> str:
    """Whom the history names for a change made from a page."""
    return who or (session.operator if (session := study.session()) else "")


class Signed(RequestBody):
    """Who makes a correction, and why, for the history."""

    who: str = Field("", description="Default: today's operator.")
    why: str = ""
