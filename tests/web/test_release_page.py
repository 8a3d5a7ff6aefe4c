import io
import socket
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
from playwright.sync_api import expect

from rig.release.versions.frozen import list_versions
from rig.release.versions.verifying import verify_release
from rig.study.folder import StudyFolder
from rig.study.safety.backup import back_up
from rig.study.safety.verify import verify
from rig.web.access import Role
from tests.analysis.mixed_up import copy_of_mixed_up
from tests.kit import TravellingClock, add_capture, rig, rig_json, wait_for
from tests.web.hands import answer, click
from tests.web.served import served
from tests.web.test_pages import HOSTILE, violations

SMALL = {"boxes": "2", "omit_unsettled": True}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = copy_of_mixed_up(tmp_path_factory)
    with StudyFolder(root, TravellingClock()) as study, served(study, "0.0.0.0") as site:
        add_capture(study)  # with no label, so it is unfiled
        yield site


@pytest.fixture(scope="module")
def zipped(site):
    site.http.post("/api/export", json=SMALL | {"zipped": True}).raise_for_status()
    site.finished("export")
    return site.http.get("/api/exports").json()[0]


def test_a_version_is_frozen_exported_again_and_verified(page, site):
    page.goto(f"{site.url}dataset")
    expect(page.locator("#unsettled")).to_contain_text("Photo 10 of 2026-03-02 is unfiled")
    click(page, "Export a draft")
    expect(page.locator("#export .error")).to_contain_text("Settle them in Review")
    page.get_by_label("Leave out what waits").first.check()
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Only these boxes").fill("3")
    page.get_by_label("Nonsegmented").uncheck()
    click(page, "Freeze a version…")
    expect(page.locator("#freeze-choices")).to_contain_text("1 of 9 accepted photos")
    page.get_by_label("Licence").select_option("CC-BY-4.0")
    assert violations(page) == []
    answer(page, {"Title": HOSTILE, "Authors": f"Family, Given\n{HOSTILE}"})
    expect(page.locator("#job-export")).to_contain_text("Omitted: Photo 10")
    expect(page.locator("#versions")).to_contain_text(HOSTILE)
    (frozen,) = list_versions(site.study)
    assert (frozen.version, frozen.options.authors) == ("1.0", ("Family, Given", HOSTILE))
    assert (frozen.options.boxes, frozen.options.parts) == ((3,), ("Fullimages", "Segmented"))

    click(page, "Freeze a version…")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Authors")).to_have_value(f"Family, Given\n{HOSTILE}")
    expect(dialog.get_by_label("Licence")).to_have_value("CC-BY-4.0")
    expect(dialog.locator("#freeze-choices")).not_to_be_empty()
    dialog.get_by_label("Version", exact=True).fill("1.0")
    click(page, "Freeze and export")
    expect(dialog).to_contain_text("frozen already")
    click(dialog, "Cancel")

    click(page, "Export again")
    answer(page)
    expect(page.locator("#job-export")).to_contain_text("as it was frozen")
    first, second = (site.study.root / "exports" / n for n in ("version-1.0", "version-1.0_2"))
    assert (first / "SHA256SUMS").read_bytes() == (second / "SHA256SUMS").read_bytes()
    (second / "README.md").write_text("changed")
    entry = page.get_by_role("listitem", name=second.name)
    click(entry, "Verify")
    expect(page.locator("#job-release-check")).to_contain_text("README.md: It is not as it was")
    expect(page.locator("#planted")).to_have_count(0)
    assert violations(page) == []
    page.set_viewport_size({"width": 768, "height": 1024})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 768
    click(entry, "Remove…")
    answer(page)
    expect(entry).to_be_hidden()
    assert first.exists()
    assert not list(first.parent.glob(f"*{second.name}*"))


