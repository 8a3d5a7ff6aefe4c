"""The station on a tablet, by keyboard, and on paper, with all 56 boxes due."""

import re
from datetime import timedelta
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import expect

from rig.protocol.state import Step
from rig.station.practice import Mishap
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.web.sections import NAVIGATION
from tests.kit import add_capture
from tests.web.hands import click, sees

ROOT = Path(__file__).parents[2]
PHONE = {"width": 360, "height": 640}
BROKEN_WORDS = r"""async () => {
  await document.fonts.ready;
  const broken = [];
  for (const heading of document.querySelectorAll("h1, h2, h3, th, #headline")) {
    const texts = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const { 0: word, index } of texts.currentNode.data.matchAll(/\w+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        const lines = new Set([...range.getClientRects()].map(({ top }) => top));
        if (lines.size > 1 && !heading.matches(".unseen")) broken.push(word);
      }
    }
  }
  return broken;
}"""


@pytest.fixture
def station(page, site):
    mark_boxes(site.study, Author("me"), list(range(1, 57)), Step.STARTED)
    page.set_viewport_size({"width": 1024, "height": 700})
    page.goto(site.url)
    expect(page.locator(".grid a")).to_have_count(56)
    return page


def test_a_verdict_shows_after_she_has_scrolled_down(station, site):
    station.evaluate("scrollTo(0, document.body.scrollHeight)")
    site.shoot(1, Mishap.DARK)
    sees(station, "Retake")
    expect(station.locator("#verdict")).to_be_in_viewport(ratio=0.99)


def test_the_keyboard_need_not_pass_every_box(station):
    station.locator(".practice button").last.focus()
    station.keyboard.press("Tab")
    expect(station.get_by_role("button", name="Close session")).to_be_focused()


def test_her_name_is_among_the_first_tab_stops(station):
    stops = []
    for _ in range(3):
        station.keyboard.press("Tab")
        stops.append(station.evaluate("document.activeElement.textContent"))
    assert "Give your name" in stops


def test_on_a_phone_the_verdict_and_the_next_action_stay_in_view(station, site):
    expect(station.locator("#main")).to_be_focused()
    station.set_viewport_size(PHONE)
    for box, mishap, verdict in ((2, None, "Accepted"), (3, Mishap.CAMERA_BUMPED, "Accepted")):
        site.shoot(box, mishap)
        sees(station, verdict, str(box))
    expect(station.locator("#advice .warning")).to_be_visible()
    for top in (0, 5000):
        station.evaluate("top => scrollTo(0, top)", top)
        for part in ("#headline", "#numeral", "#advice li:last-child", "#press"):
            expect(station.locator(part)).to_be_in_viewport(ratio=0.9)
    assert station.evaluate(BROKEN_WORDS) == []


def test_on_a_phone_no_heading_breaks_inside_a_word(station, site):
    station.set_viewport_size(PHONE)
    listed = [path for entries in NAVIGATION.values() for path, _, _ in entries]
    plants = [f"/plants/{part}" for part in ("growth", "scale", "pixels", "boxes/1")]
    for path in (*listed, *plants, "/boxes/1"):
        assert station.goto(site.url + path[1:]).ok
        assert (path, station.evaluate(BROKEN_WORDS)) == (path, [])
        assert station.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path


def test_the_overview_opens_on_today_and_keeps_its_dates(station, site):
    mark_boxes(site.study, Author("me"), [56], Step.SOWN, site.study.today() - timedelta(22))
    station.set_viewport_size(PHONE)
    station.goto(f"{site.url}overview")
    today = station.locator("[aria-current=date]")
    expect(today).to_be_in_viewport(ratio=0.9)
    station.get_by_role("link", name="56 ").first.evaluate("a => a.focus()")
    expect(today).to_be_in_viewport(ratio=0.9)
    mark_boxes(site.study, Author("me"), [55], Step.SOWN, site.study.today() - timedelta(1))
    expect(station.locator("tbody .mark.sown")).to_have_count(2)
    expect(today).to_be_in_viewport(ratio=0.9)


def test_ticked_boxes_fill_in_swapped_at_sowing(station, site):
    station.goto(f"{site.url}boxes")
    for box in (9, 4):
        station.get_by_label(f"Select box {box}", exact=True).check()
    click(station, "Swapped at sowing…")
    expect(station.get_by_label("One box")).to_have_value("4")
    expect(station.get_by_label("The other box")).to_have_value("9")


def test_a_box_shows_the_numbers_of_its_photos(station, site):
    photo = add_capture(site.study, 20)
    station.goto(f"{site.url}boxes/20")
    expect(station.get_by_role("list", name="Its series")).to_contain_text(f"Photo {photo.id}")


def test_the_sections_take_one_row_of_a_tablet(station):
    station.evaluate("document.fonts.ready")
    tops = station.locator("#sections a").evaluate_all("links => links.map((a) => a.offsetTop)")
    assert len(set(tops)) == 1


def test_the_page_for_the_wall_is_one_sheet_and_says_what_the_guides_say(page, site):
    page.goto(f"{site.url}doctor")
    page.get_by_role("link", name="Page for the wall").click()
    checklist = (ROOT / "hardware/camera-checklist.md").read_text()
    guide = (ROOT / "docs/technician.md").read_text()
    checks = re.findall(r"^- \[ \] (.*)", checklist, re.MULTILINE)
    verdicts = guide.split("| You see")[1].split("\n\n")[0].splitlines()[2:]
    for selector, lines in ((".wall ul li", checks), (".wall tbody tr", verdicts)):
        expect(page.locator(selector)).to_have_text([re.sub(r"[*|]", "", line) for line in lines])
    margin = dict.fromkeys(("top", "right", "bottom", "left"), "15mm")
    for paper in ("A4", "Letter"):
        assert len(pypdfium2.PdfDocument(page.pdf(format=paper, margin=margin))) == 1
