"""The pages on plants, scale and pixels, on two boxes that the station measures by itself."""

import csv
import io
import json
import socket
from dataclasses import replace
from datetime import date, datetime

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from rig.analysis.measurements import measure_study, measured_so_far
from rig.analysis.overview import Overviews
from rig.analysis.pixel_labels import forget_pixels, label_pixels, labelled_pixels
from rig.api import Study
from rig.protocol.state import Step
from rig.simulator.frame import photograph, truth
from rig.simulator.scene import Scene, Shot, Target, Tray
from rig.study.corrections.boxes import mark_boxes, set_species
from rig.study.corrections.history import Author
from rig.study.intake.importing import Import
from rig.study.photos.calibrations import list_calibrations
from rig.study.photos.captures import list_captures, view_capture
from rig.study.plans.file import aarhus_plan
from rig.study.settings_changes import change_settings
from rig.vision.plants.method import Method
from rig.web.access import Role
from tests.analysis.series import Moment, take_in
from tests.kit import SMALL, TravellingClock, make_study, rig, wait_for
from tests.web.hands import answer, click, go, is_told
from tests.web.served import served
from tests.web.test_pages import HOSTILE, violations

ME = Author("me")
MOMENTS = [
    Moment(day, Scene(Tray(box, "Charlock", age), day, angle, scale=1.03))
    for box, day, age, angle in ((33, 20, 4, 4), (33, 22, 7, 176), (34, 22, 17, 0))
]


