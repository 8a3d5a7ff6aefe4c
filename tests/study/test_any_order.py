"""Three weeks of slips, corrections, imports, copies and restores, in any order.

The test knows which box each photo truly shows, and all that the user has said. The study may ask
about any photo, but what it holds as settled must follow from those two. Only the decoding is
stood in for: each file is a real JPEG of a few pixels, and its facts are looked up by its bytes.
"""

import hashlib
import io
import os
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from PIL import ExifTags, Image

from rig.base.errors import BadInput, RigError
from rig.protocol.state import Step
from rig.study.corrections import photos as fix
from rig.study.corrections.boxes import exchange_species, mark_boxes
from rig.study.corrections.history import Author, in_force, list_history
from rig.study.corrections.labels import mark_relabelled, refile_box
from rig.study.corrections.notes import add_note, list_notes
from rig.study.corrections.undo import undo
from rig.study.db.connection import database_files
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.importing import Import
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import LiveShot, take_in
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue
from rig.study.plans.changes import apply_plan
from rig.study.plans.file import PlannedBox
from rig.study.safety.backup import back_up, back_up_if_due, set_destination
from rig.study.safety.restore import restore_database
from rig.study.safety.snapshots import list_snapshots, snapshot_if_due
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import list_sessions
from tests.kit import TravellingClock, good_facts, make_study

ME = Author("tester", "because")
SOWN = {1: "Oat", 2: "Rye", 3: "Pea"}
BOX, PICK, RARELY = st.sampled_from(list(SOWN)), st.integers(0, 99), st.sampled_from([0, 0, 0, 1])


@dataclass(frozen=True)
class Photo:
    box: int  # truly
    label: int | None
    mix_up: int | None  # which one its wrong label belongs to
    at: datetime
    blurred: bool
    data: bytes

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()


