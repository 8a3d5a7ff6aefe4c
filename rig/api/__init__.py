"""All that the product does, for Python. Commands and pages are made of this and nothing beneath.

A method has its command's name, options and help, and returns its JSON as typed records. Each
imports its own libraries, so that importing this stays quick. What a command would only warn of
goes to the logger `rig.api`.
"""

from rig.api.photos import scan
from rig.api.plants import segment
from rig.api.safety import restore_database, verify
from rig.api.scale import target
from rig.api.setup import init, optics
from rig.api.species import benchmark, identify, score, train
from rig.api.station import devices, doctor
from rig.api.study import Study, open
from rig.base.errors import BadInput, RigError

__all__ = [
    "BadInput",
    "RigError",
    "Study",
    "benchmark",
    "devices",
    "doctor",
    "identify",
    "init",
    "open",
    "optics",
    "restore_database",
    "scan",
    "score",
    "segment",
    "target",
    "train",
    "verify",
]
