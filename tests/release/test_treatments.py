"""The plan's own columns, in the measurements and in a release."""

import csv
import json

import pandas
import pytest

from rig.api import BadInput, Study
from tests.kit import rig, rig_json
from tests.release.reading import CITED, files_in, rows

PLAN = b"""box,species,Treatment,Day,Notes,Sown by
21,Shepherd's Purse,control,long,a secret remark,Secret Person
22,Shepherd's Purse,=sprayed,short,,Secret Person
33,Charlock,control,long,,
37,Fat Hen,=sprayed,short,,
"""


@pytest.fixture
def treated(grown):
    (study := Study(grown)).plan(PLAN, merge=True, anyway=True)
    return study


def test_every_measurement_has_its_age_and_its_boxs_columns(treated, tmp_path):
    plants = pandas.DataFrame(treated.measure(csv=tmp_path / "plants.csv"))
    for table in (plants, pandas.read_csv(tmp_path / "plants.csv")):
        own = table[table.box == 21]
        assert set(zip(own.age_days, own.age_from, own.treatment, own.plan_day, strict=True)) == {
            (age, "emergence", "control", "long") for age in (4, 8)
        }
    boxes = rig_json("-C", treated.path, "measure", "--boxes", "--where", "treatment==sprayed")
    assert [(row["box"], row["sown_by"]) for row in boxes[::2]] == [
        (22, "Secret Person"),
        (37, None),
    ]


def test_a_release_holds_the_columns_that_group_boxes_and_says_so_first(treated, tmp_path):
    said = rig("-C", treated.path, "export", out := tmp_path / "out", "--boxes", "21,22").stderr
    assert "Published column: treatment (" in said and "left out: notes, sown_by" in said
    with (out / "metadata.csv").open() as file:
        tables = [
            list(csv.DictReader(file)),
            *(rows(out, t) for t in ("boxes", "images", "plants")),
        ]
    for table in tables:
        assert {(row["box"], row["treatment"], row["day"]) for row in table} == {
            ("21", "control", "long"),
            ("22", "'=sprayed", "short"),
        }
    for resource in json.loads((out / "datapackage.json").read_text())["resources"]:
        header = (out / resource["path"]).read_text().splitlines()[0].split(",")
        assert [field["name"] for field in resource["schema"]["fields"]] == header
    assert not any(b"ecret" in data for data in files_in(out).values())


def test_the_choice_of_columns_is_kept_by_the_next_version(treated, tmp_path):
    def published(name, **options):
        treated.export(tmp_path / name, parts="fullimages", boxes=21, **options)
        return {"treatment", "day", "notes", "sown_by"} & set(rows(tmp_path / name, "boxes")[0])

    assert published("none", columns="none") == published("unticked", columns=[]) == set()
    assert len(published("private", private=True)) == 4
    assert published("a", version="1", columns="Treatment, notes", **CITED) == {
        "treatment",
        "notes",
    }
    assert published("b", version="2") == {"treatment", "notes"}
    assert published("c", version="1", columns=["notes", "treatment"]) == {"treatment", "notes"}
    with pytest.raises(BadInput, match='no column "dose"'):
        published("slip", columns="dose")
