"""No crop shows its box's label, and painting it out costs no pixel of a plant."""

import cv2
import numpy as np
import pytest
from PIL import Image

from rig.api import Study
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.vision.plants.blanking import PAINT, blanked
from tests.analysis.series import Moment, take_in
from tests.kit import SMALL, TravellingClock, make_study
from tests.release.datasheet_claims import check_datasheet
from tests.release.reading import CITED, rows

SCENE = Scene(Tray(1, "Maize", 11, "coded"), 3, 17, leaves_over_rim=8, tint=(0.95, 1.05, 0.9))


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("print")
    with make_study(folder / "study", TravellingClock()) as opened:
        tray = Tray(1, "Maize", 11, "coded", opened.identity.code)
        take_in(opened, [Moment(0, Scene(**vars(SCENE) | {"tray": tray}))], folder / "card")
        study = Study(opened)
        study.export(folder / "kept", version="1", keep_print=True, keep_touching=True, **CITED)
        study.export(folder / "painted", version="2", keep_touching=True, field_px_per_mm=2)
    return folder


def picture(release, part, row):
    with Image.open(release / part / row["file"]) as image:
        return np.asarray(image)


def test_all_beyond_the_soil_is_grey_but_for_the_plants(releases):
    real = truth(SCENE, SMALL)
    soil = cv2.fillConvexPoly(np.zeros_like(real.plant_ids, "u1"), np.int32(real.soil), 1) > 0
    leaves = (real.plant_ids > 0).astype("u1")
    inside, around = cv2.erode(leaves, np.ones((3, 3))) > 0, cv2.dilate(leaves, np.ones((7, 7))) > 0
    over_the_rim = 0
    for row in rows(releases / "painted", "plants"):
        x, y, side = (int(row[name]) for name in ("x_px", "y_px", "side_px"))
        square = np.s_[y : y + side, x : x + side]
        crop, before = (picture(releases / r, "Nonsegmented", row) for r in ("painted", "kept"))
        changed = (crop != before).any(axis=2)
        assert not changed[picture(releases / "painted", "Segmented", row).any(axis=2)].any()
        assert not changed[inside[square]].any()
        assert (crop[~(soil | around)[square]] == PAINT).all()
        assert changed.any() <= (row["painted"] == "true") and row["shows_label"] == "false"
        over_the_rim += (inside & ~soil)[square].sum()
    assert over_the_rim > 1000


def test_each_row_and_the_datasheet_say_what_was_done(releases):
    kept, painted = (rows(releases / name, "plants") for name in ("kept", "painted"))
    assert [row["shows_label"] for row in kept] == [row["painted"] for row in painted]
    assert {row["painted"] for row in kept} == {"false"}
    changes = [row["change"] for row in rows(releases / "painted", "changes")]
    assert changes == ["paint changed"] * sum(row["painted"] == "true" for row in painted)
    for name in ("kept", "painted"):
        check_datasheet(releases / name)


def test_plants_that_cannot_be_told_apart_are_counted_by_species_and_age(tmp_path):
    with make_study(tmp_path / "study", TravellingClock()) as opened:
        days = [Moment(day, Scene(Tray(17, "Common Chickweed", day))) for day in (8, 15)]
        take_in(opened, days, tmp_path / "card")
        Study(opened).export(tmp_path / "out", parts="segmented")
    assert {row["reason"] for row in rows(tmp_path / "out", "uncropped")} == {"grown_together"}
    check_datasheet(tmp_path / "out")


def test_where_no_soil_was_found_only_the_plants_are_left():
    crop = np.array([[[240, 240, 235], [20, 20, 25], [110, 80, 60], [70, 100, 35]]], np.uint8)
    assert blanked(crop, (0, 0), (), [], (1, 1, 1)).tolist() == [
        [*[[PAINT] * 3] * 3, [70, 100, 35]]
    ]
