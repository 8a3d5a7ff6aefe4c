from datetime import date, timedelta

import pytest

from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.study.corrections import photos as fix
from rig.study.corrections.boxes import exchange_species, mark_boxes, set_species
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.labels import refile_box
from rig.study.corrections.notes import add_note, list_notes
from rig.study.corrections.undo import undo
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue
from rig.study.plans.changes import apply_plan, preview_plan
from rig.study.plans.file import PlannedBox
from rig.study.schedule.agenda import read_agenda
from tests.kit import add_capture

ME = Author("tester", "because")


def filed(study):
    return [(capture.box, capture.state) for capture in list_captures(study)]


def test_filing_is_recorded_and_can_be_undone_and_redone(study):
    photo = add_capture(study)
    entry = fix.file_photos(study, Author("Technician", "label soaked off"), [photo.id], 7)
    assert (entry.who, entry.why) == ("Technician", "label soaked off")
    assert filed(study) == [(7, "accepted")]
    undone = undo(study, ME)
    assert filed(study) == [(None, "unfiled")]
    with pytest.raises(BadInput, match="already"):
        undo(study, ME, entry.id)
    undo(study, ME, undone.id)
    assert filed(study) == [(7, "accepted")]
    assert [e.undone_by for e in list_history(study)] == [None, 3, None]


def test_excluding_the_retake_brings_back_the_first(study):
    _, retake = add_capture(study, 7), add_capture(study, 7)
    with pytest.raises(BadInput, match="reason"):
        fix.exclude_photos(study, Author("me", " "), [retake.id])
    fix.exclude_photos(study, ME, [retake.id])
    assert filed(study) == [(7, "accepted"), (7, "excluded")]
    fix.restore_photos(study, ME, [retake.id])
    assert filed(study) == [(7, "superseded"), (7, "accepted")]


def test_a_choice_outlasts_later_retakes_and_settles_the_review(study):
    first, *_ = [add_capture(study, box) for box in (7, 8, 7)]
    fix.choose_photo(study, ME, first.id)
    assert not review_queue(study)
    assert add_capture(study, 7).state == "superseded"


def test_accepting_anyway_yields_to_a_good_retake(study):
    blurred = add_capture(study, 7, blur_mm=1)
    fix.accept_photos(study, ME, [blurred.id])
    assert filed(study) == [(7, "accepted")]
    add_capture(study, 7)
    assert filed(study) == [(7, "superseded"), (7, "accepted")]


def test_many_at_once_is_all_or_nothing(study):
    photos = [add_capture(study, *label, blur_mm=1).id for label in ([1], [2], [])]
    with pytest.raises(BadInput, match="Photo 3 has no box"):
        fix.accept_photos(study, ME, photos)
    assert not list_history(study)
    fix.accept_photos(study, ME, photos[:2])
    assert filed(study) == [(1, "accepted"), (2, "accepted"), (None, "unfiled")]


def test_two_boxes_that_wore_each_others_labels_for_a_while(study, clock):
    for _ in range(3):
        add_capture(study, 7), add_capture(study, 8)
        clock.wait(days=2)
    refile_box(study, ME, 7, 8, date(2026, 3, 3), date(2026, 3, 4), both_ways=True)
    assert filed(study) == [(box, "accepted") for box in (7, 8, 8, 7, 7, 8)]


def test_exchanging_species_leaves_photos_in_their_box(study):
    add_capture(study, 21)
    exchange_species(study, ME, 21, 37)
    (capture,), boxes = list_captures(study), read_agenda(study).boxes
    assert (capture.box, capture.species) == (21, "Fat Hen")
    assert (boxes[37].latin, boxes[37].danish) == ("Capsella bursa-pastoris", "Hyrdetaske")


def test_a_species_is_known_by_any_spelling_and_a_new_one_has_no_stale_names(study):
    set_species(study, ME, [1], "shepherds purse")
    set_species(study, ME, [2], "Oat")
    boxes = read_agenda(study).boxes
    assert (boxes[1].species, boxes[1].eppo) == ("Shepherd's Purse", "CAPBP")
    assert (boxes[2].species, boxes[2].latin) == ("Oat", "")


def test_redating_moves_photos_to_their_true_session(study, clock):
    clock.jump(days=-400)
    photos = [add_capture(study, box).id for box in (1, 2)]
    clock.jump(days=400)
    fix.redate_photos(study, ME, photos, clock.now())
    assert {capture.session for capture in list_captures(study)} == {study.today()}


