from playwright.sync_api import expect


def test_tabs_opened_in_the_background_hold_no_connection(browser, site):
    with browser.new_context() as window:
        for _ in range(7):  # one more than a browser's connections to a server
            tab = window.new_page()
            tab.add_init_script("Object.defineProperty(document, 'hidden', { value: true })")
            assert tab.goto(f"{site.url}boxes").ok


def test_a_read_only_viewer_is_not_asked_to_turn_the_sound_on(page, site):
    page.goto(site.url)
    expect(page.locator("#sound")).to_be_visible()
    page.evaluate("document.body.className = 'read-only'")
    expect(page.locator("#sound")).to_be_hidden()
