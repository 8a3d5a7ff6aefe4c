"""Every page, on a study that has one of everything and hostile text wherever text can go."""

import io

import pytest
import zxingcpp
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from rig.protocol.state import Step
from rig.station.practice import Mishap
from rig.study.corrections.boxes import mark_boxes, set_species
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.photos.captures import view_capture
from rig.study.schedule.sessions import close_session, set_operator
from rig.study.settings_changes import change_settings, set_days_off
from rig.web.sections import NAVIGATION
from tests.kit import TravellingClock, frame, make_study
from tests.web.hands import answer, click, is_told, sees
from tests.web.served import served

HOSTILE = """=SUM(1) ../ '"><i id=planted>{{7*7}}</i>"""
SECTIONS = [path for entries in NAVIGATION.values() for path, _, _ in entries]
PAGES = [*SECTIONS, "/boxes/1", "/photos/2", "/doctor/wall", "/boxes/999"]
WITH_USERS_TEXT = ["/", "/review", "/boxes", "/boxes/1", "/photos/2", "/history", "/schedule"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root, author = tmp_path_factory.mktemp("pages") / "study", Author(HOSTILE, HOSTILE)
    with make_study(root, TravellingClock()) as study, served(study, "0.0.0.0") as site:
        change_settings(study, {"study": {"name": HOSTILE}})
        set_species(study, author, [1, 2], HOSTILE, HOSTILE)
        mark_boxes(study, author, [1, 2, 3, 4], Step.STARTED)
        set_days_off(study, [study.today().replace(day=20)])
        set_operator(study, HOSTILE)
        site.shoot(1)
        close_session(study, HOSTILE)
        study.clock.wait(days=7)
        set_operator(study, HOSTILE)
        for box, mishap in ((1, None), (2, Mishap.DARK), (3, Mishap.LABELS_LOST), (1, None)):
            site.shoot(box, mishap)
        site.shoot(2, Mishap.DARK)
        site.shoot(1)
        for subject in ({}, {"box": 1}, {"capture_id": 2}):
            add_note(study, author, HOSTILE, **subject)
        yield site


def violations(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]][:3])
        for violation in found.response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_accessible_fits_a_tablet_and_keeps_text_as_text(page, site, path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    response = page.goto(site.url + path[1:])
    assert response.status == (404 if path == "/boxes/999" else 200)
    if path == "/":
        sees(page, HOSTILE)
    if path in WITH_USERS_TEXT:
        expect(page.locator("main")).to_contain_text(HOSTILE)
    expect(page.locator("#planted")).to_have_count(0)
    assert violations(page) == []
    page.set_viewport_size({"width": 768, "height": 1024})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
    assert all(url.startswith(site.url) for url in fetched)


def test_dialogs_and_verdicts_are_accessible(page, site):
    page.goto(f"{site.url}boxes/1")
    click(page, "Record a step")
    assert violations(page) == []
    page.goto(site.url)
    site.http.post("/api/scan", json={"text": "no label"})
    sees(page, "No photo")
    assert violations(page) == []
    page.get_by_role("button", name="Zoom to full size").first.click()
    assert violations(page) == []


def test_the_qr_codes_hold_the_links(page, site):
    page.goto(f"{site.url}access")
    codes = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.screenshot())))
    assert {code.text for code in codes} == set(site.access.links().values())


def test_a_correction_needs_only_the_keyboard_and_keeps_its_text(page, site):
    page.goto(f"{site.url}boxes/9")
    for key in ("Tab", "Enter", *["Tab"] * 4, "Enter"):  # skip link, then to the second button
        page.keyboard.press(key)
    page.keyboard.insert_text(HOSTILE)
    page.keyboard.press("Enter")
    is_told(page, f"Noted on box 9: {HOSTILE}")
    expect(page.locator(".notes")).to_contain_text(HOSTILE)
    expect(page.get_by_role("button", name="Note or plant count")).to_be_focused()
    expect(page.locator("#planted")).to_have_count(0)


def test_photos_are_settled_from_the_pages(page, site):
    def states(*ids):
        return [view_capture(site.study, photo).state for photo in ids]

    page.goto(f"{site.url}review")
    for photo in (3, 6):
        page.get_by_label(f"Select photo {photo}").check()
    click(page.get_by_role("article", name="Photo 5"), "It is the same box")
    expect(page.get_by_role("article", name="Photo 5")).to_be_hidden()
    assert states(3, 6) == ["rejected"] * 2
    for photo in (3, 6):
        page.get_by_label(f"Select photo {photo}").check()
    add_note(site.study, Author("Office"), "The page is drawn anew, and her ticks stay.")
    site.http.post("/api/corrections/exclude", json={"photos": [4], "why": "No box"})
    expect(page.get_by_role("article", name="Photo 4")).to_be_hidden()
    click(page, "Accept…")
    answer(page, {"Reason": "Dim, but sharp"})
    assert states(3, 6) == ["superseded", "accepted"]
    page.goto(f"{site.url}photos/3")
    click(page, "Choose this one")
    is_told(page, "Chose photo 3")
    click(page, "Correct the time")
    answer(page, {"Taken at": "2026-03-08T10:00"})
    assert str(view_capture(site.study, 3).session) == "2026-03-08"
    page.goto(f"{site.url}photos/4")
    click(page, "Restore")
    is_told(page, "Restored photo 4")


def test_working_days_are_set_on_the_page(page, site):
    page.goto(f"{site.url}schedule")
    click(page, "Change")
    answer(page, {"Mon": False, "Sat": True})
    click(page, "Remove Fri 20 Mar")
    expect(page.get_by_text("Sessions are planned around")).to_be_visible()
    assert site.study.settings.schedule.working_days == ("Tue", "Wed", "Thu", "Fri", "Sat")


def test_a_tiff_from_a_folder_zooms_to_full_size(page, site, tmp_path):
    Image.open(io.BytesIO(frame(20))).save(tmp_path / "old.tif")
    (tmp_path / "<i id=planted>.jpg").write_text("no photo")
    page.goto(f"{site.url}import")
    page.get_by_label("folder").fill(str(tmp_path))
    page.get_by_label("Taken at").fill("2026-03-03T10:00")
    click(page, "Import")
    expect(page.locator("#job-import")).to_contain_text("1 photo imported, 0 known, 1 skipped")
    expect(page.locator("#job-import")).to_contain_text("<i id=planted>.jpg")
    (capture,) = site.http.get("/api/captures?box=20").json()
    page.goto(f"{site.url}photos/{capture['id']}")
    page.get_by_role("button", name="Zoom to full size").click()
    expect(page.get_by_role("dialog").get_by_role("img")).to_have_js_property("width", 1728)
