"""A disk that is really full, and one on the network."""

import shlex
import subprocess

import pytest

from rig.cli.main import run
from rig.study import storage_faults
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from tests.kit import RIG, add_capture

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]


def test_a_full_disk_is_named_and_can_be_read_and_backed_up(study, tmp_path):
    (tmp_path / "small").mkdir()
    mount = "mount -t tmpfs -o size=2m tmpfs small"
    if subprocess.run([*OWN_MOUNTS, mount], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("This computer lets no test mount a disk of its own.")
    add_capture(study, 1)  # the study stays open, so this is in its log alone, as after a kill
    rig = f"{shlex.join(RIG)} -C small/study"
    script = f"""
        {mount}; cp -r study small; rm small/study/rig.db-shm
        cat /dev/zero > small/filler 2> /dev/null || true
        {rig} status
        {rig} note "no room" || echo "exit $?"
        {rig} backup backup --remember || echo "exit $?"
    """
    done = subprocess.run([*OWN_MOUNTS, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("exit 1")) == (0, 2), done.stderr
    assert done.stderr.count("The disk is full") == 2 and "cable" not in done.stderr
    with StudyFolder(tmp_path / "backup") as backup:
        assert [capture.box for capture in list_captures(backup)] == [1]


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs"])
def test_a_network_disk_holds_a_backup_but_no_study(study, tmp_path, kind, monkeypatch, capsys):
    (share := tmp_path / "lab share").mkdir()
    place = str(share).replace(" ", r"\040")
    (tmp_path / "mounts").write_text(f"disk / ext4 rw 0 0\nlab:/data {place} {kind} rw 0 0\n")
    monkeypatch.setattr(storage_faults, "MOUNTS", tmp_path / "mounts")
    assert run(["init", str(share / "new")]) == 1 and not (share / "new").exists()
    assert run(["-C", str(study.root), "backup", str(share / "backup")]) == 0
    assert run(["-C", str(share / "backup"), "verify"]) == 0
    study.close()
    assert run(["-C", str(study.root.rename(share / "moved")), "status"]) == 1
    assert capsys.readouterr().err.count(f"on a network disk ({kind})") == 2
