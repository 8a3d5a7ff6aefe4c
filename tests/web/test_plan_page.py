from playwright.sync_api import expect

from rig.study.corrections.boxes import exchange_species
from rig.study.corrections.history import Author
from rig.study.schedule.agenda import read_agenda

PLAN = b"box,species\n1,Maize\n60,Common weat\n"


def test_a_question_stops_the_plan_until_it_is_answered(site, page):
    assert site.http.post("/api/plan?merge=true", content=PLAN).is_client_error
    page.goto(f"{site.url}plan")
    page.get_by_label("Keep the boxes").check()
    expect(page.locator("#plan")).not_to_have_attribute("aria-busy", "true")
    page.get_by_label("Plan file").set_input_files(
        {"name": "plan.csv", "mimeType": "text/csv", "buffer": PLAN}
    )
    apply, meant = page.get_by_role("button", name="Apply"), page.get_by_label("meant as it is")
    expect(page.locator("#preview")).to_contain_text('much like "Common wheat"')
    apply.click()
    expect(meant).to_be_focused()

    # A yes to what was shown is no yes to overruling what a colleague has corrected since.
    exchange_species(site.study, Author("Bo"), 1, 9)
    meant.check()
    apply.click()
    expect(page.locator("#plan .error")).to_contain_text("overrules entry 1")
    expect(meant).not_to_be_checked()
    assert 60 not in read_agenda(site.study).boxes

    meant.check()
    apply.click()
    expect(page.locator("#species")).to_contain_text("Common weat")
    page.goto(f"{site.url}history")
    expect(page.locator("#history")).to_contain_text("Overruled for box 1 by a later plan: Exch")
