"""Backups by hand, their refusals, and backups that run by themselves."""

import errno
import os
import pty
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from rig.base import durable
from rig.base.errors import BadInput, RigError
from rig.protocol.problems import Fault
from rig.station import backups
from rig.station.panel import Phase
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.notes import add_note
from rig.study.db import connection as database
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.importing import Import
from rig.study.photos.captures import list_captures
from rig.study.safety import backup as backing_up
from rig.study.safety import backup_destination
from rig.study.safety.backup import back_up, back_up_if_due, set_destination
from rig.study.safety.backup_status import backup_status
from rig.study.safety.snapshots import list_snapshots
from rig.study.safety.verify import verify
from rig.study.schedule.sessions import close_session
from rig.study.settings_changes import change_settings
from tests.durability.bench import bench_on, tiny_study
from tests.durability.disks import contents, full_disk, read_only_disk, rot
from tests.kit import RIG, add_capture, codes, frame, make_study, rig, rig_json, wait_for

ME = Author("Researcher")


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk" / "back up #1?"


@pytest.fixture
def photos(study):
    return [add_capture(study, box).path for box in (1, 2, 3)]


def held_by(folder):
    """The photos and corrections of a backup, which must open and verify."""
    with StudyFolder(folder) as copy:
        assert verify(copy).flaws == []
        return len(list_captures(copy)), len(list_history(copy))


def refused(study, folder, match, **options):
    before = contents(folder) if folder.is_dir() else None
    with pytest.raises(RigError, match=match):
        back_up(study, folder, **options)
    assert (contents(folder) if folder.is_dir() else None) == before


def test_a_backup_is_an_incremental_study(study, photos, disk):
    study.derived.mkdir()
    (study.derived / "thumbnail.jpg").write_bytes(b"x")
    with study.write() as db:
        db.connection().exec_driver_sql("CREATE TABLE later AS SELECT 42 AS answer")
    assert back_up(study, disk).copied == 3
    first, steps = (disk / photos[0]).stat(), []
    add_capture(study, 4)
    assert back_up(study, disk, progress=lambda *step: steps.append(step)).copied == 1
    assert (disk / photos[0]).stat().st_ino == first.st_ino and steps[-1] == (4, 4)
    before = contents(disk)
    assert held_by(disk) == (4, 0) and contents(disk) == before
    assert {path.name for path in disk.iterdir()} == {"backup.json", "photos", "rig.db", "rig.toml"}
    with closing(sqlite3.connect(disk / "rig.db")) as db:
        assert db.execute("SELECT answer FROM later").fetchall() == [(42,)]


