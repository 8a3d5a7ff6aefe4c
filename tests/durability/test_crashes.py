"""Kills, power cuts, other versions, and a study of which only the photos survive."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event

from rig.base.durable import part_of
from rig.station.restart import resume
from rig.study.db import migrations
from rig.study.db.models import DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.intake.importing import Import
from rig.study.intake.inspector import Inspector
from rig.study.intake.live import LiveShot, take_in
from rig.study.photos.captures import list_captures
from rig.study.photos.originals import Arrival, store_original
from rig.study.safety.verify import verify
from rig.study.schedule.sessions import set_operator, todays_session
from tests.durability.bench import bench_on, children_of, is_alive, tiny_study
from tests.durability.disks import contents
from tests.kit import add_capture, codes, frame, rig, rig_json, wait_for

PROJECT = Path(__file__).parents[2]
KILLED_IN_THE_THIRD_SHOT = """
import pathlib, sys, time
from rig.station.panel import Phase
from rig.station.running import Devices, running_station
from rig.study.folder import StudyFolder
from rig.study.intake import live
from rig.study.db.models import Origin

def record(study, *arguments, real=live.record, **options):
    if len(list(study.photos.glob("*/*.jpg"))) == 3:
        print("on disk", flush=True)
        time.sleep(100)
    return real(study, *arguments, **options)

live.record = record
with running_station(StudyFolder(pathlib.Path(sys.argv[1])), Devices(sys.argv[2])) as rig:
    while True:
        time.sleep(0.05)
        if rig.station.panel.view().state is Phase.READY:
            rig.station.press(Origin.PEDAL)
