"""Bringing in photos that show neither their box nor their date."""

from datetime import date, datetime
from pathlib import Path

import pytest

from rig import api
from rig.base.errors import BadInput
from rig.study.intake.listing import by_manifest, by_pattern, date_in_name
from tests.kit import codes, frame
from tests.study.other_rig import PLACES, SOIL, tray_photo, write_series


@pytest.fixture
def other(tmp_path):
    (example := tmp_path / "example.jpg").write_bytes(tray_photo(0))
    made = api.init(tmp_path / "other", like=example, timezone="UTC", px_per_mm=2, soil=SOIL)
    with api.open(made.path) as study:
        yield study


def placed(photos):
    return [(p.box, f"{p.taken_at:%Y-%m-%d %H:%M}", p.state) for p in photos]


@pytest.mark.parametrize(
    ("name", "when"),
    [
        ("tray_2020-12-09-10-05.jpg", datetime(2020, 12, 9, 10, 5)),
        ("PXL_20201209_100530123.jpg", datetime(2020, 12, 9, 10, 5, 30)),
        ("2020.12.09 box 3.png", date(2020, 12, 9)),
        ("IMG_0573_12-03.png", None),
        ("09-12-2020.jpg", None),
        ("2020-13-09.jpg", None),
        ("1202012091.jpg", None),
    ],
)
def test_only_a_whole_date_with_its_year_first_is_read_unasked(name, when):
    assert date_in_name(Path(name)) == when


@pytest.mark.parametrize(
    ("pattern", "name", "box", "when"),
    [
        ("fullimages", "Fullimages/17/IMG_0573_12-03.png", 17, date(2015, 3, 12)),
        ("*{box}_{day}{month}{year}", "a/tray12_01022021.JPG", 12, date(2021, 2, 1)),
        (r"{year}-{month}-{day}\b{box}*", "2021-2-1/b7 copy.jpg", 7, date(2021, 2, 1)),
        ("box {box}/*", "box 3/IMG_1.jpg", 3, None),
    ],
)
def test_patterns(pattern, name, box, when):
    (listed,) = by_pattern([Path(name)], pattern, 2015).values()
    assert (listed.box, listed.when) == (box, when)


def test_a_series_with_no_year_may_pass_new_year():
    files = [Path(f"1/IMG_1_{day}.png") for day in ("04-01", "28-12")]
    days = [listed.when for listed in by_pattern(files, "fullimages", 2015).values()]
    assert days == [date(2016, 1, 4), date(2015, 12, 28)]


def test_the_published_layout_with_a_preview_that_changes_nothing(other, tmp_path):
    old = tmp_path / "Fullimages"
    write_series(old / "1", 2, "IMG_000{0}_1{0}-03.png", kind="PNG")
    write_series(old / "7", 2, "IMG_001{}_11-03.png", kind="PNG", shift=(5, 5))
    (old / "SpeciesIndex.xlsx").touch()
    (old / "stray.png").write_bytes(tray_photo(9, kind="PNG"))
    preview = other.import_photos(old, pattern="fullimages", year=2015, dry_run=True)
    assert [each.box for each in preview] == [None, 1, 1, 7, 7]
    assert "would gain box 7" in preview.report().summary
    assert not other.captures() and len(other.boxes()) == 1
    assert sorted(placed(other.import_photos(old, pattern="fullimages", year=2015))) == [
        (1, "2015-03-11 12:00", "accepted"),
        (1, "2015-03-12 12:00", "accepted"),
        (7, "2015-03-11 12:00", "accepted"),
        (7, "2015-03-11 12:00", "superseded"),
    ]
    assert other.review() == []


def test_a_manifest_as_a_spreadsheet_saves_it(other, tmp_path):
    write_series(tmp_path / "old", 3, "{}.jpg")
    rows = (
        "File name;Tray;Date\r\nold\\1.jpg;1;25/03/2021 9:30\r\nold/2.jpg;2;01/04/2021 1:05 PM\r\n"
    )
    (manifest := tmp_path / "list.csv").write_text(rows, "utf-8-sig")
    expected = [(1, "2021-03-25 09:30", "accepted"), (2, "2021-04-01 13:05", "accepted")]
    assert placed(other.import_photos(manifest=manifest)) == expected
    again = other.import_photos(tmp_path / "old", manifest=manifest)
    assert again.report().summary == "0 photos imported, 2 known, 1 skipped."


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("1.jpg,1,2021-03-25\ngone.jpg,1,\n2.jpg,x,", {}, "row 3.*gone.jpg.*\n.*row 4"),
        ("1.jpg,1,01/02/2021", {}, "ambiguous"),
        ("1.jpg,1,\n1.jpg,2,", {}, "listed above"),
        (None, {"pattern": "{plant}"}, "no pattern"),
        (None, {"pattern": "{box}/IMG"}, "No file fits"),
        (None, {"box": 0}, "no box 0"),
    ],
)
def test_a_faulty_description_imports_nothing(other, tmp_path, rows, options, words):
    write_series(old := tmp_path / "old", 2, "{}.jpg")
    if rows:
        (old / "list.csv").write_text(f"file,box,taken_at\n{rows}")
        options = {"manifest": old / "list.csv"}
    with pytest.raises(BadInput, match=words):
        other.import_photos(old, **options)
    assert not other.captures()


