"""Importing files and card folders through the same checks as a live shot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlmodel import select

from rig.base.cores import share_out
from rig.base.durable import sha256_of
from rig.base.errors import BadInput, RigError
from rig.base.text import showable
from rig.protocol.days import session_day
from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Fault, Problem, rejects
from rig.protocol.verdict import Sight, judge
from rig.study.captures import CaptureView
from rig.study.creation import IDENTITY_FILE, read_identity, write_identity
from rig.study.folder import EXPORT_FOLDER, Study
from rig.study.intake.candidates import Candidate, GivenTime, examine
from rig.study.intake.inspector import DECODER_CRASHED, Inspector
from rig.study.intake.record import record, roster_at
from rig.study.intake.recovery import recover
from rig.study.locks import exclusively
from rig.study.models import Box, Capture, DatedBy, Identity, Origin
from rig.study.originals import Original, is_raw, keep, name_fits, store_original
from rig.study.storage_faults import writing_to_disk
from rig.vision.sources import find_files, read_source, reading_source

HOUSEKEEPING = frozenset({".ctg", ".thm", "thumbs.db", "desktop.ini", IDENTITY_FILE})
RAW_ALONE = rejects("raw_alone", "A RAW file is kept only beside its JPEG. Import them together.")
DAMAGED = rejects("damaged", "The file no longer matches the hash in its name. Use another copy.")


@dataclass(frozen=True)
class Imported:
    """What became of one file: a new capture, a duplicate of one, or the reason it was skipped."""

    source: Path
    capture: CaptureView | None = None
    duplicate: bool = False
    skipped: Problem | None = None


class Import:
    """Finds the files when made; `run` does the work."""

    def __init__(
        self,
        study: Study,
        paths: Sequence[Path],
        given: GivenTime | None = None,
        *,
        background: bool = False,
    ) -> None:
        self.study, self._settings = study, study.settings
        self._given, self._background = given, background
        self._folders = [path for path in paths if path.is_dir()]
        self._raws: dict[Path, list[Path]] = defaultdict(list)
        self._stored: dict[str, Path] = {}  # by hash
        self.photos: list[Path] = []
        own_output = {study.derived, study.root / EXPORT_FOLDER}
        files = [f for f in find_files(paths) if own_output.isdisjoint(f.resolve().parents)]
        if not files:
            raise BadInput("Those are this study's own previews or exports. Name a card's folder.")
        for file in files:
            if is_raw(file):
                self._raws[_pairing(file)].append(file)
            elif not HOUSEKEEPING & {file.name.lower(), file.suffix.lower()}:
                self.photos.append(file)

    def run(self) -> Iterator[Imported]:
        study = self.study
        with exclusively(study.root, "import"):
            self._adopt_labels()
            with closing(Inspector()) as inspector:
                for capture in recover(study, inspector, {Origin.IMPORT}):
                    yield Imported(study.root / capture.path, capture)
            yield from self._import_photos()
        for alone in self._raws.values():
            yield from (Imported(raw, skipped=RAW_ALONE) for raw in alone)

    def _adopt_labels(self) -> None:
        """A study with no photos takes over the label code of the photos/ it is rebuilt from."""
        for former in filter(None, map(read_identity, self._folders)):
            with self.study.write() as db, writing_to_disk():
                identity = db.exec(select(Identity)).one()
                if former.practice == identity.practice and not db.exec(select(Capture.id)).first():
                    identity.code = former.code
                    write_identity(self.study.photos, identity)

    def _import_photos(self) -> Iterator[Imported]:
        study, practice = self.study, self.study.identity.practice
        candidates = []
        for file in self.photos:
            try:
                candidates.append(examine(study, file, self._given, practice))
            except Fault as fault:
                yield Imported(file, skipped=fault.problems[0])
        # In the order taken, so that ids and retakes come out as they would have live.
        candidates.sort(key=lambda candidate: candidate.arrival.taken_at)
        with study.read() as db:
            for sha256, path in db.exec(select(Capture.sha256, Capture.path)):
                self._stored[sha256] = study.root / path
        sights = share_out(partial(Inspector, background=self._background), self._look, candidates)
        for candidate, seen in zip(candidates, sights, strict=True):
            if isinstance(seen, Problem):
                yield Imported(candidate.source, skipped=seen)
            elif too_early := self._before_sowing(candidate, seen[1]):
                yield Imported(candidate.source, skipped=too_early)
            else:
                yield from self._take(candidate, *seen)

    def _look(self, inspector: Inspector, candidate: Candidate) -> tuple[str, Sight] | Problem:
        try:
            with reading_source():
                sha256 = sha256_of(candidate.source)
        except Fault as fault:
            return fault.problems[0]
        if candidate.kept_before and not name_fits(candidate.source, sha256):
            return DAMAGED
        if sha256 in self._stored:
            return sha256, ()
        sight = inspector.look(candidate.source, self._settings)
        if isinstance(sight, PhotoFacts) or sight == DECODER_CRASHED or candidate.kept_before:
            return sha256, sight
        return sight[0]

    def _before_sowing(self, candidate: Candidate, sight: Sight) -> Problem | None:
        """An earlier study's photo left on the card, or a camera whose clock is wrong."""
        arrival = candidate.arrival
        if candidate.kept_before or arrival.dated_by is DatedBy.PERSON:
            return None
        with self.study.read() as db:
            number = judge(sight, self._settings, roster_at(db, arrival.taken_at)).box
            sown_on = None if number is None else db.get_one(Box, number).sown_on
        day = session_day(arrival.taken_at, self._settings.study)
        if sown_on is None or day >= sown_on:
            return None
        return rejects(
            "undated",
            f"It is dated {day}, before box {number} was sown on {sown_on}. If it is of this "
            "study, correct the sowing date, or give a time to use in place of its own "
            "(--taken-at, --override-dates).",
        )

    def _take(self, candidate: Candidate, sha256: str, sight: Sight) -> Iterator[Imported]:
        source, duplicate = candidate.source, sha256 in self._stored
        if duplicate:
            original = Original(self._stored[sha256], sha256, candidate.arrival)
        elif candidate.kept_before and source.resolve().parent.parent == self.study.photos:
            original = Original(source.resolve(), sha256, candidate.arrival)
        else:
            days, data = self._settings.study, read_source(source)
            original = store_original(self.study, days, data, candidate.suffix, candidate.arrival)
        if not original.path.exists():  # the study has lost it, and here it is again
            keep(original.path, read_source(source))
        if original.sha256 != sha256:
            raise RigError(f"{source} changed while it was read. Check the card, and import again.")
        for raw in self._raws.pop(_pairing(source), []):
            try:
                keep(original.path.with_suffix(raw.suffix.lower()), read_source(raw))
            except Fault as fault:
                yield Imported(raw, skipped=fault.problems[0])
        self._stored[sha256] = original.path
        name = showable(source.name)
        capture = record(self.study, self._settings, original, sight, original_name=name)
        yield Imported(source, capture, duplicate)


def _pairing(file: Path) -> Path:
    return file.absolute().with_name(file.stem.casefold())
