import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

from rig.base.errors import BadInput
from rig.species.choices import Folds
from rig.species.predictions import read_predictions, read_predictions_for
from rig.species.scoring import Prediction, bootstrap_interval, score
from tests.kit import rig

NAMES = st.sampled_from("ABCDEF")
PLAIN = "fold,true,predicted\n1,Maize,Maize\n1,Fat Hen,Maize\n2,Fat Hen,Fat Hen\n2,Maize,Maize\n"
PLANTS = """file,species,box,plant,fold,plant_fold,box_fold
Shepherd’s Purse/1.png,Shepherd's Purse,21,21-1,0,3,0
Shepherd’s Purse/2.png,Shepherd's Purse,22,22-1,1,3,1
'=Odd/1.png,'=Odd,1,1-1,0,7,1
'=Odd/2.png,'=Odd,2,2-1,1,7,0
"""


def written(folder, text, name="predictions.csv"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@given(st.lists(st.builds(Prediction, st.sampled_from("0123"), NAMES, NAMES), max_size=80))
def test_scores_equal_scikit_learns(rows):
    rows = [*rows, Prediction("0", "A", "A")]
    result = score(rows)
    folds, true, predicted = map(np.array, zip(*rows, strict=True))
    expected = [
        metrics.f1_score(
            true[folds == f], predicted[folds == f], average="weighted", zero_division=0
        )
        for f in sorted(set(folds))
    ]
    assert result.folds == pytest.approx(expected, abs=1e-12, rel=0)
    assert result.f1 == pytest.approx(np.mean(expected), abs=1e-12, rel=0)
    by_class = metrics.precision_recall_fscore_support(
        true, predicted, average=None, zero_division=0
    )
    ours = [(c.precision, c.recall, c.f1, c.support) for c in result.classes]
    assert np.abs(np.transpose(by_class) - ours).max() <= 1e-12
    if len(ours) > 1:
        assert result.confusion == metrics.confusion_matrix(true, predicted).tolist()


def test_the_interval_is_seeded_and_as_wide_as_theory_says():
    folds = np.linspace(0.7, 0.9, 10).tolist()
    low, high = bootstrap_interval(folds, 0)
    assert (low, high) == bootstrap_interval(folds, 0) != bootstrap_interval(folds, 1)
    assert (high - low) / 2 == pytest.approx(1.96 * np.std(folds) / 10**0.5, rel=0.12)
    assert (high + low) / 2 == pytest.approx(0.8, abs=0.005)


def test_the_three_spellings_are_one_species():
    spellings = ["Shepherd’s Purse", "Shepherd's Purse", "Shepherds Purse"]
    result = score([Prediction("0", a, b) for a in spellings for b in spellings])
    assert (result.f1, [c.support for c in result.classes]) == (1, [9])


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace(",", ";").replace("\n", "\r\n"),
        "\ufeffMy model\n\n" + PLAIN.replace("fold,true,predicted", "Fold, y_true, y_pred"),
        PLAIN.replace("1,Fat", "1.0,Fat").replace("2,Maize", "02,Maize"),
        PLAIN.replace("2,Maize", "２,Ｍaize"),
        PLAIN.replace("Fat Hen,Fat Hen", "Fat Hen, fat_hen "),
    ],
)
def test_ordinary_variants_score_the_same(tmp_path, text):
    result = score(read_predictions(written(tmp_path, text)))
    assert result.folds == pytest.approx([1 / 3, 1])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PLAIN + "2,Maize,\n", 'row 6: "predicted" is empty'),
        (PLAIN + "NA,Maize,Maize\n", 'row 6: "fold" is "NA"'),
        (PLAIN + "about 2,Maize,Maize\n", 'row 6: the fold is "about 2"'),
        (PLAIN + "2,Maize,#REF!\n", 'row 6: "predicted" is "#REF!"'),
        ("fold,true,predicted\n0,Maize,1\n0,Fat Hen,0\n", "same way in both"),
        ("file,species\nMaize/1.png,Maize\n", "give --release"),
    ],
)
def test_unusable_predictions_are_refused(tmp_path, text, said):
    with pytest.raises(BadInput, match=said):
        score(read_predictions(written(tmp_path, text)))


def test_a_misspelt_prediction_and_a_small_class_are_named(tmp_path):
    result = score(read_predictions(written(tmp_path, PLAIN + "2,Charlock,Charlok\n")))
    assert "Charlok" in result.warnings[0]
    assert "Charlock (1)" in result.warnings[1]


def test_a_release_gives_labels_and_folds_whatever_the_path(tmp_path):
    written(tmp_path, PLANTS, "tables/plants.csv")
    file = written(
        tmp_path,
        "file,species\nC:\\data\\Nonsegmented\\Shepherds Purse\\1.png,Shepherds Purse\n"
        "Segmented/Shepherd's Purse/2.png,=Odd\n=Odd/2.png,=Odd\n/x/=Odd/1.png,=Odd\n",
    )
    by_box = score(read_predictions_for(file, tmp_path, Folds.BOX))
    by_plant = score(read_predictions_for(file, tmp_path, Folds.PLANT))
    assert by_box.folds == pytest.approx([1, 1 / 3])
    assert (by_plant.fold_names, by_plant.folds) == (["3", "7"], pytest.approx([2 / 3, 1]))
    assert [c.species for c in by_box.classes] == ["=Odd", "Shepherd's Purse"]


def test_missing_repeated_and_unknown_rows_are_named_together(tmp_path):
    written(tmp_path, PLANTS, "tables/plants.csv")
    file = written(tmp_path, "file,species\n=Odd/1.png,A\n=Odd/2.png,A\n=Odd/1.png,B\n9.png,A\n")
    said = rig("score", file, "--release", tmp_path, code=2).stderr
    assert "2 files missing: Shepherd’s Purse/1.png, Shepherd’s Purse/2.png" in said
    assert "1 file repeated: =Odd/1.png (row 2, 4)" in said
    assert "1 file unknown: 9.png (row 5)" in said


def test_the_command_prints_json_and_draws_the_matrix(tmp_path):
    file, picture = written(tmp_path, PLAIN), tmp_path / "matrix.png"
    result = json.loads(rig("score", file, "--confusion", picture, "--json", cwd=tmp_path).stdout)
    assert (result["f1"], result["ci_low"], result["ci_high"]) == pytest.approx((2 / 3, 1 / 3, 1))
    assert result["confusion"] == [[1, 1], [0, 2]]
    with Image.open(picture) as image:
        assert (23, 78, 140) in {colour for _, colour in image.getcolors(10**5)}
