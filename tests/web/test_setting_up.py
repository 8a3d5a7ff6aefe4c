"""From `rig init` to a first photo, or to an archive's release, by the pages alone."""

from playwright.sync_api import expect

from rig import api
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from tests.kit import frame, make_study
from tests.study.other_rig import write_series
from tests.web.hands import click, is_told, sees
from tests.web.served import served


def mark(page, picture, *pixels):
    shown = page.locator(f"[data-marks={picture}]")
    zoom = shown.bounding_box()["width"] / 800
    for x, y in pixels:
        shown.click(position={"x": x * zoom, "y": y * zoom})


def test_a_test_shot_is_judged_and_not_kept(site, page):
    page.goto(f"{site.url}setup")
    click(page, "Take a test shot")
    for words in (
        "All the soil is in view",
        "3.5",
        "1100 mm",
        "Depth of field",
        "settings suit it",
    ):
        expect(page.locator("#trial")).to_contain_text(words)
    assert list_captures(site.study) == []
    assert site.shoot(1).state == "accepted"


def test_the_form_changes_only_what_was_changed_in_it(site, page):
    page.goto(f"{site.url}settings")
    api.Study(site.study).change_settings({"schedule": {"series_days": 30}})
    page.get_by_label("Max gap days").fill("1")
    click(page, "Save schedule")
    expect(page.locator("[data-section=schedule] .error")).to_contain_text("must not exceed")
    page.get_by_label("Max gap days").fill("4")
    page.get_by_label("Sat", exact=True).check()
    click(page, "Save schedule")
    is_told(page, "Saved")
    schedule = site.study.settings.schedule
    assert (schedule.max_gap_days, schedule.series_days, schedule.working_days[-1]) == (
        4,
        30,
        "Sat",
    )
    elsewhere = {"changes": {"backup": {"destination": "/"}}}
    assert site.http.post("/api/settings", json=elsewhere).status_code == 400


def test_a_watched_folder_shows_the_verdict_on_a_photo_of_an_earlier_day(tmp_path, page):
    (folder := tmp_path / "phone").mkdir()
    with make_study(tmp_path / "study") as study, served(study, camera=f"folder:{folder}") as site:
        page.goto(site.url)
        sees(page, "take its photo")
        expect(page.locator("#press")).to_be_hidden()
        (folder / "a.jpg").write_bytes(frame(3))
        sees(page, "Accepted", "counts for that day")


def test_an_archive_of_other_trays(tmp_path, page):
    photos = write_series(tmp_path / "old")
    api.init(tmp_path / "study", practice=True)
    with StudyFolder(tmp_path / "study") as study, served(study) as site:
        page.goto(f"{site.url}setup")
        page.get_by_label("A photo that you have").set_input_files(photos[0])
        click(page, "Try it")
        page.get_by_label("Species").fill("Oat")
        click(page, "Adopt these settings")
        page.get_by_role("link", name="Import photos").click()
        page.get_by_label("Photos to upload").set_input_files(photos)
        page.locator("[name=box]").fill("1")
        click(page, "Preview")
        expect(page.get_by_role("table", name="Preview")).to_contain_text("Box 1, 2021-05-03 10:05")
        assert list_captures(study) == []
        click(page, "Import")
        expect(page.locator("#job-import")).to_contain_text("3 photos imported")
        page.goto(f"{site.url}plants/scale/marks")
        mark(page, "ends", (100, 100), (700, 100))
        page.get_by_label("Length, mm").fill("300")
        click(page, "Calibrate")
        is_told(page, "Calibrated to")
        mark(page, "corners", (200, 20), (760, 580), (760, 20), (200, 580))
        click(page, "Save the soil")
        is_told(page, "The soil is saved")
        days = api.Study(study).measure(by_box=True)
    assert [(day.species, day.count, round(day.px_per_mm, 1)) for day in days] == [
        ("Oat", 6, 2)
    ] * 3
