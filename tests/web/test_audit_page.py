import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rig.analysis.audit.report import keep_audit, last_audit
from rig.analysis.measurements import measured_so_far
from rig.base.child import NICENESS
from rig.study.folder import StudyFolder
from tests.analysis.mixed_up import ODD_NAME, copy_of_mixed_up
from tests.kit import TravellingClock, add_capture, make_study, wait_for
from tests.web.hands import answer, click, go, is_told
from tests.web.served import served
from tests.web.test_pages import violations


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = copy_of_mixed_up(tmp_path_factory)
    with StudyFolder(root, TravellingClock()) as study, served(study) as site:
        yield site


def child_that_audits():
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            ours = f"PPid:\t{os.getpid()}\n" in (process / "status").read_text()
            helper = ours and "rig.base.child" in (process / "cmdline").read_text()
            if helper and "cv2" in (process / "maps").read_text():
                return int(process.name)
    return None


def test_an_exchange_is_shown_and_a_person_corrects_it(page, site, cold):
    assert site.http.get("/api/audit").status_code == 404
    page.goto(site.url)
    go(page, "Dataset")
    page.get_by_role("link", name="Audit", exact=True).click()
    click(page, "Start the audit")
    assert os.getpriority(os.PRIO_PROCESS, wait_for(child_that_audits)) == NICENESS
    wait_for(lambda: site.console.jobs.get("audit").state != "running", timeout_s=150)
    assert site.console.jobs.get("audit").state == "attention"
    box = page.get_by_role("article", name="Box 5", exact=True)
    expect(box).to_contain_text(f"looks like {ODD_NAME}")
    expect(box).to_contain_text("Exchanged with box 1?")
    box.scroll_into_view_if_needed()
    expect(box.get_by_role("img").first).to_have_js_property("naturalWidth", 224)
    expect(page.locator("main")).to_contain_text("Photograph a second box of each species")
    expect(box.get_by_role("figure").nth(1)).to_contain_text(re.compile(r"Box [234]"))
    expect(page.locator("#audit")).to_contain_text("Needs a look")
    expect(page.locator("#planted")).to_have_count(0)
    assert violations(page) == []
    page.set_viewport_size({"width": 768, "height": 1024})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
    assert [entry["action"] for entry in site.http.get("/api/history").json()] == ["import"]

    click(box, "Swapped at sowing")
    answer(page)
    is_told(page, f"box 5 is now {ODD_NAME}")
    expect(page.locator("#audit")).to_contain_text("Out of date")
    expect(page.get_by_role("button", name="Swapped at sowing")).to_have_count(0)
    assert site.http.get("/api/audit").json()["out_of_date"]
    click(page, "Undo")
    expect(page.locator("#audit")).to_contain_text("Needs a look")

    # The simulator sows no strays, so one plant of a suspect box stands in for one.
    kept = last_audit(site.study)
    shown = kept.report.boxes[0].own[0]
    stray = replace(kept.report.boxes[0], plant=shown.plant, own=[shown], exchange_with=None)
    keep_audit(site.study, replace(kept, report=replace(kept.report, strays=[stray])))
    page.reload()
    click(page, "Mark as a stray weed")
    expect(page.get_by_role("article", name=stray.name)).to_contain_text("Changed since")
    marked = [(p.capture, p.plant) for p in measured_so_far(site.study).plants if p.mark]
    assert marked == [(shown.capture, shown.plant)]


def test_a_study_that_cannot_be_audited_is_told_so_before_any_work(page, tmp_path):
    with make_study(tmp_path / "study") as study, served(study) as site:
        add_capture(study, 1), add_capture(study, 5)
        page.goto(f"{site.url}dataset/audit")
        expect(page.locator("#audit")).to_contain_text("Nothing checked")
        expect(page.locator("#findings")).to_contain_text("Photograph a second box")
        expect(page.get_by_role("button", name="Start the audit")).to_have_count(0)


def test_only_the_audits_own_pictures_are_served(site):
    for name in ("0" * 32, "..%2Freport.json", "%00"):
        assert site.http.get(f"/api/audit/pictures/{name}").status_code == 404


def test_the_console_loads_none_of_the_models():
    script = (
        "import sys, importlib, rig.cli.main, rig.web.server, rig.web.sections as s\n"
        "for name in s.SECTIONS: importlib.import_module(f'rig.web.sections.{name}')\n"
        "print(sorted({'sklearn', 'scipy', 'cv2', 'rig.species.audit'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