def target_photo(day):
    scene = Scene(Tray(1, age_days=None, label="none"), scale=1.03, target=Target())
    return photograph(scene, Shot(datetime(2026, 2, day, 12)), SMALL)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Photos 1 and 2 are of box 33, 3 is of box 34, and 4 of the target."""
    folder = tmp_path_factory.mktemp("plants")
    treatments = {33: {"Treatment": "control"}, 34: {"Treatment": HOSTILE}}
    plan = [replace(box, extra=treatments.get(box.number, {})) for box in aarhus_plan()]
    with make_study(folder / "study", TravellingClock(), plan=plan) as study:
        take_in(study, MOMENTS, folder / "photos")
        (folder / "target.jpg").write_bytes(target_photo(24))
        list(Import(study, [folder / "target.jpg"]).run())
        set_species(study, ME, [33, 34], HOSTILE)
        with served(study, "0.0.0.0") as site:
            wait_for(lambda: not measured_so_far(study).pending)
            yield site


def table(site, name):
    text = site.http.get(f"/api/{name}").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def test_pages_and_downloads_filter_by_the_plans_columns(page, site):
    for path in ("plants", "photos", "boxes"):
        page.goto(f"{site.url}{path}")
        follow(page, HOSTILE)
        expect(
            page.get_by_role("main").locator(".chips a, .tile, tbody [data-pick]")
        ).to_have_count(1)
        assert violations(page) == []
    rows = table(site, "plants.csv?where=treatment=control")
    assert {(row["box"], row["treatment"]) for row in rows} == {("33", "control")}
    page.goto(f"{site.url}dataset")
    click(page, "Freeze a version…")
    expect(page.locator("#freeze-choices")).to_contain_text(f"{HOSTILE}; control)")


def test_growth_is_compared_with_a_chosen_control_and_each_chart_downloads(page, site):
    page.goto(f"{site.url}plants/growth")
    expect(page.get_by_label("Control")).to_have_value("control")
    page.get_by_label("Control").select_option(HOSTILE)
    page.get_by_label("Log scale").check()
    with page.expect_navigation():
        click(page, "Show")
    expect(page.locator(".compared")).to_contain_text(f"Ratio to {HOSTILE}")
    expect(page.locator(".curve svg")).to_contain_text("(log)")
    links = [link.get_attribute("href") for link in page.locator(".curve a").all()]
    charted = table(site, links[0].removeprefix("/api/"))
    assert [row["area_mm2"] for row in charted] == [
        row["area_mm2"] for row in table(site, f"growth.csv?{links[0].partition('?')[2]}")
    ]
    assert page.locator(".curve polygon").count() == len(charted) + 2  # and the key's
    assert [site.http.get(link).content[:4] for link in links[1:]] == [b"<svg", b"%PDF"]
    page.get_by_label("Group by").select_option("species")
    with page.expect_navigation():
        click(page, "Show")
    expect(page.locator(".compared")).not_to_contain_text("Ratio")


def test_from_the_menu_to_one_plant_each_page_is_accessible_and_keeps_text_as_text(page, site):
    page.goto(f"{site.url}boxes")
    page.set_viewport_size({"width": 768, "height": 1024})
    go(page, "Plants")
    for link in ("Growth", HOSTILE, "Box 33 control", "Tue 24 Feb", "Plant 2"):
        follow(page, link)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        expect(page.locator("main")).to_contain_text("Scale from the rim")
        expect(page.locator("#planted")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
        assert violations(page) == []
    areas = [p.area_mm2 for p in measured_so_far(site.study, [33]).plants if p.plant == 2]
    shown = page.locator("tbody td:nth-child(2)").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx(areas, abs=0.5)
    early, late = (dot.bounding_box() for dot in page.locator(".curve polygon").all())
    assert late["x"] > early["x"] and late["y"] < early["y"]
    for picture in page.get_by_role("list", name="Its days").get_by_role("img").all():
        square = Image.open(io.BytesIO(site.http.get(picture.get_attribute("src")).content))
        red, green, _ = np.array(square, int)[120:240, 120:240].T
        assert (green > red + 15).mean() > 0.05


def test_a_plant_is_marked_on_its_photo_and_taken_back_on_its_strip(page, site):
    def counts():
        return [int(row["count"]) for row in table(site, "boxes.csv?box=33")]

    before = counts()
    page.goto(f"{site.url}photos/2")
    follow(page, "Show its plants")
    rows = [row for row in table(site, "plants.csv?box=33") if row["capture"] == "2"]
    expect(page.locator(".outlines .plant")).to_have_count(len(rows))
    click(page.get_by_role("listitem", name="Plant 3", exact=True), "Mark…")
    page.get_by_label("It is").select_option(label="A stray weed")
    answer(page)
    expect(page.locator(".outlines .marked text")).to_have_text("×3")
    assert counts() == [count - 1 for count in before]
    assert [r["mark"] for r in table(site, "plants.csv") if r["mark"]] == ["stray_weed"] * 2
    kept = site.console.running.overviews.read()
    assert kept == Overviews(site.study).read()
    assert kept.box_curves[0].days[1].marked == 1
    with page.expect_navigation():
        page.locator(".outlines .marked text").click()
    click(page, "Take back")
    is_told(page, "as a sown plant")
    assert counts() == before


def test_a_suggestion_takes_one_click(page, site):
    change_settings(site.study, {"analysis": {"covered_percent": 15}})
    page.goto(f"{site.url}boxes")
    assert violations(page) == []
    click(page, "Record emerged: box 33")
    is_told(page, "Marked box 33 emerged on 2026-02-22")
    go(page, "Plants")
    click(page, "Record covered: box 34")
    is_told(page, "Marked box 34 covered on 2026-02-24")
    expect(page.get_by_role("region", name="Suggestions")).to_be_hidden()


@pytest.mark.parametrize(("started", "suggested_later"), [(10, False), (22, True)])
def test_a_series_that_has_run_its_course_is_not_called_covered(
    study, tmp_path, started, suggested_later
):
    """Its photo of 2 March ends the first series, and leaves gaps in the second."""
    take_in(study, [Moment(28, Scene(Tray(34, "Charlock", 17)))], tmp_path)
    change_settings(study, {"analysis": {"covered_percent": 5}})
    mark_boxes(study, ME, [34], Step.STARTED, date(2026, 2, started))
    measure_study(study)
    overviews = Overviews(study)
    assert Step.COVERED in [each.step for each in overviews.read().suggestions]
    study.clock.wait(days=30)
    steps = [each.step for each in overviews.read().suggestions]
    assert (Step.COVERED in steps) == suggested_later


def test_the_scale_is_calibrated_from_the_review_and_from_a_file_and_undone(page, site):
    def sources():
        return [
            day.scale_source for day in site.console.running.overviews.read().box_curves[0].days
        ]

    def upload(data):
        file = {"name": "<i id=planted>.jpg", "mimeType": "image/jpeg", "buffer": data}
        page.get_by_label("A photo of the target").set_input_files(file)
        click(page, "Calibrate")

    page.goto(f"{site.url}review")
    follow(page, "It is the scale target")
    click(page, "Calibrate")
    is_told(page, "Photo 4 shows the target, and is excluded")
    assert sources() == ["rim", "calibrated"]
    assert "Scale partly from the rim" in site.http.get("/plants/growth").text
    follow(page, "Another photo")
    upload((site.study.root / view_capture(site.study, 1).path).read_bytes())
    expect(page.locator("#calibrate .error")).to_contain_text("target")
    page.locator("#calibrate").get_by_label("From").fill("2026-02-01")
    upload(target_photo(25))
    expect(page.locator("#calibrations")).to_contain_text("<i id=planted>.jpg")
    assert sources() == ["calibrated"] * 2
    assert list_calibrations(site.study)[-1].difference_percent == pytest.approx(3, abs=0.3)
    assert not any(site.console.running.uploads.batches.iterdir())
    assert violations(page) == []
    for day in ("Sun 1 Feb", "Tue 24 Feb"):
        click(page, f"Undo the calibration from {day}")
        page.wait_for_timeout(700)  # the next row moves up, where a click would count as a double
    expect(page.locator("#calibrations")).to_contain_text("from the lens equations")
    assert sources() == ["rim"] * 2
    assert site.http.get("/api/target.pdf?paper=letter").content.startswith(b"%PDF")


def test_a_read_only_link_offers_no_change(page, site):
    key = site.access.keys[Role.READ_ONLY]
    office = {"Host": f"{socket.gethostname()}.local", "Authorization": f"Bearer {key}"}
    for path in ("", "/scale", "/pixels", "/photos/2", "/boxes/33/1"):
        html = site.http.get(f"/plants{path}", headers=office).text
        page.route(
            "**/office",
            lambda route, _, html=html: route.fulfill(body=html, content_type="text/html"),
        )
        page.goto(f"{site.url}office")
        assert set(page.get_by_role("button").all_inner_texts()) <= {"", "Show", "+", "−", "Whole"}


def test_pixels_are_labelled_by_key_and_touch_and_become_the_method(page, site, tmp_path):
    is_plant = truth(MOMENTS[2].scene, site.study.settings).plant_ids > 0
    rows, columns = np.nonzero(is_plant)
    some = {(int(x), int(y)): True for x, y in zip(columns[::9000], rows[::9000], strict=True)}
    label_pixels(site.study, ME, 3, some)  # so that any draw gives a model
    page.goto(f"{site.url}plants/pixels")
    expect(page.locator("#method")).to_contain_text("No pixel is labelled background")
    assert site.http.post("/api/method", json={"method": "bayes"}).status_code == 400
    with page.expect_response("**/api/pixels/draw") as drawn:
        click(page, "Draw and label")
    _, touched, *typed = [(pixel["x"], pixel["y"]) for pixel in drawn.value.json()]
    soil = np.float32(truth(MOMENTS[2].scene, site.study.settings).soil)
    assert all(cv2.pointPolygonTest(soil, pixel, True) > -3 for pixel in typed)
    expect(page.get_by_role("dialog")).to_contain_text("1 of 40")
    assert violations(page) == []
    for key in ("p", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    click(page, "Plant" if is_plant[touched[::-1]] else "Background")
    for x, y in typed:
        page.keyboard.press("p" if is_plant[y, x] else "b")
    is_told(page, "Labelled 39 pixels of photo 3")
    labelled = labelled_pixels(site.study)
    assert {(p.x, p.y): p.plant for p in labelled} == some | {
        (x, y): is_plant[y, x] for x, y in (touched, *typed)
    }
    green = np.mean([pixel.green for pixel in labelled if pixel.plant]) / 255
    fitted = page.get_by_role("table", name="Fitted on your labels")
    assert float(fitted.locator("tbody td").nth(1).inner_text()) == pytest.approx(green, abs=1e-4)
    expect(page.get_by_alt_text("The posterior map")).to_have_js_property("naturalWidth", 1296)
    assert violations(page) == []

    (tmp_path / "model.json").write_text(json.dumps(site.http.get("/api/bayes").json()))
    photo = site.study.root / view_capture(site.study, 3).path
    ways = {"study": ("--method", "bayes"), "file": ("--bayes", tmp_path / "model.json")}
    for name, options in ways.items():
        rig("-C", site.study.root, "segment", photo, "--out", tmp_path / name, *options)
    of_study, of_file = (next((tmp_path / name).glob("*.png")).read_bytes() for name in ways)
    assert of_study == of_file

    click(page, "Use Bayes for the study…")
    answer(page)
    is_told(page, "Changed the method from default to bayes")
    page.goto(f"{site.url}plants/photos/3")
    expect(page.locator("main")).to_contain_text("by the bayes method")
    page.goto(f"{site.url}plants/pixels")
    click(page, "Forget the labels")
    expect(page.locator("#parameters")).to_contain_text("No pixel is labelled yet")


def test_a_clicked_leaf_is_labelled_and_escape_keeps_the_labels(page, site):
    forget_pixels(site.study, ME)
    is_plant = truth(MOMENTS[2].scene, site.study.settings).plant_ids > 0
    depth = cv2.distanceTransform(is_plant.view(np.uint8), cv2.DIST_L2, 3)
    y, x = divmod(int(depth.argmax()), depth.shape[1])
    page.goto(f"{site.url}plants/pixels?photo=3")
    photo = page.get_by_alt_text("Photo 3, box 34")
    shown = photo.bounding_box()["width"] / depth.shape[1]
    with page.expect_response("**/api/pixels/pick") as picked:
        photo.click(position={"x": x * shown, "y": y * shown})
    canvas = page.get_by_role("img", name="The pixel in its surroundings")
    step = canvas.bounding_box()["width"] / 65
    canvas.click(position={"x": 34.5 * step, "y": 32.5 * step})
    page.keyboard.press("p")
    is_told(page, "Labelled 1 pixel of photo 3")
    (leaf,), clicked = labelled_pixels(site.study), picked.value.json()
    assert (leaf.x, leaf.y, leaf.plant) == (clicked["x"] + 2, clicked["y"], True)
    assert is_plant[leaf.y, leaf.x]
    click(page, "Draw and label")
    expect(page.get_by_role("dialog")).to_contain_text("1 of 40")
    for key in ("b", "b", "Escape"):
        page.keyboard.press(key)
    is_told(page, "Labelled 2 pixels of photo 3")


def test_what_waits_failed_or_cannot_be_measured_is_said(page, site):
    def says(text):
        expect(page.locator("main")).to_contain_text(text)

    study = site.study
    forget_pixels(study, ME)
    Study(study).use_method(Method.BAYES)
    label_pixels(study, ME, 1, {(5, 5): False})
    page.goto(f"{site.url}plants")
    says("Nothing is being measured")
    assert site.http.get("/boxes").status_code == 200
    for path in ("/plants/boxes/33", "/plants/boxes/33/1", "/plants/photos/1"):
        assert "Label pixels, or change the method" in site.http.get(path).text
    assert all(site.http.get(path).status_code == 200 for path in ("/review", "/dataset"))
    (study.root / list_captures(study, 34)[0].path).unlink()
    Study(study).use_method(Method.EXGR)
    says("to go")
    says("Photo 3 of box 34 is not measured")
    expect(page.locator("[data-measuring]")).to_be_hidden()
    page.goto(f"{site.url}plants/photos/3")
    says("cannot be read")


def test_odd_addresses_are_refused_or_empty(site):
    for number in (-1, 4, 10**30):
        for address in (
            f"/plants?page={number}",
            f"/plants/growth?species=%00&page={number}",
            f"/plants/growth?age={number}&box={number}",
            f"/api/charts/growth?age={number}&by=treatment&format=pdf",
            f"/plants/boxes/{number}",
            f"/plants/boxes/33/{number}",
            f"/plants/photos/{number}",
            f"/plants/scale?photo={number}",
            f"/plants/pixels?photo={number}",
            f"/api/captures/1/square?left={number}&top=0&side={number}",
        ):
            assert site.http.get(address).status_code in (200, 400, 404), address
