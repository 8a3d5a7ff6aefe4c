"""Whatever befalls derived/measurements.db, the measurements are the same."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date

import pytest

from rig.analysis.closeups import outlined_photo
from rig.analysis.measurements import masked_boxes, measure_study, measured_so_far
from rig.analysis.overview import Overviews
from rig.analysis.pipeline.inputs import cache_of, read_snapshot
from rig.study.corrections.history import Author
from rig.study.corrections.photos import exclude_photos
from rig.study.photos.captures import list_captures
from rig.study.settings_changes import change_settings
from tests.kit import RIG, rig_json, wait_for


def change(study, statement):
    with closing(sqlite3.connect(cache_of(study).path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"no database" * 99,
        lambda data: data.replace(b'"area_px":1', b'"area_px":2'),
        lambda data: data.replace(b"days BLOB", b"dayz BLOB"),
    ],
)
def test_a_damaged_cache_is_rebuilt(grown, damage):
    before, file = measured_so_far(grown, [33]), cache_of(grown).path
    file.write_bytes(damage(file.read_bytes()))
    assert measure_study(grown, [33]) == before
    assert measured_so_far(grown, [33]) == before


def test_a_station_mends_what_a_page_finds_damaged_and_then_rests(grown):
    overviews, before = Overviews(grown), measured_so_far(grown)
    assert overviews.read().pending == []
    change(grown, "DELETE FROM shapes")
    assert outlined_photo(grown, before.boxes[0].capture) is None
    assert len(overviews.read().pending) == 6
    (grown.root / list_captures(grown, 25)[2].path).unlink()
    overviews.catch_up(lambda: None)
    assert (len(overviews.latest.failures), overviews.latest.pending) == (1, [])
    assert outlined_photo(grown, before.boxes[0].capture).totals == before.boxes[0]
    revisions = overviews.revisions()
    overviews.catch_up(lambda: None)
    assert overviews.revisions() == revisions


def test_a_killed_run_and_two_at_once_give_the_same(grown):
    before = measured_so_far(grown)
    shutil.rmtree(grown.derived)
    command = [*RIG, "-C", grown.root, "measure"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as killed:
        wait_for(cache_of(grown).segmented)
        killed.kill()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as other:
        assert measure_study(grown) == before
        assert len(other.communicate()[0].splitlines()) == 1 + len(before.plants)


def test_the_cache_may_be_deleted_at_every_step(grown):
    before = measured_so_far(grown, [33])
    shutil.rmtree(grown.derived)
    found = measure_study(grown, [33], lambda *_: shutil.rmtree(grown.derived, ignore_errors=True))
    assert found == before


def test_an_export_sees_its_snapshot_whatever_happens_next(grown):
    before, photos = measured_so_far(grown), list_captures(grown, day=date(2026, 2, 7))
    boxes = masked_boxes(grown, read_snapshot(grown), {photo.id for photo in photos})
    exclude_photos(grown, Author("me", "why"), [list_captures(grown, 33)[0].id])
    change_settings(grown, {"analysis": {"method": "exgr"}})
    measure_study(grown, [33])
    plants = [plant for box in boxes for photo in box.photos for plant in photo.plants]
    assert [p.measurement for p in plants] == [p for p in before.plants if p.day.day == 7]
    for plant in plants:
        area = plant.shape.mask.sum() / plant.measurement.px_per_mm**2
        assert area == pytest.approx(plant.measurement.area_mm2, abs=0.02)


def test_a_read_only_study_is_measured_and_left_as_it_is(grown):
    expected, file = rig_json("-C", grown.root, "measure"), cache_of(grown).path
    change(grown, "DELETE FROM box WHERE number = 33")
    change(grown, "DELETE FROM photo")
    data = file.read_bytes()
    # SQLite then cannot make its journal, as in a read-only folder, which root could write to.
    file.with_name(f"{file.name}-journal").symlink_to("nowhere/journal")
    assert [day.box for day in measured_so_far(grown).boxes] == [25] * 3
    assert rig_json("-C", grown.root, "measure") == expected
    assert file.read_bytes() == data