def test_a_row_is_never_taken_for_its_namesake_in_another_folder(other, tmp_path):
    write_series(tmp_path / "old", 2, "{0}/IMG_{0}.jpg")
    (manifest := tmp_path / "list.csv").write_text("file,box,date\n2/IMG_1.jpg,2,2021-03-25")
    with pytest.raises(BadInput, match="None of the photos"):
        other.import_photos(tmp_path / "old", manifest=manifest)


def test_a_row_is_not_taken_for_its_namesake_in_the_only_folder_named(other, tmp_path):
    for folder in "12":
        write_series(tmp_path / folder, 1, "IMG_{}.jpg")
    (manifest := tmp_path / "list.csv").write_text("file,box,date\n2/IMG_1.jpg,2,2021-03-25")
    with pytest.raises(BadInput, match="None of the photos"):
        other.import_photos(tmp_path / "1", manifest=manifest)
    manifest.write_text(f"file,box,date\n{(own := tmp_path / '1/IMG_1.jpg')},1,2021-03-25")
    assert list(by_manifest(manifest, [own], date(2021, 4, 1))) == [own]


@pytest.mark.parametrize(
    ("first", "second", "when"),
    [
        ("2021-03-25 00:00:00", "2021-03-26 00:00:00", date(2021, 3, 25)),
        ("25/03/2021 0:00", "", date(2021, 3, 25)),
        ("2021-03-25 00:00", "2021-03-25 01:00", datetime(2021, 3, 25)),
    ],
)
def test_a_manifest_with_no_time_but_midnight_gives_days(tmp_path, first, second, when):
    (manifest := tmp_path / "list.csv").write_text(
        f"file,box,date\na.jpg,1,{first}\nb.jpg,1,{second}"
    )
    files = [tmp_path / "a.jpg", tmp_path / "b.jpg"]
    assert by_manifest(manifest, files, date(2021, 4, 1))[files[0]].when == when


def test_a_forgotten_or_wrong_box_is_mended_by_importing_again(other, tmp_path):
    write_series(old := tmp_path / "old", 2)
    assert {photo.state for photo in other.import_photos(old)} == {"unfiled"}
    other.import_photos(old, box=1)
    assert {(photo.box, photo.state) for photo in other.captures()} == {(1, "accepted")}
    write_series(more := tmp_path / "more", 1, shift=(3, 3))
    other.import_photos(more, box=1)
    other.undo()
    assert placed(other.import_photos(more, box=2)) == [(2, "2021-05-01 10:05", "accepted")]


def test_a_list_never_overrules_a_label_or_grows_a_real_plan(study, tmp_path):
    (photo := tmp_path / "a.jpg").write_bytes(frame(3))
    with pytest.raises(BadInput, match="lacks box 99"):
        api.Study(study).import_photos(photo, box=99)
    (capture,) = api.Study(study).import_photos(photo, box=4)
    assert (capture.state, codes(capture)) == ("unfiled", ["list_mismatch"])


def test_a_figure_or_a_known_length_gives_the_scale_of_every_day(other, tmp_path):
    other.import_photos(write_series(tmp_path / "old", 2), box=1)
    before = other.measure(by_box=True)[0].area_mm2
    assert other.calibrate(2, ends="100,100 400,500", length_mm=200).px_per_mm == pytest.approx(2.5)
    assert other.measure(by_box=True)[0].area_mm2 == pytest.approx(before / 1.25**2, rel=0.03)
    assert other.calibrate(px_per_mm=3).photos_covered == 2
    for bad in ({}, {"px_per_mm": float("nan")}, {"photo": 1, "ends": "1,1 3,3", "length_mm": 5}):
        with pytest.raises(BadInput):
            other.calibrate(**bad)


GRID = tuple((x, y) for x in (300, 480, 660) for y in (150, 450))


@pytest.mark.parametrize(
    ("series", "never_moves", "registered"),
    [
        ({"shift": lambda day: (25 * day - 50, 15 * day - 30)}, False, True),
        ({"ground": "agar"}, False, True),
        ({"ground": "agar", "shift": lambda day: (40 * day - 40, 0)}, False, False),
        ({"ground": "agar", "places": GRID}, False, False),  # it may have been turned round
        ({"ground": "agar", "places": GRID}, True, True),
    ],
)
def test_trays_with_no_stones_keep_their_plants_numbers(
    other, tmp_path, series, never_moves, registered
):
    other.change_settings({"box": {"never_moves": never_moves}})
    other.import_photos(write_series(tmp_path / "old", 2, **series), box=1)
    assert other.measure(by_box=True)[1].registered is registered
    if registered:
        assert sorted(row.plant for row in other.measure()) == sorted(
            [*range(1, len(PLACES) + 1)] * 2
        )
