"""Impossible numbers wait for a person; growth does not."""

import json
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from rig.analysis.pipeline.inputs import Judgement
from rig.analysis.plants.flaws import flaws_of
from rig.analysis.plants.plausibility import Reading, Sceptic
from rig.api import Study
from rig.base.errors import BadInput, RigError
from rig.protocol.settings import BoxSettings
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.study.photos.calibrations import Scale, ScaleSource
from tests.analysis.series import Moment, photo_of, take_in
from tests.kit import MONDAY, SMALL, add_capture, good_facts, make_study, rig, rig_json


def doubts(*days, said=None, scale=Scale(3.52, ScaleSource.RIM)):  # noqa: B008
    """Each day is its number, an area and, unless it is 25, a count."""
    sceptic, found = Sceptic(BoxSettings()), []
    for day, area, *count in days:
        flaw = next(flaws_of(SimpleNamespace(problems=[], rim_px_per_mm=3.55), scale), None)
        reading = Reading(day, MONDAY + timedelta(day), flaw, *count or [25], area)
        problem = sceptic.doubt(reading, (said or {}).get(day))
        found.append(problem and problem.code)
    return found


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([(0, 18e6, 974)], ["more_leaf_than_soil"]),
        ([(0, 4000, 90)], ["too_many_plants"]),
        ([(0, 3300), (2, 11000), (4, 5000)], [None, "jump", None]),
        ([(0, 3300), (2, 1500), (4, 6000)], [None, "collapse", None]),
        ([(0, 3300), (2, 0, 0)], [None, "collapse"]),
        ([(0, 3300), (2, 11000), (9, 15000)], [None, "jump", "jump"]),
        ([(0, 200), (3, 350), (7, 600), (9, 2500)], [None, None, None, "jump"]),
        ([(0, 0, 0), (3, 4000), (6, 9000)], [None] * 3),
        ([(0, 30000), (3, 47000), (5000, 50000)], [None] * 3),
        ([(0, 40, 3), (2, 0, 0), (4, 900)], [None] * 3),
    ],
)
def test_what_a_box_of_seedlings_cannot_do(days, expected):
    assert doubts(*days) == expected


def test_a_persons_word_settles_what_follows_and_lapses_with_other_numbers():
    thinned = (0, 6000), (2, 2000), (4, 2800)
    assert doubts(*thinned) == [None, "collapse", "collapse"]
    assert doubts(*thinned, said={2: Judgement(True, 2100)}) == [None] * 3
    assert doubts(*thinned, said={2: Judgement(True, 900)})[1] == "collapse"
    assert doubts(*thinned, said={0: Judgement(False, 6000)}) == ["distrusted", None, None]


def test_a_calibration_that_the_rim_belies_is_doubted():
    assert doubts((0, 900), scale=Scale(3.5, ScaleSource.CALIBRATED)) == [None]
    assert doubts((0, 900), scale=Scale(4.1, ScaleSource.CALIBRATED)) == ["unsure_scale"]


@pytest.mark.parametrize("species", ["Maize", "Common Chickweed", "Charlock"])
def test_the_fastest_growth_raises_no_doubt(species):
    def area(age):
        known = truth(Scene(Tray(1, species, age)), SMALL)
        return np.count_nonzero(known.plant_ids) / known.px_per_mm**2

    assert not any(doubts(*((age, area(age)) for age in (0, 1, 3, 6, 8, 10, 13, 15, 18, 21))))


def test_the_rim_gives_the_scale_at_any_height_of_the_camera(tmp_path, clock):
    scenes = [Scene(Tray(33, age_days=6), 1, scale=scale) for scale in (1, 0.82)]
    with make_study(tmp_path / "study", clock) as study:
        take_in(study, [Moment(*each) for each in enumerate(scenes)], tmp_path / "photos")
        usual, higher = Study(study).measure(by_box=True)
    assert higher.scale_source == "rim"
    assert higher.px_per_mm == pytest.approx(truth(scenes[1], SMALL).px_per_mm, rel=0.005)
    assert higher.area_mm2 == pytest.approx(usual.area_mm2, rel=0.05)
    assert (higher.registered, higher.unsure) == (True, usual.unsure)


def test_a_lens_counts_only_on_the_studys_own_camera(tmp_path, clock):
    def scale(width_px=1728, **exif):
        changed = replace(good_facts().exif, focal_length_mm=25, **exif)
        return add_capture(study, 2, exif=changed, width_px=width_px).px_per_mm / usual

    with make_study(tmp_path / "study", clock) as study:
        usual = add_capture(study, 1).px_per_mm
        assert [scale(), scale(camera="Phone"), scale(3456)] == pytest.approx([0.5, 1, 2])


@pytest.fixture
def jumped(grown, tmp_path):
    """A day after its last photo, box 33 looks two weeks older. That is photo 7, and turned."""
    file = tmp_path / "late.jpg"
    file.write_bytes(photo_of(Moment(6, Scene(Tray(33, age_days=22), 6, scale=1.03)), SMALL))
    with Image.open(file) as image:
        image.load()
        (exif := image.getexif())[ExifTags.Base.Orientation] = 6
        image.save(file, exif=exif, quality=95)
    study = Study(grown)
    assert [photo.id for photo in study.import_photos(file)] == [7]
    return study


def test_doubtful_numbers_wait_until_a_person_trusts_them(jumped, tmp_path):
    def photos(**options):
        return {row.capture: row.withheld for row in jumped.measure(box=[33], **options)}

    with pytest.raises(RigError, match="measurements of photo 7 are in doubt"):
        jumped.export(tmp_path / "refused")
    done = rig("-C", jumped.path, "measure", "--boxes", code=1)
    assert "Photo 7 of box 33 is in doubt. The leaf area went from" in done.stderr
    assert 7 not in photos()
    assert photos(withheld=True)[7] == "jump"
    assert len(jumped.growth(box=[33])) == 3
    assert jumped.status().to_review == len(jumped.unsettled()) == 1
    (item,) = rig_json("-C", jumped.path, "review", code=1)
    assert (item["doubt"], item["capture"]["problems"][0]["code"]) == ("measurements", "jump")
    without = jumped.export(tmp_path / "without", omit_unsettled=True, boxes=[33])
    assert (without.images, len(without.omitted)) == (3, 1)

    rig("-C", jumped.path, "trust", 7)
    assert (photos()[7], jumped.review(), len(jumped.growth(box=[33]))) == (None, [], 4)
    jumped.export(tmp_path / "with", boxes=[33], first_day=item["capture"]["session"])
    (image,) = json.loads((tmp_path / "with/annotations/coco.json").read_text())["images"]
    tray = cv2.imread(str(tmp_path / "with" / image["file_name"]))
    assert tray.shape[:2] == (image["height"], image["width"])
    jumped.undo()
    assert [item.capture.id for item in jumped.review()] == [7]


def test_wrong_numbers_leave_the_photo_in_the_release_with_no_crop(jumped, tmp_path):
    assert "wrong" in jumped.distrust([7]).summary
    assert jumped.distrust([7]) is None
    assert not jumped.review()
    assert not jumped.measure().needs_attention
    assert jumped.export(tmp_path / "out", boxes=[33]).images == 4
    coco = json.loads((tmp_path / "out/annotations/coco.json").read_text())
    assert {a["image_id"] for a in coco["annotations"]} == {i["id"] for i in coco["images"]}
    assert len(coco["images"]) == 3
    assert "masks wrong" in (tmp_path / "out/README.md").read_text()
    jumped.exclude([7], why="spoilt")
    with pytest.raises(BadInput, match="Photo 7 is excluded"):
        jumped.trust([7])
