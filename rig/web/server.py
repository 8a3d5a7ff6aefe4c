"""Running a console: the HTTP server in a thread, and the watch over it in the main one."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import uvicorn

from rig.api.console import Console
from rig.api.records import Devices
from rig.base.clock import Clock
from rig.base.repeating import repeating
from rig.base.systemd import notify_systemd
from rig.web.access import Access
from rig.web.app import create_app
from rig.web.dependencies import Site
from rig.web.feed import Feed
from rig.web.limits import MAX_CONNECTIONS
from rig.web.listening import Listener

LOOK_FOR_CHANGES_S = 0.25
TURN_S = 1.0
# The verdict and the shutter each wait this long for a thread that is rendering a page.
THREAD_SWITCH_S = 0.0005

StopRequests = SimpleQueue[int]


@contextmanager
def serving(
    root: Path, devices: Devices, listener: Listener, clock: Clock | None = None
) -> Iterator[Site]:
    """Start the station, or else a page that says why it cannot start."""
    feed = Feed()
    console = Console(root, devices, listener.address.url, feed.publish, clock)
    site = Site(console, Access(console.root, listener.address), feed)
    with closing(console), ExitStack() as stack:
        sys.setswitchinterval(THREAD_SWITCH_S)
        console.start()
        config = uvicorn.Config(
            create_app(site),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,  # a secret link would be in it
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=(listener.sockets,), name="http")
        gc.collect()
        gc.freeze()  # or a full collection walks every library's objects, and the shutter waits
        stack.callback(gc.unfreeze)
        thread.start()
        stack.enter_context(repeating(lambda _: console.announce_changes(), LOOK_FOR_CHANGES_S))
        try:
            yield site
        finally:
            console.stop_station()  # first, so that open pages get the last verdict
            server.should_exit = True
            while thread.is_alive():
                feed.end_streams()
                thread.join(0.1)


@contextmanager
def stop_requests() -> Iterator[StopRequests]:
    """SIGTERM and Ctrl-C, as a queue, which alone is safe to fill from a signal handler."""
    requests = StopRequests()
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            former = signal.signal(number, lambda number, _: requests.put(number))
            stack.callback(signal.signal, number, former)
        yield requests


def watch_until_stopped(console: Console, stop: StopRequests, say: Callable[[str], None]) -> None:
    """Keep trying a failed start, and keep systemd's watchdog quiet while the station works."""
    notify_systemd("READY=1")
    said = None
    while True:
        if (failure := console.failure) != said:
            cause = failure and " ".join(problem.message for problem in failure.problems)
            say(f"The station cannot start yet. {cause}" if cause else "The station has started.")
            said = failure
        if console.alive:
            notify_systemd("WATCHDOG=1")
        with suppress(Empty):
            stop.get(timeout=TURN_S)
            notify_systemd("STOPPING=1")
            return
        console.start()
