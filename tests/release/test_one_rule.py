"""Python, commands and pages export with the same options, and refuse by the same rule."""

import pytest

from rig.api import BadInput, RigError, Study
from rig.api.parameters import parameters_of
from rig.release.options import Options
from rig.study.corrections.history import Author
from rig.study.corrections.photos import file_photos
from tests.release.reading import CITED, rows
from tests.web.served import served


def test_every_option_is_offered_and_none_is_dropped():
    offered = {each.name for each in parameters_of(Study.export)}
    assert offered - {"destination", "zipped", "version", "who", "why"} == set(Options.model_fields)


def test_python_takes_options_as_people_write_them(grown, tmp_path):
    study, out = Study(grown), tmp_path / "out"
    typed = {"authors": "Ørsted, H. C.\nTeam", "parts": "fullimages", "boxes": "21-22"}
    done = study.export(str(out), version="1.0", last_day="2026-03-02", **CITED | typed)
    assert [row["box"] for row in rows(done.path, "images")] == ["21", "22"]
    assert study.releases()[0].options.authors == ("Ørsted, H. C.", "Team")
    assert study.verify_release(out).flaws == []
    with pytest.raises(BadInput, match="other values for: private"):
        study.export(tmp_path / "again", version="1.0", private=True)


def test_the_page_refuses_at_once_what_the_export_would(grown, tmp_path):
    file_photos(grown, Author("me", "a slip"), [2], 21)  # over photo 1
    with pytest.raises(RigError, match="photo 2 may show another box") as refusal:
        Study(grown).export(tmp_path / "out", version="1.0", **CITED)
    with served(grown) as site:
        assert "photo 2 may show another box" in site.http.get("/dataset").text
        answer = site.http.post("/api/export", json=CITED | {"version": "1.0"})
        assert answer.json()["detail"] == str(refusal.value)
        answer = site.http.post("/api/export", json={"version": "1.0", "omit_unsettled": True})
        assert "needs a title" in answer.json()["detail"]
