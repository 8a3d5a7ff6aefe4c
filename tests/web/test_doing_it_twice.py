"""A second click, tap or try does nothing more than the first."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from rig.study.corrections.history import list_history
from rig.study.corrections.notes import list_notes
from rig.study.settings_changes import change_settings
from rig.web import repeats
from tests.kit import wait_for
from tests.web.hands import answer, click, is_told, sees
from tests.web.served import served

EXCHANGE = "/api/corrections/exchange"


def note(site, key, box, text="Thinned"):
    body = {"box": box, "text": text}
    return site.http.post("/api/corrections/note", json=body, headers={"Idempotency-Key": key})


def actions(study):
    return [entry.action for entry in list_history(study)]


def swap_and_lose_the_answer(page, site):
    def lose(route):
        route.fetch()
        route.abort()

    page.goto(f"{site.url}boxes/1")
    page.route(f"**{EXCHANGE}", lose, times=1)
    click(page, "Swapped at sowing")
    page.get_by_label("The other box").fill("30")
    click(page, "Exchange the species")
    expect(page.get_by_role("dialog")).to_contain_text("try again")


def try_again(page):
    page.get_by_role("button", name="Exchange the species").press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_trying_again_after_a_lost_answer_does_not_swap_back(page, site):
    before = len(actions(site.study))
    swap_and_lose_the_answer(page, site)
    try_again(page)
    is_told(page, "The first try had worked")
    assert len(actions(site.study)) == before + 1
    click(page, "Swapped at sowing")  # once answered, the same deed is a new one
    answer(page, {"The other box": 30})
    assert len(actions(site.study)) == before + 2


def test_nor_does_it_when_the_station_restarted_between(page, study):
    before = actions(study)
    with served(study) as first:
        swap_and_lose_the_answer(page, first)
    with served(study, port=first.access.address.port):
        try_again(page)
        is_told(page, "may have worked")
    assert len(actions(study)) == len(before) + 1


def test_a_double_click_on_undo_undoes(page, site):
    page.goto(f"{site.url}boxes/2")
    click(page, "Swapped at sowing")
    answer(page, {"The other box": 31})
    page.get_by_role("button", name="Undo").dblclick(delay=150)
    is_told(page, "Undid")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert actions(site.study).count("undo") == 1


def test_a_double_tap_on_take_photo_takes_it(browser, site):
    change_settings(site.study, {"camera": {"delay_s": 60}})
    wait_for(lambda: site.station.settings.camera.delay_s == 60)
    site.wait_until("ready")
    with browser.new_context(has_touch=True) as tablet:
        page = tablet.new_page()
        page.goto(site.url)
        sees(page, "Ready")
        button, touch = page.locator("#press").bounding_box(), tablet.new_cdp_session(page)
        start = page.evaluate("Date.now() / 1000")

        def tap(after_s):
            """With its own time stamp, so that a loaded machine does not change the pace."""
            finger = [{"x": button["x"] + 40, "y": button["y"] + 40}]
            for kind, points in (("touchStart", finger), ("touchEnd", [])):
                event = {"type": kind, "touchPoints": points, "timestamp": start + after_s}
                touch.send("Input.dispatchTouchEvent", event)

        tap(0)
        sees(page, "Hold still")
        tap(0.35)
        page.wait_for_timeout(300)
        assert site.console.view().state == "countdown"
        tap(1.5)
        sees(page, "Cancelled")


def test_tries_at_the_same_time_get_one_answer(site):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: note(site, "together", 5), range(4)))
    assert len({(each.status_code, each.text) for each in answers}) == 1
    assert sum("Idempotent-Replayed" in each.headers for each in answers) == 3
    assert len(list_notes(site.study, 5)) == 1


def test_a_key_serves_one_request_and_a_refusal_does_not_use_it_up(site):
    assert note(site, "one", 999).status_code == 404
    assert note(site, "one", 6).status_code == 200
    assert note(site, "one", 6, "Watered").json()["problems"][0]["code"] == "tried_before"
    assert [each.text for each in list_notes(site.study, 6)] == ["Thinned"]


def test_only_so_many_keys_and_answers_are_kept(site, monkeypatch):
    monkeypatch.setattr(repeats, "MAX_REMEMBERED_REQUESTS", 2)
    monkeypatch.setattr(repeats, "MAX_REMEMBERED_BYTES", len(note(site, "a", 7).content) + 50)
    for key in "bc":
        note(site, key, 7)
    assert len(list((site.study.root / ".locks/requests").iterdir())) == 2
    assert [note(site, key, 7).status_code for key in "bc"] == [409, 200]
    assert len(list_notes(site.study, 7)) == 3
