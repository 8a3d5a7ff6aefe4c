"""Commands that keep a study safe: verify, backup and restore-database."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from rig import api
from rig.api import Study
from rig.api.safety import backup_report, verification_report
from rig.cli.building import CommandGroup
from rig.cli.output import finish

if TYPE_CHECKING:
    from rig.api.records import Restored, Verification

group = CommandGroup("Safety")


@group.runs(api.verify)
def verify(call: partial[Verification]) -> None:
    found, of = call(), str(call.keywords["release"] or "the study")
    finish({"ok": not found.flaws, **asdict(found)}, verification_report(found, of))


group.shows(Study.backup)(backup_report)


@group.shows(api.restore_database)
def restore_database(done: Restored) -> str:
    return "\n".join(done.lines())
