"""The default method, on simulated frames. A benchmark judges it on real ones."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from rig.protocol.settings import Settings
from rig.simulator.frame import truth
from rig.simulator.scene import Scene, Tray
from rig.vision.balance import gains_without_rim, with_gains
from rig.vision.files.pixels import decode_rgb
from rig.vision.plants import network
from rig.vision.plants.finding import find_plants
from rig.vision.plants.masks import plant_mask
from rig.vision.plants.scoring import score_mask
from tests.vision.mishaps import MISHAPS, bronze_leaves
from tests.vision.pictures import SMALL, frame
from tests.vision.plant_truth import compare

CHARLOCK = Scene(Tray(5, "Charlock", 7))


@pytest.fixture(scope="module")
def box():
    return decode_rgb(frame(CHARLOCK)), truth(CHARLOCK, SMALL)


@pytest.fixture(scope="module")
def seedling(box):
    rgb, true = box
    x, y, width, height = cv2.boundingRect((true.plant_ids == 3).view(np.uint8))
    window = np.s_[y - 10 : y + height + 10, x - 10 : x + width + 10]
    return rgb[window].copy(), true.plant_ids[window] > 0


def test_the_weights_are_small():
    assert network.WEIGHTS.stat().st_size < 5e6


@pytest.mark.parametrize("mishap", [each for each in MISHAPS if each is not bronze_leaves])
def test_a_mishap_changes_neither_area_nor_count(box, mishap):
    rgb, true = box
    random = np.random.default_rng(1)
    found = find_plants(mishap(rgb, true.plant_ids, true.soil, true.px_per_mm, random), SMALL)
    assert found.mask.sum() == pytest.approx(np.count_nonzero(true.plant_ids), rel=0.1)
    assert len(found.plants) == pytest.approx(len(find_plants(rgb.copy(), SMALL).plants), abs=2)


def test_some_leaves_as_brown_as_the_stones_are_found_by_their_shape(box):
    rgb, true = box
    changed = bronze_leaves(rgb, true.plant_ids, true.soil, 0, np.random.default_rng(1))
    bronze = (changed != rgb).any(axis=2) & (true.plant_ids > 0)
    assert find_plants(changed, SMALL).mask[bronze].mean() > 0.3


@pytest.mark.parametrize("stops", [-0.7, 0, 0.7])
def test_a_box_with_no_plants_has_none(stops):
    bare = Scene(Tray(7, age_days=None), exposure_stops=stops)
    found = find_plants(decode_rgb(frame(bare)), SMALL)
    assert (found.plants, found.green_cover) == ((), 0)


@pytest.mark.parametrize(
    ("species", "age", "error"), [("Cleavers", 4, 0.03), ("Black-grass", 9, 0.07)]
)
def test_areas_in_a_full_size_frame(species, age, error):
    scene, settings = Scene(Tray(3, species, age)), Settings()
    found, true = find_plants(decode_rgb(frame(scene, settings)), settings), truth(scene, settings)
    errors = np.abs(compare(found, true).area_errors)
    assert len(errors) > 10 and np.mean(errors < error) >= 0.9
    assert np.mean(found.mask != (true.plant_ids > 0)) < 0.001


@pytest.mark.parametrize("side", [40, 200, 900])
def test_from_thumbnail_to_close_up(seedling, side):
    rgb, true = (cv2.resize(each.view(np.uint8), (side, side)) for each in seedling)
    assert score_mask(plant_mask(rgb), true > 0).iou > 0.85


@pytest.mark.parametrize("turns", range(4))
def test_a_leaf_is_followed_far_beyond_the_soil(turns):
    scene = Scene(Tray(1, "Maize", 14))
    rgb = np.rot90(decode_rgb(frame(scene)), turns).copy()
    true = np.rot90(truth(scene, SMALL).plant_ids > 0, turns).copy()
    _, parts, stats, _ = cv2.connectedComponentsWithStats(true.view(np.uint8))
    largest = parts == stats[1:, cv2.CC_STAT_AREA].argmax() + 1
    y, x = np.argwhere(largest)[largest.sum() // 2]
    soil = [(x - 60, y - 60), (x + 60, y - 60), (x + 60, y + 60), (x - 60, y + 60)]
    assert largest.sum() > 5000
    assert plant_mask(rgb, px_per_mm=3.5, soil=soil)[largest].mean() > 0.95


def test_tiles_and_skipped_ground_leave_no_trace(box, monkeypatch):
    rgb = box[0][250:900, 400:1300].copy()
    quick = network.apply_rules(network.colour_rules(rgb, 1), rgb)
    monkeypatch.setattr(network, "_TILE_PX", 2000)
    monkeypatch.setattr(network, "_SURELY_GROUND", -np.inf)
    assert score_mask(quick, network.apply_rules(network.colour_rules(rgb, 1), rgb)).iou > 0.995


def test_threads_do_not_disturb_each_other(seedling):
    pictures = [np.rot90(seedling[0], turns).copy() for turns in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(plant_mask, pictures))
    assert all(map(np.array_equal, together, map(plant_mask, pictures), strict=True))


@pytest.mark.parametrize("cast", [(1, 1.12, 1), (0.9, 1, 1.15), (1.06, 0.92, 1.06)])
def test_without_a_rim_anything_white_shows_a_cast(seedling, cast):
    picture = np.pad(seedling[0], [(0, 9), (0, 0), (0, 0)], constant_values=170)
    picture = with_gains(picture, cast)
    before = np.ptp(picture[-1, -1])
    assert np.ptp(with_gains(picture, gains_without_rim(picture))[-1, -1]) < 0.45 * before


def test_warm_stones_and_a_leaf_are_no_cast(seedling):
    assert gains_without_rim(seedling[0]) == (1, 1, 1)
    assert gains_without_rim(np.full((50, 50, 3), (120, 180, 70), np.uint8)) == (1, 1, 1)
