import re
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from rig.protocol.payload import encode_payload
from rig.simulator.faults import BodyFault
from rig.station.practice import Mishap
from rig.study.corrections.history import list_history
from rig.study.corrections.notes import list_notes
from rig.study.photos.captures import list_captures, view_capture
from rig.study.settings_changes import change_settings
from tests.kit import rig, wait_for
from tests.web.hands import answer, click, is_told, sees
from tests.web.served import served

RECORD_TONES = """
window.tones = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...when) {
  tones.push(this.frequency.value);
  start.apply(this, when);
};
"""


@pytest.fixture
def station(page, site):
    site.wait_until("ready")
    page.add_init_script(RECORD_TONES)
    page.goto(site.url)
    expect(page.locator("#verdict")).not_to_have_attribute("data-look", "starting")
    return page


@contextmanager
def long_countdown(site):
    def use(delay_s):
        change_settings(site.study, {"camera": {"delay_s": delay_s}})
        wait_for(lambda: site.station.settings.camera.delay_s == delay_s)
        site.wait_until("ready")

    use(60)
    yield
    site.station.panel.cancel()
    use(0.1)


def space(page):
    return lambda: page.keyboard.press("Space")


def type_at_pace(page, keys, gap_s, pause_s=0):
    """With the keyboard's own time stamps, so that a loaded machine does not change the pace.

    The pause comes before the ninth key: a label's check digits.
    """
    browser, start = page.context.new_cdp_session(page), time.time()
    for index, key in enumerate(keys):
        event = {"key": key, "text": key} if len(key) == 1 else {"key": key}
        event = {"Ctrl-J": {"key": "j", "modifiers": 2}}.get(key, event)
        when = {"type": "keyDown", "timestamp": start + index * gap_s + pause_s * (index >= 8)}
        browser.send("Input.dispatchKeyEvent", event | when)


def test_a_normal_box_takes_one_press_and_no_other_input(station, site):
    capture = site.shoot(5, press=space(station))
    sees(station, "Accepted", "Common wheat", "Next box.")
    expect(station.locator("#numeral")).to_have_text("5")
    expect(station.get_by_role("link", name="Box 5, done")).to_be_visible()
    photo = station.get_by_role("img", name=f"Photo {capture.id}, box 5")
    expect(photo).to_have_js_property("naturalWidth", 1280)
    assert (capture.state, capture.origin) == ("accepted", "keyboard")
    assert len(list_captures(site.study, 5)) == 1


def test_a_retake_says_what_it_replaces(station, site):
    blurred = site.shoot(6, Mishap.SHAKEN)
    sees(station, "Retake", "blurred")
    expect(station.get_by_role("link", name="Box 6, retake")).to_be_visible()
    site.shoot(6)
    sees(station, "Accepted")
    expect(station.locator("#last")).to_contain_text(f"Replaces photo {blurred.id}")


def test_what_she_types_binds_to_the_photo_that_she_saw(station, site):
    for box, mishap, button, fields in (
        (7, Mishap.LABELS_LOST, "Type the box number", {"Box number": 7}),
        (8, Mishap.DARK, "Accept anyway", {"Reason": "Flash is weak"}),
        (9, None, "Add a note", {"Note": "Thinned", "Plant count": 20}),
    ):
        seen = site.shoot(box, mishap)
        expect(station.locator("#last")).to_contain_text(f"Photo {seen.id},")
        click(station, button)
        newer = site.shoot(box + 10, mishap)
        expect(station.locator("#last")).to_contain_text(f"Photo {newer.id},")
        answer(station, fields)
        corrected = view_capture(site.study, seen.id)
        assert (corrected.box, corrected.state) == (box, "accepted")
        assert view_capture(site.study, newer.id) == newer
    assert [(note.capture, note.plant_count) for note in list_notes(site.study)] == [(seen.id, 20)]


def test_the_verdict_follows_a_correction_and_its_undo(station, site):
    site.shoot(10, Mishap.DARK)
    sees(station, "Retake")
    click(station, "Accept anyway")
    answer(station, {"Reason": "It will do", "Your name": "Night shift"})
    sees(station, "Accepted")
    click(station, "Undo")
    sees(station, "Retake")
    assert [entry.who for entry in list_history(site.study)[:2]] == ["Night shift"] * 2


def test_space_presses_once_however_long_it_is_held_and_escape_cancels(station, site):
    with long_countdown(site):
        before = site.console.view().presses
        for _ in range(4):
            station.keyboard.down("Space")
        station.keyboard.up("Space")
        sees(station, "Hold still")
        expect(station.locator("#seconds")).not_to_be_empty()
        station.keyboard.press("Escape")
        sees(station, "Cancelled")
        assert site.console.view().presses == before + 1


def test_space_presses_after_any_click_but_never_in_a_field(station, site):
    with long_countdown(site):
        before = site.console.view().presses
        station.locator("#press").click()
        station.locator("#cancel").click(position={"x": 10, "y": 10})  # no double click
        sees(station, "Cancelled")
        click(station, "Give your name")
        station.keyboard.type("Day shift")
        station.keyboard.press("Enter")
        expect(station.locator("#today")).to_contain_text("At the rig: Day shift")
        assert site.console.view().presses == before + 1
        for button, then in (("Hand over", "Escape"), ("Empty the rig", "Shift")):
            click(station, button)
            station.keyboard.press(then)
            expect(station.locator("#main")).to_be_focused()
            station.keyboard.press("Space")
            sees(station, "Hold still")
            station.keyboard.press("Escape")
            sees(station, "Cancelled")


