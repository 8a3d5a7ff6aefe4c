import io
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pytest
from PIL import Image

from rig.base.errors import BadInput
from rig.base.progress import no_progress
from rig.cli.main import run
from rig.species.benchmark import held_out, plan_folds
from rig.species.cache import FeatureCache
from rig.species.choices import Classifier, Folds
from rig.species.collection import read_collection
from rig.species.identification import describe_files
from rig.species.model_file import load_model
from tests.species.drawn import NAMES, features, save, seedling, species_folders


def rig(*arguments, code=0):
    """In this process, which has the slow imports already."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        assert run([*map(str, arguments), "--json"]) == code, err.getvalue()
    return json.loads(out.getvalue())


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    species_folders(root / "Nonsegmented", 6)
    rows = [f"{s}/{n}.png,{s},{n % 3},0,{n % 2}" for s in NAMES for n in range(1, 7)]
    (root / "tables").mkdir()
    table = "\n".join(["file,species,fold,plant_fold,box_fold", *rows])
    (root / "tables/plants.csv").write_text(table, encoding="utf-8")
    return root


@pytest.fixture(scope="module")
def model(release, shared_cache):
    path = release.with_name("drawn.model")
    trained = rig("train", release, "--out", path, "--cache", shared_cache / "named")
    assert (trained["method"], trained["species"], trained["images"]) == ("linear", NAMES, 18)
    assert len(list((shared_cache / "named").iterdir())) == 18
    return path


@pytest.mark.parametrize("fusion", [None, "min-rank", "class-aware", "mixed"])
def test_new_plants_are_identified_with_evidence(model, tmp_path, fusion):
    files = [save(tmp_path / f"{n}.png", seedling(name, 99)[0]) for n, name in enumerate(NAMES)]
    answers = rig("identify", tmp_path, "--model", model, *["--fusion", fusion] * bool(fusion))
    assert [answer["path"] for answer in answers] == list(map(str, files))
    assert [answer["ranking"][0]["species"] for answer in answers] == NAMES
    assert [answer["nearest"][0]["file"].split("/")[0] for answer in answers] == NAMES


def test_an_observation_gets_one_answer_from_all_its_pictures(model, tmp_path):
    for number, name in enumerate(["Charlock", "Cleavers", "Cleavers"]):
        save(tmp_path / f"{number}.png", seedling(name, 90 + number)[0])
    (answer,) = rig("identify", tmp_path, "--model", model, "--observation")
    assert [candidate["species"] for candidate in answer["ranking"]][:2] == ["Cleavers", "Charlock"]
    assert len(answer["paths"]) == 3


def test_odd_pictures_work_or_say_why_not(model, tmp_path):
    rgb, mask = seedling("Charlock", 50)
    save(tmp_path / "a-rgba.png", np.dstack([rgb, mask * np.uint8(255)]))
    save(tmp_path / "b-oblong.jpg", np.pad(rgb, [(0, 0), (0, 30), (0, 0)], "edge"))
    save(tmp_path / "c-on-black.png", rgb * mask[..., None])
    save(tmp_path / "d-grey.png", rgb[..., 1])
    save(tmp_path / "e-tiny.png", rgb[::16, ::16])
    save(tmp_path / "f-bare.png", np.full((60, 60, 3), (105, 80, 62), np.uint8))
    (tmp_path / "g-cut.png").write_bytes((tmp_path / "a-rgba.png").read_bytes()[:900])
    answers = rig("identify", tmp_path, "--model", model, code=1)
    assert [answer["ranking"][0]["species"] for answer in answers[:3]] == ["Charlock"] * 3
    reasons = ["grey", "under 16 pixels", "No plant", "not a whole"]
    for answer, reason in zip(answers[3:], reasons, strict=True):
        assert answer["ranking"] == []
        assert reason in answer["problems"][0].split(": ", 1)[1]


def test_a_release_is_benchmarked_by_shuffled_and_by_box_folds(release, tmp_path):
    result = rig("benchmark", release / "Nonsegmented", "--confusion", tmp_path / "matrix.png")
    assert (result["f1"], result["ci_low"], result["folds"]) == (1, 1, [1, 1, 1])
    assert {kind: r["folds"] for kind, r in result["by_folds"].items()} == {
        "shuffled": [1, 1, 1],
        "box": [1, 1],
    }
    assert (tmp_path / "matrix.png").is_file()
    assert "same plant fold" in rig("benchmark", release, "--folds", "plant", code=2)["error"]


def test_box_folds_are_not_run_where_each_is_a_whole_species(release, tmp_path):
    shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    rows = [f"{s}/{n}.png,{s},{n % 2},0,{NAMES.index(s)}" for s in NAMES for n in range(1, 7)]
    table = "\n".join(["file,species,fold,plant_fold,box_fold", *rows])
    (tmp_path / "tables/plants.csv").write_text(table, encoding="utf-8")
    result = rig("benchmark", tmp_path)
    assert list(result["by_folds"]) == ["shuffled"]
    assert "same box fold" in result["warnings"][0]


def test_a_small_class_is_named_and_a_plantless_picture_counts_as_wrong(tmp_path):
    species_folders(tmp_path, 2)
    save(tmp_path / "Cleavers/bare.png", np.zeros((50, 50, 3), np.uint8))
    (tmp_path / "Cleavers/._1.png").write_bytes(b"resource fork")
    before = sorted(tmp_path.rglob("*"))
    result = rig("benchmark", tmp_path, "--method", "retrieval")
    assert result["accuracy"] == result["inverse_rank"] == pytest.approx(6 / 7)
    assert "1 picture cannot be used (Cleavers/bare.png)" in result["warnings"][0]
    assert "Too few images to be in all 7 folds: Charlock (2)" in result["warnings"][1]
    assert sorted(tmp_path.rglob("*")) == before


def test_nothing_fitted_depends_on_the_test_fold(release):
    pictures = read_collection(release)
    described = describe_files(pictures, FeatureCache(), no_progress)
    folds = plan_folds(pictures, [Folds.BOX], 0)[0][Folds.BOX]
    stranger = features("Cleavers", 77)
    changed = [stranger if fold == "0" else f for fold, f in zip(folds, described, strict=True)]
    first, second = (
        next(held_out(pictures, found, folds, Classifier.LINEAR, 0))[1].views["crop"]
        for found in (described, changed)
    )
    assert np.array_equal(first.weights, second.weights)
    for kind, words in first.encoder.vocabularies.items():
        assert np.array_equal(words.centres, second.encoder.vocabularies[kind].centres)
        assert np.array_equal(first.encoder.idf[kind], second.encoder.idf[kind])


def test_a_lifeclef_table_keeps_observations_whole_and_views_apart(tmp_path):
    rows = ["File;Species;Observation;View"]
    for name in NAMES[:2]:
        for number in range(2):
            rgb, mask = seedling(name, number)
            save(tmp_path / f"{name}{number}f.png", rgb[..., [1, 0, 2]])  # red petals
            save(tmp_path / f"{name}{number}s.png", ~mask * np.uint8(200))  # grey on paper
            rows.append(f"{name}{number}f.png;{name};{name}{number};Flower")
            rows.append(f"{name}{number}s.png;{name};{name}{number};Leaf scan")
    table, model = tmp_path / "list.csv", tmp_path / "m"
    table.write_text("\n".join(rows))
    result = rig("benchmark", table, "--fusion", "mixed")
    assert (result["images"], result["inverse_rank"], result["method"]) == (4, 1, "retrieval")
    words = rig("train", table, "--out", model)["words"]
    assert {view: list(kinds) for view, kinds in words.items()} == {
        "flower": ["colour"],
        "leafscan": ["outline"],
    }
    answers = rig("identify", table, "--model", model)
    assert [a["ranking"][0]["species"] for a in answers] == [NAMES[0]] * 2 + [NAMES[1]] * 2
    crop = save(tmp_path / "crop.png", seedling("Charlock", 1)[0])
    assert "--view" in rig("identify", crop, "--model", model, code=1)[0]["problems"][0]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("a.png,A,1,leaf\nb.png,B,1,leaf", 'observation "1" has several species'),
        ("a.png,A,1,leaf\nb.png,B,2,root", 'row 3: "root" is not a view'),
        ("a.png,A,1,leaf\n./a.png,B,2,leaf", "row 3: ./a.png is listed twice"),
        ("a.png,A,1,leaf\nc.png,B,2,leaf", ": c.png"),
        ("a.png,Fat Hen,1,leaf\nb.png,fat-hen,2,leaf", "only Fat Hen"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, rows, said):
    (tmp_path / "a.png").touch()
    (tmp_path / "b.png").touch()
    (tmp_path / "t.csv").write_text("file,species,observation,view\n" + rows)
    assert said in rig("train", tmp_path / "t.csv", "--out", tmp_path / "m", code=2)["error"]
    assert not (tmp_path / "m").exists()


def test_training_overwrites_only_a_model(release):
    picture = release / "Nonsegmented/Charlock/1.png"
    assert "not a model" in rig("train", release, "--out", picture, code=2)["error"]
    Image.open(picture).verify()


class Intruder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_model_file_is_checked_data_and_runs_no_code(model, tmp_path):
    with np.load(model) as archive:
        arrays = dict(archive)
    newer = json.dumps(json.loads(arrays["header"].tobytes()) | {"version": 99}).encode()
    changes = [
        ("labels", np.array([Intruder(tmp_path / "ran")]), "damaged"),
        ("crop.colour.indices", arrays["crop.colour.indices"] + 10**6, "damaged"),
        ("crop.colour.indptr", arrays["crop.colour.indptr"][::-1], "damaged"),
        ("crop.weights", arrays["crop.weights"] * np.nan, "damaged"),
        ("crop.outline.centres", arrays["crop.outline.centres"][:, 1:], "damaged"),
        ("header", np.frombuffer(newer, np.uint8), "another version"),
    ]
    for name, value, said in changes:
        np.savez(tmp_path / "changed.npz", **arrays | {name: value})
        with pytest.raises(BadInput, match=said):
            load_model(tmp_path / "changed.npz")
    assert not (tmp_path / "ran").exists()
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-100])
    with pytest.raises(BadInput, match="damaged"):
        load_model(tmp_path / "cut")


def test_help_and_the_station_load_nothing_of_identification():
    code = (
        "import sys, rig.cli.main, rig.station.running, rig.study.intake.decoder;"
        "print(*(m for m in sys.modules if m.startswith(('rig.species.', 'sklearn', 'scipy'))))"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert loaded.stdout.split() == ["rig.species.choices"]
