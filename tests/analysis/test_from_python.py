"""The plants' part of the Python API."""

import json
import shutil
from statistics import fmean

import pandas
import pytest
from pydantic_core import to_jsonable_python

import rig
from rig.api import BadInput
from rig.study.settings_changes import change_settings
from tests.kit import rig_json


def test_measure_gives_the_commands_rows_and_a_table(grown):
    with rig.open(grown.root) as study:
        rows = study.measure(box=33)
        table, days = pandas.DataFrame(rows), study.measure(box="33", by_box=True)
    assert json.loads(json.dumps(rows, default=to_jsonable_python)) == rig_json(
        "-C", grown.root, "measure", "--box", 33
    )
    areas = table.groupby("capture").area_mm2.sum()
    assert list(areas) == pytest.approx([day.area_mm2 for day in days], abs=0.2)


def test_growth_is_the_mean_over_a_species_boxes_by_age(grown):
    with rig.open(grown.root) as study:
        study.species("Charlock", [25])
        days, growth = study.measure(by_box=True), study.growth()
    assert [(row.species, row.age_days, row.boxes) for row in growth] == [
        ("Charlock", age, 2) for age in (0, 2, 5)
    ]
    last = fmean(day.area_mm2 / day.count for day in days if day.day.day == 7)
    assert growth[-1].area_mm2 == pytest.approx(last, abs=0.01)


def test_a_photo_with_no_rows_is_named(grown, caplog):
    shutil.rmtree(grown.derived)
    with rig.open(grown.root) as study:
        lost = study.captures(box=33)[1]
        (study.path / lost.path).unlink()
        days = study.measure(box=33, by_box=True)
    assert (len(days), [failure.capture for failure in days.failures]) == (2, [lost.id])
    assert f"Photo {lost.id} of box 33" in caplog.text


def test_a_plant_is_dismissed_and_taken_back(grown):
    with rig.open(grown.root) as study:
        first = study.measure(box=33)[0]
        study.plant(first.capture, first.plant, "weed", who="me")
        assert study.measure(box=33)[0].mark == "stray_weed"
        study.plant(first.capture, first.plant, "sown", who="me")
        assert study.measure(box=33)[0] == first
        with pytest.raises(BadInput, match="weed, false, sown"):
            study.plant(first.capture, first.plant, "thistle")


def test_segment_finds_what_the_study_measured_and_needs_no_folder(grown):
    with rig.open(grown.root) as study:
        day = study.measure(box=33, by_box=True)[-1]
        (found,) = rig.segment(study.path / study.capture(day.capture).path, study=study.path)
    area_mm2 = sum(plant.area_px for plant in found.plants) / day.px_per_mm**2
    assert (found.mask, area_mm2) == (None, pytest.approx(day.area_mm2, rel=0.03))


def test_score_takes_plain_values(tmp_path):
    (file := tmp_path / "p.csv").write_text("fold,true,predicted\n1,a,a\n1,b,b\n2,a,a\n2,b,a\n")
    assert rig.score(str(file)).folds == pytest.approx([1, 1 / 3])
    with pytest.raises(BadInput, match="seed"):
        rig.score(file, seed=-1)


def test_a_change_of_method_is_in_the_history_and_can_be_undone(grown):
    study = rig.api.Study(grown)
    first = study.use_method("exg", why="as in the paper")
    assert study.history()[0].summary == "Changed the method from default to exg."
    assert study.use_method("exg") is None
    rig_json("-C", study.path, "use-method", "exgr")
    with pytest.raises(BadInput, match="has changed since, to exgr"):
        study.undo(first.id)
    with pytest.raises(BadInput, match="Shorten it"):
        study.use_method("bayes", why="x" * 3000)
    study.undo()
    assert study.settings.analysis.method == "exg"
    study.undo()
    assert study.settings.analysis.method == "default"
    change_settings(grown, {"analysis": {"method": "exgr"}})  # as an editor would
    study.measure(box=33)
    study.measure(box=33)
    newest, before, *_ = study.history()
    assert (newest.who, newest.action, before.action) == ("rig.toml", "method", "undo")
