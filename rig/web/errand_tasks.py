"""What errands do. Each imports its libraries itself, so that the station never loads them."""

from functools import partial
from pathlib import Path

from rig.api import Study
from rig.base.report import Report
from rig.release import shelf
from rig.release.options import Options
from rig.study.corrections.history import Author


def as_it_is(report: Report) -> Report:
    return report


def export(
    destination: Path,
    options: Options,
    version: str | None,
    author: Author | None,
    zipped: bool,
    study: Study,
) -> Report:
    from rig.release.export import export_study

    shelf.clear_unfinished(study._folder, destination)
    done = export_study(
        study._folder,
        destination,
        options,
        version=version,
        author=author,
        zipped=zipped,
        progress_of=lambda step: partial(study._progress, doing=step),
    )
    return Report(done.summary, done.warnings, attention=bool(done.warnings))


def verify(folder: Path, study: Study) -> Report:
    from rig.release.versions.verifying import verify_release

    found = verify_release(folder, study._folder, study._progress)
    return Report(found.summary(folder.name), found.lines(), attention=bool(found.flaws))
