import json
import os
import subprocess
import sys
from datetime import datetime

import pytest

from rig.cli.main import run
from rig.study.settings_file import load_settings
from tests.kit import add_capture, frame, rig, rig_json


@pytest.fixture
def command(study, capsys):
    """Runs a command in this process, on the study, and returns its JSON or its text."""

    def command(line, *more, code=0):
        ended = run(["-C", str(study.root), *line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert ended == code, out + err
        return json.loads(out) if "--json" in line else out + err

    return command


def test_init_asks_nothing_and_writes_the_aarhus_plan(tmp_path):
    rig("init", tmp_path / "trial")
    boxes = rig_json("boxes", cwd=tmp_path / "trial" / "photos")
    assert len(boxes) == 56
    assert boxes[20].items() >= {"box": 21, "species": "Shepherd's Purse", "next_due": None}.items()
    assert "study already" in rig("init", tmp_path / "trial", code=2).stderr


def test_a_faulty_plan_leaves_no_study_behind(tmp_path):
    (tmp_path / "plan.csv").write_text("box;species\n1-4;Majs\n4;Havre\n")
    done = rig("init", tmp_path / "trial", "--plan", tmp_path / "plan.csv", code=2)
    assert "row 3" in done.stderr
    assert not (tmp_path / "trial").exists()


def test_outside_a_study(tmp_path):
    assert "rig init" in rig("status", cwd=tmp_path, code=2).stderr
    optics = rig_json("optics", "--distance-mm", 1150, cwd=tmp_path)
    assert optics["depth_of_field_mm"] == pytest.approx(137.05, abs=0.01)
    assert "distance_mm" in rig("optics", "--distance-mm", -1, cwd=tmp_path, code=2).stderr
    (tmp_path / "a.jpg").write_bytes(frame(7))
    (tmp_path / os.fsdecode(b"\xe6.JPG")).write_bytes(b"junk")
    first, second = rig_json("scan", ".", cwd=tmp_path, code=1)
    assert (first["box"], first["problems"][0]["code"]) == (7, "wrong_size")
    assert (second["box"], second["problems"][0]["code"]) == (None, "not_an_image")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"sqlalchemy", "numpy", "PIL", "fastapi"}),
        (["optics"], {"sqlalchemy", "numpy", "PIL", "fastapi"}),
        (["status"], {"PIL", "cv2", "numpy", "zxingcpp", "alembic", "sklearn", "fastapi"}),
    ],
)
def test_light_commands_load_no_heavy_library(study, arguments, unwanted):
    line = [sys.executable, "-X", "importtime", "-m", "rig", *arguments]
    log = subprocess.run(line, cwd=study.root, capture_output=True, text=True, check=True).stderr
    loaded = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted


def test_import_prints_what_captures_prints(command, tmp_path):
    (tmp_path / "card").mkdir()
    (tmp_path / "card/a.jpg").write_bytes(frame(7))
    assert command("--json scan", tmp_path / "card")[0]["state"] == "accepted"
    assert command("captures --json") == []
    imported = command("import --json", tmp_path / "card")
    assert imported == command("captures --json")
    assert imported[0]["taken_at"] == "2026-03-02T07:30:00Z"
    assert "already" in command("import", tmp_path / "card")
    (tmp_path / "card/b.jpg").write_bytes(b"junk")
    assert "Skipped" in command("import", tmp_path / "card", code=1)


def test_a_plan_is_shown_before_it_is_applied(command, tmp_path):
    (tmp_path / "plan.csv").write_text("Box,Species\n1-2,Havre\n")
    assert "species: Maize → Havre" in command("plan --dry-run", tmp_path / "plan.csv")
    assert len(command("boxes --json")) == 56
    command("plan", tmp_path / "plan.csv")
    assert [box["species"] for box in command("boxes --json")] == ["Havre", "Havre"]
    command("labels --boxes 2 --paper Letter", tmp_path / "labels.pdf")
    assert (tmp_path / "labels.pdf").read_bytes().startswith(b"%PDF")


