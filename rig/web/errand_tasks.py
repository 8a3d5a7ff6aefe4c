"""What errands do. Each imports its libraries itself, so that the station never loads them."""

from functools import partial
from pathlib import Path

from rig.release.options import Options
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.web.jobs import JobProgress, Report


def export(
    study: StudyFolder,
    progress: JobProgress,
    destination: Path,
    options: Options,
    version: str | None,
    author: Author | None,
    zipped: bool,
) -> Report:
    from rig.release.export import export_study

    done = export_study(
        study,
        destination,
        options,
        version=version,
        author=author,
        zipped=zipped,
        progress_of=lambda step: partial(progress, doing=step),
    )
    return Report(done.summary, done.warnings, attention=bool(done.warnings))


def verify(study: StudyFolder, progress: JobProgress, folder: Path) -> Report:
    from rig.release.versions.verifying import verify_release

    found = verify_release(folder, study, progress)
    return Report(found.summary(folder.name), found.lines(), attention=bool(found.flaws))


def audit(study: StudyFolder, progress: JobProgress) -> Report:
    from rig.analysis.audit.run import audit_study

    report = audit_study(study, lambda step: partial(progress, doing=step))
    return Report(report.summary, attention=report.needs_attention)
