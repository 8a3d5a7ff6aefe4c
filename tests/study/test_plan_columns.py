"""The plan's own columns: what they are called in tables, and which of them group boxes."""

import csv
import io
import keyword

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.analysis.plants.rows import Failure
from rig.analysis.plants.tables import RowTable
from rig.api import BadInput, Study
from rig.study.plans.columns import ColumnKind, PlanColumn, _name, natural_order
from rig.study.plans.file import PlannedBox
from rig.study.schedule.sessions import set_operator
from tests.kit import make_study

KINDS = {
    "groups": {
        "Treatment": ["High Nitrogen", "Control", "Low Nitrogen", "Shade"],
        "Dose (g/ha)": ["0", "5", "10", "20"],
        "Variety name": ["Maris Piper", "Maris Piper", "King Edward", "King Edward"],
        "sprayed": ["yes", "", "yes", ""],
        "Bench": ["Bench A", "Bench A", "Bench B", "Bench B"],
        "Behandling": ["kontrol", "kontrol", "sprøjtet", "sprøjtet"],
    },
    "people": {
        "Treated by": ["ab", "ab", "cd", "cd"],
        "sownBy": ["ab", "ab", "cd", "cd"],
        "Students": ["1", "1", "2", "2"],
        "Watering": ["Given", "Given", "Other", "Other"],
        "Team": ["Some Body", "Some Body", "Any One", "Any One"],
        "Helper": ["A. Body", "A. Body", "none", "none"],
        "Ask": ["a@example.org", "a@example.org", "", ""],
    },
    "text": {
        "Notes": ["fell", "fell", "", ""],
        "Treatment remarks": ["late", "late", "", ""],
        "What happened": ["it fell off the old bench", "it fell off the old bench", "", ""],
        "Serial": ["a1", "a2", "a3", "a4"],
        "Mould": ["some", "", "", ""],
    },
}
CELLS = {heading: cells for columns in KINDS.values() for heading, cells in columns.items()}


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    plan = [
        PlannedBox(n + 1, "Maize", extra={h: cells[n] for h, cells in CELLS.items() if cells[n]})
        for n in range(4)
    ]
    with make_study(tmp_path_factory.mktemp("planned"), plan=plan) as study:
        set_operator(study, "Given Family")
        yield Study(study)


def test_only_columns_that_hold_neither_people_nor_free_text_group_boxes(planned):
    assert {column.heading: column.kind for column in planned.plan_columns()} == {
        heading: kind for kind, columns in KINDS.items() for heading in columns
    }


def test_boxes_are_found_by_a_name_or_a_heading_in_any_case(planned):
    assert planned.chosen_boxes(where="dose_g_ha=10") == [3]
    assert planned.chosen_boxes(where="DOSE (g/ha) = 10") == [3]
    assert planned.chosen_boxes("2-4", "Sprayed=YES") == [3]
    assert planned.chosen_boxes(where="sprayed=") == [2, 4]
    for typed, remedy in (("dosis=1", "It has treatment"), ("sprayed=no", "yes"), ("x", "like")):
        with pytest.raises(BadInput, match=remedy):
            planned.chosen_boxes(where=typed)
    assert sorted(["10 g", "2,5 g", "0"], key=natural_order) == ["0", "2,5 g", "10 g"]


@settings(max_examples=60)
@given(st.lists(st.text(max_size=8) | st.sampled_from(["box", "waits", "class", "self", "m²"])))
def test_any_heading_makes_a_column_and_replaces_none(headings):
    columns = [PlanColumn(h, _name(h), ColumnKind.TEXT, {7: "=1"}) for h in headings]
    table = RowTable(Failure, [Failure(1, 7, None)], columns)
    names, cells = csv.reader(io.StringIO(b"".join(table.csv()).decode("utf-8-sig")))
    (record,) = table.records()
    assert len(set(names)) == 3 + len(headings) and not any(map(keyword.iskeyword, names))
    assert cells == ["1", "7", "", *["'=1"] * len(headings)]
    assert [getattr(record, name) for name in names] == [1, 7, None, *["=1"] * len(headings)]
