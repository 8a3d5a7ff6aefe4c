"""A station for any camera: it judges each photo that another program puts in a folder."""

import time
from pathlib import Path

from rig.base.errors import BadInput
from rig.base.text import count, showable
from rig.devices.watched_folder import RestingFile, WatchedFolder
from rig.protocol.problems import Fault, Problem, stops, warns
from rig.station.health import Health, caught
from rig.station.loop import IDLE_CHECK_S, Station
from rig.station.panel import Phase
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.watched import WATCHED_SUFFIXES, FolderIntake
from rig.study.photos.originals import is_raw
from rig.vision.files.sources import read_source
from rig.vision.files.structure import may_have_a_hole

RAW_REST_S = 5.0  # nothing shows that a RAW file is whole, and no verdict waits for it
PATIENCE_S = 15.0  # with a file that may still be on its way
FINAL_CODES = frozenset({"heic", "too_large", "simulated"})
NO_SHUTTER = stops(
    "no_shutter",
    "This station watches a folder, and cannot work the camera or use a hand scan. "
    "Take the photo with the camera or its own program.",
)


def watched_folder(study: StudyFolder, folder: Path) -> WatchedFolder:
    own, real = study.root.resolve(), folder.resolve()
    if own.is_relative_to(real) or any(
        real.is_relative_to(own / name) for name in ("photos", "derived", "releases", "exports")
    ):
        raise BadInput(f"{folder} holds this study's own files. Watch another folder.")
    ledger = study.derived / "watched.txt"
    return WatchedFolder(folder, WATCHED_SUFFIXES, ledger, study.identity.created_at)


def check_folder(health: Health, folder: WatchedFolder) -> None:
    with health.checking("folder") as check:
        folder.scan()
        check.detail = str(folder.root)


class WatchingStation(Station):
    def __init__(self, study: StudyFolder, folder: Path) -> None:
        self._folder = watched_folder(study, folder)
        super().__init__(study)
        self._intake = FolderIntake(study, self._inspector)
        self._set_aside: dict[RestingFile, Problem] = {}
        self._holed: set[RestingFile] = set()  # or only very plain, so they are taken in the end
        self._named: set[RestingFile] = set()
        self._told_of_older = False
        self.extra_checks["files"] = self._not_taken

    def press(self, origin: Origin) -> None:
        self.panel.notify(NO_SHUTTER)
        raise Fault(NO_SHUTTER)

    def scan(self, text: str) -> None:
        """A photo may come minutes late, when the scan is of another box."""
        self.press(Origin.SCANNER)

    def test_shot(self) -> bytes:
        raise Fault(NO_SHUTTER)

    def _check_source(self) -> None:
        check_folder(self.health, self._folder)
        if self._folder.older and not self._told_of_older:
            self._told_of_older = True
            older = count(self._folder.older, "file")
            message = f"The folder holds {older} from before this study. Import any that belong."
            self.panel.notify(warns("older_files", message))

    def _turn(self) -> None:
        self._check_everything()
        until = time.monotonic() + IDLE_CHECK_S
        while time.monotonic() < until and not self.panel.finished:
            if self.panel.view().state is Phase.READY:
                self._take_waiting(until)
            self.panel.await_press(self._folder.pause_s)

    def _take_waiting(self, until: float) -> None:
        """A file that the study cannot take now stays in the folder, and is tried again."""
        with caught() as check:
            resting = self._folder.scan()
            there = set(resting)
            self._set_aside = {f: why for f, why in self._set_aside.items() if f in there}
            self._named &= there
            self._holed &= there
            for file in resting:
                if time.monotonic() > until or self.panel.finished:
                    break
                if file not in self._set_aside:
                    self._take(file)
            self._name_the_hopeless()
        if check.problems:
            self.panel.report(check.problems)

    def _take(self, file: RestingFile) -> None:
        raw, holed = is_raw(file.path), file in self._holed
        if file.rested_s < (RAW_REST_S if raw else PATIENCE_S if holed else 0):
            return
        try:
            data = read_source(file.path)
        except Fault as fault:
            self._set_aside[file] = fault.problems[0]
            return
        problem = None
        if not file.unchanged:
            return
        if not holed and may_have_a_hole(data):
            self._holed.add(file)
            return
        if raw:
            problem = self._intake.take_raw(file.path, data)
        elif not self._intake.knows(data):
            problem = self._judge(file, data)
        if problem:
            self._set_aside[file] = problem
        else:
            self._folder.dealt_with(file)

    def _judge(self, file: RestingFile, data: bytes) -> Problem | None:
        self.panel.enter(Phase.CHECKING)
        taken = self._intake.take(file, data, self.settings)
        if isinstance(taken, Problem):
            self.panel.enter(Phase.READY)
            return taken
        self._announce(taken)
        # A RAW file may have been waiting for this photo.
        self._set_aside = {f: why for f, why in self._set_aside.items() if not is_raw(f.path)}
        return None

    def _name_the_hopeless(self) -> None:
        for file, why in self._set_aside.items():
            if file not in self._named and (why.code in FINAL_CODES or file.rested_s > PATIENCE_S):
                self._named.add(file)
                self.panel.fail([_not_taken(file, why)])

    def _not_taken(self) -> list[Problem]:
        named = [_not_taken(f, why) for f, why in self._set_aside.items() if f in self._named]
        return named[-3:]


def _not_taken(file: RestingFile, why: Problem) -> Problem:
    return warns("file_not_taken", f"{showable(file.path.name)} was not taken in. {why.message}")