def test_a_disk_with_no_links_modes_or_colons(study, photos, disk, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    for call in ("link", "symlink", "chmod", "fchmod", "chown", "utime"):
        monkeypatch.setattr(os, call, unsupported)
    back_up(study, disk)
    assert held_by(disk) == (3, 0)
    assert not set('"*:<>?\\|') & set("".join(map(str, contents(disk))))


def test_a_backup_on_a_read_only_disk_opens(study, photos, disk):
    back_up(study, disk)
    with closing(sqlite3.connect(disk / "rig.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
    disk.chmod(0o555)
    try:
        with read_only_disk(disk), StudyFolder(disk) as copy:
            assert verify(copy).files == 3 and not (disk / "rig.db-shm").exists()
    finally:
        disk.chmod(0o755)


def test_a_study_on_a_failing_disk_can_still_be_backed_up(study, photos, disk):
    with read_only_disk(study.root):
        back_up(study, disk)
    assert held_by(disk) == (3, 0)


def test_damage_never_spreads_and_rot_is_renewed(study, photos, disk):
    back_up(study, disk)
    good = contents(disk / "photos")
    rot(study.root / photos[0])
    (study.root / photos[1]).unlink()
    rot(disk / photos[2])
    (disk / "rig.db").write_bytes(b"rotted")
    done = rig_json("-C", study.root, "backup", disk, code=1)
    assert (sorted(done["damaged"]), done["renewed"]) == (sorted(photos[:2]), [photos[2]])
    assert contents(disk / "photos") == good and held_by(disk) == (3, 0)


def test_automatic_backups_read_everything_back_once_a_week(study, photos, disk):
    set_destination(study, disk)
    back_up_if_due(study)
    rot(disk / photos[0])
    for days, renewed in ((1, []), (7, [photos[0]])):
        study.clock.wait(days=days)
        add_note(study, ME, "a change")
        assert back_up_if_due(study).renewed == renewed


@pytest.mark.parametrize("failure", ["full", "lying"])
def test_a_failing_backup_disk_leaves_the_last_backup(study, photos, disk, failure, monkeypatch):
    back_up(study, disk)
    add_capture(study, 4)
    if failure == "full":
        with full_disk(disk):
            refused(study, disk, "No space left")
    else:
        monkeypatch.setattr(durable, "read_from_disk", lambda path: b"other bytes")
        refused(study, disk, "read back")
    assert held_by(disk) == (3, 0)


def test_wrong_destinations_are_refused(study, photos, disk, tmp_path):
    (tmp_path / "link").symlink_to(study.photos)
    for inside in (study.root, study.root / "backup", tmp_path / "link" / "backup"):
        refused(study, inside, "is in the study")
    refused(study, tmp_path, "holds the study")
    (disk.parent / "thesis.txt").write_text("mine")
    refused(study, disk.parent, "other files", new=True)
    refused(study, disk.parent / "thesis.txt", "is a file")
    with make_study(tmp_path / "other") as other:
        back_up(other, disk)
    refused(study, disk, "another study")
    refused(study, other.root, "another study")
    rig("-C", study.root, "backup", disk, code=2)


def test_an_unmounted_disk_is_refused(study, photos, disk, tmp_path, monkeypatch):
    refused(study, tmp_path / "usb" / "backup", "no folder")
    with monkeypatch.context() as patch:
        (tmp_path / "fstab").write_text(f"# disks\nUUID=1 {disk.parent} ext4 nofail 0 2\n")
        patch.setattr(backup_destination, "FSTAB", tmp_path / "fstab")
        refused(study, disk, "No disk is mounted")
    with monkeypatch.context() as patch:
        patch.setattr(backup_destination, "REMOVABLE_DISKS", [disk.parent])
        refused(study, disk, "No disk is mounted")
    (disk / "lost+found").mkdir(parents=True)
    back_up(study, disk)
    disk.rename(tmp_path / "unplugged")
    refused(study, disk, "earlier backup is not at")
    disk.mkdir()
    refused(study, disk, "earlier backup is not at")
    assert back_up(study, disk, new=True).copied == 3


@pytest.mark.parametrize("diverged", [False, True])
@pytest.mark.parametrize(
    "change", [lambda s, n: add_capture(s, n), lambda s, n: add_note(s, ME, n)]
)
def test_a_longer_or_other_history_is_refused(study, photos, disk, change, diverged):
    back_up(study, disk)
    with StudyFolder(disk) as copy:
        change(copy, "8")
    if diverged:
        change(study, "9"), change(study, "10")
    refused(study, disk, "this study lacks")


def test_a_rebuilt_database_never_replaces_the_full_one(study, photos, disk, tmp_path):
    back_up(study, disk)
    shutil.copytree(study.photos, tmp_path / "rebuilt" / "photos")
    with make_study(tmp_path / "rebuilt") as rebuilt:
        assert len(list(Import(rebuilt, [rebuilt.photos]).run())) == 3
        shutil.rmtree(study.root)
        refused(rebuilt, disk, "this study lacks")


def test_a_backup_that_is_open_elsewhere_waits(study, photos, disk, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.1)
    back_up(study, disk)
    add_capture(study, 4)
    with closing(sqlite3.connect(disk / "rig.db")) as browser:
        browser.execute("PRAGMA journal_mode = WAL")
        browser.execute("SELECT * FROM box").fetchall()
        with pytest.raises(Fault, match="Close it"):
            back_up(study, disk)
    assert held_by(disk) == (3, 0)
    back_up(study, disk)
    assert held_by(disk) == (4, 0)


def test_a_backup_makes_no_backups_until_it_is_copied_home(study, photos, disk, tmp_path):
    set_destination(study, disk)
    back_up(study)
    back_up(study, tmp_path / "spare")
    before = contents(disk)
    assert rig("-C", tmp_path / "spare", "note", "in a copy").stderr == ""
    assert "itself a backup" in rig("-C", disk, "backup", code=2).stderr
    with StudyFolder(disk) as copy:
        assert back_up_if_due(copy) is None
        with pytest.raises(BadInput, match="working study"):
            back_up(copy, study.root)
    assert contents(disk) == before
    shutil.rmtree(study.root)
    rig("-C", shutil.copytree(disk, tmp_path / "home"), "note", "after the loss")
    assert held_by(disk) == (3, 1)


def test_what_makes_a_backup_due(study, disk, tmp_path):
    assert back_up_if_due(study) is None and backup_status(study).destination is None
    set_destination(study, disk)
    assert back_up_if_due(study) and not backup_status(study).behind
    (tmp_path / "card.jpg").write_bytes(frame(9))
    for cause in (
        lambda: close_session(study, "done"),
        lambda: study.clock.wait(hours=2),
        lambda: add_note(study, ME, "a correction"),
        lambda: list(Import(study, [tmp_path / "card.jpg"]).run()),
        lambda: change_settings(study, {"study": {"name": "Renamed"}}),
    ):
        add_capture(study, 1)
        assert backup_status(study).behind and back_up_if_due(study) is None
        cause()
        assert back_up_if_due(study) and back_up_if_due(study) is None
    study.clock.wait(hours=3)
    status = backup_status(study)
    assert round(status.age_s / 3600) == 3 and status.summary.startswith("3 hours ago")


def test_commands_back_up_and_a_failure_is_shown_and_retried(tmp_path, disk):
    root = tmp_path / "study"
    rig("init", root, "--backup", root / "inside", code=2)
    assert not root.exists()
    assert rig_json("init", root, "--backup", disk)["backup"] == str(disk)
    disk.parent.rename(tmp_path / "unplugged")
    assert "backup failed" in rig("-C", root, "note", "one").stderr
    status = rig_json("-C", root, "status")
    assert status["backup"]["behind"] and "mount" in status["backup"]["error"]
    assert [warning["code"] for warning in status["warnings"]] == ["backup_failed"]
    (tmp_path / "unplugged").rename(disk.parent)
    rig("-C", root, "note", "two")
    assert held_by(disk) == (0, 2) and len(list_snapshots(root)) == 3
    script = (
        "import sys; from rig.cli.main import run; run(['-C', sys.argv[1], 'status']);"
        "assert not {'cv2', 'PIL', 'numpy'} & set(sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", script, root], capture_output=True, check=True)
    assert b"Warning" not in said.stdout


def test_the_import_command_backs_up_and_status_says_so(study, disk, tmp_path):
    set_destination(study, disk)
    (tmp_path / "card.jpg").write_bytes(frame(None))
    rig("-C", study.root, "import", tmp_path / "card.jpg", code=1)
    assert held_by(disk) == (1, 1) and "up to date" in rig("-C", study.root, "status").stdout


def test_init_asks_on_a_terminal(tmp_path, disk):
    ours, theirs = pty.openpty()
    os.write(ours, f"{tmp_path / 'no' / 'disk'}\n{disk}\n".encode())
    subprocess.run([*RIG, "init", tmp_path / "study"], stdin=theirs, stderr=theirs, check=True)
    assert b"There is no folder" in os.read(ours, 10_000)
    os.close(ours), os.close(theirs)
    assert held_by(disk) == (0, 0)


def test_the_station_backs_up_by_itself(tmp_path, body, disk, monkeypatch):
    monkeypatch.setattr(backups, "RETRY_AFTER_S", 0.2)
    with tiny_study(tmp_path / "study", backup={"destination": str(disk)}) as study:

        def caught_up():
            return wait_for(lambda: not backup_status(study).behind)

        with bench_on(study, body) as bench:
            bench.ready(), caught_up()
            bench.press_for_a_good_photo()
            rig("-C", study.root, "close", "--why", "done")
            assert caught_up() and held_by(disk) == (1, 0)
            disk.rename(tmp_path / "unplugged")
            add_note(study, ME, "a correction")
            assert bench.shows("backup_failed").state is Phase.READY
            (tmp_path / "unplugged").rename(disk)
            bench.until(lambda view: not codes(view))
            assert held_by(disk) == (1, 1)
            bench.press_for_a_good_photo()
        assert held_by(disk) == (2, 1) and list_snapshots(study.root)


def test_a_backup_gives_way_to_a_press_and_never_holds_one_up(tmp_path, body, disk, monkeypatch):
    copy_item, phases = backing_up._copy_item, []
    with tiny_study(tmp_path / "study") as study, bench_on(study, body) as bench:

        def slow_disk(*arguments):
            phases.append(bench.view.state)
            if len(phases) == 1:
                bench.press_for_a_good_photo()  # with the backup stuck in mid-file
                bench.station.panel.press(Origin.PAGE, delay_s=0.5)
            copy_item(*arguments)

        for _ in range(3):
            bench.press_for_a_good_photo()
        monkeypatch.setattr(backing_up, "_copy_item", slow_disk)
        set_destination(study, disk)
        wait_for(lambda: backup_status(study).made_at)
        assert phases == [Phase.READY] * 3 and len(list_captures(study)) == 5
