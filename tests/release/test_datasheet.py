import shutil
from contextlib import nullcontext, suppress
from datetime import date

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from rig.api import BadInput, RigError, Study
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from tests.kit import TravellingClock, add_capture
from tests.release.datasheet_claims import check_datasheet
from tests.release.reading import CITED, rows

BOXES = (21, 22, 33, 37)  # photos 1 to 4, and again 5 to 8


def first_plant(study, photo):
    return study.outlined_photo(photo).plants[0]


def mark(study, photo, as_what):
    study.plant(photo, first_plant(study, photo).measurement.plant, as_what)


def record(study, photo, **values):
    """As if another camera had taken it."""
    with study._folder.write() as db:
        db.get_one(Capture, photo).sqlmodel_update(values)


def box_of(photo):
    return BOXES[(photo - 1) % 4]


DEEDS = {
    "exclude": lambda s, n: s.exclude([n], why="knocked over"),
    "restore": lambda s, n: s.restore([n]),
    "weed": lambda s, n: mark(s, n, "weed"),
    "false": lambda s, n: mark(s, n, "false"),
    "distrust": lambda s, n: s.distrust([n]),
    "confirm": lambda s, n: s.edit_plants(n, "confirm", plant=first_plant(s, n).measurement.plant),
    "exchange": lambda s, n: s.exchange(box_of(n), box_of(n + 1)),
    "two boxes each": lambda s, n: s.species("Charlock", [37]),
    "lost": lambda s, n: s.mark("lost", [box_of(n)]),
    "just sown": lambda s, n: s.mark("sown", [n]),
    "undo": lambda s, n: s.undo(),
    "unfiled": lambda s, n: add_capture(s._folder),
    "no exif": lambda s, n: record(s, n, iso=None, camera=None, flash_fired=None, exposure_s=None),
    "automatic": lambda s, n: [
        record(s, k, iso=100 * k, exposure_s=0.11 * k, lens=f"Zoom {k}", not_checked=["exposure"])
        for k in range(1, n + 1)
    ],
    "overridden": lambda s, n: record(s, n, overridden=True, flash_fired=False),
}
deeds = st.lists(st.tuples(st.sampled_from(list(DEEDS)), st.integers(1, 8)), max_size=5)
options = st.fixed_dictionaries(
    {},
    optional={
        "boxes": st.sampled_from(["21-22", "21,33", "22-37"]),
        "parts": st.sampled_from(["fullimages", "segmented", "fullimages,nonsegmented"]),
        "first_day": st.just(date(2026, 3, 3)),
        "last_day": st.sampled_from([date(2026, 3, 4), date(2026, 3, 9)]),
        "field_px_per_mm": st.just(1),
        **dict.fromkeys(("keep_touching", "keep_print", "private"), st.just(True)),
    },
)


# Each example is an export, which is too slow to shrink.
@settings(max_examples=settings().max_examples // 4, phases=(Phase.explicit, Phase.generate))
@given(deeds, options, st.booleans())
@example([("automatic", 7), ("no exif", 8), ("weed", 3), ("false", 4), ("distrust", 7)], {}, False)
@example([("two boxes each", 1), ("confirm", 2), ("lost", 1), ("unfiled", 1)], {}, True)
def test_each_figure_and_claim_is_borne_out_by_the_releases_own_tables(
    grown_folder, tmp_path_factory, deeds, options, after_a_version
):
    folder, clock = tmp_path_factory.mktemp("claims"), TravellingClock()
    clock.wait(days=10)
    with StudyFolder(shutil.copytree(grown_folder, folder / "study"), clock) as opened:
        study = Study(opened)
        if after_a_version:
            study.export(folder / "before", version="1", boxes=21, parts="segmented", **CITED)
        for place, (deed, photo) in enumerate(deeds):
            # An earlier deed may have made it impossible.
            with suppress(BadInput) if place or deed == "undo" else nullcontext():
                DEEDS[deed](study, photo)
        version = "2" if after_a_version else None
        try:
            study.export(folder / "out", version=version, omit_unsettled=True, **options)
        except RigError as refusal:
            assert "no accepted photos" in str(refusal)
        else:
            check_datasheet(folder / "out")
    shutil.rmtree(folder)


def test_the_settings_are_not_passed_off_as_what_the_photos_record(grown, tmp_path):
    study = Study(grown)
    for photo in range(1, 9):
        record(study, photo, iso=800, exposure_s=1 / 250, rim_px_per_mm=None)
    study.export(tmp_path / "out", parts="fullimages")
    check_datasheet(tmp_path / "out")
    text = (tmp_path / "out/README.md").read_text()
    assert "800 (8 photos)" in text and "1/250" in text and "may be far off" in text
    assert "ISO 100" not in text and "1/60" not in text
    assert rows(tmp_path / "out", "protocols")[0]["exposure"].startswith("ISO 100, 1/60 s")


def test_what_was_taken_back_or_never_used_is_not_listed(grown, tmp_path):
    def listed(name, **options):
        study.export(tmp_path / name, boxes=33, **options)
        return [row["what"] for row in rows(tmp_path / name, "corrections")]

    study = Study(grown)
    for as_what in ("weed", "sown", "weed", "false"):
        mark(study, 3, as_what)
    study.exclude([8], why="a slip"), study.restore([8])
    study.exchange(21, 37), study.exchange(21, 37)
    study.label_pixels(3, {(800, 600): True, (900, 600): False})
    study.exclude([1], why="dropped")
    marked, excluded = listed("crops")
    assert marked.endswith("as a false find.") and excluded == "Excluded photo 1."
    assert listed("trays", parts="fullimages") == [excluded]


def test_a_species_that_was_only_just_sown_is_not_said_to_have_failed(grown, tmp_path):
    Study(grown).mark("sown", "1-4")
    Study(grown).export(tmp_path / "out", parts="fullimages")
    assert "never came up: Redshank.\n" in (tmp_path / "out/README.md").read_text()
