"""What the pages say of the database and the backup is true now."""

import pytest

from rig.cli.main import run
from rig.station import backups
from rig.study.corrections.history import list_history
from rig.study.safety.backup import back_up, set_destination
from rig.study.safety.verify import verify
from tests.durability.disks import rot
from tests.kit import add_capture, codes, wait_for
from tests.web.served import served


def job(site, route, kind, **body):
    site.http.post(route, json=body).raise_for_status()
    return site.finished(kind)


@pytest.mark.parametrize("files", ["rig.db", "rig.db*"])
def test_a_database_deleted_under_the_station_loses_nothing(study, files, monkeypatch, caplog):
    monkeypatch.setattr(backups, "LOOK_EVERY_S", 600)
    study.close()
    with served(study) as site:
        site.http.post("/api/corrections/note", json={"text": "acknowledged"}).raise_for_status()
        for file in study.root.glob(files):
            file.unlink()
        for _ in ("before the console's next turn", "and after it"):
            refused = site.http.post("/api/corrections/note", json={"text": "too late"})
            assert refused.status_code == 503 and "restore-database" in refused.text
            assert site.http.get("/history").status_code == 503
            site.wait_until("blocked")
            assert codes(site.console.view()) == ["database_missing"]
            site.console.start()
        assert run(["-C", str(study.root), "restore-database"]) == 0
        site.console.start()
        site.wait_until("ready")
        assert len(list_history(site.study)) == 1
        assert site.shoot(1).state == "accepted"
    assert not [record for record in caplog.records if record.exc_info]


def test_the_backup_page_follows_the_backup(study, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "LOOK_EVERY_S", 600)
    paths, backup = [add_capture(study, box).path for box in (1, 2)], tmp_path / "backup"
    set_destination(study, backup), back_up(study)
    with served(study) as site:

        def page():
            return site.http.get("/backup").text

        (backup / paths[0]).unlink(), rot(backup / paths[1])
        found = job(site, "/api/verify", "verification")
        assert "2 missing or changed files" in found["lines"][0] and "Up to date" not in page()
        assert job(site, "/api/verify", "verification", repair=True)["state"] == "done"
        assert "Up to date" in page()

        backup.rename(tmp_path / "away")
        assert "not there" in job(site, "/api/verify", "verification")["lines"][0]
        assert job(site, "/api/backup", "backup")["state"] == "failed"
        assert "Up to date" not in page() and "all is well" not in page()
        site.console.announce_changes()  # its next look, which the disk must not beat
        (tmp_path / "away").rename(backup)
        back_up(study)  # as the station's own retry does
        wait_for(lambda: "is-failed" not in page() and "not there" not in page())
        assert "Up to date" in page()


def test_a_flaw_is_shown_after_a_restart_until_it_is_gone(study):
    photo = study.root / add_capture(study, 1).path
    rot(photo)
    assert verify(study).flaws
    with served(study) as site:
        assert "Verify found a flaw" in site.http.get("/").text
        assert photo.name in site.http.get("/backup").text
        rot(photo)  # the same bit, back again
        assert job(site, "/api/verify", "verification")["state"] == "done"
        assert "Verify found a flaw" not in site.http.get("/").text
