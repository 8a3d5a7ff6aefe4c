"""Exporting a study: a draft, a new version, or a frozen version again."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress, no_progress
from rig.base.text import count, name_photos
from rig.release.checksums import CHECKSUM_FILE, Checksums, checksum_lines
from rig.release.contents.gathering import gather
from rig.release.contents.manifest import Contents
from rig.release.contents.selection import select_photos
from rig.release.formats.pictures import bytes_needed
from rig.release.formats.whole import write_release
from rig.release.options import FIELD_PART, Options, Part
from rig.release.staging import check_destination, check_space, staged, zip_parts
from rig.release.versions.frozen import (
    all_frozen,
    check_follows,
    check_none_forgotten,
    check_version_name,
    find_frozen,
    freeze,
)
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively

CITATION_FIELDS = ("title", "authors", "licence")
SPARE_BYTES = 20_000_000


@dataclass(frozen=True)
class Exported:
    path: Path
    version: str | None
    reproduced: bool  # a frozen version, as it was and not as the study now is
    images: int
    crops: int
    files: int
    changes: int
    omitted: list[str]
    doubted: list[int]

    @property
    def summary(self) -> str:
        frozen = f"version {self.version}{' as it was frozen' * self.reproduced}"
        held = f"{count(self.images, 'tray photo')} and {count(self.crops, 'crop')}"
        return f"Exported {frozen if self.version else 'a draft'} to {self.path}: {held}."

    @property
    def warnings(self) -> tuple[str, ...]:
        doubts = (
            f"These retakes wait in Review, and may show another box: {name_photos(self.doubted)}."
        )
        return (*(f"Omitted: {line}" for line in self.omitted), *[doubts] * bool(self.doubted))


def export_study(
    study: StudyFolder,
    destination: Path,
    options: Options | None = None,
    *,
    version: str | None = None,
    author: Author | None = None,
    zipped: bool = False,
    progress_of: Callable[[str], Progress] = lambda step: no_progress,
) -> Exported:
    options, destination = options or Options(), destination.resolve()
    if destination.is_relative_to(study.photos):
        raise BadInput("photos/ holds the originals alone. Export to another folder.")
    check_destination(destination)
    check_none_forgotten(study)
    with ExitStack() as stack:
        if version is not None:
            stack.enter_context(exclusively(study.root, "release"))
        spool = Path(stack.enter_context(TemporaryDirectory(prefix="rig-")), "photos.jsonl.gz")
        contents, promised = _contents(
            study, destination, options, version, spool, progress_of("Measuring")
        )
        manifest = contents.manifest
        needed = sum(bytes_needed(photo, manifest.options) for photo in contents.photos())
        check_space(destination, needed + SPARE_BYTES)
        stage = stack.enter_context(staged(destination))
        write_release(stage, study.root, contents, progress_of("Writing"))
        written = dict(stage.checksums)
        if promised is not None:
            _check_reproduced(contents, promised, written)
        if zipped:
            zip_parts(stage, (*Part, FIELD_PART))
        with stage.text(CHECKSUM_FILE) as file:
            file.writelines(checksum_lines(stage.checksums))
        if version is not None and promised is None:
            # Before the folder appears: a version that exists anywhere can be made again.
            freeze(study, author or Author(""), contents, written)
    return Exported(
        path=destination,
        version=version,
        reproduced=promised is not None,
        images=manifest.images,
        crops=manifest.crops,
        files=len(stage.checksums),
        changes=len(manifest.changes),
        omitted=manifest.omitted,
        doubted=manifest.doubted,
    )


def _contents(
    study: StudyFolder,
    destination: Path,
    options: Options,
    version: str | None,
    spool: Path,
    progress: Progress,
) -> tuple[Contents, Checksums | None]:
    with study.read() as db:
        if version is not None and (frozen := find_frozen(study, db, check_version_name(version))):
            _check_same_options(options, frozen[0])
            return frozen
        earlier = all_frozen(study, db)
        if version is not None:
            check_follows(version, [each.manifest.version or "" for each in earlier])
            options = _citable(options, earlier)
        state = select_photos(study, db, options, freezing=version is not None)
    if Part.FULLIMAGES in options.parts:  # before minutes of measuring; the crops are added after
        check_space(destination, sum(photo.size_bytes for photo in state.photos) + SPARE_BYTES)
    return gather(study, state, options, version, earlier, spool, progress), None


def _citable(options: Options, earlier: list[Contents]) -> Options:
    """Title, authors, licence and the trays' format carry over from the version before."""
    before = earlier[-1].manifest.options if earlier else Options()
    values = {name: getattr(options, name) or getattr(before, name) for name in CITATION_FIELDS}
    if missing := [name for name, value in values.items() if not value]:
        raise BadInput(
            f"A version needs a title, authors and a licence. Add the {' and '.join(missing)}."
        )
    if "png" not in options.model_fields_set:  # or every tray photo would change its name
        values["png"] = before.png
    return options.model_copy(update=values)


def _check_same_options(asked: Options, frozen: Contents) -> None:
    kept = frozen.manifest.options
    given = sorted(asked.model_fields_set - {"omit_unsettled"})
    if differing := [name for name in given if getattr(asked, name) != getattr(kept, name)]:
        raise BadInput(
            f"Version {frozen.manifest.version} is frozen with other values for: "
            f"{', '.join(differing)}. Leave those options out, or name a new version."
        )


def _check_reproduced(contents: Contents, promised: Checksums, written: Checksums) -> None:
    if differing := sorted({name for name, _ in promised.items() ^ written.items()}):
        manifest = contents.manifest
        raise RigError(
            f"Version {manifest.version} cannot be reproduced here: {len(differing)} files would "
            f"differ, such as {differing[0]}. It was made with seedling-rig "
            f"{manifest.software_version}. Use that release and its libraries, or a new version."
        )
