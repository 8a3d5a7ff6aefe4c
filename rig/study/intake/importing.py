"""Importing files and card folders through the same checks as a live shot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import select

from rig.base.cores import share_out
from rig.base.durable import sha256_of
from rig.base.errors import BadInput, RigError
from rig.base.text import showable
from rig.protocol.days import session_day
from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Effect, Fault, Problem, rejects, unfiles
from rig.protocol.verdict import SCALE_TARGET, Sight, judge
from rig.study.corrections.history import Author
from rig.study.corrections.imports import record_import, withdrawn_photos
from rig.study.db.models import Capture, Origin
from rig.study.folder import StudyFolder
from rig.study.identity_file import read_identity
from rig.study.intake.archive import Archive, Description
from rig.study.intake.candidates import Candidate, undated
from rig.study.intake.inspector import DECODER_CRASHED, Inspector
from rig.study.intake.record import record, roster_at
from rig.study.intake.recovery import recover
from rig.study.locks import exclusively
from rig.study.photos.captures import CaptureView
from rig.study.photos.dating import before_sowing, check_plausible
from rig.study.photos.originals import Arrival, Original, keep, name_fits, store_original
from rig.study.plans.changes import apply_plan, preview_plan
from rig.vision.files.sources import read_source, reading_source

NOBODY = Author("")
RAW_ALONE = rejects("raw_alone", "A RAW file is kept only beside its JPEG. Import them together.")
DAMAGED = rejects("damaged", "The file no longer matches the hash in its name. Use another copy.")


@dataclass(frozen=True)
class Imported:
    """What became of one file: a new capture, a duplicate of one, or why it was skipped."""

    source: Path
    capture: CaptureView | None = None
    duplicate: bool = False
    skipped: Problem | None = None


class Import:
    """Finds the files when made; `run` does the work."""

    def __init__(
        self,
        study: StudyFolder,
        paths: Sequence[Path],
        said: Description = Description(),  # noqa: B008 (frozen)
        *,
        author: Author = NOBODY,
    ) -> None:
        self.study, self._settings = study, study.settings
        self._archive, self._author = Archive(study, paths, said), author
        self._relisted: dict[int, int] = {}  # photos that the study has, and the box given now
        self._new: list[int] = []
        self._withdrawn: dict[str, int] = {}  # by hash: photos whose import was undone
        self._returning: dict[int, Arrival] = {}
        self._raws: dict[Path, list[Path]] = defaultdict(list)
        self._stored: dict[str, Path] = {}  # by hash
        self.photos = self._archive.photos
        for raw in self._archive.raws:
            self._raws[pairing(raw)].append(raw)

    def run(self) -> Iterator[Imported]:
        study = self.study
        with exclusively(study.root, "import"):
            if boxes := self._archive.new_boxes:
                consent = preview_plan(study, boxes, merge=True).consent
                apply_plan(study, self._author, boxes, merge=True, consent=consent)
            try:
                with closing(Inspector()) as inspector:
                    for capture in recover(study, inspector, {Origin.IMPORT}):
                        self._new.append(capture.id)
                        yield Imported(study.root / capture.path, capture)
                yield from self._import_photos()
            finally:
                record_import(study, self._author, self._new, self._returning, self._relisted)
        for alone in self._raws.values():
            yield from (Imported(raw, skipped=RAW_ALONE) for raw in alone)

    def _import_photos(self) -> Iterator[Imported]:
        study, candidates = self.study, []
        for each in self._archive.examine():
            if isinstance(each, Candidate):
                candidates.append(each)
            else:
                yield Imported(each[0], skipped=each[1])
        candidates.sort(key=_as_they_came)
        with study.read() as db:
            self._withdrawn = withdrawn_photos(db)
            for sha256, path in db.exec(select(Capture.sha256, Capture.path)):
                self._stored[sha256] = study.root / path
        sights = share_out(Inspector, self._look, candidates)
        for candidate, seen in zip(candidates, sights, strict=True):
            if isinstance(seen, Problem):
                yield Imported(candidate.source, skipped=seen)
            elif misdated := self._misdated(candidate, *seen):
                yield Imported(candidate.source, skipped=misdated)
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

    def _misdated(self, candidate: Candidate, sha256: str, sight: Sight) -> Problem | None:
        """An earlier study's photo left on the card, or a camera whose clock is wrong."""
        taken_at, known = candidate.arrival.taken_at, sha256 in self._stored
        known &= sha256 not in self._withdrawn
        if known or (candidate.kept_before and not candidate.wrong_time):
            return None
        try:
            check_plausible(taken_at, self.study.clock.now())
        except BadInput as error:
            return undated(f"Counted on from the first photo, it has no true date. {error}")
        with self.study.read() as db:
            filing = judge(sight, self._settings, roster_at(db, taken_at), None, candidate.box)
            too_early = before_sowing(db, filing.box, session_day(taken_at, self._settings.study))
        if not too_early or SCALE_TARGET in filing.problems:
            return None
        return rejects(
            "undated",
            f"It is dated {too_early}. If it is of this study, correct the sowing date, or import "
            "it again with a time to use in place of its own.",
        )

    def _other_study(self, candidate: Candidate) -> list[Problem]:
        """Plain numbers are on every study's boxes, but an original lies with its study's name."""
        owner = candidate.kept_before and read_identity(candidate.source.absolute().parent.parent)
        if not owner or owner.code == self.study.identity.code:
            return []
        message = f"This photo is from study {owner.code}. Exclude it, or give its box in this one."
        return [unfiles("other_study", message)]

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
        for raw in self._raws.pop(pairing(source), []):
            try:
                keep(original.path.with_suffix(raw.suffix.lower()), read_source(raw))
            except Fault as fault:
                yield Imported(raw, skipped=fault.problems[0])
        self._stored[sha256] = original.path
        name, remarks = showable(source.name), self._other_study(candidate)
        capture = record(
            self.study,
            self._settings,
            original,
            sight,
            original_name=name,
            listed_box=candidate.box,
            remarks=remarks,
        )
        if returns := self._withdrawn.pop(sha256, None):
            self._returning[returns] = candidate.arrival
        elif not duplicate:
            self._new.append(capture.id)
        unread = [p.code for p in capture.problems if p.effect is Effect.UNFILES] == ["no_label"]
        unlabelled = "label" in (capture.not_checked or ())
        if candidate.box and ((unread and not capture.box) or (returns and unlabelled)):
            self._relisted[capture.id] = candidate.box
        yield Imported(source, capture, duplicate and not returns)


def _as_they_came(candidate: Candidate) -> tuple[datetime, float]:
    """So that ids and retakes come out as they would have live, and a copy follows its original."""
    with suppress(OSError):
        return candidate.arrival.taken_at, candidate.source.stat().st_mtime
    return candidate.arrival.taken_at, 0


def pairing(file: Path) -> Path:
    return file.absolute().with_name(file.stem.casefold())
