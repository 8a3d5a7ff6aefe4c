"""The technician's story, from plan to backup, with nothing but the pages and the boxes."""

from datetime import UTC, date, datetime, time, timedelta

import pypdfium2
from icalendar import Calendar
from playwright.sync_api import expect

from rig.simulator.faults import BodyFault
from rig.station.practice import Mishap
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import list_sessions
from tests.kit import frame
from tests.web.hands import answer, click, go, is_told, sees
from tests.web.served import served

PLAN = "box;species\n1;Charlock\n2;Fat Hen\n3-4;Maize\n"
FIRST_SESSION, ILL, DAY_OFF = date(2026, 3, 9), date(2026, 3, 16), date(2026, 3, 25)


class Technician:
    def __init__(self, page, site):
        self.page, self.site = page, site

    def comes_in(self, day):
        self.site.study.clock.wait_until(datetime.combine(day, time(8), UTC))
        expect(self.page.locator("#strip")).to_have_attribute("data-today", str(day))

    def marks(self, boxes, step):
        go(self.page, "Boxes")
        for box in boxes:
            self.page.get_by_label(f"Select box {box}").check()
        click(self.page, "Record a step…")
        answer(self.page, {"Step": step})
        is_told(self.page, step.lower())

    def photographs(self, box, mishap=None, verdict="Accepted"):
        capture = self.site.shoot(box, mishap, lambda: self.page.keyboard.press("Space"))
        expect(self.page.locator("#last")).to_contain_text(f"Photo {capture.id},")
        sees(self.page, verdict)

    def boxes_due(self):
        return [int(box) for box in self.page.locator(".grid a:not(.is-done)").all_inner_texts()]

    def downloads(self, control):
        with self.page.expect_download() as download:
            control.click()
        return download.value.path().read_bytes()


def test_three_weeks(page, study, tmp_path):
    with served(study) as site:
        page.goto(site.url)
        she = Technician(page, site)
        set_up(she, tmp_path / "backup")
        first_session(she)
        troubles = [lose_a_label, bump_the_camera, shoot_to_the_card, hand_over]
        for day in (FIRST_SESSION + timedelta(offset) for offset in range(1, 23)):
            she.comes_in(day)
            if day != ILL and she.boxes_due():
                if troubles:
                    troubles.pop(0)(she)
                for box in she.boxes_due():
                    she.photographs(box)
        assert not troubles
        assert not she.boxes_due()
        put_right_a_swap(she)
        go(page, "Overview")
        expect(page.get_by_role("img", name="missed")).to_have_count(2)
        go(page, "Backup")
        click(page, "Back up now")
        expect(page.locator("#backup")).to_contain_text("Up to date")
        click(page, "Verify now")
        expect(page.locator("#job-verification")).to_contain_text("all is well")
        expect(page.locator("#strip")).to_contain_text("Backed up just now")

    boxes = read_agenda(study).boxes
    assert [(box.species, box.state, box.missed) for box in boxes.values()] == [
        ("Fat Hen", "finished", [ILL]),
        ("Charlock", "finished", [ILL]),
        ("Maize", "lost", []),
        ("Maize", "not_germinated", []),
    ]
    assert list(boxes[1].photos) == list(boxes[2].photos)
    assert len(boxes[1].photos) >= 8
    assert DAY_OFF not in boxes[1].photos
    assert review_queue(study) == []
    assert ["Day shift", "Stand-in"] in [session.operators for session in list_sessions(study)]
    with StudyFolder(tmp_path / "backup") as backup:
        assert list_captures(backup) == list_captures(study)


def set_up(she, backup):
    page = she.page
    expect(page.locator("#strip")).to_contain_text("No backup")
    go(page, "Plan and labels")
    plan = {"name": "plan.csv", "mimeType": "text/csv", "buffer": (PLAN + "2;Maize").encode()}
    page.get_by_label("Plan file").set_input_files(plan)
    expect(page.locator("#plan .error")).to_contain_text("row 5: Box 2 is a duplicate")
    page.get_by_label("Plan file").set_input_files(plan | {"buffer": PLAN.encode()})
    expect(page.locator("#preview")).to_contain_text("species: Maize → Fat Hen")
    assert len(read_agenda(she.site.study).boxes) == 56
    click(page, "Apply this plan")
    is_told(page, "52 boxes removed")
    page.get_by_label("Paper").select_option("letter")
    labels = pypdfium2.PdfDocument(she.downloads(page.get_by_role("button", name="Download")))
    assert [round(side) for side in labels[0].get_size()] == [792, 612]
    go(page, "Backup")
    click(page, "Set the destination")
    answer(page, {"Folder": backup})
    expect(page.locator("#job-backup")).to_contain_text("Backed up")

    she.marks([1, 2, 3, 4], "Sown")
    she.comes_in(FIRST_SESSION - timedelta(2))
    she.marks([1, 2, 3, 4], "Emerged")
    click(page, "Undo")
    is_told(page, "Undid")
    she.marks([1, 2, 3], "Emerged")
    she.marks([4], "Not germinated")
    go(page, "Schedule")
    click(page, "Add days off")
    answer(page, {"First day": DAY_OFF})
    calendar = Calendar.from_ical(she.downloads(page.get_by_role("link", name="calendar")))
    days = [event.start for event in calendar.events]
    assert days[0] == FIRST_SESSION
    assert DAY_OFF not in days


