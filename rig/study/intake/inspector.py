"""Decoding in child processes, so that a photo that crashes or hangs a decoder harms nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from rig.base.child import Child, ChildLost
from rig.protocol.problems import Fault, rejects, unfiles
from rig.protocol.settings import Settings
from rig.protocol.verdict import Sight

if TYPE_CHECKING:
    from rig.study.intake.decoder import Decoder

DEADLINE_S = 60.0
DECODER_CRASHED = (
    unfiles("decoder_crashed", "The decoder failed on this photo. It is kept; take another."),
    rejects("unchecked", "The photo could not be checked. Look at it before accepting it."),
)


class Inspector:
    def __init__(self) -> None:
        self._child: Child[Decoder] = Child("rig.study.intake.decoder:Decoder")

    def warm_up(self) -> None:
        """Start the child now, so that the first photo does not wait for its imports."""
        self._child.start()

    def look(self, path: Path, settings: Settings) -> Sight:
        try:
            return self._child.within(DEADLINE_S).inspect(path, settings)
        except Fault as fault:
            return fault.problems
        except ChildLost:
            self.warm_up()
            return DECODER_CRASHED

    def zbar_available(self) -> bool:
        return self._child.within(DEADLINE_S).zbar_available()

    def close(self) -> None:
        self._child.close()
