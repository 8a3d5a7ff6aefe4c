import shutil
from collections import Counter
from datetime import date
from unittest.mock import patch

import pytest
from PIL import Image

from rig.analysis.audit import crops as audit_crops
from rig.analysis.audit import run
from rig.analysis.audit.needs import NO_PHOTO, ONLY_BOX
from rig.analysis.audit.report import REPORT_FILE, last_audit, overtaken, picture_path
from rig.analysis.audit.run import audit_study
from rig.analysis.dismissing import dismiss_plant
from rig.analysis.measurements import measured_so_far
from rig.analysis.overview import Overviews
from rig.base.errors import RigError
from rig.protocol.state import Step
from rig.study.corrections.boxes import exchange_species, mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.corrections.photos import exclude_photos
from rig.study.db.models import Dismissal
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively
from rig.study.photos.captures import list_captures
from rig.study.safety.change_marks import current_mark
from tests.analysis.mixed_up import NEVER_PHOTOGRAPHED, ODD_NAME, copy_of_mixed_up
from tests.kit import make_study, rig, rig_json

AUTHOR = Author("Researcher")


def audit_counting_decodes(study):
    with patch.object(audit_crops, "decode_rgb", wraps=audit_crops.decode_rgb) as decode:
        report = audit_study(study)
    return report, Counter(call.args[0] for call in decode.call_args_list)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with StudyFolder(copy_of_mixed_up(tmp_path_factory)) as study:
        before = current_mark(study)
        report, decodes = audit_counting_decodes(study)
        assert current_mark(study) == before
    return study.root, report, decodes


@pytest.fixture
def audited(first, tmp_path):
    with StudyFolder(shutil.copytree(first[0], tmp_path / "audited")) as study:
        yield study


def test_an_exchange_is_found_and_every_other_box_accounted_for(first):
    _, report, decodes = first
    found = {s.box: (s.claimed, s.suggested, s.exchange_with) for s in report.boxes}
    assert found == {1: (ODD_NAME, "Common wheat", 5), 5: ("Common wheat", ODD_NAME, 1)}
    assert report.judged == list(range(1, 9))
    assert {each.reason: each.boxes for each in report.unjudged} == {
        ONLY_BOX.reason: [9],
        NO_PHOTO.reason: [NEVER_PHOTOGRAPHED],
    }
    assert list(decodes.values()) == [1] * 9


def test_after_the_correction_nothing_is_suspect_and_nothing_decoded(audited):
    kept = last_audit(audited)
    add_note(audited, AUTHOR, "A note changes no plant.")
    mark_boxes(audited, AUTHOR, [1], Step.EMERGED, date(2026, 2, 1))
    assert not kept.out_of_date(Overviews(audited).revisions())
    assert not any(overtaken(audited, suspect) for suspect in kept.report.boxes)
    exchange_species(audited, AUTHOR, 1, 5)
    now = Overviews(audited).revisions()
    assert kept.out_of_date(now)
    assert all(overtaken(audited, suspect) for suspect in kept.report.boxes)
    report, decodes = audit_counting_decodes(audited)
    assert (report.boxes, decodes) == ([], {})
    assert not last_audit(audited).out_of_date(now)


def test_marked_and_touching_plants_and_damaged_photos_are_left_out(audited):
    shown = last_audit(audited).report.boxes[0].own[0]
    dismiss_plant(audited, AUTHOR, shown.capture, shown.plant, Dismissal.STRAY_WEED)
    (lost,) = list_captures(audited, box=8)
    (audited.root / lost.path).write_bytes(b"damaged")
    shutil.rmtree(audited.derived / "audit")
    with patch.object(run, "audit", wraps=run.audit) as judge:
        report = audit_study(audited)
    used = {(crop.key.capture, crop.key.plant) for crop in judge.call_args.args[0]}
    plants = measured_so_far(audited).plants
    left_out = {(p.capture, p.plant) for p in plants if p.touching or p.mark}
    assert len(left_out) > 1
    assert used and not used & left_out
    assert [line.split(".")[0] for line in report.unread] == [f"Photo {lost.id} was left out"]


def test_with_one_box_a_species_it_says_so_without_opening_a_photo(audited):
    others = [photo.id for photo in list_captures(audited) if photo.box not in (2, 6)]
    exclude_photos(audited, Author("Researcher", "One box of each is left."), others)
    shutil.rmtree(audited.derived)
    report, decodes = audit_counting_decodes(audited)
    assert (report.judged, report.needs_attention, decodes) == ([], True, {})
    assert (report.unjudged[0].remedy, report.unjudged[0].boxes) == (ONLY_BOX.remedy, [2, 6])
    assert measured_so_far(audited).plants == []


def test_two_boxes_of_each_species_are_put_in_doubt_and_none_is_accused(audited):
    others = [photo.id for photo in list_captures(audited) if photo.box in (3, 4, 7, 8)]
    exclude_photos(audited, Author("Researcher", "Two boxes of each are left."), others)
    report = audit_study(audited)
    assert (report.boxes, report.needs_attention) == ([], True)
    assert {s.box: s.exchange_with for s in report.doubts} == {1: 5, 5: 1, 2: 6, 6: 2}
    assert "In doubt: boxes 1-2, 5-6." in rig("-C", audited.root, "audit", code=1).stdout


def test_the_command_fails_on_a_suspect_and_draws_it(audited, tmp_path):
    picture = picture_path(audited, last_audit(audited).report.boxes[0].own[0].picture)
    picture.unlink()
    (audited.derived / REPORT_FILE).write_text("damaged")
    assert last_audit(audited) is None
    said = rig("-C", audited.root, "audit", "--pictures", tmp_path / "out.png", code=1).stdout
    assert "`rig exchange 1 5`" in said
    assert f"box {NEVER_PHOTOGRAPHED}. {NO_PHOTO.reason}\n{NO_PHOTO.remedy}" in said
    assert picture.is_file()
    with Image.open(tmp_path / "out.png") as sheet:
        assert len(sheet.crop((20, 100, 140, 220)).getcolors(1 << 24)) > 500


def test_a_study_without_photos_and_a_second_audit_at_once(tmp_path):
    with make_study(tmp_path / "empty") as study:
        report = rig_json("-C", study.root, "audit", code=1)
        assert (report["judged"], report["unjudged"][0]["reason"]) == ([], NO_PHOTO.reason)
        rig("-C", study.root, "audit", "--pictures", tmp_path / "rig.toml", code=2)
        with exclusively(study.root, "audit"), pytest.raises(RigError, match="Another audit"):
            audit_study(study)
