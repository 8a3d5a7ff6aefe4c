"""Commands that run the station, and check the rig."""

import os
import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.base.errors import BadInput
from rig.cli.app import app, shared
from rig.cli.output import finish, messages, print_json, say, table, warn

if TYPE_CHECKING:
    from rig.station.running import Devices
    from rig.web.access import Access

PANEL = "Station"
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8600


class Line(StrEnum):
    CTS = "cts"
    DSR = "dsr"
    DCD = "dcd"


Camera = Annotated[
    str, typer.Option(metavar="usb|sim|PORT", help="A gphoto2 port is such as usb:001,004.")
]
Trigger = Annotated[str | None, typer.Option(metavar="PORT", help="The pedal's serial port.")]
TriggerLine = Annotated[
    Line | None, typer.Option(case_sensitive=False, help="The modem line of a bare switch.")
]
Scanner = Annotated[str | None, typer.Option(metavar="PORT", help="A serial hand scanner.")]
Host = Annotated[str, typer.Option(help="0.0.0.0 lets other computers in, by a secret link.")]


@app.command(rich_help_panel=PANEL)
def serve(
    camera: Camera = "usb",
    trigger: Trigger = None,
    trigger_line: TriggerLine = None,
    scanner: Scanner = None,
    host: Host = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks one.")] = DEFAULT_PORT,
) -> None:
    """Run the station and its pages."""
    from rig.study.folder import study_root
    from rig.study.locks import exclusively
    from rig.web.listening import PortInUse, listening
    from rig.web.server import serving, stop_requests, watch_until_stopped

    devices, root = _devices(camera, trigger, trigger_line, scanner), study_root(shared.folder)
    with stop_requests() as stop, ExitStack() as stack:
        try:
            listener = stack.enter_context(listening(host, port))
        except PortInUse:
            with exclusively(root, "station"):  # if it is this study's own station, that says more
                raise
        console = stack.enter_context(serving(root, devices, listener))
        _announce(console.access)
        watch_until_stopped(console, stop, warn)


@app.command(rich_help_panel=PANEL)
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Keep the study here, or go on with it.")
    ] = None,
    host: Host = DEFAULT_HOST,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"Default: {DEFAULT_PORT}, or a free one.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
) -> None:
    """Try the station, with a simulated camera and a study in its second week."""
    import threading
    import webbrowser
    from tempfile import TemporaryDirectory

    from tzlocal import get_localzone_name

    from rig.base.clock import Clock
    from rig.station.demo import create_demo
    from rig.station.running import SIMULATOR, Devices
    from rig.study.db.connection import DATABASE_FILE
    from rig.web.listening import PortInUse, listening
    from rig.web.server import serving, stop_requests, watch_until_stopped

    with stop_requests() as stop, ExitStack() as stack:
        try:
            listener = stack.enter_context(listening(host, DEFAULT_PORT if port is None else port))
        except PortInUse:
            if port is not None:
                raise
            listener = stack.enter_context(listening(host, 0))
        root = folder or Path(stack.enter_context(TemporaryDirectory(prefix="rig-demo-")))
        if not (root / DATABASE_FILE).exists():
            if root.is_dir() and any(root.iterdir()):
                raise BadInput(f"{root} is not empty. Name a new folder for the demo.")
            warn("Growing a practice study…")
            create_demo(root, get_localzone_name() or "UTC", Clock().now())
        console = stack.enter_context(serving(root.resolve(), Devices(SIMULATOR), listener))
        _announce(console.access)
        if not no_browser and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
            url = listener.address.url  # in a thread, since some launchers wait for the browser
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        watch_until_stopped(console, stop, warn)


@app.command(rich_help_panel=PANEL)
def doctor(
    camera: Camera = "usb",
    trigger: Trigger = None,
    trigger_line: TriggerLine = None,
    scanner: Scanner = None,
    shoot: Annotated[
        bool, typer.Option("--shoot", help="Take a test photo too, and write a report.")
    ] = False,
) -> None:
    """List every problem of the rig at once, with its remedy."""
    from rig.station.doctor import Diagnosis, examine_folder
    from rig.study.folder import study_root
    from rig.study.locks import AlreadyRunning
    from rig.web.remote import ask_for_findings

    devices, root = _devices(camera, trigger, trigger_line, scanner), study_root(shared.folder)
    try:
        diagnosis = examine_folder(root, devices, shoot=shoot)
    except AlreadyRunning:
        if shoot:
            raise
        warn("A station is running, so this is what it sees, with its own devices.")
        diagnosis = Diagnosis(ask_for_findings(root))
    rows = [
        (f.part, "PROBLEM" if f.problems else "ok", messages(f.problems) or f.detail)
        for f in diagnosis.findings
    ]
    report = f"\nWrote {diagnosis.report}." if diagnosis.report else ""
    troubled = any(finding.problems for finding in diagnosis.findings)
    finish(diagnosis, table((), rows) + report, attention=troubled)


def _devices(camera: str, trigger: str | None, line: Line | None, scanner: str | None) -> Devices:
    from rig.devices.camera.client import full_port
    from rig.station.running import SIMULATOR, Devices

    if line and not trigger:
        raise BadInput("--trigger-line needs --trigger. Name the serial port too.")
    port = camera if camera == SIMULATOR else full_port(camera)
    return Devices(port, trigger, line.value if line else None, scanner)


def _announce(access: Access) -> None:
    import segno

    url, links = access.address.url, access.links()
    say(f"The station is at {url} (Ctrl-C stops it).")
    if shared.json:
        print_json({"url": url})
        sys.stdout.flush()
    elif links and sys.stdout.isatty():  # anything else may be a log
        for role, link in links.items():
            say(f"\nThe {role.replace('_', '-')} link: {link}")
            segno.make(link).terminal(compact=True)
    elif links:
        say(f"The secret links for other computers are at {url}access.")
