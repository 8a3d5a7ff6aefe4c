"""A frozen version is its files: stored once, checked, backed up and repaired."""

import errno
import shutil

import pytest

from rig.base.errors import RigError
from rig.release.export import export_study
from rig.release.staging import Staging
from rig.release.versions.frozen import list_versions
from rig.study.safety import version_store
from rig.study.safety.backup import back_up
from rig.study.safety.repair import repair
from rig.study.safety.restore import restore_database
from rig.study.safety.verify import verify
from tests.release.reading import cited, files_in


def packs(study):
    return {path: path.stat().st_size for path in study.root.glob("releases/*.pack")}


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.fixture
def first(grown, tmp_path):
    return export_study(grown, tmp_path / "1.0", cited(boxes=[33]), version="1.0").path


def test_no_original_is_stored_and_nothing_twice(grown, first, tmp_path):
    made = {data for name, data in files_in(first).items() if "/IMG_" not in name}
    made.remove((first / "SHA256SUMS").read_bytes())
    assert list(packs(grown).values()) == [sum(map(len, made))]
    second = export_study(grown, tmp_path / "1.1", cited(boxes=[33]), version="1.1").path
    new = {files_in(second)[name] for name in files_in(second) if "." in name}
    new -= set(files_in(first).values())
    assert sorted(packs(grown).values()) == sorted([sum(map(len, made)), sum(map(len, new))])


@pytest.mark.parametrize("zipped", [False, True])
def test_a_file_may_lie_in_several_packs(grown, tmp_path, monkeypatch, zipped):
    monkeypatch.setattr(version_store, "PACK_BYTES", 300_000)
    monkeypatch.setattr(version_store, "PIECE_BYTES", 100_000)
    for name in ("frozen", "again"):
        options = cited(boxes=[33], png=True)
        export_study(grown, tmp_path / name, options, version="1.0", zipped=zipped)
    assert files_in(tmp_path / "again") == files_in(tmp_path / "frozen")
    assert len(packs(grown)) > 5 and max(packs(grown).values()) <= 300_000


@pytest.mark.parametrize("lost", ["releases/*.pack", "releases/*.zip", "photos/*/*", "releases"])
def test_what_is_damaged_is_never_handed_out_and_is_repaired(grown, first, tmp_path, lost):
    back_up(grown, tmp_path / "backup")
    for path in grown.root.glob(lost):
        shutil.rmtree(path) if path.is_dir() else flip_a_bit(path)
    with pytest.raises(RigError, match="Verify and repair"):
        export_study(grown, tmp_path / "again", version="1.0")
    assert not (tmp_path / "again").exists()
    assert {flaw.kind for flaw in verify(grown).flaws} in ({"missing"}, {"changed"})
    assert back_up(grown, tmp_path / "backup").damaged
    assert repair(grown).flaws == []
    export_study(grown, tmp_path / "again", version="1.0")
    assert files_in(tmp_path / "again") == files_in(first)


def test_a_backup_is_checked_and_gives_back_the_versions(grown, first, tmp_path):
    back_up(grown, backup := tmp_path / "backup")
    flip_a_bit(next(backup.glob("releases/*.pack")))
    assert [flaw.kind for flaw in verify(grown).flaws] == ["backup"]
    assert len(back_up(grown, backup).renewed) == 1
    grown.close()
    grown.database.unlink(), shutil.rmtree(grown.root / "releases")
    restore_database(grown.root, clock=grown.clock)
    export_study(grown, tmp_path / "again", version="1.0")
    assert files_in(tmp_path / "again") == files_in(first)


def test_a_new_version_shares_nothing_with_a_damaged_one(grown, first, tmp_path):
    flip_a_bit(*packs(grown))
    for name in ("1.1", "again"):
        export_study(grown, tmp_path / name, cited(boxes=[33]), version="1.1")
    assert files_in(tmp_path / "again") == files_in(tmp_path / "1.1")


def test_an_export_that_fails_freezes_nothing(grown, tmp_path, monkeypatch):
    def fill_the_disk(_):
        assert packs(grown)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(version_store, "PACK_BYTES", 50_000)
    monkeypatch.setattr(Staging, "write_checksums", fill_the_disk)
    with pytest.raises(RigError, match="No space left"):
        export_study(grown, tmp_path / "1.0", cited(boxes=[33]), version="1.0")
    assert (list_versions(grown), packs(grown), verify(grown).flaws) == ([], {}, [])
