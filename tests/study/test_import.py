import io
import os
from datetime import UTC, date, datetime, timedelta

import pytest
from PIL import Image
from sqlmodel import select

from rig.base.errors import BadInput, RigError
from rig.protocol.state import Step
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.db.models import RawFile
from rig.study.intake.archive import Description
from rig.study.intake.candidates import GivenTime
from rig.study.intake.importing import Import
from rig.study.locks import exclusively
from rig.study.photos.captures import list_captures
from rig.study.photos.dating import record_camera_clock
from tests.kit import codes, frame, make_study


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "card" / "DCIM" / "100CANON"
    folder.mkdir(parents=True)
    return folder


def run(study, *paths, given=None):
    results = list(Import(study, paths, Description(time=given)).run())
    return {r.source.name: r.skipped.code if r.skipped else r.capture for r in results}


def resaved(data, kind, keep_exif=True):
    image, file = Image.open(io.BytesIO(data)), io.BytesIO()
    image.save(file, kind, **({"exif": image.info["exif"]} if keep_exif else {}))
    return file.getvalue()


def test_a_card_with_everything_on_it(study, card):
    huge = io.BytesIO()
    Image.new("1", (11_000, 10_000)).save(huge, "PNG")
    files = {
        "IMG_0001.JPG": frame(1),
        "img_0001.CR2": b"raw data",
        "copy.jpeg": frame(1),
        "two.PnG": resaved(frame(2), "PNG"),
        "three.TIFF": resaved(frame(3), "TIFF"),
        os.fsdecode(b"fi\xe6re.jpg"): frame(4),
        "cut.jpg": frame(5)[:100_000],
        "empty.jpg": b"",
        "notes.txt": b"hello",
        "huge.png": huge.getvalue(),
        "alone.cr2": b"raw data",
        "M0100.CTG": b"catalogue",
        "._IMG_0001.JPG": b"resource fork",
    }
    for name, data in files.items():
        (card / name).write_bytes(data)
    results = run(study, card.parent.parent)
    assert {name: code for name, code in results.items() if isinstance(code, str)} == {
        "cut.jpg": "truncated",
        "empty.jpg": "not_an_image",
        "notes.txt": "not_an_image",
        "huge.png": "too_large",
        "alone.cr2": "raw_alone",
    }
    captures = list_captures(study)
    assert sorted((c.box, c.state) for c in captures) == [(n, "accepted") for n in (1, 2, 3, 4)]
    original = study.root / results["copy.jpeg"].path
    assert original.read_bytes() == frame(1)
    assert original.with_suffix(".cr2").read_bytes() == b"raw data"
    with study.read() as db:
        assert db.exec(select(RawFile.capture_id)).all() == [results["copy.jpeg"].id]
    run(study, card)
    assert list_captures(study) == captures


def test_photos_join_by_the_time_they_were_taken_not_by_name(study, card):
    (card / "a.jpg").write_bytes(frame(1, at=datetime(2026, 2, 28, 0, 30)))
    (card / "b.jpg").write_bytes(frame(1, at=datetime(2026, 2, 27, 23, 30)))
    run(study, card)
    assert [(c.original_name, str(c.session), c.state) for c in list_captures(study)] == [
        ("b.jpg", "2026-02-27", "superseded"),
        ("a.jpg", "2026-02-27", "accepted"),
    ]


@pytest.mark.parametrize(
    "photo",
    [
        lambda: resaved(frame(1), "JPEG", keep_exif=False),
        lambda: frame(1, at=datetime(2000, 1, 1)),
        lambda: frame(1, at=datetime(2099, 1, 1)),
    ],
    ids=["no date", "clock reset", "future"],
)
def test_a_file_with_no_date_to_trust_needs_one_given(study, card, photo):
    (card / "doubtful.jpg").write_bytes(photo())
    assert run(study, card) == {"doubtful.jpg": "undated"}
    (card / "dated.jpg").write_bytes(frame(2))
    given = datetime(2026, 2, 20, 9, tzinfo=UTC)
    results = run(study, card, given=GivenTime(given, for_all=False))
    assert (results["doubtful.jpg"].taken_at, results["doubtful.jpg"].dated_by) == (given, "person")
    assert results["dated.jpg"].taken_at == datetime(2026, 3, 2, 7, 30, tzinfo=UTC)