def test_a_burst_of_keys_is_one_scan_and_typing_is_none(station, site):
    code = site.study.identity.code
    with long_countdown(site):
        before = site.console.view().presses
        type_at_pace(station, ["3", "Enter"], 0.3)
        endings = (["Enter"], ["Tab"], ["Ctrl-J"], ["Enter", "Ctrl-J"])
        for box, ending in enumerate(endings, start=31):
            station.wait_for_timeout(400)
            type_at_pace(station, [*encode_payload(code, box), *ending], 0.005)
            expect(station.locator("#numeral")).to_have_text(str(box))
        click(station, "Close session")
        station.keyboard.insert_text("Late")
        station.wait_for_timeout(400)
        type_at_pace(station, [*encode_payload(code, 35), "Enter"], 0.005)
        expect(station.locator("#numeral")).to_have_text("35")
        expect(station.get_by_role("dialog").get_by_label("Reason")).to_have_value("Late")
        assert site.console.view().presses == before + len(endings) + 1


@pytest.mark.parametrize(("gap_s", "pause_s"), [(0.005, 0.15), (0.12, 0), (0.4, 0.5)])
def test_a_scanner_may_be_slow_and_may_pause(station, site, gap_s, pause_s):
    keys = [*encode_payload(site.study.identity.code, 12), "Enter"]
    with long_countdown(site):
        type_at_pace(station, keys, gap_s, pause_s)
        sees(station, "Scanned", "12")
        site.station.panel.cancel()
        sees(station, "Cancelled")
        station.get_by_role("button", name=re.compile("Give your name|Hand over")).click()
        type_at_pace(station, keys, gap_s, pause_s)
        sees(station, "Scanned", "12")
        expect(station.get_by_role("dialog").get_by_label("Your name")).to_have_value("")


def test_the_end_of_a_scan_names_no_box(station, site):
    keys = [*encode_payload(site.study.identity.code, 12)[:8], *"36", "Enter"]
    for press in (
        lambda: type_at_pace(station, keys, 0.005, pause_s=1.5),
        lambda: site.http.post("/api/scan", json={"text": "36"}).raise_for_status(),
    ):
        capture = site.shoot(12, Mishap.LABELS_LOST, press)
        assert (capture.box, capture.state, capture.origin) == (None, "unfiled", "scanner")
        sees(station, "Which box?")
        expect(station.locator("#notices")).to_contain_text("names no box")


def test_keys_that_make_no_scan_say_why(station):
    type_at_pace(station, [*"12", "Enter"], 0.4)
    is_told(station, "too slowly")
    type_at_pace(station, "2020001236", 0.005)
    is_told(station, "send Enter")


def test_each_result_has_its_own_sound_and_silence_shows(station, site):
    notice = station.get_by_role("button", name="Sound is off")
    notice.click()
    expect(notice).to_be_hidden()

    def heard(verdict):
        sees(station, verdict)
        return tuple(station.evaluate("() => tones.splice(0)"))

    site.shoot(11)
    accepted = heard("Accepted")
    site.shoot(12, Mishap.DARK)
    retake = heard("Retake")
    site.http.post("/api/scan", json={"text": "a tin of beans"})
    failed = heard("No photo")
    assert accepted[0] == retake[0]  # the countdown
    assert len({accepted[:1], accepted[1:], retake[1:], failed} - {()}) == 4


def test_the_simulated_rig_takes_boxes_mishaps_and_faults(station, site):
    panel = station.get_by_role("region", name="Simulated rig")
    panel.get_by_label("Box").fill("40")
    panel.get_by_label("Mishap").select_option("glare")
    click(panel, "Put it in")
    expect(panel).to_contain_text("box 40")
    assert site.practice.mishap is Mishap.GLARE
    click(panel, "Camera faults…")
    answer(station, {BodyFault.DIAL_TURNED.description: True})
    sees(station, "Not ready", "dial")
    click(panel, "Camera faults…")
    answer(station, {BodyFault.DIAL_TURNED.description: False})
    expect(station.locator("#verdict")).not_to_contain_text("Not ready")


def test_a_command_beside_the_station_shows_on_the_page(station, site):
    day = ("--on", site.study.today(), "--unusual-date")  # the command has the real clock
    rig("-C", site.study.root, "mark", "started", "50", *day)
    expect(station.get_by_role("link", name="Box 50, due")).to_be_visible()


def test_another_page_tells_of_a_bad_photo(page, site):
    with page.expect_response("**/api/events"):
        page.goto(f"{site.url}history")
    site.shoot(13, Mishap.DARK)
    is_told(page, "too dark")


def test_a_lost_station_is_loud_until_it_is_back(page, study):
    with served(study) as first:
        page.goto(first.url)
        sees(page, "Ready")
    sees(page, "No connection")
    with served(study, port=first.access.address.port) as second:
        sees(page, "Ready")
        second.shoot(1, press=space(page))
        sees(page, "Accepted")


def test_a_warning_looks_and_sounds_unlike_a_clean_verdict(station, site):
    station.mouse.click(1, 1)  # lets the browser sound
    for box, mishap in ((51, None), (52, Mishap.CAMERA_BUMPED)):
        site.shoot(box, mishap)
        sees(station, "Accepted", str(box))
        expect(station.locator("#advice .warning")).to_have_count(int(bool(mishap)))
    assert station.evaluate("tones.slice(-3)") == [784, 1175, 392]


def test_a_mistyped_number_is_questioned_at_once(station, site):
    for box, mishap, verdict in ((53, None, "Accepted"), (54, Mishap.LABELS_LOST, "Which box?")):
        site.shoot(box, mishap)
        sees(station, verdict)
    click(station, "Type the box number")
    answer(station, {"Box number": 53})
    sees(station, "Same box?")
    click(station, "It is another box")
    answer(station, {"Box number": 54})
    sees(station, "Accepted", "54")
    assert [c.state for c in list_captures(site.study, 53)] == ["accepted"]
