"""A station that watches a folder."""

import hashlib
import io
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from PIL import Image

from rig import api
from rig.base.errors import BadInput
from rig.protocol.problems import Fault
from rig.station import watching
from rig.station.doctor import examine_rig
from rig.station.running import running_station
from rig.study.db.models import Origin
from rig.study.photos.captures import list_captures
from rig.vision.files.structure import has_its_end, may_have_a_hole
from tests.kit import codes, frame, make_study, wait_for
from tests.station.writers import WRITERS

NOW = datetime.now().replace(microsecond=0)


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path / "study", study={"timezone": "UTC", "day_turns_at_hour": 0}) as study:
        time.sleep(0.02)  # files' times are coarser than the study's
        yield study


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tether").mkdir()
    return tmp_path / "tether"


@contextmanager
def watch(study, folder):
    with running_station(study, api.devices(camera=f"folder:{folder}")) as rig:
        wait_for(lambda: rig.station.panel.view().state != "starting")
        yield rig.station


def outcome(station, number):
    return wait_for(lambda: (now := station.panel.view().outcome) and now.number >= number and now)


def listing(folder):
    return {path: path.stat()[6:10:2] for path in folder.rglob("*")}


def test_each_photo_gets_the_verdict_of_a_shot_and_the_folder_stays_as_it_is(study, folder):
    with watch(study, folder) as station:
        (folder / "day").mkdir()
        (folder / "day/DSC_1.JPG").write_bytes(frame(3, at=NOW))
        good = outcome(station, 1)
        (folder / "DSC_2.jpg").write_bytes(frame(4, at=NOW, shot=(("iso", 200),)))
        before = listing(folder)
        bad = outcome(station, 2)
        with pytest.raises(Fault, match="watches a folder"):
            station.press(Origin.PEDAL)
    assert (good.result, good.capture.box, codes(good)) == ("accepted", 3, [])
    assert (good.capture.origin, good.capture.not_checked) == ("folder", ["delay"])
    assert bad.result == "retake" and "wrong_iso" in codes(bad)
    assert listing(folder) == before


def test_however_a_photo_is_written_it_comes_once_and_whole(study, folder):
    photos = [frame(box, at=NOW) for box in range(1, len(WRITERS) + 1)]

    def write(index):
        path = folder / f"{index}.jpg"
        WRITERS[index](path, photos[index], random.Random(index), lambda: time.sleep(0.4))

    with watch(study, folder) as station, ThreadPoolExecutor(len(WRITERS)) as pool:
        list(pool.map(write, range(len(WRITERS))))
        outcome(station, len(photos))
    (study.derived / "watched.txt").unlink()
    (folder / "late.jpg").write_bytes(late := frame(20, at=NOW))
    with watch(study, folder) as station:
        assert outcome(station, 1).capture.box == 20
    hashes = [hashlib.sha256(photo).hexdigest() for photo in (*photos, late)]
    assert sorted(capture.sha256 for capture in list_captures(study)) == sorted(hashes)


def test_what_is_no_whole_photo_is_named_until_it_is_one(study, folder, monkeypatch):
    monkeypatch.setattr(watching, "PATIENCE_S", 0.3)
    png = io.BytesIO()
    Image.open(io.BytesIO(frame(1, at=NOW))).reduce(4).save(png, "PNG")
    (folder / "a.png").write_bytes(png.getvalue()[:-3])
    (folder / "b.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with watch(study, folder) as station:
        assert outcome(station, 2).result == "failed"
        said = wait_for(lambda: len(found := station.panel.view().problems) == 2 and str(found))
        assert "a.png was not taken in. The file is cut short" in said and "HEIC" in said
        (folder / "b.heic").unlink()
        (folder / "a.png").write_bytes(png.getvalue())
        capture = outcome(station, 3).capture
        wait_for(lambda: not station.panel.view().problems)
    assert (capture.path[-4:], capture.dated_by) == (".png", "computer")
    assert "no_exif" in codes(capture)


def test_a_file_with_a_hole_waits_wherever_that_is():
    whole = frame(1)
    assert has_its_end(whole) and not may_have_a_hole(whole + bytes(5000))
    for start in range(2000, len(whole) - 5000, len(whole) // 20):
        assert may_have_a_hole(whole[:start] + bytes(4096) + whole[start + 4096 :])
        assert not has_its_end(whole[:start])


def test_a_raw_file_joins_its_photo_whichever_comes_first(study, folder, monkeypatch):
    monkeypatch.setattr(watching, "RAW_REST_S", 0)
    (folder / "a.NEF").write_bytes(b"first")
    with watch(study, folder) as station:
        time.sleep(0.3)
        for box, name in ((1, "a.JPG"), (2, "b.jpg")):
            (folder / name).write_bytes(frame(box, at=NOW))
        outcome(station, 2)
        (folder / "b.arw").write_bytes(b"second")
        wait_for(lambda: len(list(study.photos.glob("*/[!.]*"))) == 4)
    assert sorted(path.read_bytes() for path in study.photos.glob("*/*.[na]*[fw]")) == [
        b"first",
        b"second",
    ]
    assert not api.verify(study=study.root).flaws


def test_photos_from_before_the_study_are_left_and_a_wrong_clock_shows(tmp_path, folder):
    (folder / "holiday.jpg").write_bytes(frame(1))
    time.sleep(0.02)
    with make_study(tmp_path / "later") as study, watch(study, folder) as station:
        assert [notice.code for notice in station.panel.view().notices] == ["older_files"]
        (folder / "new.jpg").write_bytes(frame(2))
        assert codes(outcome(station, 1)) == ["dated_apart"]
        assert len(list_captures(study)) == 1


def test_a_photo_from_before_the_sowing_waits_for_a_person(study, folder):
    api.Study(study).mark("sown", 1)
    with watch(study, folder) as station:
        (folder / "synced.jpg").write_bytes(frame(1, at=NOW - timedelta(30)))
        old = outcome(station, 1)
    assert old.capture.state == "rejected" and "before_sowing" in codes(old)


def test_a_missing_folder_stops_the_station_until_it_is_back(study, tmp_path):
    devices = api.devices(camera=f"folder:{tmp_path / 'phone'}")
    assert codes(examine_rig(study, devices).findings[1]) == ["folder_missing"]
    with watch(study, tmp_path / "phone") as station:
        assert codes(station.panel.view()) == ["folder_missing"]
        (tmp_path / "phone").mkdir()
        wait_for(lambda: station.panel.view().state == "ready")
    for own in (tmp_path, study.photos):
        with pytest.raises(BadInput, match="own files"), watch(study, own):
            pass
