"""The checks before an export. They are quick, so a page makes the same ones before it starts."""

import re
from collections.abc import Sequence
from pathlib import Path

from rig.analysis.judging import review_items, withheld_so_far
from rig.base.errors import BadInput
from rig.release.contents.published_columns import chosen_columns
from rig.release.contents.selection import refuse_unsettled
from rig.release.options import Options
from rig.release.staging import check_destination
from rig.release.versions.frozen import all_frozen, find_frozen, options_of
from rig.study.folder import StudyFolder
from rig.study.photos.review import ReviewItem, review_queue
from rig.study.plans.columns import read_columns
from rig.study.safety.frozen_versions import version_records

CITATION_FIELDS = ("title", "authors", "licence")


def check_export(
    study: StudyFolder, destination: Path, options: Options, version: str | None
) -> Options:
    """Returns the options in full, with what a version takes over from the one before."""
    if destination.resolve().is_relative_to(study.photos):
        raise BadInput("photos/ holds the originals alone. Export to another folder.")
    check_destination(destination)
    if frozen := find_frozen(study, version):
        if options.columns:
            options = with_columns(study, options)
        return _as_frozen(options, options_of(frozen), frozen.version)
    earlier = all_frozen(study)
    if version is not None:
        check_name(version, [each.version for each in earlier])
        options = _citable(options, options_of(earlier[-1]) if earlier else Options())
    refuse_unsettled(waiting(study), options, freezing=version is not None)
    return with_columns(study, options)


def with_columns(study: StudyFolder, options: Options) -> Options:
    """Names the columns that go out. After a version, the default is those that it holds."""
    with study.read() as db:
        columns = read_columns(db)
    chosen = [each.name for each in chosen_columns(columns, options)]
    before = [options_of(each) for each in version_records(study)[-1:]]
    if options.columns is None and not options.private and before:
        kept = None if before[0].private else before[0].columns
        chosen = chosen if kept is None else [each.name for each in columns if each.name in kept]
    return options.model_copy(update={"columns": tuple(sorted(chosen))}) if columns else options


def waiting(study: StudyFolder) -> list[ReviewItem]:
    return [*review_queue(study), *review_items(study, withheld_so_far(study))]


def _as_frozen(asked: Options, kept: Options, version: str) -> Options:
    given = sorted(asked.model_fields_set - {"omit_unsettled"})
    if differing := [name for name in given if getattr(asked, name) != getattr(kept, name)]:
        raise BadInput(
            f"Version {version} is frozen with other values for: "
            f"{', '.join(differing)}. Leave those options out, or name a new version."
        )
    return kept


def _citable(options: Options, before: Options) -> Options:
    """Title, authors, licence and the trays' format carry over from the version before."""
    values = {name: getattr(options, name) or getattr(before, name) for name in CITATION_FIELDS}
    if missing := [name for name, value in values.items() if not value]:
        raise BadInput(
            f"A version needs a title, authors and a licence. Add the {' and '.join(missing)}."
        )
    if "png" not in options.model_fields_set:  # or every tray photo would change its name
        values["png"] = before.png
    return options.model_copy(update=values)


def check_name(version: str, earlier: Sequence[str]) -> None:
    """A slip in naming an old version must not freeze a new one, which nothing can take back."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}", version):
        raise BadInput(
            f'"{version}" cannot name a version. Use letters, digits and dots, as in 1.0.'
        )
    numbers = _numbers(version)
    for name in reversed(earlier):
        if name.casefold() == version.casefold() or (numbers and numbers == _numbers(name)):
            raise BadInput(f'Version {name} is frozen already. Write "{name}", or name a new one.')
    for name in reversed(earlier):
        if numbers and numbers < (_numbers(name) or []):
            raise BadInput(f"Version {version} cannot follow {name}. Give a higher number.")


def _numbers(version: str) -> list[int] | None:
    """The same for 1, 1.0 and v1.0.0."""
    if not re.fullmatch(r"[vV]?\d+([._-]\d+)*", version):
        return None
    numbers = [int(digits) for digits in re.findall(r"\d+", version)]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers
