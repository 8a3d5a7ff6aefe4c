import json
import shutil

import pytest

from rig.release.export import export_study
from rig.release.options import Options
from rig.study.corrections.history import Author
from rig.study.corrections.undo import undo
from rig.study.db.migrations import revisions
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from rig.study.photos.review import review_queue
from rig.study.safety.verify import verify
from tests.release.reading import rows
from tests.study.formats.make import FOLDER, reading


def without_new_fields(now, then):
    if isinstance(then, dict):
        return {key: without_new_fields(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [without_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("revision", [*revisions(), "0001-corrected"])
def test_a_study_of_each_format_opens_whole(revision, tmp_path, clock):
    shutil.unpack_archive(FOLDER / f"{revision}.zip", root := tmp_path / "study")
    expected = json.loads((root / "expected.json").read_text())
    with StudyFolder(root, clock) as study:
        assert without_new_fields(reading(study), expected) == expected
        assert not verify(study).flaws
        assert undo(study, Author("tester"))
        export_study(study, tmp_path / "next", Options(omit_unsettled=True), version="2.0")
    assert rows(tmp_path / "next", "plants")[0]["scale_source"] == "calibrated"


def test_corrections_made_before_doubts_were_derived_can_be_undone_and_redone(tmp_path, clock):
    """Photos 3 and 5 have box 1's label and photo 4 between; they were refiled, then confirmed."""
    shutil.unpack_archive(FOLDER / "0001-corrected.zip", root := tmp_path / "study")
    with StudyFolder(root, clock) as study:
        steps = [undo(study, Author("tester")) for _ in range(2)]
        assert [capture.box for capture in list_captures(study)][2:] == [1, 2, 1]
        assert [item.capture.id for item in review_queue(study)] == [5]
        for step in reversed(steps):
            undo(study, Author("tester"), step.id)
        assert [capture.box for capture in list_captures(study)][2:] == [2, 1, 2]
        assert not review_queue(study)
