"""What a person has said keeps holding, and what a photo's record says stays true."""

import io
from datetime import UTC, date, datetime, timedelta

import pytest
from PIL import Image

from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.simulator.scene import Target
from rig.study.corrections import photos as fix
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.labels import mark_relabelled, refile_box
from rig.study.corrections.notes import add_note, list_notes
from rig.study.corrections.undo import undo
from rig.study.db.models import Calibration
from rig.study.photos.calibrations import add_calibration
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue, with_suggestions
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import list_sessions, set_operator
from tests.kit import add_capture, codes, frame, make_study, rig, rig_json

ME = Author("tester", "because")


def filed(study):
    return [(capture.box, capture.state) for capture in list_captures(study)]


def card(folder, **photos):
    folder.mkdir()
    for name, data in photos.items():
        (folder / f"{name}.jpg").write_bytes(data)
    return folder


def on(day, hour=9):
    return datetime(2026, 2, day, hour)


def test_a_card_that_comes_after_a_refiling_is_refiled_too_and_follows_its_undo(study, tmp_path):
    here = ("-C", study.root)
    rig(*here, "import", card(tmp_path / "a", a=frame(1, at=on(14)), b=frame(3, at=on(14, 10))))
    days = ("--from", "2026-02-14", "--until", "2026-02-18")
    entry = rig_json(*here, "refile", 1, 3, "--both-ways", *days)
    late = card(
        tmp_path / "b", a=frame(1, at=on(16)), b=frame(3, at=on(16, 10)), c=frame(1, at=on(19))
    )
    imported = rig_json(*here, "import", late)
    assert [(c["box"], c["filed_by"]) for c in imported] == [
        (3, "person"),
        (1, "person"),
        (1, "bare_label"),
    ]
    rig(*here, "undo", entry["id"])
    assert filed(study) == [(box, "accepted") for box in (1, 3, 1, 3, 1)]


def test_a_photo_that_is_redated_enters_and_leaves_a_refiling(study, clock):
    add_capture(study, 1)
    refile_box(study, ME, 1, 3, study.today(), study.today())
    then = clock.now() - timedelta(hours=1)
    clock.wait(days=2)
    photo = add_capture(study, 1)
    fix.redate_photos(study, ME, [photo.id], then)
    assert filed(study)[1][0] == 3
    fix.redate_photos(study, ME, [photo.id], clock.now())
    assert filed(study)[1] == (1, "accepted")


def test_dates_and_notes_go_with_a_wrong_label_which_files_nothing_until_replaced(study, clock):
    mark_boxes(study, ME, [13], Step.SOWN, study.today() - timedelta(9))
    mark_boxes(study, ME, [13], Step.EMERGED, study.today() - timedelta(2))
    add_capture(study, 13)
    add_note(study, ME, "thinned", box=13)
    before = read_agenda(study).boxes[13]
    assert "Put new labels on box 15" in refile_box(study, ME, 13, 15).summary
    assert (
        list_history(study)[0].summary
        == "Refiled photo 1 and 1 note and the dates from box 13 to 15."
    )
    clock.wait(days=4)
    agenda = read_agenda(study)
    assert (agenda.boxes[13].state, agenda.still_due(), agenda.to_relabel) == (
        "planned",
        [15],
        [15],
    )
    assert (agenda.boxes[15].sown_on, agenda.boxes[15].emerged_on) == (
        before.sown_on,
        before.emerged_on,
    )
    assert [note.box for note in list_notes(study)] == [15]
    for held in (add_capture(study, 13), add_capture(study, scanned_box=13)):
        assert (held.state, codes(held)[-1]) == ("unfiled", "wrong_label")
    mark_relabelled(study, ME, [15])
    clock.wait(minutes=1)
    assert (add_capture(study, 13).box, read_agenda(study).to_relabel) == (13, [])
    assert [item.capture.id for item in review_queue(study)] == [2, 3]


def test_dates_that_disagree_stay_and_are_pointed_out(study):
    for box, days in ((13, 2), (15, 4)):
        mark_boxes(study, ME, [box], Step.EMERGED, study.today() - timedelta(days))
    add_capture(study, 13)
    before = [box.emerged_on for box in read_agenda(study).boxes.values()]
    assert "dates of boxes 13, 15 disagree" in refile_box(study, ME, 13, 15).summary
    assert [box.emerged_on for box in read_agenda(study).boxes.values()] == before


def test_a_refiling_that_another_rests_on_is_not_undone(study):
    add_capture(study, 1)
    first = refile_box(study, ME, 1, 2)
    refile_box(study, ME, 2, 3)
    with pytest.raises(BadInput, match="Undo the later change first"):
        undo(study, ME, first.id)
    assert filed(study) == [(3, "accepted")]


