import io
import shutil
import subprocess
from collections import namedtuple
from datetime import date

import numpy as np
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

from rig.analysis.dismissing import dismiss_plant
from rig.base.errors import BadInput, RigError
from rig.release.contents.selection import Unsettled
from rig.release.export import export_study
from rig.release.options import Options
from rig.study.corrections.boxes import set_species
from rig.study.corrections.history import Author
from rig.study.corrections.photos import exclude_photos, file_photos
from rig.study.corrections.undo import undo
from rig.study.db.models import Dismissal
from rig.study.photos.captures import list_captures
from tests.kit import add_capture
from tests.release.reading import files_in, rows

TRAYS = Options.given(parts=["fullimages"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def pixels(file):
    with Image.open(file) as image:
        assert image.mode == "RGB"
        return np.asarray(image)


def test_the_layout_is_the_published_one(grown, out):
    export_study(grown, out)
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=out, check=True)
    for capture in list_captures(grown):
        name = f"Fullimages/{capture.box}/IMG_{capture.id:04d}_{capture.session:%d-%m}.jpg"
        assert (out / name).read_bytes() == (grown.root / capture.path).read_bytes()
    folders = sorted(path.name for path in (out / "Nonsegmented").iterdir())
    assert folders == ["Charlock", "Fat Hen", "Shepherd’s Purse"]
    for folder in folders:
        numbers = sorted(int(path.stem) for path in (out / "Segmented" / folder).iterdir())
        assert numbers == list(range(1, len(numbers) + 1))
    book = CalamineWorkbook.from_path(out / "Fullimages/SpeciesIndex.xlsx")
    index = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert index[17] == [17, "Common Chickweed", "Fuglegræs", "Stellaria media"]


def test_each_crop_is_the_square_of_its_tray_that_its_row_names(grown, out):
    export_study(grown, out, Options.given(boxes=[33], png=True, keep_print=True))
    crops = rows(out, "plants")
    assert len(crops) > 20
    trays = {row["file"]: pixels(out / "Fullimages" / row["file"]) for row in rows(out, "images")}
    original = pixels(grown.root / list_captures(grown, box=33)[0].path)
    assert np.abs(trays["33/IMG_0003_02-03.png"].astype(int) - original).max() <= 1
    for row in crops:
        x, y, side = (int(row[name]) for name in ("x_px", "y_px", "side_px"))
        crop, on_black = (
            pixels(out / part / row["file"]) for part in ("Nonsegmented", "Segmented")
        )
        assert np.array_equal(crop, trays[row["tray"]][y : y + side, x : x + side])
        plant = on_black.any(axis=2)
        assert plant.sum() == int(row["area_px"])
        assert np.array_equal(on_black[plant], crop[plant])
        assert max(np.ptp(np.argwhere(plant), axis=0)) + 2 >= 0.9 * side
    assert {row["age_days"] for row in crops} == {"4", "8"}
    assert len({row["plant"] for row in crops}) < 0.7 * len(crops)


def test_the_datasheet_tells_what_is_missing_and_keeps_names_out(grown, out, tmp_path):
    author = Author("Private Name", "the box was dropped")
    exclude_photos(grown, author, [8])
    exclude_photos(grown, Author("Private Name", "taken back"), [7])
    undo(grown, author)
    export_study(grown, out)
    datasheet = (out / "README.md").read_text()
    for fact in (
        "never came up: Redshank.",
        "21-22, 33 from 2026-03-03 to 2026-03-05",
        "the box was dropped",
    ):
        assert fact in datasheet
    assert "taken back" not in datasheet
    assert not any(b"rivate Name" in f or b"rivate remark" in f for f in files_in(out).values())
    export_study(grown, tmp_path / "private", Options.given(private=True, parts=["fullimages"]))
    assert rows(tmp_path / "private", "sessions")[0]["operators"] == "Private Name"
    assert rows(tmp_path / "private", "notes")[0]["text"] == "private remark"


def test_a_marked_weed_gets_no_crop(grown, out, tmp_path):
    export_study(grown, out, Options.given(boxes=[33]))
    weed = rows(out, "plants")[0]
    number = int(weed["plant"].partition("p")[2])
    dismiss_plant(grown, Author("me"), int(weed["image_id"]), number, Dismissal.STRAY_WEED)
    export_study(grown, tmp_path / "weeded", Options.given(boxes=[33]))
    assert weed["plant"] not in {row["plant"] for row in rows(tmp_path / "weeded", "plants")}


def test_a_part_of_the_study_with_a_field_camera(grown, out, tmp_path):
    chosen = {"parts": ["NONSEGMENTED"], "boxes": [37], "last_day": date(2026, 3, 2)}
    export_study(grown, out, Options.given(**chosen, field_px_per_mm=1))
    export_study(grown, tmp_path / "other", Options.given(**chosen, field_px_per_mm=1, seed=1))
    assert [row["image_id"] for row in rows(out, "images")] == ["4"]
    assert not (out / "Fullimages").exists()
    crop = max(rows(out, "plants"), key=lambda row: int(row["side_px"]))
    one, other = (pixels(f / "FieldCamera" / crop["file"]) for f in (out, tmp_path / "other"))
    assert len(one) == round(int(crop["side_px"]) / float(crop["px_per_mm"]))
    assert 3 < np.std(one.astype(int) - other) / 2**0.5 < 5
    with pytest.raises(BadInput, match="lower figure"):
        export_study(grown, tmp_path / "sharper", Options.given(field_px_per_mm=50))


@pytest.mark.parametrize(
    "name", ["../../up", "=SUM(1)", "<b>x</b> | [y](z)", "NUL", "a test", "ø" * 120]
)
def test_a_species_name_stays_text(grown, out, name):
    set_species(grown, Author("me", name), [33], name)
    export_study(grown, out, Options.given(boxes=[33], last_day=date(2026, 3, 2)))
    (folder,) = (out / "Nonsegmented").iterdir()
    assert (folder / "1.png").is_file()
    assert folder.name not in ("NUL", "a test")
    assert rows(out, "boxes")[0]["species"] == ("'" if name[0] == "=" else "") + name
    book = CalamineWorkbook.from_filelike(
        io.BytesIO((out / "Fullimages/SpeciesIndex.xlsx").read_bytes())
    )
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][1] == name
    assert not any(markup in (out / "README.md").read_text() for markup in ("<b>", "[y](z)"))


