"""What routes ask for by type, and the fields that several request bodies share."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from rig.base.errors import BadInput
from rig.protocol.numbers import parse_boxes, parse_photos
from rig.protocol.problems import stops
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.schedule.sessions import todays_session
from rig.web.console import Console, Running
from rig.web.errors import Unavailable

MAX_PATH_BYTES = 1000


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


TheConsole = Annotated[Console, Depends(_console)]


async def _running(console: TheConsole) -> Running:
    try:
        _ = console.running.study.settings
    except BadInput as error:  # the fault of rig.toml, not of this request
        raise Unavailable(stops("bad_settings", str(error))) from error
    return console.running


TheRig = Annotated[Running, Depends(_running)]


async def _study(rig: TheRig) -> StudyFolder:
    return rig.study


TheStudy = Annotated[StudyFolder, Depends(_study)]


def _or_ranges(parse: Callable[[str], list[int]]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: parse(value) if isinstance(value, str) else value,
        json_schema_input_type=list[int] | str,
    )


_RANGES = 'Numbers, or text such as "1-4, 9".'
Boxes = Annotated[list[int], Field(min_length=1, description=_RANGES), _or_ranges(parse_boxes)]
Photos = Annotated[list[int], Field(min_length=1, description=_RANGES), _or_ranges(parse_photos)]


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


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped field must not pass as its default


class Signed(RequestBody):
    """Who makes a correction, and why, for the history."""

    who: str = Field("", description="Default: today's operator.")
    why: str = ""

    def author(self, study: StudyFolder) -> Author:
        session = None if self.who else todays_session(study)
        return Author(session.operator if session else self.who, self.why)
