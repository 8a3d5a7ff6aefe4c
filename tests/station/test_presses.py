import json
import time
from contextlib import contextmanager

import pytest

from rig.api import init
from rig.base.errors import BadInput
from rig.protocol.payload import encode_payload
from rig.protocol.problems import Fault
from rig.station.doctor import examine_rig
from rig.station.practice import Mishap
from rig.station.running import Devices, running_station
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.locks import AlreadyRunning
from rig.study.photos.captures import list_captures
from rig.study.settings_changes import change_settings
from tests.kit import codes, make_study, wait_for


@contextmanager
def ready_rig(folder, delay_s=0.1, **devices):
    with (
        make_study(folder, camera={"delay_s": delay_s}) as study,
        running_station(study, Devices("sim", **devices)) as rig,
    ):
        wait_for(lambda: rig.station.panel.view().state == "ready")
        yield rig


def outcome_of(rig, action):
    panel = rig.station.panel
    before = panel.view().outcome
    action()
    return wait_for(lambda: (now := panel.view().outcome) is not before and now)


def press(rig):
    return outcome_of(rig, lambda: rig.station.press(Origin.HTTP))


def test_one_press_a_box_from_a_camera_that_starts_wrongly_set(tmp_path):
    with ready_rig(tmp_path) as rig:
        captures = [press(rig).capture for _ in range(2)]
    assert [(c.box, c.state, c.iso, c.f_number) for c in captures] == [
        (1, "accepted", 100, 7.1),
        (2, "accepted", 100, 7.1),
    ]


def test_a_new_study_takes_on_an_r50_and_keeps_its_cr3(tmp_path):
    init(tmp_path, practice=True)
    with StudyFolder(tmp_path) as study, running_station(study, Devices("sim:R50")) as rig:
        wait_for(lambda: rig.station.panel.view().state == "ready")
        capture = press(rig).capture
        assert codes(rig.station.panel.view()) == []
    assert (capture.state, codes(capture)) == ("accepted", [])
    assert (tmp_path / capture.path).with_suffix(".cr3").read_bytes()[4:11] == b"ftypcrx"


def test_bounce_gives_one_photo_the_whole_delay_after_the_last_press(tmp_path):
    with ready_rig(tmp_path, delay_s=2) as rig:
        for pause in (0.01, 0.01, 0.5):
            rig.station.press(Origin.PEDAL)
            time.sleep(pause)
        last_press = time.monotonic()
        press(rig)
        (release,) = rig.practice.simulator.body.releases()
        assert release - last_press >= 2
        assert len(list_captures(rig.station.study)) == 1


def test_a_cancelled_countdown_takes_no_photo_and_forgets_its_scan(tmp_path):
    with ready_rig(tmp_path, delay_s=1.5) as rig:
        rig.station.scan(encode_payload(rig.station.study.identity.code, 9))
        assert rig.station.panel.cancel()
        assert not rig.station.panel.cancel()
        assert press(rig).capture.box == 1
        assert len(rig.practice.simulator.body.releases()) == 1


def test_a_scan_holds_for_one_shot(tmp_path):
    with ready_rig(tmp_path) as rig:
        station = rig.station
        label = encode_payload(station.study.identity.code, 7)
        rig.practice.put(7, Mishap.LABELS_LOST)
        scanned = outcome_of(rig, lambda: station.scan(label)).capture
        assert (scanned.box, scanned.state, scanned.filed_by) == (7, "accepted", "scanner")
        rig.practice.put(8, Mishap.LABELS_LOST)
        assert press(rig).capture.state == "unfiled"
        rig.practice.put(8)
        assert codes(outcome_of(rig, lambda: station.scan(label))) == ["scan_mismatch"]
        unknown = encode_payload(station.study.identity.code, 999)
        for text, code in ((unknown, "unknown_box"), ("parcel", "not_a_label")):
            with pytest.raises(Fault):
                station.scan(text)
            assert codes(station.panel.view().outcome) == [code]


def test_each_mishap_gets_its_own_message(tmp_path):
    expected = {
        Mishap.SHAKEN: "blurred",
        Mishap.DARK: "too_dark",
        Mishap.GLARE: "too_bright",
        Mishap.OFF_CENTRE: "cut_off",
        Mishap.SECOND_LABEL: "two_boxes",
        Mishap.OTHER_STUDY: "other_study",
    }
    with ready_rig(tmp_path) as rig:
        for mishap, code in expected.items():
            rig.practice.put(7, mishap)
            outcome = press(rig)
            assert outcome.result == "retake"
            assert code in codes(outcome)
        rig.practice.put(None)
        assert codes(press(rig)) == ["no_box"]


def test_the_cameras_own_button_gives_a_kept_but_rejected_photo(tmp_path):
    with ready_rig(tmp_path) as rig:
        capture = outcome_of(rig, rig.practice.simulator.body.press_shutter).capture
    assert (capture.box, capture.state, codes(capture)) == (1, "rejected", ["unknown_delay"])


def test_the_station_follows_rig_toml_and_refuses_while_it_is_broken(tmp_path):
    with ready_rig(tmp_path) as rig:
        study, panel = rig.station.study, rig.station.panel
        good = study.settings_file.read_text()
        study.settings_file.write_text(good.replace("iso =", "isso ="))
        wait_for(lambda: panel.view().state == "blocked")
        with pytest.raises(Fault, match=r"camera\.isso"):
            rig.station.press(Origin.HTTP)
        study.settings_file.write_text(good)
        change_settings(study, {"camera": {"aperture": 8}})
        wait_for(lambda: panel.view().state == "ready")
        assert press(rig).capture.f_number == 8


def test_one_station_a_study_and_no_simulator_for_a_real_one(tmp_path):
    with ready_rig(tmp_path / "practice") as rig:
        with pytest.raises(AlreadyRunning), running_station(rig.station.study, Devices("sim")):
            pass
        with make_study(tmp_path / "real", practice=False) as real:
            with pytest.raises(BadInput, match="real study"), running_station(real, Devices("sim")):
                pass
            assert not list(real.photos.glob("*/*"))


def test_doctor_lists_every_problem_and_its_test_shot_stays_out_of_the_study(study, tmp_path):
    diagnosis = examine_rig(study, Devices("sim", pedal=str(tmp_path / "gone")), shoot=True)
    found = {finding.part: codes(finding) for finding in diagnosis.findings}
    assert found["pedal"] == ["pedal_unplugged"]
    assert found["camera"] == found["test shot"] == found["libzbar"] == found["clock"] == []
    report = json.loads(diagnosis.report.read_text())
    assert report["shot"]["facts"]["exif"]["f_number"] == 7.1
    assert "7.1" in report["widgets"]["widgets"]["aperture"]["choices"]
    assert any("IMG_0001.JPG" in line for line in report["log"])
    assert not list_captures(study)