def test_unsettled_photos_stop_the_export_until_settled_or_omitted(grown, out, tmp_path):
    unfiled, rejected = add_capture(grown), add_capture(grown, 22, blur_mm=1)
    with pytest.raises(
        Unsettled, match=r"(?s)Photo 9 .*unfiled.*Box 22 .*rejected.*leave them out"
    ):
        export_study(grown, out, TRAYS)
    export_study(grown, out, Options.given(parts=["fullimages"], omit_unsettled=True))
    assert "Knowingly omitted: Photo 9" in (out / "README.md").read_text()
    file_photos(grown, Author("me"), [unfiled.id], 1)
    exclude_photos(grown, Author("me", "empty"), [unfiled.id, rejected.id])
    assert export_study(grown, tmp_path / "settled", TRAYS).images == 8


def test_it_never_overwrites_and_never_leaves_half(grown, out, tmp_path, monkeypatch):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/mine.txt").write_text("mine")
    with pytest.raises(BadInput, match="never overwrites"):
        export_study(grown, tmp_path / "used")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1_000_000))
        with pytest.raises(RigError, match="1 MB free"):
            export_study(grown, out)
    (grown.root / list_captures(grown)[-1].path).write_bytes(b"rot")
    with pytest.raises(RigError, match="photo 8"):
        export_study(grown, out, TRAYS)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["study", "used"]


def test_a_correction_during_the_export_is_not_seen(grown, out):
    def meddle(step):
        return lambda done, total: exclude_photos(grown, Author("me", "meanwhile"), [8])

    export_study(grown, out, progress_of=meddle)
    assert len(rows(out, "images")) == len(list(out.glob("Fullimages/*/*.jpg"))) == 8
    assert "meanwhile" not in (out / "README.md").read_text()
