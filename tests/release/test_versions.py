import os
import zipfile
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.base.errors import BadInput, RigError
from rig.release.contents.lineage import Lineage
from rig.release.contents.naming import CropNamer, UnnamedCrop
from rig.release.export import export_study
from rig.release.options import Options
from rig.release.versions.frozen import list_versions
from rig.release.versions.verifying import verify_release
from rig.study.corrections.boxes import exchange_species
from rig.study.corrections.history import Author, list_history
from rig.study.corrections.photos import (
    confirm_retakes,
    exclude_photos,
    file_photos,
    restore_photos,
)
from rig.study.corrections.undo import undo
from tests.kit import rig, rig_json
from tests.release.reading import cited, files_in, rows

ME = Author("me", "swapped at sowing")
FOLDS = ("fold", "plant_fold", "box_fold")


def test_the_same_bytes_in_another_time_zone_and_without_the_cache(grown, tmp_path):
    def export(name, zone):
        env = os.environ | {"TZ": zone, "PYTHONHASHSEED": "random"}
        rig("-C", grown.root, "export", tmp_path / name, "--zip", "--boxes", "21,33", env=env)
        return files_in(tmp_path / name)

    first = export("first", "UTC")
    for record in grown.derived.rglob("*.*"):
        record.unlink()
    assert export("second", "Pacific/Kiritimati") == first
    assert {"Fullimages.zip", "Nonsegmented.zip", "Segmented.zip"} <= first.keys()
    with zipfile.ZipFile(tmp_path / "first/Segmented.zip") as archive:
        assert archive.namelist() == sorted(archive.namelist())
        archive.extractall(tmp_path / "first")
    assert rig_json("verify", tmp_path / "first", cwd=tmp_path)["ok"]


def test_a_version_needs_its_citation_and_then_stays_as_it_was(grown, tmp_path, clock):
    with pytest.raises(BadInput, match="Add the authors and licence"):
        export_study(grown, tmp_path / "1.0", Options.given(title="T"), version="1.0")
    export_study(grown, tmp_path / "1.0", cited(), version="1.0")
    assert 'license: "CC-BY-4.0"' in (tmp_path / "1.0/CITATION.cff").read_text()
    with pytest.raises(BadInput, match="final"):
        undo(grown, ME, list_history(grown)[0].id)
    exchange_species(grown, ME, 21, 37)
    exclude_photos(grown, ME, [2])
    clock.wait(days=30)
    assert export_study(grown, tmp_path / "again", version="1.0").reproduced
    assert files_in(tmp_path / "again") == files_in(tmp_path / "1.0")
    with pytest.raises(BadInput, match="frozen with other values for: title"):
        export_study(grown, tmp_path / "retitled", cited(title="Other"), version="1.0")


def test_after_two_boxes_exchange_species_only_their_crops_move(grown, tmp_path):
    old, new = tmp_path / "1.0", tmp_path / "1.1"
    export_study(grown, old, cited(), version="1.0")
    exchange_species(grown, ME, 21, 37)
    export_study(grown, new, version="1.1")
    assert "box 21 was Shepherd's Purse, and is now Fat Hen" in (new / "README.md").read_text()
    before, after = ({row["crop"]: row for row in rows(folder, "plants")} for folder in (old, new))
    assert before.keys() == after.keys()
    old_files, new_files = files_in(old), files_in(new)
    for crop, was in before.items():
        now = after[crop]
        assert [now[name] for name in ("plant", *FOLDS)] == [
            was[name] for name in ("plant", *FOLDS)
        ]
        assert (now == was) == (was["box"] not in ("21", "37"))
        for part in ("Nonsegmented", "Segmented"):
            assert new_files[f"{part}/{now['file']}"] == old_files[f"{part}/{was['file']}"]
    used = sum(row["species"] == "Fat Hen" for row in before.values())
    moved = [row["file"] for row in after.values() if row["box"] == "21"]
    assert moved == [f"Fat Hen/{used + n}.png" for n in range(1, len(moved) + 1)]
    assert all(new_files[name] == old_files[name] for name in old_files if "/IMG_" in name)
    assert {row["change"] for row in rows(new, "changes")} == {"species changed", "crop renamed"}


def test_the_next_version_keeps_the_trays_format(grown, tmp_path):
    export_study(grown, tmp_path / "1", cited(boxes=[33], png=True), version="1")
    assert export_study(grown, tmp_path / "2", Options.given(boxes=[33]), version="2").changes == 0


def test_a_crop_left_out_of_one_version_returns_under_its_name(grown, tmp_path):
    export_study(grown, tmp_path / "1", cited(boxes=[21, 22]), version="1")
    exclude_photos(grown, ME, [1])
    export_study(grown, tmp_path / "2", Options.given(boxes=[21, 22]), version="2")
    assert rows(tmp_path / "2", "changes")[0]["change"] == "image removed"
    restore_photos(grown, ME, [1])
    export_study(grown, tmp_path / "3", Options.given(boxes=[21, 22]), version="3")
    assert rows(tmp_path / "3", "plants") == rows(tmp_path / "1", "plants")