def test_an_undo_never_leaves_a_box_emerged_before_it_was_sown(study):
    today = study.today()
    mark_boxes(study, ME, [1], Step.SOWN, today - timedelta(2))
    earlier = mark_boxes(study, ME, [1], Step.SOWN, today - timedelta(9), replace=True)
    mark_boxes(study, ME, [1], Step.EMERGED, today - timedelta(4))
    with pytest.raises(BadInput, match="cannot be sown on 2026-02-28 and emerged on 2026-02-26"):
        undo(study, ME, earlier.id)


def test_correcting_the_time_and_undoing_it_leave_no_empty_session(study, clock):
    set_operator(study, "Technician")
    photo = add_capture(study, 1)
    clock.wait(days=3)
    fix.redate_photos(study, ME, [photo.id], clock.now())
    assert [session.day.day for session in list_sessions(study)] == [5]
    undo(study, ME)
    assert [(s.day.day, s.operator) for s in list_sessions(study)] == [(2, "Technician")]


def test_a_photo_is_out_while_any_calibration_rests_on_it(study):
    photo = add_capture(study, 1)
    numbers = dict.fromkeys(("px_per_mm", "nominal_px_per_mm", "thin_lens_px_per_mm"), 3.5)
    rest = {"long_side_px": 1728, "focal_length_mm": 50, "height_mm": 0, "bar_mm": 200}
    rest |= {
        "first_day": study.today(),
        "taken_on": study.today(),
        "photo": "",
        "sha256": photo.sha256,
    }
    first, second = (add_calibration(study, ME, Calibration(**numbers, **rest)) for _ in range(2))
    undo(study, ME, first.id)
    assert filed(study) == [(1, "excluded")]
    with pytest.raises(BadInput, match="gives a calibration"):
        fix.restore_photos(study, ME, [photo.id])
    undo(study, ME, second.id)
    assert filed(study) == [(1, "accepted")]


@pytest.mark.parametrize("label", ["coded", "aarhus"])
def test_another_studys_photos_are_not_filed_and_bring_no_label_code(study, tmp_path, label):
    with make_study(tmp_path / "other", study.clock) as other:
        photo = frame(1, label=label, code=other.identity.code)
        rig("-C", other.root, "import", card(tmp_path / "card", a=photo))
    code = study.identity.code
    (capture,) = rig_json("-C", study.root, "import", other.photos, code=1)
    assert (capture["state"], [p["code"] for p in capture["problems"]]) == (
        "unfiled",
        ["other_study"],
    )
    assert study.identity.code == code


@pytest.mark.parametrize("target", [Target(), Target(10, cut_out=False), Target(print_scale=0.94)])
def test_the_scale_target_is_told_from_plants(study, inspector, tmp_path, target):
    (path := tmp_path / "target.jpg").write_bytes(frame(1, target=target, angle_deg=7))
    assert inspector.look(path, study.settings).shows_target


@pytest.mark.parametrize("boxes_between", [[], [18]])
def test_a_typed_number_is_doubted_when_the_real_box_comes(study, boxes_between):
    mark_boxes(study, ME, [16, 17, 18, 21], Step.STARTED)
    add_capture(study, 16)
    typed = add_capture(study)
    assert with_suggestions(study, review_queue(study))[0].missing_boxes == (17, 18, 21)
    fix.file_photos(study, ME, [typed.id], 21)
    real = [add_capture(study, box) for box in (*boxes_between, 21)][-1]
    for _ in range(2):
        (item,) = with_suggestions(study, review_queue(study))
        assert {item.capture.id, item.capture.replaces_id} == {typed.id, real.id}
        assert (item.doubt, item.missing_boxes[0]) == ("retake", 17)
        fix.exclude_photos(study, ME, [real.id])


def test_a_first_try_is_doubted_once_it_would_count(study):
    first, retake = add_capture(study), add_capture(study, 3)
    fix.file_photos(study, ME, [first.id], 3)
    assert not review_queue(study)
    fix.exclude_photos(study, ME, [retake.id])
    assert [item.capture.id for item in review_queue(study)] == [first.id]


def test_a_box_that_turns_out_to_have_come_between_raises_the_doubt(study):
    _, between, last = add_capture(study, 7), add_capture(study), add_capture(study, 7)
    fix.file_photos(study, ME, [between.id], 8)
    assert [item.capture.id for item in review_queue(study)] == [last.id]


def test_a_good_retake_replaces_a_photo_that_was_accepted_over_a_good_one(study):
    blurred, _ = add_capture(study, 7, blur_mm=1), add_capture(study, 7)
    fix.accept_photos(study, ME, [blurred.id])
    add_capture(study, 7, blur_mm=1)
    assert [state for _, state in filed(study)] == ["accepted", "superseded", "rejected"]
    add_capture(study, 7)
    assert [state for _, state in filed(study)] == [*["superseded"] * 2, "rejected", "accepted"]


