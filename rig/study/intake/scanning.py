"""Judging photos without storing anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.base.cores import share_out
from rig.protocol import aarhus
from rig.protocol.filing import Roster
from rig.protocol.problems import Problem
from rig.protocol.settings import Settings
from rig.protocol.state import State
from rig.protocol.verdict import Sight, judge, own_state
from rig.study.intake.inspector import Inspector

AARHUS_ROSTER = Roster(aarhus.PLAN)


@dataclass(frozen=True)
class Scanned:
    path: Path
    box: int | None
    state: State
    problems: tuple[Problem, ...]


def scan_files(files: Sequence[Path], settings: Settings, roster: Roster) -> Iterator[Scanned]:
    def look(inspector: Inspector, path: Path) -> Sight:
        return inspector.look(path, settings)

    for path, sight in zip(files, share_out(Inspector, look, files), strict=True):
        filing = judge(sight, settings, roster)
        yield Scanned(path, filing.box, own_state(filing.box, filing.problems), filing.problems)
