"""`rig segment`, as a user runs it."""

import json

import numpy as np
import pytest
from PIL import Image

from rig.base.errors import BadInput
from rig.vision.plants.batch import plan_jobs
from rig.vision.plants.bayes import posterior
from rig.vision.plants.types import PAPER_BAYES
from tests.kit import rig, rig_json

LEAF = np.zeros((120, 160), bool)
LEAF[20:80, 30:100] = True
PHOTO = np.where(LEAF[..., None], (62, 86, 34), (101, 78, 56)).astype(np.uint8)


def save(path, pixels=PHOTO):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def test_masks_are_written_and_scored_and_bad_files_are_named(tmp_path):
    for name in ("b.png", "c.tif"):
        save(tmp_path / "in" / name)
    (tmp_path / "in/a.jpg").write_text("no photo")
    save(tmp_path / "true/b_mask.png", LEAF)
    save(tmp_path / "true/c.png", LEAF[:50])
    options = ("--out", "out", "--against", "true", "--method", "exgr", "--json")
    done = rig("segment", "in", *options, cwd=tmp_path, code=1)
    junk, good, wrong_size = json.loads(done.stdout)
    assert "Skipped in/a.jpg" in done.stderr and junk["plants"] == []
    assert "160 × 50" in wrong_size["error"]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["b.png"]
    mask = np.array(Image.open(tmp_path / "out/b.png")) > 0
    assert [(p["area_px"], p["bbox"]) for p in good["plants"]] == [(mask.sum(), [30, 20, 70, 60])]
    assert good["iou"] == (mask & LEAF).sum() / (mask | LEAF).sum() > 0.99


def test_a_fitted_model_and_its_posterior(tmp_path):
    swapped = {"plant_mean": PAPER_BAYES.background_mean, "background_mean": PAPER_BAYES.plant_mean}
    model = PAPER_BAYES.model_copy(update=swapped)
    (tmp_path / "model.json").write_text(model.model_dump_json())
    save(tmp_path / "a.png")
    options = ("--out", "out", "--bayes", "model.json", "--posterior")
    (result,) = rig_json("segment", "a.png", *options, cwd=tmp_path)
    assert np.array_equal(np.array(Image.open(tmp_path / result["mask"])) > 0, ~LEAF)
    levels = np.array(Image.open(tmp_path / result["posterior"]))
    assert np.array_equal(levels, np.rint(255 * posterior(PHOTO, model)))


def test_two_photos_with_one_stem_are_refused_before_any_work(tmp_path):
    for name in ("in/0.png", "in/a.png", "in/A.jpg"):
        save(tmp_path / name)
    assert "both be written" in rig("segment", "in", "--out", "out", cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "out").exists()


def test_no_input_is_overwritten_under_any_name(tmp_path):
    photo, mask = save(tmp_path / "in/a.png"), save(tmp_path / "true/a.png", LEAF)
    (tmp_path / "link").symlink_to("in")
    for out in ("in", "link", "true"):
        with pytest.raises(BadInput, match="overwritten"):
            plan_jobs([photo], tmp_path / out, posterior=False, true_masks=[mask])


def test_masks_beside_their_photos_are_not_segmented(tmp_path):
    files = [save(tmp_path / "a.jpg"), save(tmp_path / "a-plants.png", LEAF)]
    (job,) = plan_jobs(files, tmp_path / "out", posterior=False, true_masks=files)
    assert [job.photo, job.true_mask] == files


def test_masks_in_a_folder_below_the_photos_need_no_ending(tmp_path):
    photo, mask = save(tmp_path / "a.jpg"), save(tmp_path / "true/a.png", LEAF)
    (job,) = plan_jobs([photo, mask], tmp_path / "out", posterior=False, true_masks=[mask])
    assert (job.photo, job.true_mask) == (photo, mask)
