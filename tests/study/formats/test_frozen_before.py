"""Versions keep their bytes through an upgrade, whatever goes wrong during it.

checksums.json holds the hash of each SHA256SUMS as 0.2.0 wrote it. 0001-options.zip is 0001.zip
with four more versions by 0.2.0, which between them use every option.
"""

import ast
import errno
import hashlib
import json
import shutil
import signal
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import pytest

from rig.base.errors import RigError
from rig.release.contents.rows import SpeciesRow
from rig.release.export import export_study
from rig.release.formats import datasheet, tables
from rig.release.options import Options
from rig.release.versions.frozen import list_versions
from rig.release.versions.verifying import verify_release
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.db.migrations.format_0001 import renderer
from rig.study.folder import StudyFolder
from rig.study.safety import version_store
from rig.study.safety.backup import back_up
from rig.study.safety.backup_marker import write_marker
from rig.study.safety.repair import repair
from rig.study.safety.restore import restore_database
from rig.study.safety.verify import verify
from tests.durability.disks import full_disk, read_only_disk
from tests.release.reading import files_in, rows
from tests.study.formats.make import FOLDER

CHECKSUMS = json.loads((FOLDER / "checksums.json").read_text())


def unpacked(name, folder):
    shutil.unpack_archive(FOLDER / f"{name}.zip", folder)
    return folder


def exported(study, folder, version="1.0", zipped=False):
    export_study(study, folder, version=version, zipped=zipped)
    assert verify_release(folder, study).flaws == []
    return hashlib.sha256((folder / "SHA256SUMS").read_bytes()).hexdigest()


def is_as_frozen(study, folder):
    return exported(study, folder) == CHECKSUMS["0001"]["1.0"]["plain"]


def flaws(study):
    return [flaw.kind for flaw in verify(study).flaws]


def is_cut_alike(one, other):
    apart = max(abs(int(one[key]) - int(other[key])) for key in ("x_px", "y_px", "side_px"))
    return one["image_id"] == other["image_id"] and apart < 0.1 * int(one["side_px"])


def disk_is_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def old(tmp_path):
    return unpacked("0001", tmp_path / "study")


def change_the_format(monkeypatch, folder):
    """As a later seedling-rig might: another datasheet, and one more column."""
    text = Path(datasheet.__file__).with_suffix(".md").read_text()
    (folder / "datasheet.md").write_text(text.replace("## Contents", "## What is here"))
    monkeypatch.setattr(datasheet, "files", lambda _: folder)

    class WithFamily(SpeciesRow):
        """Each species."""

        family: str = "Brassicaceae"

    monkeypatch.setattr("rig.release.contents.gathering.SpeciesRow", WithFamily)
    monkeypatch.setattr(tables, "SpeciesRow", WithFamily)


@pytest.mark.parametrize("name", CHECKSUMS)
def test_no_change_of_the_format_reaches_a_frozen_version(name, tmp_path, clock, monkeypatch):
    with monkeypatch.context() as patch:
        change_the_format(patch, tmp_path)
        study = StudyFolder(unpacked(name, tmp_path / "study"), clock)
    with study:
        assert flaws(study) == []
        options = Options(omit_unsettled=True)
        export_study(study, tmp_path / "today", options, version="2.0", zipped=True)
        change_the_format(monkeypatch, tmp_path)
        export_study(study, tmp_path / "later", options, version="3.0")
        assert "## What is here" in (tmp_path / "later/README.md").read_text()
        assert rows(tmp_path / "later", "species")[0]["family"] == "Brassicaceae"
        for version, forms in CHECKSUMS[name].items():
            for form, expected in forms.items():
                folder = tmp_path / f"{version}-{form}"
                assert exported(study, folder, version, form == "zipped") == expected
        export_study(study, tmp_path / "again", version="2.0", zipped=True)
    assert files_in(tmp_path / "again") == files_in(tmp_path / "today")


