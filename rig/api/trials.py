"""The photo that is being tried on the page Test shot, and adopting what suits it."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rig.api.study import Study
from rig.base.errors import NotFound
from rig.station.loop import Station
from rig.study.folder import StudyFolder
from rig.study.intake.trial import Trial, try_photo
from rig.study.locks import LOCK_FOLDER
from rig.study.plans.placeholder import has_default_plan, one_box_of, replace_plan
from rig.study.storage_faults import writing_to_disk


@dataclass(frozen=True)
class TriedPhoto:
    number: int
    path: Path
    own_shot: bool
    trial: Trial


class Trials:
    def __init__(self, study: StudyFolder, station: Station) -> None:
        self._folder, self._study, self._station = study, Study(study), station
        self._turn = threading.RLock()
        self._scratch = study.root / LOCK_FOLDER / "trial"
        self.latest: TriedPhoto | None = None

    def shoot(self) -> Trial:
        data = self._station.test_shot()
        return self._try(lambda path: path.write_bytes(data), own_shot=True)

    def try_file(self, photo: Path) -> Trial:
        return self._try(lambda path: shutil.copyfile(photo, path), own_shot=False)

    def try_again(self, *, has_rim: bool) -> Trial:
        with self._turn:
            last = self.tried()
            return self._try(last.path.copy, own_shot=last.own_shot, has_rim=has_rim)

    def tried(self) -> TriedPhoto:
        if self.latest is None:
            raise NotFound("No photo has been tried yet. Take a test shot, or choose a photo.")
        return self.latest

    def replaces_plan(self) -> bool:
        """Trays with no rim do not hold the Aarhus species, so that plan must not name them."""
        other_trays = self.latest is not None and not self.latest.trial.has_rim
        return other_trays and has_default_plan(self._folder) and not self._study.capture_ids()

    def adopt(self, species: str, who: str) -> None:
        with self._turn:
            last, plan = self.tried(), one_box_of(species)
            self._study.change_settings(last.trial.changes)
            if self.replaces_plan():
                self._study._change(replace_plan, who, "", plan)

    def _try(
        self, write: Callable[[Path], object], *, own_shot: bool, has_rim: bool | None = None
    ) -> Trial:
        with self._turn, writing_to_disk():
            number = self.latest.number + 1 if self.latest else 1
            self._scratch.mkdir(parents=True, exist_ok=True)
            write(path := self._scratch / str(number % 2))  # the last one stays until this works
            trial = try_photo(path, self._folder.settings, own_shot=own_shot, has_rim=has_rim)
            self.latest = TriedPhoto(number, path, own_shot, trial)
        return trial
