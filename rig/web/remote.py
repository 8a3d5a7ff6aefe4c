"""How a command finds the station that runs on a study, and asks it."""

from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from rig.base.errors import RigError
from rig.station.health import Finding
from rig.study.locks import LOCK_FOLDER

ADDRESS_FILE = "address"
ANSWER_S = 10


def leave_address(root: Path, url: str) -> None:
    """Only for the holder of the station's lock; the file means nothing once that is free."""
    (root / LOCK_FOLDER / ADDRESS_FILE).write_text(url)


def ask_for_findings(root: Path) -> list[Finding]:
    try:
        link = HTTPConnection(
            urlsplit((root / LOCK_FOLDER / ADDRESS_FILE).read_text()).netloc, timeout=ANSWER_S
        )
        link.request("GET", "/api/doctor")
        return TypeAdapter(list[Finding]).validate_json(link.getresponse().read())
    except (OSError, ValueError, HTTPException) as error:
        raise RigError(
            "A station has this study, and does not answer. Wait a moment, or restart it."
        ) from error
