"""The scale, and the plants' measurements."""

from rig.api.opened import Opened


class Measuring(Opened):
    pass
