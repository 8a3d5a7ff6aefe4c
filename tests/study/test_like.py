"""A study that is set up from an example photo."""

import io
from datetime import datetime
from fractions import Fraction

import pytest
from PIL import ExifTags, Image

from rig import api
from rig.base.errors import BadInput
from rig.protocol.settings_checks import changed_settings
from rig.simulator.frame import photograph
from rig.simulator.models import EOS_R50
from rig.simulator.scene import Scene, Shot, Tray
from rig.study.intake.trial import try_photo
from tests.kit import SMALL, codes, frame, rig, rig_json
from tests.study.other_rig import SOIL, tray_photo, write_series

Tag = ExifTags.Base


def phone_exif(iso=64, program=1):
    exif = Image.Exif()
    exif[Tag.Model] = "Pixel 7"
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {
            Tag.ISOSpeedRatings: iso,
            Tag.ExposureTime: 1 / 121,
            Tag.FNumber: 1.85,
            Tag.Flash: 16,
            Tag.FocalLength: 6.81,
            Tag.FocalLengthIn35mmFilm: 24,
            Tag.ExposureProgram: program,
        }
    )
    return exif


def test_a_lens_on_an_unknown_sensor_leaves_the_view_as_wide_as_it_was(tmp_path):
    exif = phone_exif()
    del exif.get_ifd(ExifTags.IFD.Exif)[Tag.FocalLengthIn35mmFilm]
    Image.new("RGB", (1200, 900), (90, 70, 50)).save(photo := tmp_path / "a.jpg", exif=exif)
    with api.open(api.init(tmp_path / "study", like=photo).path) as study:
        optics = study.settings.optics
    usual_mm = SMALL.optics.image_width_px / SMALL.optics.px_per_mm
    assert 1200 / optics.px_per_mm == pytest.approx(usual_mm, rel=0.01)


@pytest.mark.parametrize("distance_mm", [800, 1100, 1900])
def test_another_body_lens_and_distance_are_adopted(tmp_path, distance_mm):
    optics = {"image_width_px": 2000, "image_height_px": 1333, "focal_length_mm": 35}
    true = changed_settings(SMALL, {"optics": optics | {"distance_mm": distance_mm}}, "")
    lit = changed_settings(true, {"camera": {"iso": 200, "aperture": 8, "flash": False}}, "")
    shot = Shot(datetime(2026, 3, 2), 200, Fraction(1, 60), 8, False, model=EOS_R50)
    (photo := tmp_path / "a.jpg").write_bytes(photograph(Scene(Tray(3)), shot, lit))
    made = api.init(tmp_path / "study", like=photo, practice=True)
    assert made.px_per_mm == pytest.approx(true.optics.px_per_mm, rel=0.01) and made.boxes == 56
    with api.open(made.path) as study:
        camera, found = study.settings.camera, study.settings.optics
    assert (camera.model, camera.iso, camera.aperture, camera.flash) == (
        EOS_R50.name,
        200,
        8,
        False,
    )
    assert found.distance_mm == pytest.approx(distance_mm, rel=0.01)
    (scanned,) = api.scan(photo, study=made.path)
    assert not {code for code in codes(scanned) if code.startswith("wrong")}


@pytest.mark.parametrize(
    ("scene", "aspect", "advice"),
    [
        (
            {"exposure_stops": -1.7},
            "Brightness",
            "Raise the flash exposure compensation by about 2.",
        ),
        ({"blur_px": 1.6}, "Sharpness", "Focus"),
        ({"offset_mm": (0, 80)}, "Framing", "mm up"),
        ({"tint": (1.5, 1, 0.4)}, "Colour", "lamps"),
        ({"shot": (("iso", 200),)}, "Exposure", "Set ISO 100"),
    ],
)
def test_a_test_shot_says_what_to_change_and_adopts_no_fault(tmp_path, scene, aspect, advice):
    (photo := tmp_path / "a.jpg").write_bytes(frame(1, **scene))
    trial = try_photo(photo, SMALL, own_shot=True)
    failed = {each.name: each.advice for each in trial.aspects if each.passed is False}
    assert advice in failed[aspect] and trial.changes == {}


@pytest.mark.parametrize(("program", "problems"), [(1, ["wrong_iso"]), (2, [])])
def test_a_phones_exposure_is_held_to_unless_it_is_automatic(tmp_path, program, problems):
    for name, iso in (("a.jpg", 64), ("b.jpg", 80)):
        (tmp_path / name).write_bytes(tray_photo(1, exif=phone_exif(iso, program)))
    made = api.init(tmp_path / "study", like=tmp_path / "a.jpg")
    same, other = api.scan([tmp_path / "a.jpg", tmp_path / "b.jpg"], study=made.path)
    assert (codes(same), codes(other)) == (["no_label"], ["no_label", *problems])
    with api.open(made.path) as study:
        assert study.settings.optics.sensor_width_mm == 9.8


def test_from_a_folder_of_bare_photos_to_growth_and_a_release_in_four_commands(tmp_path):
    first, *_ = write_series(tmp_path / "old")
    study = tmp_path / "study"
    rig("init", study, "--like", first, "--species", "Oat", "--px-per-mm", 2, "--soil", SOIL)
    photos = rig_json("-C", study, "import", tmp_path / "old", "--box", 1)
    assert [(p["state"], p["problems"], p["session"][-1]) for p in photos] == [
        ("accepted", [], day) for day in "123"
    ]
    assert photos[0]["not_checked"] == [
        "delay",
        "exposure",
        "label",
        "framing",
        "brightness",
        "colour",
    ]
    days = rig_json("-C", study, "measure", "--boxes")
    assert [(day["count"], day["unsure"], day["scale_source"]) for day in days] == [
        (6, 0, "calibrated")
    ] * 3
    assert days[0]["area_mm2"] == pytest.approx(6 * 3.1416 * 18.5 * 10.5 / 4, rel=0.15)
    rig("-C", study, "export", tmp_path / "release")
    assert "not checked" in (tmp_path / "release/README.md").read_text()
    assert len(list((tmp_path / "release/Nonsegmented/Oat").glob("*.png"))) == 18


def test_with_no_rim_blur_and_size_still_reject(tmp_path):
    (sharp,) = write_series(tmp_path, 1)
    made = api.init(tmp_path / "study", like=sharp)
    picture = Image.open(io.BytesIO(tray_photo(1)))
    picture.reduce(5).resize(picture.size).save(tmp_path / "blurred.jpg")
    picture.reduce(2).save(tmp_path / "small.jpg")
    blurred, small = api.scan([tmp_path / "blurred.jpg", tmp_path / "small.jpg"], study=made.path)
    assert "blurred" in codes(blurred) and "wrong_size" in codes(small)


@pytest.mark.parametrize(
    "options",
    [
        {"like": "none.jpg"},
        {"soil": SOIL},
        {"px_per_mm": 0},
        {"like": True, "soil": "1,1 9,9 5,5 700,700"},
    ],
)
def test_a_bad_example_makes_no_study(tmp_path, options):
    if options.get("like") is True:
        options = options | {"like": write_series(tmp_path, 1)[0]}
    with pytest.raises(BadInput):
        api.init(tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()
