"""Edits of outlines, on a box of maize whose leaves cross."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from rig.analysis.plants.spots import heart_of
from rig.api import Study
from rig.base.errors import BadInput, RigError
from rig.simulator.scene import Scene, Tray
from rig.study.folder import StudyFolder
from tests.analysis.series import Moment, take_in
from tests.kit import TravellingClock, make_study, rig, rig_json


@pytest.fixture(scope="module")
def _measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edited")
    moments = [Moment(d, Scene(Tray(1, "Maize", 3 + d), d, 180 * d + 2)) for d in (0, 1)]
    with make_study(folder / "study", TravellingClock()) as study:
        take_in(study, moments, folder / "photos")
        Study(study).measure()
    return study.root


@pytest.fixture
def maize(_measured, tmp_path, clock):
    with StudyFolder(shutil.copytree(_measured, tmp_path / "maize"), clock) as folder:
        yield Study(folder)


def shapes(study, photo):
    return {each.measurement.plant: each.shape for each in study.outlined_photo(photo).plants}


def lone(study):
    """The numbers of the plants that touch none on either day, from the largest down."""
    rows = [each.measurement for photo in (1, 2) for each in study.outlined_photo(photo).plants]
    free = {r.plant for r in rows if r.capture == 1} - {r.plant for r in rows if r.touching}
    return sorted(free, key=lambda number: -shapes(study, 1)[number].area_px)


def test_a_join_outlives_another_method_and_is_undone(maize):
    before, (one, other, *_) = maize.measure(), lone(maize)
    first = shapes(maize, 1)
    joined = maize.edit_plants(1, "join", [heart_of(first[one]), heart_of(first[other])])
    assert joined.summary == f"Joined plants {one} and {other} of photo 1."
    area = first[one].area_px + first[other].area_px
    assert shapes(maize, 1)[one].area_px == area
    assert other not in shapes(maize, 1)
    quick = maize.measure()
    shutil.rmtree(maize.path / "derived")
    assert maize.measure() == quick

    method = maize.use_method("exg")
    (edited,) = (row for row in maize.measure(withheld=True) if row.mask_origin == "edited")
    assert shapes(maize, 1)[edited.plant].area_px == area
    maize.undo(method.id)
    maize.undo(joined.id)
    assert maize.measure() == before


def test_each_tool_changes_just_its_plants(maize):
    one, other, *_ = lone(maize)
    was = shapes(maize, 2)
    (x, y), new = heart_of(was[one]), max(was) + 1

    def edit(tool, *points, **more):
        maize.edit_plants(2, tool, points, **more)
        now = {number: shape.area_px for number, shape in shapes(maize, 2).items()}
        assert all(now[n] == shape.area_px for n, shape in was.items() if n not in (one, other))
        return now

    left, top, width, height = was[one].bbox
    line = (
        [(left - 3, y), (left + width + 3, y)]
        if height > width
        else [(x, top - 3), (x, top + height + 3)]
    )
    cut = edit("cut", *line)
    assert cut[one] + cut[new] == was[one].area_px and cut[new] > 0.1 * cut[one]
    moved = edit("move", heart_of(shapes(maize, 2)[new]), heart_of(was[other]))
    assert moved[other] > cut[other] and sum(moved.values()) == sum(cut.values())
    maize.undo()
    maize.undo()
    erased = edit("erase", (x, y), radius_px=5)
    assert 20 < was[one].area_px - erased[one] < 110
    assert edit("paint", (x, y), radius_px=5)[one] >= was[one].area_px
    swapped = edit("number", plant=one, number=other)
    assert swapped[one] == was[other].area_px and swapped[other] >= was[one].area_px


def test_a_missed_plant_is_added_with_one_click(maize):
    before, (one, *_) = maize.outlined_photo(1).totals, lone(maize)
    plant = shapes(maize, 1)[one]
    rows, columns = np.nonzero(plant.mask)
    everywhere = np.column_stack([columns, rows])[::4] + plant.bbox[:2]
    maize.edit_plants(1, "erase", list(map(tuple, everywhere.tolist())), radius_px=2)
    assert maize.outlined_photo(1).totals.count == before.count - 1
    maize.edit_plants(1, "add", [heart_of(plant)])
    after = maize.outlined_photo(1).totals
    assert after.count == before.count
    assert after.area_mm2 == pytest.approx(before.area_mm2, abs=0.2 * plant.area_px / 3.5**2)


@pytest.mark.parametrize(
    ("tool", "points", "more", "said"),
    [
        ("split", [(5, 5)], {}, "from 2 to 2000 points"),
        ("split", [(5, 5), (9, 9)], {}, "on no plant"),
        ("cut", [(5, 5), (9, 9)], {}, "parts no plant"),
        ("paint", [(5, float("nan"))], {}, "outside the photo"),
        ("paint", [(5, 5)], {"radius_px": 0}, "radius"),
        ("erase", [(5, 5)], {}, "touched no plant"),
        ("add", [(5, 5)], {}, "Paint it instead"),
        ("confirm", [], {"plant": 99}, "no plant 99"),
        ("number", [], {"plant": 1, "number": 99}, "No earlier photo"),
    ],
)
def test_a_gesture_that_means_nothing_is_refused(maize, tool, points, more, said):
    entries = maize.history()
    with pytest.raises(RigError, match=said):
        maize.edit_plants(2, tool, points, **more)
    assert maize.history() == entries


def test_outlines_go_out_and_come_back_into_the_release(maize, tmp_path):
    folder, (one, other, *_) = tmp_path / "masks", lone(maize)
    files = rig_json("-C", maize.path, "outlines", "--out", folder)
    numbers = np.array(Image.open(files[0]["path"]))
    assert numbers.dtype == np.uint16
    areas = {number: shape.area_px for number, shape in shapes(maize, 1).items()}
    assert {n: np.count_nonzero(numbers == n) for n in areas} == areas
    assert [each.changed for each in maize.outlines(source=folder)] == [0, 0]

    numbers[numbers == one] = 300
    numbers[numbers == other] = 0
    (folder / "1.png").unlink()
    Image.fromarray(numbers.astype(np.int32)).save(folder / "1.tif")
    assert "changed 3 plants" in rig("-C", maize.path, "outlines", "--from", folder).stdout
    assert shapes(maize, 1).keys() == areas.keys() - {one, other} | {300}
    assert 300 in shapes(maize, 2)
    assert [each.changed for each in maize.outlines(source=folder)] == [0, 0]

    maize.edit_plants(2, "confirm", plant=300)
    maize.export(tmp_path / "release")
    coco = json.loads((tmp_path / "release/annotations/coco.json").read_text())
    people = [(a["image_id"], a["origin"]) for a in coco["annotations"] if a["origin"] != "machine"]
    assert people == [(1, "imported"), (2, "confirmed")] and not coco["info"]["machine_made"]
    with pytest.raises(BadInput, match="would be lost"):
        maize.outlines(out=folder)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("2.png", lambda numbers: numbers[1:], "at the photo's size"),
        ("2.png", lambda numbers: numbers > 0, "its own number"),
        ("2.png", lambda numbers: np.dstack([numbers.astype(np.uint8)] * 3), "colours"),
        ("2.tif", lambda numbers: numbers / np.float32(7), "whole numbers"),
        ("two.png", lambda numbers: numbers, "named for no photo"),
        ("9.png", lambda numbers: numbers, "photo 9"),
    ],
)
def test_one_unfit_file_stops_them_all(maize, tmp_path, name, change, said):
    first, second = (each.path for each in maize.outlines(out=tmp_path / "masks"))
    Image.fromarray(np.array(Image.open(first)) * 2).save(first)
    unfit = Image.fromarray(change(np.array(Image.open(second))))
    second.unlink()
    unfit.save(second.with_name(name))
    entries = maize.history()
    with pytest.raises(RigError, match=said):
        maize.outlines(source=first.parent)
    assert maize.history() == entries
