"""The published methods against their formulas, and the scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from rig.base.errors import BadInput
from rig.vision.plants.bayes import fit, posterior
from rig.vision.plants.bayes_file import read_model
from rig.vision.plants.masks import plant_mask
from rig.vision.plants.scoring import MaskScore, score_mask
from rig.vision.plants.segmenter import Segmenter
from rig.vision.plants.types import PAPER_BAYES, Method

COLOURS = np.random.default_rng(0).integers(0, 256, (400, 300, 3), np.uint8)


def test_the_posterior_is_bayes_rule_on_the_printed_parameters():
    covariance = [(0.0071, 0.0055, 0.0036), (0.0055, 0.0053, 0.0039), (0.0036, 0.0039, 0.0043)]
    plant = multivariate_normal((0.2600, 0.3306, 0.0817), covariance).logpdf(COLOURS / 255)
    soil = multivariate_normal((0.3695, 0.2940, 0.2173), covariance).logpdf(COLOURS / 255)
    plant, soil = plant + np.log(0.325), soil + np.log(0.675)
    expected = np.exp(plant - np.logaddexp(plant, soil))
    np.testing.assert_allclose(posterior(COLOURS, PAPER_BAYES), expected, rtol=1e-9)
    assert np.array_equal(plant_mask(COLOURS, Segmenter(Method.BAYES)), expected > 0.5)


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(6, 30))
def test_fitting_is_the_closed_form(seed, plants, others):
    pixels = np.random.default_rng(seed).integers(0, 256, (plants + others, 3))
    model = fit(pixels, np.arange(len(pixels)) < plants)
    a, b = pixels[:plants] / 255, pixels[plants:] / 255
    pooled = (plants * np.cov(a.T, bias=True) + others * np.cov(b.T, bias=True)) / len(pixels)
    assert model.plant_prior == pytest.approx(plants / len(pixels))
    np.testing.assert_allclose([model.plant_mean, model.background_mean], [a.mean(0), b.mean(0)])
    np.testing.assert_allclose(model.covariance, pooled, atol=1e-12)


@pytest.mark.parametrize(
    ("pixels", "labels", "cause"),
    [
        (COLOURS[0, :9], [True] * 9, "labelled background"),
        (COLOURS[0, :9], [False] * 9, "labelled plant"),
        ([], [], "labelled plant"),
        (COLOURS[0, :4], [True, False] * 2, "singular"),
        ([(level,) * 3 for level in range(40)], [True, False] * 20, "singular"),
        ([(0, 300, 0), (0, 0, 0)], [True, False], "0 to 255"),
    ],
)
def test_fitting_says_why_it_cannot(pixels, labels, cause):
    with pytest.raises(BadInput, match=cause):
        fit(pixels, labels)


def test_a_model_is_read_from_json_or_from_labelled_pixels(tmp_path):
    file = tmp_path / "model"
    file.write_text(PAPER_BAYES.model_dump_json())
    assert read_model(file) == PAPER_BAYES
    pixels, labels = COLOURS[0, :12], [1, 0] * 6
    rows = (f"{r};{g};{b};{label}" for (r, g, b), label in zip(pixels, labels, strict=True))
    file.write_text("\n".join(["R;G;B;Plant", *rows]))
    assert read_model(file) == fit(pixels, labels)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "no Bayes model"),
        (PAPER_BAYES.model_dump_json().replace("0.0071", "0.0001"), "positive definite"),
        ("r,g,b,plant\n1,nan,3,1", "row 2: red, green and blue"),
        ("r,g,b,plant\n1,2,3,maybe", "row 2: write 1 or 0"),
    ],
)
def test_a_bad_model_file_is_explained(tmp_path, text, cause):
    (tmp_path / "model").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_model(tmp_path / "model")


def test_excess_green_less_excess_red_is_the_formula():
    r, g, b = np.moveaxis(COLOURS / COLOURS.sum(axis=2, keepdims=True), 2, 0)
    assert np.array_equal(
        plant_mask(COLOURS, Segmenter(Method.EXGR)), 2 * g - r - b - (1.4 * r - g) > 1e-9
    )


def test_excess_green_goes_by_hue_and_not_by_brightness():
    leaves, others = [(15, 25, 8), (150, 250, 80)], [(200, 160, 120), (0, 0, 0), (255, 255, 255)]
    mask = plant_mask(np.array([leaves + others], np.uint8), Segmenter(Method.EXG))
    assert mask.tolist() == [[True, True, False, False, False]]


def test_scores():
    found, true = np.array([[1, 1, 1, 0, 0]], bool), np.array([[0, 1, 1, 1, 0]], bool)
    assert score_mask(found, true) == MaskScore(iou=0.5, f1=2 / 3)
    assert score_mask(found & False, true) == MaskScore(0, 0)
    assert score_mask(found & False, true & False) == MaskScore(1, 1)
