"""Turning a study into a dataset."""

from rig.api.opened import Opened


class Releasing(Opened):
    pass
