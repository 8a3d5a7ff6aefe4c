"""The paper's study as card folders: 56 boxes, two species that never come up, about 450 photos."""

import uuid
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from rig.protocol import aarhus
from rig.protocol.rulebook import Rulebook
from rig.protocol.schedule import plan_sessions
from rig.protocol.series import Series
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import changed_settings
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.study.db.models import Identity
from rig.study.identity_file import IDENTITY_FILE

CODE, SEED, SOWN = "4711", 2027, date(2026, 9, 1)
NEVER_UP = ("Redshank", "Field Pansy")


@dataclass(frozen=True)
class Size:
    name: str
    times: int
    shrink: int

    @property
    def frame(self):
        return {"image_width_px": 5184 // self.shrink, "image_height_px": 3456 // self.shrink}

    @property
    def settings(self):
        return changed_settings(Settings(), {"optics": self.frame}, "benchmark")


FULL, SMALL, TENFOLD = Size("full", 1, 1), Size("small", 1, 4), Size("tenfold", 10, 4)


def make_cards(folder: Path, size: Size):
    """Writes plan.csv and cards/, unless they are there from an earlier run."""
    if (folder / "plan.csv").exists():
        return
    species = {
        box: aarhus.PLAN[(box - 1) % 56 + 1].english for box in range(1, 56 * size.times + 1)
    }
    emerged = {
        box: SOWN + timedelta(4 + (box - 1) % 56 // 4 % 5)
        for box, name in species.items()
        if name not in NEVER_UP
    }
    rules = Rulebook(Settings().schedule)
    series = {box: Series(rules, emerged_on=day) for box, day in emerged.items()}
    shots = [
        (
            folder / f"cards/{day}/IMG_{box:04d}.JPG",
            Scene(
                Tray(box, species[box], (day - emerged[box]).days, "coded", CODE, SEED),
                placement=day.toordinal() * 1000 + box,
            ),
            Shot(datetime(day.year, day.month, day.day, 8) + timedelta(seconds=20 * box)),
        )
        for day, boxes in plan_sessions(series, rules, SOWN).sessions.items()
        for box in boxes
    ]
    shots.sort(key=lambda shot: shot[1].tray.number)  # the simulator caches a box's stones
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_shoot, size.settings), shots, chunksize=10))
    lines = (f"{box},{name},{SOWN},{emerged.get(box, '')}\n" for box, name in species.items())
    (folder / "plan.csv").write_text("box,species,sown,emerged\n" + "".join(lines))


def give_label_code(study: Path):
    """Before `rig init`, which keeps the identity that it finds among the photos."""
    made = datetime(2026, 9, 1, tzinfo=UTC)
    identity = Identity(uid=uuid.uuid4().hex, code=CODE, practice=True, created_at=made)
    (study / "photos").mkdir(parents=True)
    (study / "photos" / IDENTITY_FILE).write_text(identity.model_dump_json())


def _shoot(settings, shot):
    path, scene, exposure = shot
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(photograph(scene, exposure, settings))
