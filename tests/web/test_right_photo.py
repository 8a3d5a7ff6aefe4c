"""Slips at the rig, as they are met on the pages."""

from datetime import datetime

from playwright.sync_api import expect

from rig.station.practice import Mishap
from rig.study.photos.captures import list_captures
from tests.kit import frame
from tests.web.hands import answer, click, is_told, sees
from tests.web.test_pages import violations


def test_after_a_wrong_label_the_station_asks_until_it_is_replaced(page, site):
    site.shoot(13)
    page.goto(f"{site.url}boxes/13")
    click(page, "Wrong label")
    answer(page, {"Really box": 15})
    is_told(page, "Put new labels on box 15")
    page.goto(site.url)
    site.shoot(13)
    sees(page, "Which box?", "Label 13 was found on box 15")
    click(page, "New labels are on: 15")
    expect(page.locator("#today")).not_to_contain_text("Put new labels")
    site.shoot(13)
    sees(page, "Accepted", "13")


def test_the_target_on_a_labelled_box_waits_on_scale(page, site):
    page.goto(site.url)
    real, target = site.shoot(1), site.shoot(1, Mishap.SCALE_TARGET)
    sees(page, "Scale target")
    assert [(c.id, c.state) for c in list_captures(site.study, 1)] == [(real.id, "accepted")]
    page.goto(f"{site.url}plants/scale")
    expect(page.locator("#candidates")).to_contain_text(f"Photo {target.id}")


def test_a_number_typed_for_another_box_is_questioned_and_the_missing_one_offered(page, site):
    page.goto(site.url)
    site.shoot(16)
    typed = site.shoot(17, Mishap.LABELS_LOST)
    click(page, "Type the box number")
    answer(page, {"Box number": 21})
    site.shoot(21)
    sees(page, "Same box?")
    page.goto(f"{site.url}review")
    click(page.get_by_role("article", name=f"Photo {typed.id}", exact=True), "It is box 17")
    is_told(page, f"Filed photo {typed.id} under box 17")
    assert [c.state for box in (17, 21) for c in list_captures(site.study, box)] == ["accepted"] * 2


def test_an_import_lists_every_file(page, site):
    photo = frame(40, at=datetime(2026, 2, 27, 9))
    files = {"a.jpg": photo, "b.jpg": photo, "c.heic": b"\0\0\0\x18ftypheic" + bytes(99)}
    page.goto(f"{site.url}import")
    page.get_by_label("Photos to upload").set_input_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    )
    click(page, "Import")
    rows = page.get_by_role("table", name="Files of the last import").locator("tbody tr")
    expect(rows).to_contain_text(["HEIC photo", "Imported Accepted", "Already in the study"])
    (capture,) = list_captures(site.study, 40)
    expect(rows.nth(1).get_by_role("cell")).to_contain_text(["40", "Fri 27 Feb"])
    expect(rows.nth(1).get_by_role("link")).to_have_attribute("href", f"/photos/{capture.id}")
    assert violations(page) == []
