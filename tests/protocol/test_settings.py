from datetime import date

import pytest

from rig.base.errors import BadInput
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import sections
from rig.study.settings_file import change_settings_file, load_settings, render_settings


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "rig.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "rig.toml")

    return load


def test_a_new_file_reads_back_and_comments_every_key(load):
    text = render_settings(Settings())
    assert load(text) == Settings()
    lines = text.splitlines()
    keys = [index for index, line in enumerate(lines) if " = " in line and line[0] != "#"]
    assert len(keys) == sum(len(model.model_fields) for _, model in sections())
    assert all(lines[index - 1].startswith("# ") for index in keys)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_editors_save_it(load, encoding):
    text = render_settings(Settings()).replace('name = ""', 'name = "Forsøg på Årslev"')
    assert load(text.replace("\n", "\r\n"), encoding).study.name == "Forsøg på Årslev"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[camera]\napperture = 8", ["camera.apperture", "Did you mean camera.aperture", "iso"]),
        ("[camra]\niso = 100", ["camra", "Did you mean camera"]),
        ("iso = 100", ["Did you mean camera.iso"]),
        ("[camera]\niso = 150", ["camera.iso", "150", "100, 125"]),
        ("[camera]\naperture = 7.2", ["camera.aperture", "7.1"]),
        ('[camera]\nshutter = "1/61"', ["camera.shutter", "1/60"]),
        ('[camera]\nshutter = "1/500"', ["shutter", "1/200 or slower"]),
        ("[camera]\nshutter = 1/60", ["line 2", '"1/60"']),
        ("[camera]\ndelay_s = -1", ["camera.delay_s", "at least 0"]),
        ("[camera]\ndelay_s = true", ["camera.delay_s"]),
        ("[optics]\ndistance_mm = nan", ["optics.distance_mm"]),
        ("[optics]\ndistance_mm = 1.1", ["optics.distance_mm", "at least 100"]),
        ('[study]\ntimezone = "Aarhus"', ["study.timezone", "Europe/Copenhagen"]),
        ("[schedule]\nmin_gap_days = 4", ["min_gap_days must not exceed max_gap_days"]),
        ('[schedule]\nworking_days = ["Man"]', ["schedule.working_days", "Mon"]),
        ("[schedule]\nworking_days = []", ["schedule.working_days"]),
        ('[schedule]\ndays_off = ["03/04/2027"]', ["schedule.days_off"]),
        ("[schedule]\ndays_off = [0]", ["schedule.days_off"]),
        ("camera = 3", ["[camera]"]),
        ("", ["holds no settings"]),
    ],
)
def test_a_mistake_names_the_key_and_what_is_allowed(load, text, expected):
    with pytest.raises(BadInput) as error:
        load(text)
    assert all(part in str(error.value) for part in expected), error.value


def test_other_spellings_mean_the_same(load):
    settings = load(
        '[study]\ntimezone = "europe/copenhagen"\n[camera]\nshutter = " 1/60 s"\n'
        'focus = "MANUAL"\niso = "200"\n'
        '[schedule]\nworking_days = ["monday", "WED"]\ndays_off = ["2027-03-26", 2027-03-29]'
    )
    assert settings.study.timezone == "Europe/Copenhagen"
    assert settings.camera.shutter == "1/60"
    assert (settings.camera.focus, settings.camera.iso) == ("manual", 200)
    assert settings.schedule.working_days == ("Mon", "Wed")
    assert settings.schedule.days_off == (date(2027, 3, 26), date(2027, 3, 29))


def test_a_change_keeps_the_users_comments(tmp_path):
    path = tmp_path / "rig.toml"
    path.write_text("# mine\n[camera]\niso = 200  # dim greenhouse\n")
    change_settings_file(path, {"schedule": {"days_off": [date(2027, 3, 26)]}})
    assert "iso = 200  # dim greenhouse" in path.read_text()
    assert load_settings(path).schedule.days_off == (date(2027, 3, 26),)
