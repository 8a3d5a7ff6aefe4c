from rig.release.export import export_study
from rig.release.options import Options
from rig.study.settings_changes import change_settings
from tests.release.reading import rows


def test_a_change_of_schedule_leaves_a_releases_missed_days_as_they_were(grown, tmp_path):
    change_settings(grown, {"schedule": {"max_gap_days": 9}})
    export_study(grown, tmp_path / "out", Options(boxes=(21,)))
    assert rows(tmp_path / "out", "boxes")[0]["gaps"] == "2026-03-03/2026-03-05"