def test_the_old_renderer_imports_nothing_from_the_package():
    nodes = list(ast.walk(ast.parse(Path(renderer.__file__).read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert "cv2" in names and not [name for name in names if name.split(".")[0] == "rig"]


def test_a_kill_while_the_files_are_stored_loses_nothing(old, tmp_path, clock):
    script = (
        "import os, sys, pathlib\n"
        "from rig.study.folder import StudyFolder\n"
        "from rig.study.safety import version_store as store\n"
        "store.PACK_BYTES = 50_000\n"
        "store.Packer.finish = lambda *_: os.kill(os.getpid(), 9)\n"
        "StudyFolder(pathlib.Path(sys.argv[1]))\n"
    )
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -signal.SIGKILL
    with StudyFolder(old, clock) as study:
        assert flaws(study) == ["unstored"]
        assert is_as_frozen(study, tmp_path / "again")
        assert flaws(study) == []


def test_a_version_waits_for_a_missing_original(old, tmp_path, clock):
    photo = next(old.glob("photos/*/*.jpg"))
    photo.rename(tmp_path / "photo.jpg")
    with StudyFolder(old, clock) as study:
        assert [version.crops for version in list_versions(study)] == [41]
        with pytest.raises(RigError, match=f"needs .*{photo.name}"):
            export_study(study, tmp_path / "refused", version="1.0")
        (tmp_path / "photo.jpg").rename(photo)
        back_up(study, tmp_path / "backup")
        assert [flaw.kind for flaw in repair(study).repaired] == ["unstored"]
        assert back_up(study, tmp_path / "backup").renewed == []
    with StudyFolder(tmp_path / "backup", clock) as backup:
        assert is_as_frozen(backup, tmp_path / "again")


def test_a_version_waits_for_room(old, tmp_path, clock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(version_store.Packer, "_write_pack", disk_is_full)
        study = StudyFolder(old, clock)
    with study:
        assert flaws(study) == ["unstored"]
        assert is_as_frozen(study, tmp_path / "again")


def test_with_no_room_at_all_the_study_is_read_and_backed_up(old, tmp_path, clock):
    before = (old / "rig.db").read_bytes()
    with full_disk(old), StudyFolder(old, clock) as study:
        assert [version.version for version in list_versions(study)] == ["1.0"]
        assert not back_up(study, tmp_path / "backup").damaged
        assert {flaw.kind for flaw in verify(study).flaws} == {"unstored"}
        with pytest.raises(RigError, match=r"disk is full.*start seedling-rig again"):
            add_note(study, Author("me"), "A note")
    assert (old / "rig.db").read_bytes() == before
    for root in (old, tmp_path / "backup"):
        with StudyFolder(root, clock) as study:
            assert is_as_frozen(study, tmp_path / f"from-{root.name}")


def test_a_backup_of_the_old_format_opens_on_a_read_only_disk(old, tmp_path, clock):
    write_marker(old, "uid", tmp_path / "gone")
    before = files_in(old)
    with read_only_disk(old), StudyFolder(old, clock) as backup:
        assert [version.version for version in list_versions(backup)] == ["1.0"]
        found = verify(backup)
    assert (found.files, found.flaws) == (6, [])
    assert files_in(old) == before


@pytest.mark.parametrize("way", ["named", "zipped on the shelf"])
def test_bytes_that_libraries_no_longer_give_come_from_an_export(
    old, tmp_path, clock, monkeypatch, way
):
    with StudyFolder(unpacked("0001", tmp_path / "elsewhere"), clock) as study:
        export_study(study, earlier := tmp_path / "earlier", version="1.0", zipped=way != "named")
    encode = renderer._png
    monkeypatch.setattr(renderer, "_png", lambda rgb: encode(rgb) + b"\0")
    with StudyFolder(old, clock) as study:
        with pytest.raises(RigError, match=r"other bytes for 82 files.*earlier export"):
            export_study(study, tmp_path / "refused", version="1.0")
        assert "earlier export" in repair(study).flaws[0].message
        assert verify_release(earlier, study).flaws == []
        if way != "named":
            shutil.copytree(earlier, old / "exports" / "earlier")
        assert repair(study, earlier if way == "named" else None).flaws == []
        assert is_as_frozen(study, tmp_path / "again")


def test_the_next_version_keeps_the_names_and_folds_of_an_unstored_one(old, tmp_path, monkeypatch):
    with StudyFolder(unpacked("0001", tmp_path / "elsewhere")) as study:
        export_study(study, tmp_path / "1.0", version="1.0")
    monkeypatch.setattr(renderer, "_licence", lambda _: b"")
    with StudyFolder(old) as study:
        export_study(study, tmp_path / "2.0", Options(seed=7), version="2.0")
    before, after = (rows(tmp_path / name, "plants") for name in ("1.0", "2.0"))
    kept = itemgetter("crop", "file", "fold", "plant_fold", "box_fold")
    # Today's model may miss a plant or part a pair, so crops are paired by where they are cut.
    pairs = [(old, new) for old in before for new in after if is_cut_alike(old, new)]
    assert len(pairs) > 0.7 * len(before)
    assert [kept(new) for _, new in pairs] == [kept(old) for old, _ in pairs]
    removed = [c["subject"] for c in rows(tmp_path / "2.0", "changes") if "removed" in c["change"]]
    assert "crop i1c1" in removed  # marked as a weed since


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_snapshot_of_the_old_format_is_restored(old, tmp_path, clock, upgraded):
    """0001.zip is the same study as 0001-options.zip, before its four later versions."""
    root = unpacked("0001-options", tmp_path / "later")
    if upgraded:
        StudyFolder(root, clock).close()
    assert restore_database(root, old / "rig.db", clock).versions == ["1.1", "1.2", "1.3", "1.4"]
    with StudyFolder(root, clock) as study:
        assert flaws(study) == []
        expected = CHECKSUMS["0001-options"]["1.4"]["plain"]
        assert exported(study, tmp_path / "again", "1.4") == expected
