"""Commands that keep a study safe: verify, backup and restore-database."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rig.base.errors import BadInput
from rig.cli.app import app, open_study, shared
from rig.cli.arguments import keep_safe
from rig.cli.output import finish, progress_bar, warn

PANEL = "Safety"


@app.command(rich_help_panel=PANEL)
def verify(
    release: Annotated[
        Path | None, typer.Argument(metavar="[RELEASE]", help="Check this export instead.")
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend what can be, with files from the backup.")
    ] = False,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="BACKUP", help="Default: the study's own.")
    ] = None,
) -> None:
    """Check the database, every original and the backup, or a release, against their hashes."""
    from rig.release.checksums import is_release
    from rig.study.safety import repair as repairing
    from rig.study.safety import verify as verifying
    from rig.study.settings_file import find_study_folder

    if source and not repair:
        raise BadInput("--from names the backup for --repair. Add --repair.")
    release = release or (shared.folder if is_release(shared.folder) else None)
    if release and repair:
        raise BadInput("A release is not repaired. Export its version again.")
    alone = release and not find_study_folder(shared.folder)
    with nullcontext() if alone else open_study() as study:
        with progress_bar("Verifying") as advance:
            if release or study is None:
                from rig.release.versions.verifying import verify_release

                found = verify_release(release or shared.folder, study, advance)
            elif repair:
                found = repairing.repair(study, source, advance)
            else:
                found = verifying.verify(study, advance)
        if repair and study:
            keep_safe(study)
    text = "\n".join((*found.lines(), found.summary(str(release or "the study"))))
    finish({"ok": not found.flaws, **asdict(found)}, text, attention=bool(found.flaws))


@app.command(rich_help_panel=PANEL)
def backup(
    destination: Annotated[
        Path | None,
        typer.Argument(metavar="[DEST]", help="A folder on another disk. Default: as in rig.toml."),
    ] = None,
    remember: Annotated[
        bool, typer.Option("--remember", help="Back up to DEST automatically from now on.")
    ] = False,
    new: Annotated[
        bool, typer.Option("--new", help="Start a backup where a disk seems to be unmounted.")
    ] = False,
) -> None:
    """Copy what is new to the backup, and read all of it back."""
    from rig.protocol.problems import Fault
    from rig.study.safety.backup import back_up, set_destination
    from rig.study.storage_faults import DISK_FULL

    if remember and destination is None:
        raise BadInput("--remember needs a folder. Name it: `rig backup DEST --remember`.")
    unsaved = False
    with open_study() as study, progress_bar("Backing up") as advance:
        if remember:
            try:
                set_destination(study, destination, new=new)
            except Fault as fault:
                if not (unsaved := DISK_FULL in fault.problems):
                    raise
                warn(f"{fault} Then set the destination again: it could not be remembered.")
        done = back_up(study, destination, new=new, progress=advance)
    for warning in done.warnings:
        warn(warning)
    finish(done, done.summary, attention=unsaved or bool(done.damaged))


@app.command(rich_help_panel=PANEL)
def restore_database(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="COPY", help="A snapshot or a backup. Default: the newest sound one."
        ),
    ] = None,
) -> None:
    """Replace a damaged or lost rig.db from a snapshot or a backup, or rebuild it."""
    from rig.study.safety import restore
    from rig.study.settings_file import find_study_folder

    if (root := find_study_folder(shared.folder)) is None:
        raise BadInput("This is not a study. If its rig.toml is lost, copy it from the backup.")
    done = restore.restore_database(root, source)
    with open_study() as study:
        keep_safe(study)
    finish(done, "\n".join(done.lines()))
