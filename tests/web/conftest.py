import pytest
from playwright.sync_api import expect

from tests.kit import TravellingClock, make_study
from tests.web.served import WHOLE_BROWSERS, chromium, served

PATIENCE_MS = 45_000


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One station for a whole file, so each test uses boxes of its own."""
    root = tmp_path_factory.mktemp("web") / "study"
    with make_study(root, TravellingClock()) as study, served(study) as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    # The whole browser builds a window with toolbars for every page, at twice the cost.
    with chromium(("chromium-headless-shell", *WHOLE_BROWSERS)) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Any script error, or anything that the content policy blocks, fails the test."""
    page, errors = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert errors == []