def test_the_weeks_from_a_script(command, tmp_path):
    command("mark sown 1-4 9 --on 2026-02-20 --unusual-date")
    command("mark emerged 1-3 --on 28.02.2026")
    assert [box["box"] for box in command("due --on 2026-03-02 --json")] == [1, 2, 3]
    assert "ambiguous" in command("due --on 02/03/2026", code=2)
    assert command("days-off 2026-03-02 --json") == ["2026-03-02"]
    assert len(command("due --on 2026-03-02 --json")) == 3  # the past keeps its rules
    command("operator Technician")
    assert command("status --json")["session"]["operator"] == "Technician"
    assert command("close --json") == {"missing": []}
    assert "closed" in command("sessions")
    command("calendar", tmp_path / "sessions.ics")
    assert b"BEGIN:VCALENDAR" in (tmp_path / "sessions.ics").read_bytes()


def test_every_correction_and_its_undo(command, study):
    for labels, blur in (([], 0.1), ([2], 1), ([3], 0.1), ([4], 0.1), ([3], 0.1)):
        add_capture(study, *labels, blur_mm=blur)
    before = command("captures --json"), command("boxes --json")
    assert len(command("review --json", code=1)) == 3
    corrections = [
        "file 1 --box 1",
        "accept 2 --why sharp",
        "confirm 5",
        "choose 3",
        "exclude 4-5 --why dropped",
        "restore 4",
        "refile 4 5 --from 2026-03-01",
        "species Oat 1-2",
        "exchange 21 37",
        "redate 1 --taken-at 2026-02-27T10:00",
        "baseline 3",
        "note thinned --box 3 --plants 20",
    ]
    for line in corrections:
        assert command(f"{line} --who Technician --json")["who"] == "Technician"
    assert "Nothing to review" in command("review")
    assert "thinned" in command("notes")
    assert len(command("history").splitlines()) == len(corrections) + 1
    for _ in corrections:
        command("undo")
    assert (command("captures --json"), command("boxes --json")) == before
    assert "nothing to undo" in command("undo", code=2)


@pytest.mark.parametrize(
    "line",
    ["choose 99999999999999999999", "file 1 --box 1", "mark sown 57", "exclude x", "note",
     "import nowhere", "plan nowhere.csv", "labels rig.db", "captures --box 99",
     "mark emerged 1 --on 9999-12-31", "redate 1 --taken-at yesterday"],
)  # fmt: skip
def test_bad_input_is_one_json_error_and_exit_code_two(command, line):
    assert command(f"{line} --json", code=2)["error"]


def test_init_beside_a_settings_file_takes_its_options_or_makes_nothing(tmp_path, command):
    (root := tmp_path / "next").mkdir()
    (root / "rig.toml").write_text("[camera]\niso = 3\n")
    assert "camera.iso" in command("init", root, code=2)
    assert [path.name for path in root.iterdir()] == ["rig.toml"]
    (root / "rig.toml").write_text("[camera]\niso = 200\n")
    command("init --timezone Asia/Tokyo", root)
    settings = load_settings(root / "rig.toml")
    assert (settings.camera.iso, settings.study.timezone) == (200, "Asia/Tokyo")


def test_a_user_without_a_login_name_can_correct(command, monkeypatch):
    for variable in ("LOGNAME", "USER", "LNAME", "USERNAME", "RIG_OPERATOR"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert command("mark sown 1 --json")["who"] == "unnamed"


def test_an_import_that_leaves_a_doubt_needs_attention(command, tmp_path):
    (card := tmp_path / "card").mkdir()
    for minute, box in enumerate((1, 2, 1)):
        (card / f"{minute}.jpg").write_bytes(frame(box, at=datetime(2026, 3, 2, 8, minute)))
    assert "Compare them in Review" in command("import", card, code=1)
