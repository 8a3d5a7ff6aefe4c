"""A copy of a study leaves the study's backup alone, and a moved study goes on with it."""

import json
import shutil

import pytest

from rig.base.errors import BadInput
from rig.cli.main import run
from rig.study.corrections.history import list_history
from rig.study.folder import StudyFolder
from rig.study.safety.restore import restore_database
from tests.durability.disks import contents
from tests.kit import add_capture


def command(folder, *arguments):
    return run(["-C", str(folder), *map(str, arguments)])


def corrections(folder):
    with StudyFolder(folder) as study:
        return len(list_history(study))


def warnings(folder, capsys):
    capsys.readouterr()
    command(folder, "status", "--json")
    return [warning["code"] for warning in json.loads(capsys.readouterr().out)["warnings"]]


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def real(study, backup):
    add_capture(study, 1)
    study.close()
    assert command(study.root, "backup", backup, "--remember") == 0
    return study.root


@pytest.mark.parametrize("made", ["plainly", "from the backup", "before a move", "by 0.2.0"])
def test_a_copy_never_writes_to_the_backup(real, backup, tmp_path, made, capsys):
    if made == "by 0.2.0":
        (real / "home.json").unlink()
    play = shutil.copytree(backup if made == "from the backup" else real, tmp_path / "play")
    if made == "before a move":
        (tmp_path / "archive").mkdir()
        real = real.rename(tmp_path / "archive" / "renamed")
    before = contents(backup)
    assert command(play, "note", "only playing") == 0
    assert warnings(play, capsys) == ["backup_failed" if made == "by 0.2.0" else "is_copy"]
    assert command(play, "backup", backup, "--remember", "--new") == 1
    assert contents(backup) == before
    command(real, "note", "one"), command(real, "note", "two")
    assert corrections(backup) == 2
    (play / "rig.db").unlink()
    assert command(play, "restore-database") == 0 and corrections(play) == 1


@pytest.mark.parametrize("other_disk", [False, True])
def test_a_moved_study_goes_on_and_its_copies_are_known(real, backup, tmp_path, other_disk, capsys):
    moved = tmp_path / "moved"
    if other_disk:  # as mv does it
        shutil.copytree(real, moved), shutil.rmtree(real)
    else:
        real.rename(moved)
    command(moved, "note", "after the move")
    assert corrections(backup) == 1 and warnings(moved, capsys) == []
    command(shutil.copytree(moved, real), "note", "in a copy at the old place")
    assert corrections(backup) == 1


def test_a_copy_takes_the_place_of_a_lost_study_only_when_told(real, backup, tmp_path, capsys):
    play = shutil.copytree(real, tmp_path / "play")
    command(play, "note", "one")
    shutil.rmtree(real)
    command(play, "note", "two")
    assert corrections(backup) == 0
    assert command(play, "backup", backup, "--remember") == 0
    command(play, "note", "three")
    assert corrections(backup) == 3 and warnings(play, capsys) == []


def test_a_copy_has_a_backup_of_its_own_which_the_study_leaves_alone(real, tmp_path, capsys):
    play, its_own = shutil.copytree(real, tmp_path / "play"), tmp_path / "its own"
    assert command(play, "backup", its_own, "--remember") == 0
    command(play, "note", "only playing")
    assert corrections(its_own) == 1 and warnings(play, capsys) == []
    assert command(real, "backup", its_own) == 1 and command(play, "backup", real) == 2
    with pytest.raises(BadInput, match="another copy"):
        restore_database(real, its_own)


def test_a_copy_is_repaired_from_the_backup_without_touching_it(real, backup, tmp_path):
    play, before = shutil.copytree(real, tmp_path / "play"), contents(backup)
    (photo,) = play.glob("photos/*/*.jpg")
    photo.unlink()
    assert command(play, "verify", "--repair") == 0
    assert photo.exists() and contents(backup) == before