def test_a_card_from_a_camera_that_lost_its_date_keeps_its_spacing(study, tmp_path):
    lost = {f"day{day}": frame(1, at=datetime(2000, 1, day, 0, 30)) for day in (1, 3, 6)}
    first = card(tmp_path / "first", day1=lost["day1"], day3=lost["day3"])
    rig("-C", study.root, "import", first, "--taken-at", "2026-02-10 09:00")
    rig(
        "-C", study.root, "import", card(tmp_path / "all", **lost), "--taken-at", "2026-02-15 09:00"
    )
    assert [(c.taken_at, c.state) for c in list_captures(study)] == [
        (datetime(2026, 2, day, 8, tzinfo=UTC), "accepted") for day in (10, 12, 15)
    ]


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_an_edited_copy_never_takes_the_place_of_the_cameras_file(study, tmp_path, mode):
    image, edited = Image.open(io.BytesIO(frame(1))), io.BytesIO()
    image.convert(mode).save(edited, "JPEG", quality=95, exif=image.info["exif"])
    rig("-C", study.root, "import", card(tmp_path / "card", a=frame(1)))
    fix.file_photos(study, ME, [1], 2)
    (copy,) = rig_json(
        "-C", study.root, "import", card(tmp_path / "b", a=edited.getvalue()), code=1
    )
    grey = ["no_colour"] * (mode == "L")
    assert [problem["code"] for problem in copy["problems"]] == [*grey, "same_moment"]
    assert filed(study) == [(2, "accepted"), (None, "unfiled")]


def test_a_photo_older_than_every_sowing_is_skipped_whatever_its_box(study, tmp_path):
    mark_boxes(study, ME, [1], Step.SOWN, date(2026, 2, 20))
    old = card(tmp_path / "card", a=frame(5, at=on(3)), b=frame(5, at=on(5), label="none"))
    done = rig("-C", study.root, "import", old, code=1)
    assert done.stderr.count("before the first sowing on 2026-02-20") == 2
    assert not list_captures(study)
    photo = add_capture(study, 5)
    with pytest.raises(BadInput, match="before the first sowing"):
        fix.redate_photos(study, ME, [photo.id], datetime(2026, 2, 3, tzinfo=UTC))


def test_an_import_is_undone_and_made_again_with_the_right_time(study, tmp_path):
    here, folder = ("-C", study.root), card(tmp_path / "card", a=frame(1, at=datetime(2000, 1, 1)))
    rig(*here, "import", folder, "--taken-at", "2026-01-10")
    assert rig_json(*here, "undo")["summary"] == "Undid entry 1: Imported photo 1."
    assert (filed(study), read_agenda(study).boxes[1].state) == ([(1, "excluded")], "planned")
    (again,) = rig_json(*here, "import", folder, "--taken-at", "2026-02-10")
    assert (again["id"], again["state"], again["session"]) == (1, "accepted", "2026-02-10")
    fix.exclude_photos(study, ME, [1])
    assert (
        "as photo 1 (excluded)" in rig(*here, "import", folder, "--taken-at", "2026-02-10").stderr
    )


def test_what_is_said_of_a_photo_ends_when_it_stops_being_so(study):
    *_, retake = [add_capture(study, box) for box in (7, 8, 7)]
    fix.confirm_retakes(study, ME, [retake.id])
    assert (codes(now := list_captures(study)[2]), now.replaces_id) == ([], 1)
    fix.file_photos(study, ME, [1], 9)
    assert list_captures(study)[2].replaces_id is None
    assert not any("Review" in entry.summary for entry in list_history(study))


def test_a_summary_names_what_changed_and_a_redo_says_so(study):
    ids = [add_capture(study, box).id for box in (1, 2, 3)]
    fix.exclude_photos(study, ME, [2])
    restored = fix.restore_photos(study, ME, ids)
    summaries = [(restored := undo(study, ME, restored.id)).summary for _ in range(3)]
    assert summaries == [
        f"{verb} entry 2: Restored photo 2." for verb in ("Undid", "Redid", "Undid")
    ]


def test_a_heic_photo_is_named_with_its_remedy(study, tmp_path):
    (folder := card(tmp_path / "phone") / "IMG_1.HEIC").write_bytes(
        b"\0\0\0\x18ftypheic" + bytes(99)
    )
    for command in ("scan", "import"):
        done = rig("-C", study.root, command, folder.parent, code=1)
        assert "IMG_1.HEIC" in (said := done.stdout + done.stderr) and "HEIC photo" in said
