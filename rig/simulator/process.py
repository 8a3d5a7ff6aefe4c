"""The simulated camera, in a process of its own so that rendering never stalls the station."""

from typing import TYPE_CHECKING

from rig.base.child import Child
from rig.protocol.settings import Settings
from rig.simulator.models import EOS_600D, BodyModel

if TYPE_CHECKING:
    from rig.simulator.body import Body

DEADLINE_S = 60


class Simulator:
    def __init__(self, settings: Settings, model: BodyModel = EOS_600D) -> None:
        self._child: Child[Body] = Child("rig.simulator.body:Body", settings, model)
        self.body = self._child.within(DEADLINE_S)
        self.port = self.body.port()

    @property
    def pid(self) -> int | None:
        return self._child.pid

    def close(self) -> None:
        self._child.close()
