"""A release, loaded by the libraries that its users have."""

import io
import shutil
import subprocess
from datetime import datetime

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from rig.analysis.dismissing import dismiss_plant
from rig.api import Study
from rig.release.export import export_study
from rig.study.corrections.boxes import exchange_species, set_species
from rig.study.corrections.history import Author
from rig.study.db.models import Dismissal
from rig.study.folder import StudyFolder
from tests.kit import TravellingClock, frame, rig_json
from tests.release.reading import cited, rows

# Their own deprecations, and the files that `datasets` leaves open, are not ours to mend.
pytestmark = [
    pytest.mark.consumers,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning"),
]


TITLE = 'Spring: "weeds" # --- [1]'


@pytest.fixture(scope="module")
def release(grown_folder, tmp_path_factory):
    """One of its photos comes from a camera that thought itself held upright."""
    folder, clock = tmp_path_factory.mktemp("consumed"), TravellingClock()
    clock.wait(days=10)
    with StudyFolder(shutil.copytree(grown_folder, folder / "study"), clock) as grown:
        with Image.open(io.BytesIO(frame(9, at=datetime(2026, 3, 6, 10)))) as photo:
            (exif := photo.getexif())[ExifTags.Base.Orientation] = 6
            photo.save(folder / "turned.jpg", exif=exif, quality=95)
        Study(grown).import_photos([folder / "turned.jpg"])
        Study(grown).plan(
            b"box,species,Spray\n21,Shepherd's Purse,yes\n33,Charlock,no\n", merge=True, anyway=True
        )
        set_species(grown, Author("me"), [22], '=A "field test", no. 1')
        export_study(grown, folder / "first", cited(), version="1.0")
        exchange_species(grown, Author("me", "swapped"), 21, 37)
        dismiss_plant(grown, Author("me"), 3, 1, Dismissal.STRAY_WEED)
        options = cited(title=TITLE, field_px_per_mm=2, private=True, doi="10.5281/example.1")
        export_study(grown, folder / "release", options, version="1.1")
    return folder / "release"


def test_datasets(release, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset

    loaded = load_dataset("imagefolder", data_dir=str(release), cache_dir=str(tmp_path / "cache"))
    assert list(loaded) == ["train"]
    assert list(loaded["train"]["crop"]) == [row["crop"] for row in rows(release, "plants")]
    first = loaded["train"][0]
    assert first["image"].size == first["segmented"].size == (first["side_px"],) * 2


def test_hugging_face_reads_the_licence_and_the_tasks(release, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import load_dataset
    from huggingface_hub import DatasetCard

    card = DatasetCard.load(release / "README.md").data
    assert (card.pretty_name, card.license) == (TITLE, "cc-by-4.0")
    assert card.task_categories == ["image-classification", "image-segmentation"]
    as_a_repository = load_dataset(str(release), cache_dir=str(tmp_path / "cache"))
    assert len(as_a_repository["train"]) == len(rows(release, "plants"))


def test_mlcroissant_loads_each_table_and_joins_each_picture_to_its_species(release):
    from mlcroissant import Dataset

    dataset = Dataset(release / "croissant.json")
    assert not dataset.metadata.ctx.issues.errors | dataset.metadata.ctx.issues.warnings
    for table in (path.stem for path in release.glob("tables/*.csv")):
        assert len(list(dataset.records(table))) == len(rows(release, table))
    for part in ("fullimages", "nonsegmented", "segmented", "fieldcamera"):
        table = rows(release, "images" if part == "fullimages" else "plants")
        records = list(dataset.records(part))
        found = {r[f"{part}/file"].decode(): r[f"{part}/species"].decode() for r in records}
        assert found == {row["file"]: row["species"] for row in table}
        assert records[0][f"{part}/image"].mode == "RGB"


def test_masks_fit_the_trays_as_pillow_and_opencv_read_them(release):
    from pycocotools.coco import COCO

    coco = COCO(release / "annotations/coco.json")
    assert any(image["file_name"].startswith("Fullimages/9/") for image in coco.imgs.values())
    for number, image in coco.imgs.items():
        mask = np.any([coco.annToMask(each) for each in coco.imgToAnns[number]], axis=0)
        with Image.open(release / image["file_name"]) as photo:
            readings = [np.asarray(photo), np.asarray(ImageOps.exif_transpose(photo))]
        for rgb in (*readings, cv2.imread(release / image["file_name"])[..., ::-1]):
            assert np.mean(rgb[mask][:, 1] > rgb[mask][:, 0]) > 0.9


def test_frictionless_and_sha256sum(release):
    from frictionless import validate

    report = validate(str(release / "datapackage.json"))
    assert report.valid, report.flatten(["type", "message"])
    assert len(report.tasks) == len(list(release.glob("tables/*.csv"))) >= 10
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=release, check=True)


def test_pycocotools_masks_are_the_segmented_crops(release):
    from pycocotools.coco import COCO

    coco = COCO(release / "annotations/coco.json")
    assert all((release / image["file_name"]).is_file() for image in coco.imgs.values())
    by_crop = {annotation["crop"]: annotation for annotation in coco.anns.values()}
    for row in rows(release, "plants")[::7]:
        x, y, side = (int(row[name]) for name in ("x_px", "y_px", "side_px"))
        mask = coco.annToMask(by_crop[row["crop"]])
        with Image.open(release / "Segmented" / row["file"]) as crop:
            assert np.array_equal(mask[y : y + side, x : x + side], np.asarray(crop).any(axis=2))
        assert mask.sum() == int(row["area_px"])


def test_its_own_metadata_scores_perfectly(release):
    scores = rig_json("score", release / "tables/plants.csv", "--release", release)
    assert scores["folds"] == [1] * 10
