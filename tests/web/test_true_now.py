"""What the Station page and Check the rig say is so now, and not only when it was first said."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from rig.protocol.payload import encode_payload
from rig.simulator.faults import BodyFault
from rig.station.practice import Mishap
from rig.station.triggers import scanner_on
from rig.study.photos.captures import list_captures
from rig.study.schedule.agenda import read_agenda
from rig.study.settings_changes import change_settings
from tests.devices.serial_cable import Cable
from tests.kit import codes, wait_for
from tests.web.hands import click, sees


@pytest.fixture
def station(page, site):
    site.wait_until("ready")
    page.goto(site.url)
    expect(page.locator("#verdict")).not_to_have_attribute("data-look", "starting")
    return page


@contextmanager
def faulty(site, *faults):
    def use(faults):
        site.http.post("/api/practice/faults", json={"faults": faults}).raise_for_status()

    use(faults)
    try:
        yield
    finally:
        use([])


def findings(site):
    found = site.http.get("/api/doctor").json()
    return {each["part"]: [problem["code"] for problem in each["problems"]] for each in found}


def correct(site, what, **values):
    site.http.post(f"/api/corrections/{what}", json=values).raise_for_status()


def test_a_refused_press_is_not_red_once_the_camera_is_back(station, site):
    with faulty(site, BodyFault.SWITCHED_OFF):
        sees(station, "Not ready")
        click(station, "Take photo Space")
        wait_for(lambda: site.console.view().outcome)
        assert not site.console.view().outcome.cause_gone
    sees(station, "Ready", "The last press gave no photo.", "Press again")
    expect(station.locator("#verdict")).to_have_attribute("data-look", "ready")


def test_after_a_hang_it_does_not_ask_her_to_wait_for_ever(station, site):
    with faulty(site, BodyFault.HANG):
        sees(station, "Not ready")
        assert site.http.post("/api/trigger").status_code == 409
    sees(station, "Ready", "Press again")
    expect(station.locator("#verdict")).not_to_contain_text("Wait")


def test_a_shot_that_the_link_cut_short_is_found_until_one_works(site):
    site.wait_until("ready")
    with faulty(site, BodyFault.CABLE_PULLED):
        site.http.post("/api/trigger").raise_for_status()
        wait_for(lambda: findings(site).get("last shot") == ["shot_failed"])
    wait_for(lambda: list_captures(site.study))  # fetched from the card after all
    site.wait_until("ready")
    site.http.post("/api/trigger").raise_for_status()
    wait_for(lambda: "last shot" not in findings(site))
    site.wait_until("ready")


def test_a_failed_shot_stays_on_both_pages_until_one_works(station, site):
    with faulty(site, BodyFault.NO_FOCUS):
        site.http.post("/api/trigger").raise_for_status()
        sees(station, "No photo", "could not focus")
        site.wait_until("ready")
    sees(station, "No photo")
    station.goto(f"{site.url}doctor")
    expect(station.locator("#findings")).to_contain_text("could not focus")
    site.shoot(1)
    expect(station.locator("#findings")).not_to_contain_text("Last shot")


def test_check_the_rig_lists_every_problem_of_the_camera(site):
    expected = {
        BodyFault.DIAL_TURNED: "dial_not_on_m",
        BodyFault.LENS_ON_MF: "lens_on_mf",
        BodyFault.CARD_LOCKED: "card_locked",
        BodyFault.CARD_NEARLY_FULL: "card_nearly_full",
        BodyFault.BATTERY_LOW: "battery_low",
    }
    with faulty(site, *expected):
        wait_for(lambda: set(findings(site)["camera"]) == set(expected.values()))
        assert "Green" not in site.http.get("/doctor").text


def test_a_camera_that_is_off_is_no_alarm_while_planning(page, site):
    page.goto(f"{site.url}schedule")
    with faulty(site, BodyFault.SWITCHED_OFF):
        expect(page.get_by_role("link", name="Camera not connected")).to_be_visible()
        expect(page.locator("#trouble")).to_be_hidden()
    with faulty(site, BodyFault.DIAL_TURNED):
        expect(page.locator("#trouble")).to_contain_text("dial")
        expect(page.get_by_role("link", name="Camera not connected")).to_be_hidden()


def test_any_doubtful_retake_is_asked_about_until_it_is_settled(station, site):
    first, _, second = (site.shoot(box) for box in (2, 3, 2))
    sees(station, "Same box?")
    last = station.locator("#last")
    expect(last).to_contain_text(f"The other one, photo {first.id}")
    click(station, "It is the same box")
    sees(station, "Accepted")
    expect(last).to_contain_text(f"Replaces photo {first.id}")
    correct(site, "file", photos=[first.id], box=4)
    expect(last).not_to_contain_text("Replaces")
    correct(site, "exclude", photos=[second.id], why="Mould")
    sees(station, "Excluded")


def test_the_station_shows_every_warning_of_the_schedule(station, site):
    today = site.study.today()
    correct(site, "mark", boxes=[40], step="started", on=str(today - timedelta(14)))
    correct(site, "mark", boxes=[41], step="started")
    days_off = [str(today + timedelta(days)) for days in range(3, 13)]
    change_settings(site.study, {"schedule": {"days_off": days_off}})
    warnings = [warning.message for warning in read_agenda(site.study).warnings]
    assert len(warnings) > 1
    expect(station.locator("#today .problems li")).to_have_text(warnings)


def test_half_a_serial_scan_names_no_box(site, tmp_path):
    label = encode_payload(site.study.identity.code, 12).encode()
    with Cable(tmp_path) as cable, scanner_on(site.station, cable.port):

        def stutter():
            cable.send(label[:8])
            wait_for(lambda: "scanner_garbled" in codes(site.console.view()))
            cable.send(b"36\r")

        capture = site.shoot(12, Mishap.LABELS_LOST, stutter)
        assert (capture.box, capture.state) == (None, "unfiled")
        assert site.shoot(12, Mishap.LABELS_LOST, lambda: cable.send(label + b"\r")).box == 12


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"box": "x", "other_box": 2}, "“box” must be a whole number."),
        ({"box": 1}, "“other_box” is missing."),
        ({"box": 1, "other_box": 2, "first_day": "May"}, "“first_day” must be a day"),
        ([], "The request is not in a form"),
    ],
)
def test_a_bad_field_is_refused_in_plain_words(site, body, said):
    assert site.http.post("/api/corrections/refile", json=body).json()["detail"].startswith(said)


def test_a_page_names_a_bad_field_by_its_label(page, site):
    page.goto(f"{site.url}boxes/1")
    click(page, "Swapped at sowing")
    page.get_by_label("The other box").fill("1e3")
    click(page, "Exchange the species")
    expect(page.get_by_role("dialog")).to_contain_text("“The other box” must be a whole number.")
