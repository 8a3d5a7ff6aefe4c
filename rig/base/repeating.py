"""Work that is done again and again, in a thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rig.base.errors import RigError

log = logging.getLogger(__name__)


class Stopping(Exception):
    """The station is stopping. What a chore has done so far counts next time."""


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