def test_the_cameras_clock_is_corrected_by_the_stations_reading(study, card):
    (card / "probe.jpg").write_bytes(frame(2))
    serial = run(study, card)["probe.jpg"].serial
    record_camera_clock(study, "another camera", datetime(2000, 1, 5, 11))
    record_camera_clock(study, serial, datetime(2000, 1, 5, 12))
    (card / "reset.jpg").write_bytes(frame(1, at=datetime(2000, 1, 5, 10)))
    capture = run(study, card)["reset.jpg"]
    assert capture.dated_by == "corrected_exif"
    assert abs(study.clock.now() - timedelta(hours=2) - capture.taken_at) < timedelta(minutes=5)


def test_a_studys_own_previews_and_exports_are_never_imported(study):
    for name in ("derived/preview.jpg", "exports/draft/1.jpg", "card/a.jpg"):
        (study.root / name).parent.mkdir(parents=True, exist_ok=True)
        (study.root / name).write_bytes(frame(1))
    assert {"preview.jpg", "1.jpg", "a.jpg"} & run(study, study.root).keys() == {"a.jpg"}
    with pytest.raises(BadInput, match="own previews"):
        run(study, study.derived)


def test_wrong_settings_are_rejected_and_kept(study, card):
    (card / "a.jpg").write_bytes(frame(1, shot=(("f_number", 8),)))
    capture = run(study, card)["a.jpg"]
    assert (capture.box, capture.state, codes(capture)) == (1, "rejected", ["wrong_aperture"])


def test_simulated_frames_never_enter_a_real_study(tmp_path, card):
    (card / "a.jpg").write_bytes(frame(1))
    (card / "b.png").write_bytes(resaved(frame(2), "PNG"))
    with make_study(tmp_path / "real", practice=False) as real:
        assert run(real, card) == {"a.jpg": "simulated", "b.png": "simulated"}
        assert not list(real.photos.glob("*/*"))


def test_a_mistyped_path_or_a_second_import_changes_nothing(study, card):
    (card / "a.jpg").write_bytes(frame(1))
    with pytest.raises(BadInput, match="typo"):
        run(study, card, card / "typo")
    with exclusively(study.root, "import"), pytest.raises(RigError, match="Another import"):
        run(study, card)
    assert not list_captures(study)


def test_a_photo_from_before_its_box_was_sown_is_skipped(study, card):
    mark_boxes(study, Author("me"), [1, 2], Step.SOWN, date(2026, 3, 2))
    (card / "old.jpg").write_bytes(frame(1, at=datetime(2025, 3, 5, 9)))
    (card / "new.jpg").write_bytes(frame(2))
    now = study.clock.now()
    results = run(study, card, given=GivenTime(now, for_all=False))
    assert (results["old.jpg"], results["new.jpg"].box) == ("undated", 2)
    results = run(study, card / "old.jpg", given=GivenTime(now, for_all=True))
    assert results["old.jpg"].session == date(2026, 3, 2)


def test_a_given_time_overrides_the_one_in_another_studys_file_name(study, card):
    (card / "1.jpg").write_bytes(frame(1))
    with make_study(card.parent / "other", study.clock) as other:
        original = other.root / run(other, card)["1.jpg"].path
    given = GivenTime(datetime(2026, 2, 20, 9, tzinfo=UTC), for_all=True)
    (capture,) = run(study, original, given=given).values()
    assert (capture.taken_at, capture.dated_by) == (given.taken_at, "person")


def test_links_are_followed_once_and_a_dead_one_is_named(study, card, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "linked.jpg").write_bytes(frame(1))
    (tmp_path / "outside.jpg").write_bytes(frame(2))
    for name, target in {"day": elsewhere, "loop": card, "up": tmp_path, "dead.jpg": "no"}.items():
        (card / name).symlink_to(target)
    results = run(study, card)
    assert results.pop("linked.jpg").box == 1
    assert results == {"dead.jpg": "unreadable"}