"""


def on_disk_only(study, data, origin=Origin.PEDAL):
    arrival = Arrival(study.clock.now(), origin, DatedBy.COMPUTER)
    return store_original(study, study.settings.study, data, ".jpg", arrival).path


def test_after_a_kill_the_session_goes_on(tmp_path, body):
    with tiny_study(tmp_path / "study") as study:
        set_operator(study, "Technician")
        command = [sys.executable, "-c", KILLED_IN_THE_THIRD_SHOT, study.root, body.port()]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as station:
            try:
                assert station.stdout.readline() == b"on disk\n"
                assert verify(study).flaws == []  # no alarm beside a station at work
                helpers = children_of(station.pid)
            finally:
                station.kill()
        assert len(helpers) in (2, 3)  # the driver, the decoder, and one that may be measuring
        wait_for(lambda: not any(map(is_alive, helpers)))
        assert [flaw.kind for flaw in verify(study).flaws] == ["unrecorded"]
        with bench_on(study, body) as bench:
            recovered, interrupted = bench.ready().notices
            assert "Took in 1 photo" in recovered.message
            assert "last box saved was 3" in interrupted.message
            assert "photograph it again" in interrupted.message
            bench.press_for_a_good_photo()
            bench.lost_nothing()
        session = todays_session(study)
        assert (session.open, session.operators, session.accepted) == (True, ["Technician"], 4)
        with bench_on(study, body) as bench:
            assert bench.ready().notices == ()


def test_a_whole_part_is_taken_in_and_a_cut_one_dropped(study, inspector):
    whole, cut = on_disk_only(study, frame(1)), on_disk_only(study, frame(2))
    whole.rename(part_of(whole))
    cut.rename(part_of(cut)).write_bytes(frame(2)[:1000])
    resume(study, inspector)
    assert [capture.box for capture in list_captures(study)] == [1]
    assert list(whole.parent.iterdir()) == [whole]


def test_a_photo_that_kills_the_decoder_does_not_kill_the_next_start(study):
    path = on_disk_only(study, frame(1))

    class Fragile(Inspector):
        def look(self, path, settings):
            self._child._recipe = ("os:_exit", (1,))
            return super().look(path, settings)

    with closing(Fragile()) as fragile:
        assert [notice.code for notice in resume(study, fragile)] == ["recovered"]
        assert [notice.code for notice in resume(study, fragile)] == ["interrupted"]
    (capture,) = list_captures(study)
    assert "decoder_crashed" in codes(capture) and path.read_bytes() == frame(1)


def test_an_interrupted_shot_that_was_imported_too_counts_once(study, inspector, tmp_path):
    on_disk_only(study, frame(1))
    (tmp_path / "IMG_1.JPG").write_bytes(frame(1))
    list(Import(study, [tmp_path / "IMG_1.JPG"]).run())
    assert resume(study, inspector) == []
    assert len(list_captures(study)) == 1 and verify(study).flaws == []


def test_the_sync_order_that_a_power_cut_depends_on(tmp_path, body, monkeypatch):
    steps = []

    def log_after(owner, name, describe):
        real = getattr(owner, name)

        def logged(*arguments):
            result = real(*arguments)
            steps.append(describe(*arguments))
            return result

        monkeypatch.setattr(owner, name, logged)

    def committed(_):
        # Asked through a connection of its own, at the instant of the acknowledgement.
        with closing(sqlite3.connect(study.database)) as other:
            return other.execute("SELECT count(*) FROM capture").fetchone() == (1,)

    def commit(connection):
        if connection.get_execution_options().get("writes"):
            steps.append(("commit", connection.exec_driver_sql("PRAGMA synchronous").scalar()))

    with tiny_study(tmp_path / "study") as study, bench_on(study, body) as bench:
        bench.ready()
        log_after(os, "fsync", lambda fd: ("fsync", Path(f"/proc/self/fd/{fd}").readlink()))
        log_after(os, "replace", lambda _, target: ("rename", Path(target)))
        log_after(Inspector, "look", lambda _, path, __: ("decode", path))
        event.listen(study._engine, "commit", commit)
        bench.station.panel.watch(lambda v: v.outcome and steps.append(("ack", committed(v))))
        photo = study.root / bench.press_for_a_good_photo().path
        ours = [step for step in steps if "snapshots" not in str(step) and step[1] != study.root]
    full = 2  # SQLite then syncs its log before a commit returns
    assert ours[ours.index(("fsync", study.photos)) :][:7] == [
        ("fsync", study.photos),  # the day's new folder
        ("fsync", part_of(photo)),
        ("rename", photo),
        ("fsync", photo.parent),
        ("decode", photo),
        ("commit", full),
        ("ack", True),
    ]
    assert ours.index(("ack", True)) > ours.index(("decode", photo)) and ("ack", False) not in ours


def test_seeded_kills():
    command = [sys.executable, "-m", "tests.benchmarks.kills", "--kills", "20"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "20 kills" in done.stdout


@pytest.mark.parametrize("killed", [False, True])
def test_a_newer_database_is_refused_untouched(study, killed):
    study.close()
    script = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "db.execute(\"UPDATE alembic_version SET version_num = '9999'\"); db.commit();"
        + (f"os.kill(os.getpid(), {signal.SIGKILL:d})" if killed else "db.close()")
    )
    subprocess.run([sys.executable, "-c", script, study.database])

    def outside_locks():
        return {p: data for p, data in contents(study.root).items() if p.parts[0] != ".locks"}

    before = outside_locks()
    assert (Path("rig.db-wal") in before) == killed
    for command in ("status", "restore-database"):
        assert "Upgrade seedling-rig" in rig("-C", study.root, command, code=1).stderr
    assert outside_locks() == before


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_keeps_a_copy_first(study, tmp_path, monkeypatch, fails):
    add_capture(study, 1)
    study.close()
    current = migrations.revisions()[-1]
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (folder / "versions" / "9000_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{current}'\n"
        f"def upgrade():\n    op.execute('DELETE FROM capture')\n    assert not {fails}\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "FOLDER", folder)
        if fails:
            with pytest.raises(AssertionError):
                StudyFolder(study.root)
        else:
            StudyFolder(study.root).close()
    for file, expected in (
        (study.root / "snapshots" / "before-format-9000.db", (current, 1)),
        (study.database, (current, 1) if fails else ("9000", 0)),
    ):
        with closing(sqlite3.connect(file)) as db:
            query = "SELECT version_num, (SELECT count(*) FROM capture) FROM alembic_version"
            assert db.execute(query).fetchone() == expected


def test_photos_alone_rebuild_the_captures(study, inspector, tmp_path):
    code = study.identity.code
    for index, (box, hours) in enumerate([(1, 0), (2, 1), (2, 1), (None, 1), (1, 48)]):
        study.clock.wait(hours=hours)
        jpeg = frame(box, label="coded", code=code, placement=index)
        files = [("IMG.JPG", jpeg), ("IMG.CR2", b"raw %d" % index)]
        shot = LiveShot(files, study.clock.now(), Origin.PEDAL, study.settings)
        take_in(study, inspector, shot, practice=True)

    def summary(study):
        captures = list_captures(study)
        return [(c.id, c.box, c.state, c.session, c.taken_at, c.origin, c.path) for c in captures]

    before, settings = summary(study), study.settings_file.read_bytes()
    assert [row[1] for row in before] == [1, 2, 2, None, 1]
    study.close()
    rescued = shutil.copytree(study.photos, tmp_path / "rescued" / "photos")
    root = rescued.parent
    rig("init", root, "--practice")
    (root / "rig.toml").write_bytes(settings)
    assert len(rig_json("-C", root, "import", rescued, code=1)) == 5  # 1: the empty rig's photo
    with StudyFolder(root) as rebuilt:
        assert summary(rebuilt) == before and rebuilt.identity.code == code
        found = verify(rebuilt)
        assert (found.files, found.flaws) == (10, [])
