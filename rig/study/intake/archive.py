"""The files of an import, with what is said of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rig.base.errors import BadInput
from rig.protocol.payload import MAX_BOX
from rig.protocol.problems import Fault, Problem, rejects
from rig.study.folder import EXPORT_FOLDER, StudyFolder
from rig.study.identity_file import IDENTITY_FILE
from rig.study.intake.candidates import Candidate, GivenTime, examine, keep_spacing
from rig.study.intake.listing import Listed, by_manifest, by_pattern, date_in_name, ranked
from rig.study.photos.originals import RAW_SUFFIXES, is_raw
from rig.study.plans.placeholder import boxes_to_add
from rig.vision.files.sources import PICTURE_SUFFIXES, find_files

HOUSEKEEPING = frozenset({".ctg", ".thm", "thumbs.db", "desktop.ini", IDENTITY_FILE})
UNLISTED = rejects("unlisted", "The manifest or pattern does not name it. Add it, if it belongs.")


@dataclass(frozen=True)
class Description:
    """Of an archive, for photos that do not show their own box or date."""

    manifest: Path | None = None
    pattern: str | None = None
    year: int | None = None
    box: int | None = None
    time: GivenTime | None = None


class Archive:
    """Finds the files when made, and refuses a faulty description before anything is done."""

    def __init__(self, study: StudyFolder, paths: Sequence[Path], said: Description) -> None:
        self._study, self._time = study, said.time
        _check(paths, said)
        files = _files(study, paths) if paths else []
        self.raws = list(filter(is_raw, files))
        self.photos = [file for file in files if not is_raw(file)]
        if said.manifest or said.pattern:  # such an archive has its tables and notes in it too
            self.photos = [file for file in self.photos if file.suffix.lower() in PICTURE_SUFFIXES]
            if paths and not self.photos:
                raise BadInput("There are no photos there. Check the folder.")
        if said.manifest:
            listing = by_manifest(said.manifest, self.photos, study.today())
            if not paths:
                self.photos = list(listing)
                self.raws = [raw for photo in listing for raw in _raws_beside(photo)]
        elif said.pattern:
            listing = by_pattern(self.photos, said.pattern, said.year)
        else:
            by_day = ranked({file: Listed(when=date_in_name(file)) for file in self.photos})
            listing = {file: Listed(rank=each.rank) for file, each in by_day.items()}
        self._listing = {
            file: replace(each, box=said.box if each.box is None else each.box)
            for file, each in listing.items()
        }
        boxes = {each.box for each in self._listing.values() if each.box is not None}
        if outside := [box for box in boxes if not 1 <= box <= MAX_BOX]:
            raise BadInput(f"There can be no box {outside[0]}. Use 1 to {MAX_BOX}.")
        self.new_boxes = boxes_to_add(study, boxes)

    def examine(self) -> Iterator[tuple[Path, Problem] | Candidate]:
        """First why each file is skipped, and then the others."""
        study, practice, found = self._study, self._study.identity.practice, []
        for file in self.photos:
            try:
                if file not in self._listing:
                    raise Fault(UNLISTED)
                found.append(examine(study, file, self._time, practice, self._listing[file]))
            except Fault as fault:
                yield file, fault.problems[0]
        yield from keep_spacing(study, found)


def _check(paths: Sequence[Path], said: Description) -> None:
    if not (paths or said.manifest):
        raise BadInput("Name the photos or their folder, or give a manifest.")
    if said.manifest and said.pattern:
        raise BadInput("A manifest and a pattern would say the same twice. Give one of the two.")
    if said.year is not None and not said.pattern:
        raise BadInput("A year goes with a pattern whose names hold none. Give the pattern too.")


def _files(study: StudyFolder, paths: Sequence[Path]) -> list[Path]:
    own_output = {study.derived, study.root / EXPORT_FOLDER}
    files = [f for f in find_files(paths) if own_output.isdisjoint(f.resolve().parents)]
    if not files:
        raise BadInput("Those are this study's own previews or exports. Name a card's folder.")
    return [file for file in files if not HOUSEKEEPING & {file.name.lower(), file.suffix.lower()}]


def _raws_beside(photo: Path) -> Iterator[Path]:
    suffixes = (case(suffix) for suffix in sorted(RAW_SUFFIXES) for case in (str.upper, str.lower))
    return (raw for suffix in suffixes if (raw := photo.with_suffix(suffix)).is_file())
