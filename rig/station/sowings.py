"""What a practice study's simulated boxes really hold, whatever its plan says.

Only the simulated rig reads this, so the audit and the comparisons must find it in the photos.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from rig.base.durable import write_durably
from rig.simulator.scene import Tray

SOWINGS_FILE = "simulated.json"
# Ages, and what the spray has done by then. Colour suffers first.
YELLOWED = ((2, 5, 14), (0, 0.25, 0.4))
STUNTING = ((3, 8, 14), (0, 0.3, 0.45))


@dataclass(frozen=True)
class Sowing:
    species: str
    sprayed: bool = False
    twins: bool = False


_SOWINGS = TypeAdapter(dict[int, Sowing])


def keep_sowings(root: Path, sowings: Mapping[int, Sowing]) -> None:
    write_durably(root / SOWINGS_FILE, _SOWINGS.dump_json(dict(sowings)))


def as_sown(root: Path, tray: Tray) -> Tray:
    try:
        sowing = _SOWINGS.validate_json((root / SOWINGS_FILE).read_bytes())[tray.number]
    except OSError, ValueError, KeyError:
        return tray
    age = (tray.age_days or 0) * sowing.sprayed
    yellowed, stunting = (float(np.interp(age, *course)) for course in (YELLOWED, STUNTING))
    return replace(
        tray, species=sowing.species, yellowed=yellowed, stunting=stunting, twins=sowing.twins
    )
