"""Background work gives way to the capture loop."""

import threading

from rig.base.repeating import Stopping
from rig.station.panel import Panel, Phase

PAUSE_S = 0.05
PRESS_IN_HAND = (Phase.COUNTDOWN, Phase.SHOOTING, Phase.CHECKING)


def give_way(panel: Panel, stopping: threading.Event) -> None:
    """Stand aside while a photo is being taken."""
    while panel.view().state in PRESS_IN_HAND and not stopping.wait(PAUSE_S):
        pass
    if stopping.is_set():
        raise Stopping
