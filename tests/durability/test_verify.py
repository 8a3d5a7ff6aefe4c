"""Finding damage, and mending it from a backup or a snapshot."""

import random
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from rig.base.durable import part_of
from rig.base.errors import BadInput, RigError
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.notes import add_note
from rig.study.db.connection import database_files
from rig.study.db.models import Capture, DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.intake.record import record_raws
from rig.study.locks import exclusively
from rig.study.photos.captures import list_captures
from rig.study.photos.originals import Arrival, store_original
from rig.study.safety.backup import back_up, back_up_if_due, set_destination
from rig.study.safety.repair import repair
from rig.study.safety.restore import restore_database
from rig.study.safety.snapshots import DAYS_KEPT, NEWEST_KEPT, list_snapshots, snapshot_if_due
from rig.study.safety.verify import verify
from rig.study.status import study_status
from tests.durability.disks import contents, rot
from tests.kit import add_capture, frame, make_study, rig, rig_json

ME = Author("Researcher")


@pytest.fixture
def files(study):
    """Three originals, and a RAW file beside the first."""
    paths = [study.root / add_capture(study, box).path for box in (1, 2, 3)]
    paths.append(paths[0].with_suffix(".cr2"))
    paths[3].write_bytes(b"raw bytes")
    with study.write() as db:
        record_raws(db, study, db.get(Capture, 1))
    return paths


def flaws(found):
    return sorted((flaw.kind, flaw.path.rpartition("/")[2]) for flaw in found.flaws)


def unrecorded(study, box, origin=Origin.PEDAL):
    arrival = Arrival(study.clock.now(), origin, DatedBy.COMPUTER)
    return store_original(study, study.settings.study, frame(box), ".jpg", arrival).path


def edit(study, statement):
    with closing(sqlite3.connect(study.database)) as db, db:
        db.execute(statement)