def first_session(she):
    page, camera = she.page, she.site.practice.simulator.body
    she.comes_in(FIRST_SESSION)
    camera.set_fault(BodyFault.DIAL_TURNED, True)
    go(page, "Check the rig")
    expect(page.locator("#findings")).to_contain_text("Stops work")
    camera.set_fault(BodyFault.DIAL_TURNED, False)
    expect(page.locator("#findings")).not_to_contain_text("Stops work")
    go(page, "Station")
    click(page, "Give your name")
    answer(page, {"Your name": "Day shift"})
    assert she.boxes_due() == [1, 2, 3]
    she.photographs(1, Mishap.SHAKEN, "Retake")
    she.photographs(1)
    she.photographs(2)
    click(page, "Close session")
    expect(page.get_by_role("dialog")).to_contain_text("Still missing: 3")
    answer(page, {"Reason": "Dropped box 3"})
    expect(page.locator("#today")).to_contain_text("Session closed")
    she.marks([3], "Lost")
    go(page, "Station")


def lose_a_label(she):
    she.photographs(1, Mishap.LABELS_LOST, "Which box?")
    go(she.page, "Review")
    she.page.get_by_role("button", name="Zoom to full size").click()
    expect(she.page.get_by_role("dialog").get_by_role("img")).to_have_js_property("width", 1728)
    she.page.keyboard.press("Escape")
    click(she.page, "Type the box number")
    answer(she.page, {"Box number": 1})
    expect(she.page.get_by_text("Nothing to review")).to_be_visible()
    go(she.page, "Station")


def bump_the_camera(she):
    she.photographs(1, Mishap.CAMERA_BUMPED, "larger than in earlier photos")
    click(she.page, "Make this the baseline")
    answer(she.page)
    is_told(she.page, "the baseline")


def shoot_to_the_card(she):
    page, study = she.page, she.site.study
    unset_clock, code = datetime(2000, 1, 1), study.identity.code
    photo = frame(1, at=unset_clock, label="coded", code=code)
    go(page, "Import a card")
    card = {"name": "IMG_0001.JPG", "mimeType": "image/jpeg", "buffer": photo}
    page.get_by_label("Photos to upload").set_input_files(card)
    page.get_by_label("Taken at").fill(f"{study.today()}T08:45")
    click(page, "Import")
    expect(page.locator("#job-import")).to_contain_text("1 photo imported")
    go(page, "Station")
    assert she.boxes_due() == [2]


def hand_over(she):
    for button, name, box in (("Give your name", "Day shift", 1), ("Hand over", "Stand-in", 2)):
        click(she.page, button)
        answer(she.page, {"Your name": name})
        she.photographs(box)


def put_right_a_swap(she):
    page = she.page
    before = [list_captures(she.site.study, box) for box in (1, 2)]
    go(page, "Boxes")
    click(page, "Wrong label…")
    answer(page, {"Filed under box": 1, "Really box": 2, "each other's labels": True})
    assert len(list_captures(she.site.study, 2)) == len(before[0])
    go(page, "History")
    click(page.get_by_role("listitem").filter(has_text="Refiled"), "Undo")
    answer(page, {"Reason": "The labels were right, and the seed was swapped"})
    page.goto(f"{she.site.url}boxes/1")
    expect(page.get_by_role("list", name="Its series")).to_contain_text("Missed")
    click(page, "Swapped at sowing")
    answer(page, {"The other box": 2})
    expect(page.get_by_role("heading", level=1)).to_have_text("Box 1 · Fat Hen")
    assert [c.id for c in list_captures(she.site.study, 1)] == [c.id for c in before[0]]
