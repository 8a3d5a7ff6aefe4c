"""The devices of a rig, and checking them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rig.api.opened import warn
from rig.api.parameters import About, File, choice
from rig.base.errors import BadInput

if TYPE_CHECKING:
    from rig.api.records import Devices, Diagnosis


class Line(StrEnum):
    CTS = "cts"
    DSR = "dsr"
    DCD = "dcd"


def devices(
    *,
    camera: Annotated[
        str,
        About(
            "folder:DIR watches a folder that any camera's program fills. A gphoto2 port is such "
            "as usb:001,004. sim:R50 and sim:2000D play those bodies.",
            metavar="usb|sim|folder:DIR|PORT",
        ),
    ] = "usb",
    trigger: Annotated[str | None, About("The pedal's serial port.", metavar="PORT")] = None,
    trigger_line: Annotated[Line | str | None, About("The modem line of a bare switch.")] = None,
    scanner: Annotated[str | None, About("A serial hand scanner.", metavar="PORT")] = None,
) -> Devices:
    from rig.station.running import Devices, camera_named

    if trigger_line and not trigger:
        raise BadInput("A modem line needs a serial port. Name the trigger too.")
    line: Any = choice(Line, trigger_line).value if trigger_line else None
    return Devices(camera_named(camera), trigger, line, scanner)


def doctor(
    *, shoot: bool = False, study: File = ".", connected: Devices | None = None
) -> Diagnosis:
    """Every problem of the rig at once. `shoot` takes a test photo too, and writes a report."""
    from rig.station.doctor import Diagnosis, ask_for_findings, examine_folder
    from rig.study.locks import AlreadyRunning
    from rig.study.settings_file import study_root

    root = study_root(Path(study))
    try:
        return examine_folder(root, connected or devices(), shoot=shoot)
    except AlreadyRunning:
        if shoot:
            raise
    warn("A station is running, so this is what it sees, with its own devices.")
    return Diagnosis(ask_for_findings(root))


def refuse_second_station(study: Path) -> None:
    from rig.study.locks import exclusively
    from rig.study.settings_file import study_root

    with exclusively(study_root(study), "station"):
        return


def grow_demo(folder: Path) -> None:
    """A practice study in its second week, unless `folder` holds a study already."""
    from tzlocal import get_localzone_name

    from rig.base.clock import Clock
    from rig.station.demo import create_demo
    from rig.study.db.connection import DATABASE_FILE

    if not (folder / DATABASE_FILE).exists():
        if folder.is_dir() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty. Name a new folder for the demo.")
        warn("Growing a practice study…")
        create_demo(folder, get_localzone_name() or "UTC", Clock().now())