def wreck(study, where):
    study.close()
    data = bytearray(study.database.read_bytes())
    with closing(sqlite3.connect(study.database)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'capture'").fetchone()
    start = {"header": 0, "table": (page - 1) * 4096}[where]
    data[start : start + 4096] = b"\x55" * 4096
    study.database.write_bytes(data)


def test_a_sound_study(study, files):
    steps = []
    (study.photos / ".DS_Store").write_bytes(b"")
    found = verify(study, lambda *step: steps.append(step))
    assert (found.files, found.flaws, steps[-1]) == (4, [], (4, 4))


def test_missing_changed_and_stray_files_are_named(study, files):
    files[0].unlink()
    rot(files[1])
    rot(files[3])
    (study.photos / "holiday.jpg").write_bytes(b"x")
    (study.photos / "study.json").write_text("{")
    assert flaws(verify(study)) == sorted(
        [
            ("missing", files[0].name),
            ("changed", files[1].name),
            ("changed", files[3].name),
            ("changed", "study.json"),
            ("stray", "holiday.jpg"),
        ]
    )
    said = rig("-C", study.root, "verify", code=1).stdout
    assert files[0].name in said and "--repair" in said


@pytest.mark.parametrize(("origin", "job"), [(Origin.PEDAL, "station"), (Origin.IMPORT, "import")])
def test_work_under_way_is_no_alarm_until_it_is_abandoned(study, origin, job):
    whole, part = unrecorded(study, 1, origin), unrecorded(study, 2, origin)
    part = part.rename(part_of(part))
    with exclusively(study.root, job):
        assert verify(study).flaws == []
    assert flaws(verify(study)) == [("unrecorded", part.name), ("unrecorded", whole.name)]
    assert repair(study).flaws == [] and [c.box for c in list_captures(study)] == [1, 2]


def test_verify_and_backup_beside_a_stream_of_captures(study, tmp_path):
    def capture():
        for number in range(60):
            add_capture(study, number % 56 + 1)

    with exclusively(study.root, "station"):
        (station := threading.Thread(target=capture)).start()
        while station.is_alive():
            assert verify(study).flaws == []
            assert back_up(study, tmp_path / "backup").damaged == []
            with StudyFolder(tmp_path / "backup") as copy:
                assert verify(copy).flaws == []


@pytest.mark.parametrize("copied", range(5))
def test_a_backup_cut_short_after_any_file_still_verifies(study, tmp_path, copied, request):
    def cut_short(done, total):
        if done == copied:
            raise KeyboardInterrupt

    back_up(study, tmp_path / "backup")
    request.getfixturevalue("files")
    with pytest.raises(KeyboardInterrupt):
        back_up(study, tmp_path / "backup", progress=cut_short)
    with StudyFolder(tmp_path / "backup") as copy:
        assert (list_captures(copy), verify(copy).flaws) == ([], [])


def test_two_accepted_photos_of_a_box(study):
    add_capture(study, 1), add_capture(study, 1)
    edit(study, "UPDATE capture SET state = 'accepted'")
    (flaw,) = verify(study).flaws
    assert "Box 1 has 2 accepted photos" in flaw.message
    assert repair(study).repaired == [flaw]
    assert [capture.state for capture in list_captures(study)] == ["superseded", "accepted"]


def test_a_broken_foreign_key(study, files):
    snapshot_if_due(study)
    edit(study, "DELETE FROM box WHERE number = 2")
    assert flaws(verify(study)) == [("database", "rig.db")]
    study.close()
    restore_database(study.root)
    assert verify(study).flaws == []


def test_repair_takes_only_good_copies_and_keeps_the_damage(study, files, tmp_path):
    backup = tmp_path / "backup"
    back_up(study, backup)
    good = contents(study.photos)
    files[0].unlink()
    rotten_raw, rotten = rot(files[3]), rot(files[1])
    copy = backup / files[1].relative_to(study.root)
    copy.write_bytes(b"bad as well")
    found = rig_json("-C", study.root, "verify", "--repair", "--from", backup, code=1)
    assert (found["ok"], len(found["repaired"])) == (False, 2)
    assert "has no good copy" in found["flaws"][0]["message"]
    assert contents(study.photos) == good | {files[1].relative_to(study.photos): rotten}
    assert list(contents(study.root / "damaged").values()) == [rotten_raw]
    with pytest.raises(BadInput, match="mounted"):
        repair(study, tmp_path / "unplugged")


def test_a_backup_warns_of_damage_until_it_is_repaired(study, files, tmp_path):
    set_destination(study, tmp_path / "backup")
    back_up(study)
    rot(files[0])
    back_up(study)
    assert [w.code for w in study_status(study, 0).backup.warnings] == ["originals_damaged"]
    assert repair(study).flaws == []
    back_up_if_due(study)
    assert study_status(study, 0).backup.warnings == []


@pytest.mark.parametrize("loss", ["header", "table", "deleted"])
def test_a_damaged_database_is_restored_and_newer_photos_taken_in(study, files, loss):
    add_note(study, ME, "kept")
    snapshot_if_due(study)
    unrecorded(study, 7)
    add_note(study, ME, "in the log alone")
    log = database_files(study.database)[1]
    old_log = log.read_bytes()
    if loss == "deleted":
        study.close()
        study.database.unlink()
        log.write_bytes(old_log)
    else:
        wreck(study, loss)
    failed = rig("-C", study.root, "verify", code=1)
    assert "rig.db" in failed.stdout + failed.stderr
    assert rig_json("-C", study.root, "restore-database")["taken_in"] == 1
    assert [capture.box for capture in list_captures(study)] == [1, 2, 3, 7]
    assert len(list_history(study)) == 1 and verify(study).flaws == []
    assert len(contents(study.root / "damaged")) == 1


def test_no_flipped_bit_in_the_database_passes_and_then_breaks_reading(study, files):
    study.close()
    good, chance, caught = study.database.read_bytes(), random.Random(1), 0
    in_use = [place for place, byte in enumerate(good) if byte]
    places = [47, good.index(b"pedal"), good.index(b"size_bytes"), *chance.sample(in_use, 60)]
    for place in places:
        data = bytearray(good)
        data[place] ^= 1 << chance.choice((4, 7))
        study.database.write_bytes(data)
        try:
            with StudyFolder(study.root, study.clock) as opened:
                if verify(opened).flaws:
                    caught += 1
                else:
                    assert len(list_captures(opened)) == 3 and study_status(opened, 0)
        except RigError as error:
            assert "restore-database" in str(error)
            caught += 1
    assert caught > len(places) / 2  # the rest hit free space, or turn one valid value into another


def test_restoring_picks_the_newest_sound_copy(study, files, tmp_path):
    for text in ("one", "two"):
        add_note(study, ME, text)
        snapshot_if_due(study)
    add_note(study, ME, "three")
    back_up(study, tmp_path / "backup")
    files[0].unlink()
    wreck(study, "table")
    assert restore_database(study.root).source == tmp_path / "backup" / "rig.db"
    assert len(list_history(study)) == 3 and verify(study).flaws == []
    shutil.rmtree(tmp_path / "backup")
    first, *later = list_snapshots(study.root)
    for snapshot in later:
        snapshot.write_bytes(b"rotted")
    wreck(study, "table")
    assert restore_database(study.root).source == first


def test_restoring_is_refused_where_it_could_do_harm(study, files, tmp_path):
    snapshot_if_due(study)
    with pytest.raises(BadInput, match="is sound"):
        restore_database(study.root)
    with make_study(tmp_path / "other") as other, pytest.raises(BadInput, match="of this study"):
        restore_database(study.root, other.root)
    with exclusively(study.root, "station"), pytest.raises(RigError, match="Stop it"):
        restore_database(study.root, list_snapshots(study.root)[0])
    assert not (study.root / "damaged").exists()


def test_a_damaged_database_reaches_no_snapshot_or_backup(study, files, tmp_path):
    back_up(study, tmp_path / "backup")
    before = contents(tmp_path / "backup")
    wreck(study, "table")
    for copy in (lambda: snapshot_if_due(study), lambda: back_up(study, tmp_path / "backup")):
        with pytest.raises(RigError, match="damaged"):
            copy()
    assert contents(tmp_path / "backup") == before and list_snapshots(study.root) == []


def test_snapshots_are_bounded_and_reach_back(study):
    for day in range(DAYS_KEPT + 3):
        study.clock.wait(days=1)
        for _ in range(NEWEST_KEPT + 2 if day > DAYS_KEPT else 1):
            add_note(study, ME, "a change")
            snapshot_if_due(study)
    kept = list_snapshots(study.root)
    assert len(kept) == NEWEST_KEPT + DAYS_KEPT - 1
    snapshot_if_due(study)
    assert list_snapshots(study.root) == kept
    study.clock.jump(days=-400)
    add_note(study, ME, "under a wrong clock")
    snapshot_if_due(study)
    assert list_snapshots(study.root)[-1] not in kept


def test_a_kill_while_the_label_code_was_written_leaves_no_flaw(study):
    (study.photos / ".study.json.part").write_bytes(b"{")
    assert not verify(study).flaws
