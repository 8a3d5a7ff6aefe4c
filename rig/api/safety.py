"""Keeping a study safe: verifying, backing up and restoring."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened, find_study
from rig.api.parameters import About, File
from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress, no_progress
from rig.base.report import Report
from rig.protocol.problems import Fault

if TYPE_CHECKING:
    from rig.api.records import Backup, BackupStatus, Restored, Verification

Repair = Annotated[bool, About("Mend what can be, with files from the backup.")]
Source = Annotated[File | None, About("Default: the study's own.", ("--from",), "BACKUP")]


class Safeguarding(Opened):
    def verify(
        self,
        *,
        repair: Repair = False,
        source: Source = None,
    ) -> Verification:
        """Check the database, every original and the backup against their hashes."""
        from rig.study.safety import repair as repairing
        from rig.study.safety.verify import verify

        if not repair:
            if source:
                raise BadInput("A backup is named only to repair from it. Verify and repair.")
            return verify(self._folder, self._progress)
        found = repairing.repair(self._folder, Path(source) if source else None, self._progress)
        self._keep_safe()
        return found

    def backup(
        self,
        destination: Annotated[
            File | None,
            About("A folder on another disk. Default: as in rig.toml.", metavar="[DEST]"),
        ] = None,
        *,
        remember: Annotated[bool, About("Back up there automatically from now on.")] = False,
        new: Annotated[bool, About("Start a backup where a disk seems to be unmounted.")] = False,
    ) -> Backup:
        """Copy what is new to the backup, and read all of it back."""
        from rig.study.safety.backup import back_up
        from rig.study.storage_faults import DISK_FULL

        folder = None if destination is None else Path(destination)
        if remember:
            if folder is None:
                raise BadInput("There is no folder to remember. Choose a backup folder.")
            try:
                self.set_backup(folder, new=new)
            except Fault as fault:
                if DISK_FULL not in fault.problems:
                    raise
                done = back_up(self._folder, folder, new=new, progress=self._progress)
                raise RigError(
                    f"{done.summary} {fault} Then set the destination again: it could not be "
                    "remembered."
                ) from fault
        return back_up(self._folder, folder, new=new, progress=self._progress)

    def set_backup(self, destination: File, *, new: bool = False) -> None:
        """Back up there automatically from now on. It copies nothing yet."""
        from rig.study.safety.backup import set_destination

        set_destination(self._folder, Path(destination), new=new)

    def backup_status(self) -> BackupStatus:
        from rig.study.safety.backup_status import backup_status

        return backup_status(self._folder)


def verify(
    release: Annotated[
        File | None, About("Check this export instead: a folder or a zip.", metavar="[RELEASE]")
    ] = None,
    *,
    repair: Repair = False,
    source: Source = None,
    study: File = ".",
    progress: Progress = no_progress,
) -> Verification:
    """Check the database, every original and the backup, or a release, against their hashes."""
    from rig.release.checksums import is_release
    from rig.study.folder import StudyFolder

    if not (release := release or (study if is_release(Path(study)) else None)):
        with Safeguarding(StudyFolder.find(Path(study)), progress) as opened:
            return opened.verify(repair=repair, source=source)
    from rig.release.versions.verifying import verify_release

    if repair or source:
        raise BadInput("A release is not repaired. Export its version again.")
    with StudyFolder.find(Path(study)) if find_study(study) else nullcontext() as folder:
        return verify_release(Path(release), folder, progress)


def restore_database(
    *,
    source: Annotated[
        File | None,
        About("A snapshot or a backup. Default: the newest sound one.", ("--from",), "COPY"),
    ] = None,
    study: File = ".",
    progress: Progress = no_progress,
) -> Restored:
    """Replace a damaged or lost rig.db from a snapshot or a backup, or rebuild it."""
    from rig.study.folder import StudyFolder
    from rig.study.safety import restore

    if not (root := find_study(study)):
        raise BadInput("This is not a study. If its rig.toml is lost, copy it from the backup.")
    done = restore.restore_database(root, Path(source) if source else None)
    with Opened(StudyFolder(root), progress) as restored:
        restored._keep_safe()
    return done


def backup_report(done: Backup) -> Report:
    return Report(done.summary, warnings=done.warnings, attention=bool(done.damaged))


def verification_report(found: Verification, of: str = "the study") -> Report:
    return Report(found.summary(of), found.lines(), attention=bool(found.flaws))