def test_the_dialog_shows_what_it_freezes_and_keeps_what_was_typed(page, site):
    page.goto(f"{site.url}dataset")
    options, dialog = page.locator("#export summary"), page.get_by_role("dialog")
    options.click()
    page.get_by_label("Only these boxes").fill("2-3")
    page.get_by_label("Include operators").check()
    options.click()
    expect(options).to_contain_text("2 changed")
    click(page, "Freeze a version…")
    expect(dialog.locator("mark")).to_contain_text(
        ["2 of 9 accepted photos", "left out: boxes 1, 4-9", "Operators' names"]
    )
    typed = {"Title": "Kept", "Authors": "A group", "DOI": "https://doi.org/10.5281/zenodo.12"}
    for label, text in typed.items():
        dialog.get_by_label(label).fill(text)
    dialog.get_by_label("Licence").select_option("CC0-1.0")
    version = dialog.get_by_label("Version", exact=True)
    version.fill("my first")
    expect(dialog.get_by_role("alert")).to_contain_text("cannot name a version")
    click(dialog, "Cancel")
    page.reload()
    page.get_by_text("Options").click()
    page.get_by_label("Only these boxes").fill("2")
    click(page, "Freeze a version…")
    for label, text in typed.items():
        expect(dialog.get_by_label(label)).to_have_value(text)
    expect(dialog).to_contain_text("Photo 10 of 2026-03-02 is unfiled")
    version.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("cannot name a version")
    version.fill("7")
    version.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("choose to leave them out")
    expect(dialog.get_by_role("alert")).to_be_in_viewport()
    answer(page, {"Leave out what waits": True})
    site.finished("export")
    frozen = list_versions(site.study)[-1].options
    assert (frozen.doi, frozen.boxes, frozen.title) == ("10.5281/zenodo.12", (2,), "Kept")


@pytest.mark.parametrize("zip_parts", [False, True])
def test_any_draft_downloads_as_a_zip_that_verifies(site, tmp_path, zip_parts):
    site.http.post("/api/export", json=SMALL | {"zipped": zip_parts}).raise_for_status()
    site.finished("export")
    name = site.http.get("/api/exports").json()[0]["name"]
    data = site.http.get(f"/api/exports/{name}").content
    site.http.post("/api/export/remove", json={"name": name}).raise_for_status()
    (saved := tmp_path / "saved.zip").write_bytes(data)
    assert rig_json("verify", saved)["flaws"] == []
    saved.write_bytes(data.replace(b"## Counts", b"## Countz"))
    assert [(flaw.kind, flaw.path) for flaw in verify_release(saved).flaws] == [
        ("changed", "README.md")
    ]
    saved.write_bytes(data[: len(data) // 2])
    assert "Download it again" in rig("verify", saved, code=2).stderr


def test_the_office_downloads_a_release_and_changes_nothing(site, zipped, tmp_path):
    headers = {
        "Host": f"{socket.gethostname()}.local",
        "Authorization": f"Bearer {site.access.keys[Role.READ_ONLY]}",
        "Connection": "close",
    }
    office = httpx.Client(base_url=site.url, headers=headers, timeout=60, trust_env=False)
    address = f"/api/exports/{zipped['name']}"
    assert f'href="{address}"' in office.get("/dataset").text
    ZipFile(io.BytesIO(office.get(address).content)).extractall(tmp_path)
    assert verify_release(tmp_path / zipped["name"]).flaws == []
    assert verify_release(Path(zipped["path"], "Segmented.zip")).flaws == []
    table = Path(zipped["path"], "tables/plants.csv")
    assert office.get(f"{address}/tables/plants.csv").content == table.read_bytes()
    for outside in (f"{address}/..%2F..%2Frig.db", "/api/exports/%2E%2E/rig.db"):
        assert office.get(outside).status_code == 404
    for path in ("export", "export/again", "export/verify", "export/remove", "audit"):
        assert office.post(f"/api/{path}", json={"name": zipped["name"]}).status_code == 403


def test_verify_and_backup_ignore_exports(site, zipped, tmp_path):
    assert Path(zipped["path"]) == site.study.root / "exports" / "draft-2026-03-02"
    assert verify(site.study).flaws == []
    back_up(site.study, tmp_path / "backup")
    assert not list(tmp_path.rglob("draft*"))


@pytest.mark.parametrize(
    "wrong",
    [
        {"version": "../1"},
        {"parts": []},
        {"licence": "mine"},
        {"doi": "https://zenodo.org/records/12"},
        {"folder": "relative"},
        {"first_day": "2026-03-02", "last_day": "2026-03-01"},
    ],
)
def test_bad_options_are_refused_before_any_work(site, wrong):
    assert site.http.post("/api/export", json=SMALL | wrong).status_code == 400


def test_a_stop_of_the_station_leaves_no_half_release(tmp_path_factory):
    root = copy_of_mixed_up(tmp_path_factory)
    left_by_a_power_cut = root / "exports" / ".draft-2026-02-27.part"
    (left_by_a_power_cut / "Fullimages").mkdir(parents=True)
    with StudyFolder(root, TravellingClock()) as study, served(study) as site:
        site.http.post("/api/export", json={"png": True}).raise_for_status()
        wait_for(lambda: list(root.glob("exports/*draft-2026-03-02*/Fullimages")))
        assert not left_by_a_power_cut.exists()
    # On a quick machine the export may win the race, and is then whole.
    for folder in (root / "exports").iterdir():
        assert not folder.name.startswith(".")
        assert verify_release(folder).flaws == []
