import re
from datetime import datetime

import typer

import rig
from rig.cli.main import app
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.study.settings_file import SETTINGS_FILE
from tests.docs.generate import ROOT
from tests.kit import SMALL

PAGE = (ROOT / "docs/python.md").read_text()


def test_the_page_runs_as_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.csv").write_text("box,species\n1,Maize\n2,Charlock\n")
    (tmp_path / "card").mkdir()
    for box, species, day, iso in [
        (1, "Maize", 2, 100),
        (2, "Charlock", 2, 100),
        (1, "Maize", 4, 100),
        (2, "Charlock", 4, 100),
        (2, "Charlock", 6, 1600),
    ]:
        shot = Shot(datetime(2026, 3, day, 9, box), iso=iso)
        photo = photograph(Scene(Tray(box, species, age_days=day)), shot, SMALL)
        (tmp_path / f"card/{box}-{day}.jpg").write_bytes(photo)
    # The one difference: these frames are small and simulated, which a real study refuses.
    (tmp_path / "trial").mkdir()
    size = SMALL.optics
    (tmp_path / "trial" / SETTINGS_FILE).write_text(
        f"[optics]\nimage_width_px = {size.image_width_px}\n"
        f"image_height_px = {size.image_height_px}\n"
    )
    code = "".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    exec(code.replace('"plan.csv",', '"plan.csv", practice=True,'), made := {})

    with made["study"] as study:
        assert [photo.state for photo in study.captures()] == ["accepted"] * 4 + ["excluded"]
        assert [version.version for version in study.releases()] == ["1.0"]
    assert "5 photos imported" in capsys.readouterr().out
    assert set(made["plants"].species) == set(made["growth"].species) == {"Maize", "Charlock"}
    assert (made["boxes"].groupby("box").area_mm2.diff().dropna() > 0).all()
    assert made["release"].crops == len(list(tmp_path.glob("v1.0/Nonsegmented/*/*.png"))) > 0


def test_every_command_is_in_python_under_its_name():
    commands = set(typer.main.get_command(app).commands) - {"serve", "demo"}
    names = {name.replace("-", "_").replace("import", "import_photos") for name in commands}
    assert names - {*dir(rig), *dir(rig.Study)} == set()
    functions = {name for name in names if not hasattr(rig.Study, name)}
    assert functions <= set(re.findall(r"`(?:rig\.)?(\w+)`", PAGE))
