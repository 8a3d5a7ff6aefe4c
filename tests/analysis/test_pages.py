import io
import shutil
from base64 import b64decode
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from rig.analysis.closeups import outlined_photo, plant_days
from rig.analysis.dismissing import dismiss_plant
from rig.analysis.measurements import measure_study, measured_so_far
from rig.analysis.overview import Overviews
from rig.analysis.pixel_labels import (
    draw_pixels,
    forget_pixels,
    label_pixels,
    posterior_png,
    study_bayes,
)
from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.study.corrections.boxes import mark_boxes, set_species
from rig.study.corrections.history import Author
from rig.study.corrections.photos import exclude_photos, file_photos, redate_photos
from rig.study.corrections.undo import undo
from rig.study.db.models import Dismissal
from rig.study.folder import StudyFolder
from rig.study.settings_changes import change_settings
from rig.vision.plants.types import PAPER_BAYES
from tests.analysis.series import Moment, take_in
from tests.kit import SMALL

ME = Author("me")


def test_outlines_and_crops_enclose_their_plants(grown):
    photo = outlined_photo(grown, measured_so_far(grown, [33]).boxes[-1].capture)
    for plant in photo.plants:
        points = np.array([point for part in plant.outlines for point in part])
        assert cv2.boundingRect(points) == pytest.approx(plant.measurement.bbox, abs=1)
    days = plant_days(grown, 33, 1)
    assert len(days) == 3 and len({day.crop[2:] for day in days}) == 1
    for day in days:
        (left, top, side, _), (x, y, width, height) = day.crop, day.measurement.bbox
        assert left <= x <= x + width <= left + side and top <= y <= y + height <= top + side


def test_curves_and_counts(grown):
    mark_boxes(grown, ME, [33], Step.EMERGED, date(2026, 1, 31))
    overview = Overviews(grown).read()
    curve = overview.species_curves["Charlock"]
    assert [point.age_days for point in curve] == [2, 4, 7]
    assert curve[0].area_per_plant_mm2 < curve[1].area_per_plant_mm2 < curve[2].area_per_plant_mm2
    up = len(truth(Scene(Tray(33, "Charlock", 7)), SMALL).stems)
    (charlock,) = [count for count in overview.counts if count.species == "Charlock"]
    assert (charlock.plants, charlock.wanted) == (up, 80)
    assert charlock.by_box == {33: up, 34: None, 35: None, 36: None}


def test_a_species_curve_follows_a_box_that_changes_species(grown):
    (overviews := Overviews(grown)).read()
    set_species(grown, ME, [25], "Charlock")
    curves = overviews.read().species_curves
    assert curves == Overviews(grown).read().species_curves and list(curves) == ["Charlock"]


def test_emerged_and_covered_are_suggested_until_marked(study, tmp_path):
    def suggested():
        return [(s.box, s.step, s.day.day) for s in Overviews(study).read().suggestions]

    ages = {0: None, 2: 1, 24: 23}
    moments = [Moment(d, Scene(Tray(17, "Common Chickweed", age), d)) for d, age in ages.items()]
    take_in(study, moments, tmp_path)
    mark_boxes(study, ME, [17], Step.STARTED, date(2026, 2, 12), replace=True)  # so it still runs
    assert suggested() == [] and len(Overviews(study).read().pending) == 3
    found = measure_study(study)
    assert not any(plant.sure for plant in found.plants if plant.day.day == 26)
    assert suggested() == [(17, "emerged", 4), (17, "covered", 26)]
    for each in Overviews(study).read().suggestions:
        mark_boxes(study, ME, [each.box], each.step, each.day)
    assert suggested() == []


def test_labelled_pixels_give_the_studys_classifier(study, tmp_path):
    scene = Scene(Tray(33, "Charlock", 20))
    (photo,) = take_in(study, [Moment(0, scene)], tmp_path)
    green = truth(scene, SMALL).plant_ids > 0
    drawn = draw_pixels(study, photo, 300, seed=1)
    patch = np.array(Image.open(io.BytesIO(b64decode(drawn[0].patch))))
    assert tuple(patch[32, 32]) == drawn[0].rgb
    label_pixels(study, ME, photo, {(p.x, p.y): bool(green[p.y, p.x]) for p in drawn})
    plants = [p.rgb for p in drawn if green[p.y, p.x]]
    assert study_bayes(study).plant_mean == pytest.approx(np.mean(plants, axis=0) / 255)
    likely = np.array(Image.open(io.BytesIO(posterior_png(study, photo, 4096)))) > 127
    assert (likely & green).sum() / (likely | green).sum() > 0.8

    change_settings(study, {"analysis": {"method": "bayes"}})
    assert [day.method for day in measure_study(study).boxes] == ["bayes"]
    forget_pixels(study, ME)
    assert study_bayes(study) == PAPER_BAYES and measured_so_far(study).pending == [photo]
    with pytest.raises(BadInput, match="outside"):
        label_pixels(study, ME, photo, {(-1, 5): True})


@settings(max_examples=20)
@given(steps=st.lists(st.sampled_from(range(7)), min_size=3, max_size=6))
def test_an_overview_that_is_kept_up_equals_one_made_afresh(_grown, steps):
    with (
        TemporaryDirectory() as folder,
        StudyFolder(shutil.copytree(_grown, Path(folder, "s"))) as study,
    ):
        kept, photo = Overviews(study), measured_so_far(study, [33]).boxes[-1].capture
        changes = [
            lambda: exclude_photos(study, Author("me", "why"), [photo]),
            lambda: set_species(study, ME, [33], "Oat"),
            lambda: mark_boxes(study, ME, [33], Step.EMERGED, date(2026, 1, 30)),
            lambda: file_photos(study, ME, [photo], 50),
            lambda: dismiss_plant(study, ME, photo, 2, Dismissal.STRAY_WEED),
            lambda: redate_photos(study, ME, [photo], datetime(2026, 2, 20, 9, tzinfo=UTC)),
            lambda: undo(study, ME),
        ]
        for step in steps:
            kept.read()
            with suppress(BadInput):
                changes[step]()
            fresh = Overviews(study)
            assert (kept.read(), kept.revisions()) == (fresh.read(), fresh.revisions())
