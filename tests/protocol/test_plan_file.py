import io
from datetime import date

import pytest
import xlsxwriter

from rig.base.dates import parse_date
from rig.base.errors import BadInput
from rig.study.plans.file import PlannedBox, read_plan

TODAY = date(2027, 3, 1)
CLEAN = """box,species,latin,sown,soil
1-2,Fuglegræs,Stellaria media,2027-02-15,sand
7,Hvidmelet gåsefod på øen,,,
"""
EXPECTED = [
    PlannedBox(
        1, "Fuglegræs", "Stellaria media", sown_on=date(2027, 2, 15), extra={"soil": "sand"}
    ),
    PlannedBox(
        2, "Fuglegræs", "Stellaria media", sown_on=date(2027, 2, 15), extra={"soil": "sand"}
    ),
    PlannedBox(7, "Hvidmelet gåsefod på øen"),
]


def read(text, encoding="utf-8"):
    return read_plan(text.encode(encoding), "plan.csv", TODAY)


def workbook(*sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd-mm-yy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Spring trial, greenhouse 2\n\n" + CLEAN,
        CLEAN.replace("box,species,latin,sown", "Box No.,SPECIES,Latin name,Sowing date"),
        CLEAN.replace("1-2", "01 – 02").replace("\n7,", "\n7.0,"),
        CLEAN.replace("1-2", '"1, 2"'),
        CLEAN.replace("2027-02-15", "15/02/2027"),
        CLEAN.replace("2027-02-15", "2/15/27"),
        CLEAN.replace("2027-02-15", "15. februar 2027"),
        CLEAN.replace("å", "a\u030a"),
    ],
)
def test_as_people_type_it(text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_as_programs_save_it(encoding):
    assert read(CLEAN, encoding) == EXPECTED


def test_a_workbook_with_a_cover_sheet_a_title_and_real_dates():
    table = [
        ["Spring trial"],
        [],
        ["Box", "Species", "Latin", "Sown", "soil"],
        ["1-2", "Fuglegræs", "Stellaria media", date(2027, 2, 15), "sand"],
        [7, "Hvidmelet gåsefod på øen"],
    ]
    assert read_plan(workbook([["Read me"]], table), "plan.xlsx", TODAY) == EXPECTED


def test_a_species_merged_over_its_boxes():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["box", 1, 2])
        sheet.write(0, 1, "species")
        sheet.merge_range(1, 1, 2, 1, "Oat")
    plan = read_plan(file.getvalue(), "plan.xlsx", TODAY)
    assert plan == [PlannedBox(1, "Oat"), PlannedBox(2, "Oat")]


def test_a_range_that_the_spreadsheet_made_a_date():
    data = workbook([["box", "species"], [date(2027, 4, 1), "Maize"]])
    with pytest.raises(BadInput, match=r"row 2: .*format the column as text"):
        read_plan(data, "plan.xlsx", TODAY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("box,species\n1-4,Maize\n\n3,Oat", "row 4: Box 3 is a duplicate of row 2"),
        ("box,species,sown\n1,Maize,01/02/2027", "row 2: .*ambiguous.*2 January.*1 February"),
        ("box,species,sown\n1,Maize,15 Feb", "row 2: .*not a whole date"),
        ("box,species,sown\n1,Maize,46433", "row 2: .*not a whole date"),
        ("box,species,sown,emerged\n1,Maize,2027-02-15,2027-02-14", "row 2: .*before it was sown"),
        ("box,species\n1,", "row 2: The species is empty"),
        ("box,species\n,Maize", "row 2: The box is empty"),
        ("box,species\n4-1,Maize", "row 2: .*out of range"),
        ("box,species\n1-99999999,Maize", "row 2: .*out of range"),
        ("box,species\n1.5,Maize", "row 2: .*not a box"),
        ("box,species\n04-Jan,Maize", "row 2: .*is a date"),
        ("box,species\n1,Maize,sweet", "row 2: more values than headings"),
        ('box,species\n1,"Maize\n2,Oat\n', "row 2: a quote is left open"),
        ("box,species,Species\n1,a,b", "mean the same"),
        ("number,plant\n1,Maize", 'no row of headings with "box" and "species"'),
        ("box,species\n", "no rows"),
        ("", "no row of headings"),
        ("PK\x03\x04junk", "cannot be opened"),
    ],
)
def test_a_fault_names_row_and_cause(text, expected):
    with pytest.raises(BadInput, match=expected):
        read(text)


def test_one_plain_date_settles_the_order_of_the_rest():
    plan = read("box,species,sown\n1,Maize,01/02/2027\n2,Oat,25/02/2027")
    assert [box.sown_on for box in plan] == [date(2027, 2, 1), date(2027, 2, 25)]


@pytest.mark.parametrize(
    "text",
    ["2027-02-03", "2027/2/3", "20270203", "3.2.2027", "03.02.27", "3 Feb 2027", "Feb 3, 2027",
     "03-Feb-27", "2027-02-03 00:00:00", "2027-02-03T09:30:00Z", "Wednesday, 3 February 2027"],
)  # fmt: skip
def test_dates_with_one_meaning(text):
    assert parse_date(text, TODAY) == date(2027, 2, 3)


@pytest.mark.parametrize("text", ["2027-13-02", "31/02/2027", "25-02-27", "3/2/27", "soon", "1"])
def test_dates_with_none_or_two(text):
    with pytest.raises(BadInput):
        parse_date(text, TODAY)
