"""Work that the station does in the background, away from the capture loop."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rig.base.errors import RigError
from rig.station.panel import Panel, Phase

PAUSE_S = 0.05
PRESS_IN_HAND = (Phase.COUNTDOWN, Phase.SHOOTING, Phase.CHECKING)

log = logging.getLogger(__name__)


class Stopping(Exception):
    """The station is stopping. What a chore has done so far counts next time."""


def give_way(panel: Panel, stopping: threading.Event) -> None:
    """Stand aside while a photo is being taken."""
    while panel.view().state in PRESS_IN_HAND and not stopping.wait(PAUSE_S):
        pass
    if stopping.is_set():
        raise Stopping


@contextmanager
def repeating(chore: Callable[[threading.Event], object], every_s: float) -> Iterator[None]:
    """The event is set at the end. Chores are safe to kill, so that does not wait long for one."""
    stopping = threading.Event()

    def run() -> None:
        while not stopping.wait(every_s):
            try:
                chore(stopping)
            except Stopping:
                return
            except RigError as error:
                log.debug("A chore will be tried again: %s", error)
            except Exception:
                log.exception("Unexpected error in a chore")

    thread = threading.Thread(target=run, name="chore", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(timeout=2)