def test_steps_keep_their_order(study):
    mark_boxes(study, ME, [1, 2], Step.EMERGED)
    with pytest.raises(BadInput, match=r"Box 2 cannot be sown on .* and emerged"):
        mark_boxes(study, ME, [3, 2], Step.SOWN, study.today() + timedelta(1), unusual_date=True)
    assert read_agenda(study).boxes[3].sown_on is None


def test_a_note_follows_its_photo(study):
    photo = add_capture(study, 7)
    add_note(study, ME, "thinned", plant_count=20, capture_id=photo.id)
    fix.file_photos(study, ME, [photo.id], 8)
    assert [(note.box, note.plant_count) for note in list_notes(study)] == [(8, 20)]


def test_an_undo_never_overrides_a_later_change(study):
    first = set_species(study, ME, [1], "Oat")
    set_species(study, ME, [1], "Rye")
    with pytest.raises(BadInput, match="box 1 has changed since"):
        undo(study, ME, first.id)


def test_a_plan_is_shown_applied_whole_and_undone(study):
    mark_boxes(study, ME, [1], Step.SOWN)
    before = read_agenda(study)
    plan = [PlannedBox(1, "maize"), PlannedBox(2, "Oat"), PlannedBox(60, "Oat", "Avena sativa")]
    shown = preview_plan(study, plan)
    assert read_agenda(study) == before
    assert shown.summary() == (
        "Plan: 1 box added (60); 1 box changed (2); 54 boxes removed (3-56)."
    )
    assert apply_plan(study, ME, plan) == shown
    boxes = read_agenda(study).boxes
    assert (boxes[1].sown_on, boxes[2].latin) == (study.today(), "Avena sativa")
    undo(study, ME)
    assert read_agenda(study) == before


def test_a_box_with_photos_never_leaves_the_plan(study):
    added = [PlannedBox(60, "Oat")]
    apply_plan(study, ME, added, merge=True)
    add_capture(study, 60)
    with pytest.raises(BadInput, match="photos or notes: 60"):
        apply_plan(study, ME, [PlannedBox(1, "Oat")])
    with pytest.raises(BadInput, match="without their box"):
        undo(study, ME)
    assert len(read_agenda(study).boxes) == 57


def reviewed(study):
    return [(item.capture.id, item.capture.replaces_id) for item in review_queue(study)]


@pytest.mark.parametrize(
    ("boxes", "leaving"), [((7, 8, 7, 7), [3]), ((7, 7, 8, 7), [2]), ((7, 8, 7, 7, 7), [3, 4])]
)
def test_a_doubt_outlasts_the_removal_of_a_retake_between(study, boxes, leaving):
    for box in boxes:
        add_capture(study, box)
    before = reviewed(study)
    fix.file_photos(study, ME, leaving, 21)
    assert reviewed(study) == [(len(boxes), 1)]
    undo(study, ME)
    assert reviewed(study) == before
    fix.exclude_photos(study, ME, leaving)
    assert reviewed(study) == [(len(boxes), 1)]


def test_a_correction_names_the_photos_that_it_displaces(study):
    for labels in ([7], [8], []):
        add_capture(study, *labels)
    assert fix.file_photos(study, ME, [3], 9).summary == "Filed photo 3 under box 9."
    assert "left photo 1 superseded" in fix.file_photos(study, ME, [3], 7).summary


def test_refiling_onto_a_box_with_its_own_photo_goes_to_review(study):
    add_capture(study, 7), add_capture(study, 8)
    refile_box(study, ME, 7, 8, both_ways=True)
    assert reviewed(study) == []
    assert "left photo 1 superseded" in refile_box(study, ME, 7, 8).summary
    assert reviewed(study) == [(2, 1)]


def test_a_plain_undo_takes_back_a_redone_correction_first(study):
    add_capture(study)
    fix.file_photos(study, ME, [1], 7)
    fix.exclude_photos(study, ME, [1])
    undo(study, ME, undo(study, ME).id)
    undo(study, ME)
    assert filed(study) == [(7, "accepted")]
    undo(study, ME)
    assert filed(study) == [(None, "unfiled")]
    with pytest.raises(BadInput, match="nothing"):
        undo(study, ME)
