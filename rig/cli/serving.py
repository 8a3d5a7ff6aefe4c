"""Commands that run the station, and check the rig."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig import api
from rig.api.parameters import About
from rig.api.station import grow_demo, refuse_second_station
from rig.base.report import Report
from rig.cli.app import shared
from rig.cli.building import CommandGroup
from rig.cli.output import finish, messages, print_json, say, table, warn

if TYPE_CHECKING:
    from rig.api.records import Devices
    from rig.web.access import Access

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8600

Host = Annotated[str, About("0.0.0.0 lets other computers in, by a secret link.")]

group = CommandGroup("Station")


@group.runs(api.devices)
def serve(
    devices: Callable[[], Devices],
    *,
    host: Host = DEFAULT_HOST,
    port: Annotated[int, About("0 picks one.")] = DEFAULT_PORT,
) -> None:
    """Run the station and its pages."""
    from rig.web.listening import PortInUse, listening
    from rig.web.server import serving, stop_requests, watch_until_stopped

    connected = devices()
    with stop_requests() as stop, ExitStack() as stack:
        try:
            listener = stack.enter_context(listening(host, port))
        except PortInUse:
            refuse_second_station(shared.folder)  # that says more
            raise
        site = stack.enter_context(serving(shared.folder, connected, listener))
        _announce(site.access)
        watch_until_stopped(site.console, stop, warn)


@group.runs(lambda: api.devices(camera="sim"))
def demo(
    devices: Callable[[], Devices],
    folder: Annotated[
        Path | None, About("Keep the study here, or go on with it.", metavar="[DIR]")
    ] = None,
    *,
    host: Host = DEFAULT_HOST,
    port: Annotated[int | None, About(f"Default: {DEFAULT_PORT}, or a free one.")] = None,
    no_browser: Annotated[bool, About("Open no browser.")] = False,
) -> None:
    """Try the station, with a simulated camera and a study in its second week."""
    import webbrowser
    from tempfile import TemporaryDirectory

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
        grow_demo(root)
        site = stack.enter_context(serving(root, devices(), listener))
        _announce(site.access)
        if not no_browser and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
            url = listener.address.url  # in a thread, since some launchers wait for the browser
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        watch_until_stopped(site.console, stop, warn)


@group.runs(api.devices)
def doctor(
    devices: Callable[[], Devices],
    *,
    shoot: Annotated[bool, About("Take a test photo too, and write a report.")] = False,
) -> None:
    """List every problem of the rig at once, with its remedy."""
    diagnosis = api.doctor(shoot=shoot, study=shared.folder, connected=devices())
    rows = [
        (f.part, "PROBLEM" if f.problems else "ok", messages(f.problems) or f.detail)
        for f in diagnosis.findings
    ]
    report = f"\nWrote {diagnosis.report}." if diagnosis.report else ""
    troubled = any(finding.problems for finding in diagnosis.findings)
    finish(diagnosis, Report(table((), rows) + report, attention=troubled))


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
