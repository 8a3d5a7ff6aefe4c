"""Exporting a study: a draft, a new version, or a frozen version again."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.analysis.method_changes import note_edited_method
from rig.base.progress import Progress, no_progress
from rig.base.text import count, name_photos
from rig.release.contents.selection import select_photos, without_doubtful
from rig.release.options import Options, Part
from rig.release.preflight import check_export
from rig.release.staging import BLOCK_BYTES, check_space, staged
from rig.release.versions.frozen import all_frozen, files_of, find_frozen, freezing, stored_lineage
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively
from rig.study.safety.version_store import VersionRecord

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
    destination = destination.resolve()
    is_new = version is not None and not find_frozen(study, version)
    with exclusively(study.root, "release") if is_new else nullcontext():
        options = check_export(study, destination, options or Options(), version)
        if frozen := find_frozen(study, version):
            return _copy(study, destination, frozen, zipped, progress_of("Copying"))
        return _make(
            study, destination, options, version, author or Author(""), zipped, progress_of
        )


def _copy(
    study: StudyFolder, destination: Path, frozen: VersionRecord, zipped: bool, progress: Progress
) -> Exported:
    files = files_of(study, frozen)
    needed = sum(length + BLOCK_BYTES for file in files.values() for _, _, length in file.spans)
    check_space(destination, needed + SPARE_BYTES)
    with staged(destination) as stage:
        stage.copy(files, study.root, zipped, progress)
        stage.write_checksums()
    return Exported(
        path=destination,
        version=frozen.version,
        reproduced=True,
        images=frozen.images,
        crops=frozen.crops,
        files=len(stage.checksums),
        changes=frozen.changes,
        omitted=frozen.omitted,
        doubted=[],
    )


def _make(
    study: StudyFolder,
    destination: Path,
    options: Options,
    version: str | None,
    author: Author,
    zipped: bool,
    progress_of: Callable[[str], Progress],
) -> Exported:
    # These load OpenCV and the like, which copying a version can do without.
    from rig.release.contents.gathering import gather
    from rig.release.formats.pictures import bytes_needed
    from rig.release.formats.whole import write_release

    earlier = {record.version: stored_lineage(study, record) for record in all_frozen(study)}
    note_edited_method(study)
    with study.read() as db:
        chosen = select_photos(study, db, options, freezing=version is not None)
    if Part.FULLIMAGES in options.parts:  # before minutes of measuring; the crops are added after
        check_space(destination, sum(photo.size_bytes for photo in chosen.photos) + SPARE_BYTES)
    chosen = without_doubtful(study, chosen, options, progress_of("Measuring"))
    with TemporaryDirectory(prefix="rig-") as scratch:
        spool = Path(scratch, "photos.jsonl.gz")
        contents = gather(study, chosen, options, version, earlier, spool, progress_of("Listing"))
        needed = sum(bytes_needed(photo, options) for photo in contents.photos())
        check_space(destination, needed + SPARE_BYTES)
        with staged(destination) as stage:
            write_release(stage, study.root, contents, progress_of("Writing"))
            # Before the folder appears: a version that exists anywhere can be had again.
            with freezing(study, author, contents, stage) if version else nullcontext():
                if zipped:
                    stage.zip_parts()
                stage.write_checksums()
    manifest = contents.manifest
    return Exported(
        path=destination,
        version=version,
        reproduced=False,
        images=manifest.images,
        crops=manifest.crops,
        files=len(stage.checksums),
        changes=len(manifest.changes),
        omitted=manifest.omitted,
        doubted=manifest.doubted,
    )
