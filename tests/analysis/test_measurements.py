import csv
import io
import math
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.analysis.dismissing import dismiss_plant
from rig.analysis.measurements import measure_study, measured_so_far
from rig.analysis.pipeline.inputs import cache_of
from rig.api import Study
from rig.base.child import NICENESS
from rig.base.errors import BadInput
from rig.base.spreadsheet import csv_text
from rig.station.running import Devices, running_station
from rig.study.corrections.boxes import set_species
from rig.study.corrections.history import Author
from rig.study.corrections.photos import exclude_photos
from rig.study.corrections.undo import undo
from rig.study.db.models import Dismissal, Origin
from rig.study.photos.captures import list_captures
from rig.study.settings_changes import change_settings
from tests.kit import make_study, rig, rig_json, wait_for

ME = Author("me")


def work_done(study):
    """How many photos are segmented, and which boxes are followed."""
    cache = cache_of(study)
    photos, boxes = cache.segmented(), cache.editions()
    measure_study(study)
    followed = [box for box, edition in cache.editions().items() if edition != boxes.get(box)]
    return len(cache.segmented() - photos), followed


def test_the_command_gives_plants_and_boxes(grown, tmp_path):
    rows = rig_json("-C", grown.root, "measure", "--box", 33, "--csv", tmp_path / "plants.csv")
    assert {(r["box"], r["scale_source"], r["method"]) for r in rows} == {(33, "rim", "default")}
    with (tmp_path / "plants.csv").open(encoding="utf-8-sig") as file:
        written = [(int(r["plant"]), float(r["area_mm2"])) for r in csv.DictReader(file)]
    assert written == [(row["plant"], row["area_mm2"]) for row in rows]
    first, second, _ = rig_json("-C", grown.root, "measure", "--box", 33, "--boxes")
    own = [row["area_mm2"] for row in rows if row["capture"] == second["capture"]]
    assert second["area_mm2"] == pytest.approx(sum(own), abs=0.2)
    assert second["green_cover"] == pytest.approx(sum(own) / (240 * 180), rel=0.05)
    rate = math.log(second["area_mm2"] / first["area_mm2"]) / 2
    assert (first["growth_rate_per_day"], second["growth_rate_per_day"]) == (
        None,
        pytest.approx(rate, abs=1e-3),
    )
    with pytest.raises(BadInput, match="not in the plan"):
        measure_study(grown, [99])


def test_only_what_changed_is_computed(grown):
    change_settings(grown, {"box": {"plants_wanted": 9}, "schedule": {"series_days": 9}})
    set_species(grown, ME, [33], "Other")
    assert work_done(grown) == (0, [])
    exclude_photos(grown, Author("me", "why"), [list_captures(grown, 33)[0].id])
    assert work_done(grown) == (0, [33])
    change_settings(grown, {"analysis": {"method": "exgr"}})
    assert len(measured_so_far(grown).pending) == 5
    assert work_done(grown) == (5, [25, 33])


def test_a_photo_that_fails_is_named_and_tried_again(grown):
    before, photo = measured_so_far(grown), list_captures(grown, 33)[1]
    shutil.rmtree(grown.derived)
    data = (original := grown.root / photo.path).read_bytes()
    original.write_bytes(data[:-9])
    done = rig("-C", grown.root, "measure", "--boxes", code=1)
    assert f"Photo {photo.id} of box 33" in done.stderr and len(done.stdout.splitlines()) == 6
    original.write_bytes(data)
    assert measure_study(grown) == before


def test_a_mark_follows_its_plant_through_days_and_methods(grown):
    before = measured_so_far(grown, [33])
    weed = before.plants[0]
    dismiss_plant(grown, ME, before.boxes[1].capture, weed.plant, Dismissal.STRAY_WEED)
    after = measured_so_far(grown, [33])
    assert [p.plant for p in after.plants if p.mark] == [weed.plant] * 3
    assert [day.count + 1 for day in after.boxes] == [day.count for day in before.boxes]
    share = 1 - weed.area_mm2 / before.boxes[0].area_mm2
    assert after.boxes[0].green_cover == pytest.approx(before.boxes[0].green_cover * share, 0.01)

    marked = [p for p in after.plants if p.mark]
    assert dismiss_plant(grown, ME, marked[2].capture, marked[2].plant, None)
    assert not any(p.mark for p in measured_so_far(grown, [33]).plants)
    undo(grown, ME)
    assert [p for p in measured_so_far(grown, [33]).plants if p.mark] == marked
    with pytest.raises(BadInput, match="no plant 9999"):
        dismiss_plant(grown, ME, weed.capture, 9999, Dismissal.FALSE_FIND)

    shutil.rmtree(grown.derived)
    change_settings(grown, {"analysis": {"method": "exgr"}})
    (again,) = [p for p in measure_study(grown, [33]).plants if p.mark and p.day == marked[1].day]
    assert math.dist((again.x_px, again.y_px), (marked[1].x_px, marked[1].y_px)) < 20


def test_a_species_name_is_no_formula(grown):
    set_species(grown, ME, [33], "=Oat+1")
    assert b",'=Oat+1," in b"".join(Study(grown).plants_csv([33]))


@given(st.text(st.sampled_from('=+-@\t\r\n ,;"aå1'), min_size=1))
def test_text_stays_text_in_a_spreadsheet(text):
    table = "".join(csv_text(["name", "n"], [[text, -1.5]]))
    _, (cell, number) = csv.reader(io.StringIO(table, newline=""))
    assert cell in (text, f"'{text}") and number == "-1.5"
    assert not cell.lstrip(" ").startswith(tuple("=+-@")) and cell[0] not in "\t\r"


def niced_children():
    pids = (p for f in Path("/proc/self/task").glob("*/children") for p in _read(f).split())
    return [
        pid for pid in pids if _read(Path(f"/proc/{pid}/stat")).split()[18:19] == [str(NICENESS)]
    ]


def _read(path):
    try:
        return path.read_text()
    except OSError:  # it has just ended
        return ""


def test_the_station_measures_in_a_niced_child_that_ends(tmp_path, cold):
    assert os.getpriority(os.PRIO_PROCESS, 0) < NICENESS
    with make_study(tmp_path) as study, running_station(study, Devices("sim")) as running:
        wait_for(lambda: running.station.panel.view().state == "ready")
        running.station.press(Origin.HTTP)
        wait_for(niced_children)
        (day,) = wait_for(lambda: measured_so_far(study).boxes, timeout_s=150)
        assert day.box == 1 and day.area_mm2 > 100
        wait_for(lambda: not niced_children())
