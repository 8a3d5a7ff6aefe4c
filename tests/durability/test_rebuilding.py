"""A database that is rebuilt from photos/ has the study's own plan."""

import json
import shutil
from datetime import date

import pytest

from rig.cli.main import run
from rig.study.corrections.boxes import exchange_species
from rig.study.corrections.history import Author
from rig.study.corrections.undo import undo
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.identity_file import read_kept_plan
from rig.study.intake.live import LiveShot, take_in
from rig.study.photos.captures import list_captures
from rig.study.plans.changes import all_boxes, apply_plan
from rig.study.plans.file import PlannedBox
from rig.study.safety.backup import back_up
from rig.study.safety.restore import restore_database
from rig.study.safety.snapshots import list_snapshots, snapshot_if_due
from tests.kit import frame, make_study

ME = Author("Researcher", "a slip")
PLAN = [
    PlannedBox(1, "Charlock", sown_on=date(2026, 2, 20), extra={"soil": "sand", "dose": "½"}),
    PlannedBox(2, "Cleavers"),
]


@pytest.fixture
def study(tmp_path, clock, inspector):
    with make_study(tmp_path / "study", clock, plan=PLAN) as study:
        shot = LiveShot([("a.jpg", frame(1))], clock.now(), Origin.PEDAL, study.settings)
        take_in(study, inspector, shot, practice=True)
        apply_plan(study, ME, [PlannedBox(70, "Fat Hen")], merge=True)
        yield study


def plan_of(root):
    with StudyFolder(root) as study, study.read() as db:
        return [box.model_dump() for box in all_boxes(db).values()]


def kept_in(root):
    return [box.model_dump() for box in read_kept_plan(root / "photos")]


def test_the_kept_plan_follows_every_change_and_is_backed_up(study, tmp_path):
    for change in (lambda: exchange_species(study, ME, 1, 2), lambda: undo(study, ME)):
        before = kept_in(study.root)
        change()
        back_up(study, tmp_path / "backup")
        assert before != kept_in(study.root) == kept_in(tmp_path / "backup") == plan_of(study.root)


def test_with_no_snapshot_the_database_is_rebuilt(study, capsys):
    plan, identity = plan_of(study.root), study.identity
    study.close()
    study.database.write_bytes(b"rubbish" * 999)
    assert run(["-C", str(study.root), "restore-database"]) == 0
    assert "cannot bring back corrections" in capsys.readouterr().out
    assert plan_of(study.root) == plan and study.identity.uid == identity.uid
    assert list(plan_of(study.root)[0]["extra"]) == ["soil", "dose"]
    assert [(c.box, c.state) for c in list_captures(study)] == [(1, "accepted")]


def test_init_beside_the_photos_takes_the_kept_plan_and_no_other(study, tmp_path):
    root = shutil.copytree(study.photos, tmp_path / "rescued" / "photos").parent
    (tmp_path / "plan.csv").write_text("box,species\n1,Maize\n")
    assert run(["init", str(root), "--plan", str(tmp_path / "plan.csv")]) == 2
    assert run(["init", str(root)]) == 0
    assert plan_of(root) == plan_of(study.root)


def test_photos_with_no_kept_plan_never_get_the_default_one(study, tmp_path, capsys):
    study.close()
    study.database.unlink()
    (file := study.photos / "study.json").write_text(
        json.dumps({k: v for k, v in json.loads(file.read_text()).items() if k != "plan"})
    )
    assert run(["-C", str(study.root), "restore-database"]) == 1
    assert "--plan FILE" in capsys.readouterr().err
    assert run(["init", str(study.root)]) == 2
    (tmp_path / "plan.csv").write_text("box,species\n1,Charlock\n")
    assert run(["init", str(study.root), "--plan", str(tmp_path / "plan.csv")]) == 0
    assert [box["species"] for box in kept_in(study.root)] == ["Charlock"]


def test_init_does_not_pass_over_snapshots_and_an_older_plan_is_named(study, capsys):
    snapshot_if_due(study)
    exchange_species(study, ME, 1, 2)
    study.close()
    study.database.unlink()
    assert run(["init", str(study.root)]) == 2
    assert "restore-database" in capsys.readouterr().err
    assert restore_database(study.root, list_snapshots(study.root)[0]).replanned == [1, 2]
