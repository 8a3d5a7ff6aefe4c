import io
from datetime import date

import pytest
import xlsxwriter

from rig.base.errors import BadInput
from rig.study.plans.file import PlannedBox, read_plan
from rig.study.plans.spelling import misspelt

TODAY = date(2027, 3, 1)
HEAD = ["box", "species"]


def read(data):
    return read_plan(data.encode() if isinstance(data, str) else data, "plan", TODAY)


def workbook(sheets, hidden=(), stray=None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            sheet.hide() if name in hidden else sheet.activate()
        if stray:
            sheet.write(stray, "x")
    return file.getvalue()


def test_only_a_sheet_in_view_counts():
    sheets = {"Old": [HEAD, [1, "Rye"]], "Blank": [HEAD], "New": [HEAD, [1, "Oat"]]}
    assert read(workbook(sheets, hidden=["Old"])) == [PlannedBox(1, "Oat")]
    with pytest.raises(BadInput, match='sheets "Old" and "New"'):
        read(workbook(sheets))
    with pytest.raises(BadInput, match='hidden sheet "Old"'):
        read(workbook({"Old": sheets["Old"], "Cover": [["Trial"]]}, hidden=["Old"]))


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_far_away_is_refused_without_a_crash(corner, capfd):
    with pytest.raises(BadInput, match="stray cell"):
        read(workbook({"Plan": [HEAD, [1, "Oat"]]}, stray=corner))
    assert capfd.readouterr().err == ""


def test_a_failed_formula_is_not_an_empty_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*HEAD, "sown"])
        sheet.write_row(1, 0, [1, "Oat"])
        sheet.write_formula(1, 2, "=NA()", None, "#N/A")
    with pytest.raises(BadInput, match='row 2: "sown" is "#N/A", the error of a formula'):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('1,Oat,"old\n2,Rye,\n3,Pea,\n', "row 2: a quote is left open"),
        ('1,Oat,"old\n2,Rye\n3,Pea,"new', "row 2: a quote is left open"),
        ('1,Oat,"old\n2,Rye,pot 5"\n', "row 2: a quote is left open"),
        ('1,Oat,\n2,",\n3,",\n', "row 3: a quote is left open"),
        ('1,Oat,\n2,"', "row 3: a quote is left open"),
        ("1,ditto,", "row 2.*nothing above"),
        *((f"1,{e},", "row 2.*error of a formula") for e in ("#N/A", "#REF!", "#NAVN?", "#I/T")),
        *((f"1,{s},", "row 2.*not the name") for s in ("NA", "???", "0", "same", "TBD")),
        ("1,Oat,\n# 2,Rye,", "row 3.*not a box"),
        ("1.000,Oat,", "row 2.*not a box"),
    ],
)
def test_what_is_no_value_names_its_row(rows, expected):
    with pytest.raises(BadInput, match=expected):
        read(f"box,species,note\n{rows}")


def test_a_note_may_have_several_lines():
    plan = read('box,species,note\n1,Oat,"old seed,\nwet, too"\n2,Rye,')
    assert plan == [
        PlannedBox(1, "Oat", extra={"note": "old seed, wet, too"}),
        PlannedBox(2, "Rye"),
    ]


@pytest.mark.parametrize("mark", ['""""', "〃", "”", "''", "-||-", "Ditto", "do."])
def test_a_ditto_mark_is_the_value_above(mark):
    plan = read(f"box,species,sown,soil\n1,Oat,2027-02-15,sand\n2,{mark},{mark},{mark}")
    assert plan[1] == PlannedBox(2, "Oat", sown_on=date(2027, 2, 15), extra={"soil": "sand"})


@pytest.mark.parametrize(
    "boxes", ["Box 1-2", "box-1 & box-2", "Boxes 1 and 2", "Box no. 1 to Box no. 2", "１〜２"]
)
def test_boxes_and_headings_in_words(boxes):
    plan = read(f"Tray no.,Plant species,Sown (dd/mm/yyyy),EPPO\n{boxes},イネ,15/02/2027,NA")
    assert plan == [PlannedBox(n, "イネ", sown_on=date(2027, 2, 15)) for n in (1, 2)]
    assert plan[0].questions == ()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("box,species\n1,Pšenice měkká".encode("cp1250"), 'Windows-1252), which gives "Pšenice mì'),
        ("box,species\n1,Kuku?ice", "lost or in doubt"),
        ("box,species\n1,FuglegrÃ¦s", "lost or in doubt"),
        ("box,species,emergd\n1,Oat,2027-02-15", 'much like "emerged"'),
    ],
)
def test_a_reading_in_doubt_is_a_question(data, expected):
    (question,) = read(data)[0].questions
    assert expected in question


def test_slips_of_the_keyboard_but_not_series_or_short_names():
    slips = ["Maiz", "Miaze", "Maise", "Maïze", "Maize1", "Commonn weat"]
    known = ["Maize", "Common wheat"]
    assert [misspelt([slip], known) for slip in slips] == [
        {slip: known[slip.startswith("C")]} for slip in slips
    ]
    meant = ["Rye", "Rue", "Line 101", "Line 102", "Wheat A", "Wheat B", "common-wheat"]
    assert misspelt(meant, known) == {}