@dataclass
class MixUp:
    """Two boxes that wear each other's labels."""

    number: int
    boxes: tuple[int, int]
    since: date
    told: bool = False


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.photos, self.card, self.handed_in = {}, [], set()
        self.said = {}  # by entry in the history
        self.mix_up, self.mix_ups = None, 0
        self.decoding = patch.object(Inspector, "look", lambda _, path, __: self.facts_of(path))
        self.decoding.start()
        self.clock = TravellingClock()
        self.plan = [PlannedBox(box, name, sown_on=date(2026, 2, 20)) for box, name in SOWN.items()]
        self.study = make_study(self.folder / "study", self.clock, plan=self.plan)
        set_destination(self.study, self.folder / "backup")

    def teardown(self):
        self.decoding.stop()
        self.study.close()
        shutil.rmtree(self.folder)

    def facts_of(self, path):
        photo = self.photos[hashlib.sha256(path.read_bytes()).hexdigest()]
        facts = good_facts(*filter(None, [photo.label]), blur_mm=1 if photo.blurred else 0.1)
        return replace(facts, exif=replace(facts.exif, camera_time=self.on_camera(photo.at)))

    def on_camera(self, moment):
        local = moment.astimezone(self.study.settings.study.zone)
        return local.replace(tzinfo=None, microsecond=0)

    def new_file(self, at):
        exif, file = Image.Exif(), io.BytesIO()
        taken = f"{self.on_camera(at):%Y:%m:%d %H:%M:%S}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        Image.new("L", (8, 8)).save(file, "JPEG", exif=exif, comment=str(len(self.photos)))
        return file.getvalue()

    def record(self):
        study = self.study
        return list_captures(study), read_agenda(study), review_queue(study), list_notes(study)

    def pick(self, pick):
        captures = list_captures(self.study)
        return captures[pick % len(captures)]

    def say(self, meaning, correction, *arguments, take_back=False, **options):
        """A refusal, and a correction that is undone at once, must change nothing."""
        before, entry = self.record(), None
        with suppress(BadInput):
            entry = correction(self.study, ME, *arguments, **options)
        if entry:
            self.said[entry.id, entry.at] = meaning
        if entry and take_back:
            undo(self.study, ME, entry.id)
        if not entry or take_back:
            assert self.record() == before
        return entry

    def standing(self, kind):
        """What the user has said and not taken back, oldest first."""
        entries = in_force(list_history(self.study))[::-1]
        meanings = (self.said.get((entry.id, entry.at)) for entry in entries)
        return [meaning for meaning in meanings if meaning and meaning[0] in kind]

    @initialize(boxes=st.lists(BOX, min_size=2, max_size=4))
    def first_session(self, boxes):
        for box in boxes:
            self.shoot(box, False, False, False)

    @rule(box=BOX, hidden=RARELY, blurred=RARELY, to_card=st.booleans())
    def shoot(self, box, hidden, blurred, to_card):
        self.clock.wait(minutes=1)
        worn = self.mix_up if self.mix_up and box in self.mix_up.boxes else None
        label = None if hidden else sum(worn.boxes) - box if worn else box
        now = self.clock.now()
        photo = Photo(box, label, worn and worn.number, now, blurred, self.new_file(now))
        self.photos[photo.sha256] = photo
        if to_card:
            self.card.append(photo)
        else:
            shot = LiveShot([("a.jpg", photo.data)], now, Origin.PEDAL, self.study.settings)
            take_in(self.study, Inspector(), shot, practice=True)
            self.handed_in.add(photo.sha256)
        self.clock.wait(minutes=1)

    @rule(mix=st.one_of(st.none(), st.permutations(list(SOWN))))
    def next_day(self, mix):
        self.clock.wait(days=1)
        if mix and not self.mix_up:
            self.mix_ups += 1
            self.mix_up = MixUp(self.mix_ups, tuple(mix[:2]), self.study.today())
            for box, to_card in zip(self.mix_up.boxes, (False, True), strict=True):
                self.shoot(box, False, False, to_card)

    @precondition(lambda self: self.mix_up)
    @rule(replaced=st.booleans(), says_so=st.booleans())
    def find_the_mix_up(self, replaced, says_so):
        mix_up = self.mix_up
        if not mix_up.told:
            meaning = ("refile", mix_up.number, mix_up.boxes, mix_up.since)
            mix_up.told = self.say(meaning, refile_box, *mix_up.boxes, mix_up.since, both_ways=True)
        if mix_up.told and replaced:
            self.mix_up = None
            if says_so:
                self.say(None, mark_relabelled, mix_up.boxes)

    @rule(pick=PICK)
    def edit_a_photo(self, pick):
        original = list(self.photos.values())[pick % len(self.photos)]
        copy = replace(original, data=self.new_file(original.at))
        self.photos[copy.sha256] = copy
        self.card.append(copy)

    @precondition(lambda self: self.card)
    @rule(wiped=st.booleans())
    def import_the_card(self, wiped):
        card = Path(tempfile.mkdtemp(dir=self.folder))
        for photo in self.card:
            (card / f"{photo.sha256}.jpg").write_bytes(photo.data)
        assert not [file for file in Import(self.study, [card]).run() if file.skipped]
        self.handed_in |= {photo.sha256 for photo in self.card}
        self.card *= not wiped

    @rule(pick=PICK, slip=st.one_of(st.none(), BOX), take_back=RARELY)
    def type_a_number(self, pick, slip, take_back):
        capture = self.pick(pick)
        box = slip or self.photos[capture.sha256].box
        self.say(
            ("file", capture.sha256, box), fix.file_photos, [capture.id], box, take_back=take_back
        )

    @rule(pick=PICK, choose=st.booleans(), take_back=RARELY)
    def answer_truly(self, pick, choose, take_back):
        capture = self.pick(pick)
        mates = list_captures(self.study, capture.box, capture.session) if capture.box else []
        if len({self.photos[mate.sha256].box for mate in mates}) == 1:
            answer = (
                (fix.choose_photo, capture.id) if choose else (fix.confirm_retakes, [capture.id])
            )
            self.say(None, *answer, take_back=take_back)

    @rule(pick=PICK, kind=st.integers(0, 3), take_back=RARELY)
    def weigh_a_photo(self, pick, kind, take_back):
        capture = self.pick(pick)
        correction = (fix.exclude_photos, fix.restore_photos, fix.accept_photos, None)[kind]
        if correction:
            self.say(
                (correction.__name__, capture.id), correction, [capture.id], take_back=take_back
            )
        else:  # a wrong time, which is seen at once
            wrong = capture.taken_at - timedelta(1)
            self.say(None, fix.redate_photos, [capture.id], wrong, take_back=True)

    @rule(box=BOX, step=st.sampled_from(Step), ago=st.integers(0, 12), anew=RARELY)
    def record_a_step(self, box, step, ago, anew):
        before = read_agenda(self.study).boxes[box].emerged_on
        self.say(None, mark_boxes, [box], step, self.study.today() - timedelta(ago), replace=anew)
        assert anew or before in (None, read_agenda(self.study).boxes[box].emerged_on)

    @rule(boxes=st.permutations(list(SOWN)), take_back=RARELY)
    def exchange(self, boxes, take_back):
        self.say(("exchange", *boxes[:2]), exchange_species, *boxes[:2], take_back=take_back)

    @rule(added=st.integers(4, 5))
    def apply_the_first_plan_again(self, added):
        with suppress(BadInput):
            apply_plan(self.study, ME, [*self.plan, PlannedBox(added, "Flax")], merge=True)

    @rule(pick=PICK)
    def undo_anything(self, pick):
        if entries := list_history(self.study):
            before = self.record()
            try:
                undo(self.study, ME, entries[pick % len(entries)].id)
            except BadInput:
                assert self.record() == before

    @rule()
    def play_with_a_copy(self):
        copy = shutil.copytree(self.study.root, Path(tempfile.mkdtemp(dir=self.folder), "copy"))
        with StudyFolder(copy, self.clock) as play, suppress(RigError):
            add_note(play, ME, "only playing")
            snapshot_if_due(play, closing=True)
            back_up_if_due(play, closing=True)
        if (self.folder / "backup" / "rig.db").exists():
            assert b"only playing" not in (self.folder / "backup" / "rig.db").read_bytes()

    @rule(older=st.one_of(st.none(), PICK))
    def lose_the_database(self, older):
        before, root = self.record(), self.study.root
        snapshot_if_due(self.study, closing=True)
        with suppress(RigError):  # a backup that knows more than an older snapshot is left alone
            back_up(self.study)
        self.study.close()
        for file in database_files(self.study.database):
            file.unlink(missing_ok=True)
        snapshots = list_snapshots(root)
        restore_database(root, older and snapshots[older % len(snapshots)], self.clock)
        self.study = StudyFolder(root, self.clock)
        assert older or self.record() == before

    @invariant()
    def holds(self):
        captures, agenda, queue, notes = self.record()
        assert {capture.sha256 for capture in captures} == self.handed_in
        for capture in captures:
            assert (self.study.root / capture.path).read_bytes() == self.photos[capture.sha256].data
        assert not notes
        assert all(session.photos for session in list_sessions(self.study))
        self.check_boxes(agenda.boxes)
        slots = defaultdict(list)
        for capture in captures:
            slots[capture.box, capture.session].append(capture)
        asked = {(item.capture.box, item.capture.session) for item in queue}
        words, accepted = self.standing(("file", "refile")), self.standing(["accept_photos"])
        for slot, mates in slots.items():
            self.check_states(mates, accepted)
            if slot not in asked:
                for capture in (mate for mate in mates if mate.state == "accepted"):
                    self.check_settled(capture, mates, words)
        typed = {word[1] for word in words}
        read = [self.photos[c.sha256] for c in captures if c.box and c.sha256 not in typed]
        assert len({photo.at for photo in read}) == len(read), "a copy passes for a retake"

    def check_boxes(self, boxes):
        species = dict(SOWN)
        for _, one, other in self.standing(["exchange"]):
            species[one], species[other] = species[other], species[one]
        assert {box: boxes[box].species for box in SOWN} == species
        for box in boxes.values():
            days = [day for day in (box.sown_on, box.emerged_on, box.ended_on) if day]
            assert days == sorted(days)

    def check_states(self, mates, accepted):
        good = [mate for mate in mates if mate.state in ("accepted", "superseded")]
        for mate in mates:
            failed = self.photos[mate.sha256].blurred and not mate.overridden
            own = "unfiled" if mate.box is None else "rejected" if failed else None
            assert mate.state in (
                ("excluded", own) if own else ("excluded", "accepted", "superseded")
            )
        winners = [mate for mate in good if mate.state == "accepted"]
        assert len(winners) == bool(good)
        chosen = [mate for mate in good if mate.chosen]
        if good and ("accept_photos", winners[0].id) not in accepted:
            assert winners[0] == max(chosen or good, key=lambda mate: (mate.taken_at, mate.id))

    def check_settled(self, capture, mates, words):
        photo = self.photos[capture.sha256]
        expected, typed = photo.label, False
        for kind, subject, *rest in words:
            if kind == "file" and subject == capture.sha256:
                expected, typed = rest[0], True
            elif kind == "refile" and typed and expected in rest[0] and capture.session >= rest[1]:
                expected = sum(rest[0]) - expected
            elif kind == "refile" and not typed and subject == photo.mix_up:
                expected = photo.box
        assert capture.box == expected
        if typed and photo.box != capture.box != photo.label:
            by_label = (m for m in mates if self.photos[m.sha256].label == m.box)
            shown = {self.photos[mate.sha256].box for mate in by_label}
            assert shown <= {photo.box}, "a typed number has outranked a label without a question"


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=settings().max_examples // 4,
    phases=[Phase.generate],  # shrinking takes minutes
    stateful_step_count=int(os.environ.get("STEPS", "30")),
)
