"""The editor, on a box of maize, in which two plants cross from their first photo on."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from rig.api import Study
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from tests.analysis.series import Moment, take_in
from tests.kit import SMALL, TravellingClock, make_study, wait_for
from tests.web.hands import click, go, is_told
from tests.web.served import served
from tests.web.test_pages import violations

MOMENTS = [
    Moment(day, Scene(Tray(1, "Maize", 2 + day), day, angle))
    for day, angle in ((0, 3), (2, 176), (5, -4))
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    with make_study(folder / "study", TravellingClock()) as study:
        take_in(study, MOMENTS, folder / "photos")
        Study(study).measure()
        with served(study) as site:
            yield site


def on_screen(page, point):
    return page.locator(".world").evaluate(
        "(world, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(world.getScreenCTM());"
        " return [p.x, p.y]; }",
        [float(value) for value in point],
    )


def holders(study, photo, true_plants):
    """For each true plant, the number that holds most of it, and the share that it holds."""
    ids, plants = (
        truth(MOMENTS[photo - 1].scene, SMALL).plant_ids,
        study.outlined_photo(photo).plants,
    )
    held = np.array([np.bincount(ids[p.shape.window][p.shape.mask], minlength=26) for p in plants])
    return [
        (
            plants[held[:, true].argmax()].measurement.plant,
            held[:, true].max() / held[:, true].sum(),
        )
        for true in true_plants
    ]


def crossed_pair(study):
    """The two true plants of which one is most in the other's outline."""
    ids = truth(MOMENTS[0].scene, SMALL).plant_ids
    held = [
        np.bincount(ids[p.shape.window][p.shape.mask], minlength=26)[1:]
        for p in study.outlined_photo(1).plants
    ]
    pair = np.argsort(max(held, key=lambda each: np.sort(each)[-2]))[-2:] + 1
    middles = []
    for true in pair:
        y, x = np.nonzero(ids == true)
        nearest = np.hypot(x - x.mean(), y - y.mean()).argmin()
        middles.append((x[nearest], y[nearest]))
    return pair, middles


def crops(study, folder):
    study.export(folder)
    with next(folder.rglob("plants.csv")).open(encoding="utf-8-sig") as table:
        return {
            (row["image_id"], row["plant"]): row["mask_origin"] for row in csv.DictReader(table)
        }


def test_a_crossed_pair_is_split_in_four_actions_and_all_else_follows(page, site, tmp_path):
    study = Study(site.study)
    pair, middles = crossed_pair(study)
    page.goto(f"{site.url}plants/photos/1")
    assert violations(page) == []
    if len({number for number, _ in holders(study, 1, pair)}) == 2:  # the machine has parted them
        page.keyboard.press("j")
        for middle in middles:
            page.mouse.click(*on_screen(page, middle))
        is_told(page, "Joined")
    before, counts = (
        crops(study, tmp_path / "before"),
        [d.count for d in study.measure(by_box=True)],
    )
    assert len({number for number, _ in holders(study, 3, pair)}) == 1

    page.get_by_role("radio", name="Split").check()
    for middle in middles:
        page.mouse.click(*on_screen(page, middle))
    click(page, "Apply")

    expect(page.locator(".outlines .plant")).to_have_count(counts[0] + 1)
    assert [day.count for day in study.measure(by_box=True)] == [count + 1 for count in counts]
    numbers = [number for number, _ in holders(study, 1, pair)]
    for photo in (1, 2, 3):
        held = holders(study, photo, pair)
        assert [number for number, _ in held] == numbers and min(share for _, share in held) > 0.5
    after = crops(study, tmp_path / "after")
    origins = [after[photo, f"b1p{number}"] for photo in "123" for number in numbers]
    assert origins == ["edited"] * 2 + ["machine"] * 4

    study.undo(next(entry.id for entry in study.history() if entry.summary.startswith("Split")))
    expect(page.locator(".outlines .plant")).to_have_count(counts[0])
    assert crops(study, tmp_path / "undone") == before


def test_the_days_are_stepped_through_with_the_same_spot_in_view(page, site):
    def stem(photo):
        return on_screen(page, truth(MOMENTS[photo - 1].scene, SMALL).stems[true])

    true = next(iter(truth(MOMENTS[0].scene, SMALL).stems))
    page.goto(f"{site.url}plants/photos/1")
    page.mouse.move(*(first := stem(1)))
    page.mouse.wheel(0, -700)
    expect(page.locator("image.full")).to_have_attribute("href", re.compile("full"))
    with page.expect_navigation():
        page.keyboard.press("]")
    assert stem(2) == pytest.approx(first, abs=8)


def test_a_stroke_by_keys_is_undone_from_its_message(page, site):
    page.goto(f"{site.url}plants/photos/3?plant=2")
    area = page.get_by_role("region", name="The chosen plant").locator("p")
    before = area.inner_text()
    for key in (
        "e",
        *["ArrowDown"] * 4,
        " ",
        *["ArrowUp"] * 8,
        " ",
        *["ArrowLeft"] * 4,
        " ",
        "Enter",
    ):
        page.keyboard.press(key)
    is_told(page, "Erased from")
    expect(area).to_contain_text("Edited")
    page.keyboard.press("Control+z")
    expect(area).to_have_text(before, use_inner_text=True)


def test_fingers_pinch_and_no_quick_stroke_is_lost(page, site):
    study, screen = Study(site.study), page.context.new_cdp_session(page)
    page.goto(f"{site.url}plants/photos/3")
    page.get_by_role("radio", name="Paint").check()
    page.locator("svg.outlines").scroll_into_view_if_needed()
    area, entries = page.locator("svg.outlines").bounding_box(), len(study.history())
    x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2

    def swipe(*steps):
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, (*steps, ()), strict=True):
            points = [{"x": x + step, "y": y, "id": n} for n, step in enumerate(fingers)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe((-20, 20), (-30, 30), (-60, 60))
    assert page.locator(".world").evaluate("w => w.transform.baseVal[0].matrix.a") > 1.5
    for start in (-80, 40):
        swipe((start,), (start + 20,), (start + 40,))
    wait_for(lambda: len(study.history()) == entries + 2)
    is_told(page, study.history()[0].summary)
    for stroke in study.history()[:2]:
        assert stroke.summary.startswith("Painted")
        study.undo(stroke.id)


def test_the_queue_leads_on_with_one_key(page, site):
    overviews = site.console.running.overviews
    wait_for(lambda: not overviews.read().pending)
    first, *_ = overviews.read().doubtful
    page.goto(f"{site.url}boxes")
    go(page, "Plants")
    page.get_by_role("link", name="Doubts").click()
    assert violations(page) == []
    page.get_by_role("link", name="Start with the most doubtful").click()
    expect(page.locator(".outlines .chosen")).to_have_attribute("data-plant", str(first.plant))
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press("r")
    rows = Study(site.study).measure()
    (row,) = (r for r in rows if (r.capture, r.plant) == (first.capture, first.plant))
    assert (row.sure, row.mask_origin) == (True, "confirmed")
    assert first not in overviews.read().doubtful and f"plant={first.plant}" not in page.url
