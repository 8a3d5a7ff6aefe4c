"""No database, however old, makes a study forget a frozen version."""

import shutil

import pytest

from rig.base.errors import BadInput, RigError
from rig.cli.main import run
from rig.release.export import export_study
from rig.release.versions.frozen import list_versions
from rig.study.db.models import Origin
from rig.study.intake.live import LiveShot, take_in
from rig.study.photos.captures import list_captures
from rig.study.safety.repair import repair
from rig.study.safety.snapshots import list_snapshots, snapshot_if_due
from rig.study.safety.verify import verify
from tests.kit import SMALL, frame
from tests.release.reading import cited, files_in


@pytest.fixture
def older(grown, tmp_path, inspector):
    """A snapshot from before version 1.0, and before two photos that came in out of order."""
    snapshot_if_due(grown, closing=True)
    for box in (2, 1):
        shot = LiveShot([("a.jpg", frame(box))], grown.clock.now(), Origin.PEDAL, SMALL)
        take_in(grown, inspector, shot, practice=True)
        grown.clock.jump(minutes=-1)
    export_study(grown, tmp_path / "1.0", cited(boxes=[33]), version="1.0")
    grown.close()
    return list_snapshots(grown.root)[0]


@pytest.mark.parametrize("how", ["an older snapshot", "a rebuild"])
def test_a_version_outlasts_a_restore(grown, older, tmp_path, how, capsys):
    numbers = {capture.id: capture.path for capture in list_captures(grown)}
    grown.close()
    source = ["--from", str(older)]
    if how == "a rebuild":
        grown.database.unlink(), shutil.rmtree(older.parent), source.clear()
    assert run(["-C", str(grown.root), "restore-database", *source]) == 0
    assert "Version 1.0 stays frozen" in capsys.readouterr().out
    assert {capture.id: capture.path for capture in list_captures(grown)} == numbers
    assert verify(grown).flaws == []
    assert export_study(grown, tmp_path / "again", version="1.0").reproduced
    assert files_in(tmp_path / "again") == files_in(tmp_path / "1.0")


def test_an_older_database_copied_in_by_hand_freezes_nothing(grown, older, tmp_path):
    numbers = {capture.id: capture.path for capture in list_captures(grown)}
    grown.close()
    shutil.copyfile(older, grown.database)
    assert "forgotten" in [flaw.kind for flaw in verify(grown).flaws]
    with pytest.raises(RigError, match="lacks it"):
        export_study(grown, tmp_path / "other", cited(), version="1.1")
    with pytest.raises(BadInput, match="frozen with other values"):
        export_study(grown, tmp_path / "other", cited(title="Other"), version="1.0")
    assert repair(grown).flaws == []
    assert {capture.id: capture.path for capture in list_captures(grown)} == numbers
    assert [version.version for version in list_versions(grown)] == ["1.0"]