def test_verify_names_what_was_touched_even_if_the_sums_were_rewritten(grown, tmp_path):
    out = tmp_path / "out"
    export_study(grown, out, cited(boxes=[33]), version="1.0")
    assert not verify_release(out, grown).flaws
    (out / "Segmented/Charlock/1.png").unlink()
    sums = (out / "SHA256SUMS").read_text().splitlines(keepends=True)
    (out / "SHA256SUMS").write_text(
        "".join(s for s in sums if " Segmented/Charlock/1.png" not in s)
    )
    assert [flaw.kind for flaw in verify_release(out, grown).flaws] == ["missing"]
    (out / "README.md").write_text("changed")
    (out / "extra.txt").write_text("stray")
    flaws = rig_json("-C", out, "verify", code=1)["flaws"]
    assert [(f["kind"], f["path"]) for f in flaws] == [
        ("changed", "README.md"),
        ("stray", "extra.txt"),
    ]


@given(
    st.lists(
        st.tuples(st.sampled_from("AB"), st.lists(st.integers(1, 8), min_size=1, max_size=25)),
        min_size=1,
        max_size=9,
    )
)
def test_folds_are_level_and_no_plant_or_box_crosses_its_own(boxes):
    namer = CropNamer([], seed=0)
    folds, box_folds, files = defaultdict(Counter), defaultdict(Counter), []
    for box, (species, days_seen) in enumerate(boxes):
        seen = [
            UnnamedCrop(100 * box + day, f"{box} {plant}", (20 * plant, 0, 9, 9))
            for plant, days in enumerate(days_seen)
            for day in range(days)
        ]
        named = namer.name_box(box, species, seen)
        assert len({(s.plant, n.plant_fold) for s, n in zip(seen, named, strict=True)}) == len(
            days_seen
        )
        (box_fold,) = {name.box_fold for name in named}
        folds[species].update(name.fold for name in named)
        box_folds[species][box_fold] += 1
        files += [name.file for name in named]
    assert len(set(files)) == len(files)
    for counts, size in ((folds, 10), (box_folds, 4)):
        for dealt in counts.values():
            assert max(dealt.values()) - min(dealt[fold] for fold in range(size)) <= 1


def test_a_slip_in_a_versions_name_freezes_nothing(grown, tmp_path):
    trays = {"parts": ["fullimages"]}
    for version in ("1.0", "1.2"):
        export_study(grown, tmp_path / version, cited(**trays), version=version)
    for slip in ("v1.0", "1", "1.2.0", "0.9", "1.1"):
        with pytest.raises(BadInput, match=r"frozen already|cannot follow 1\.2"):
            export_study(grown, tmp_path / "slip", version=slip)
    for version in ("1.10", "final"):
        export_study(grown, tmp_path / version, cited(**trays), version=version)
    with pytest.raises(BadInput, match=r"cannot follow 1\.10"):
        export_study(grown, tmp_path / "slip", version="1.5")
    assert [each.version for each in list_versions(grown)] == ["1.0", "1.2", "1.10", "final"]


def test_a_photo_that_may_show_another_box_is_never_frozen(grown, tmp_path):
    def images(name, version, **options):
        done = export_study(
            grown, tmp_path / name, cited(parts=["fullimages"], **options), version=version
        )
        return {int(row["image_id"]) for row in rows(done.path, "images")}, done.doubted

    file_photos(grown, ME, [2], 21)  # over photo 1
    assert images("draft", None) == ({2, 3, 4, 5, 6, 7, 8}, [2])
    with pytest.raises(RigError, match=r"Box 21 on .*: photo 2 may show another box"):
        images("refused", "1.0")
    assert images("1.0", "1.0", omit_unsettled=True) == ({3, 4, 5, 6, 7, 8}, [])
    confirm_retakes(grown, ME, [2])
    assert images("1.1", "1.1") == ({2, 3, 4, 5, 6, 7, 8}, [])


def test_crossed_plants_keep_their_own_names_when_a_model_finds_another_beside_them():
    released = CropNamer([], seed=0).name_box(1, "A", [UnnamedCrop(1, "1", (0, 0, 40, 40))])
    namer = CropNamer([Lineage(folders={}, crops=released, facts={})], seed=0)
    found = [UnnamedCrop(1, "1", (6, 0, 40, 40)), UnnamedCrop(1, "2", (0, 1, 40, 40))]
    assert [named.crop for named in namer.name_box(1, "A", found)] == ["i1c2", "i1c1"]
