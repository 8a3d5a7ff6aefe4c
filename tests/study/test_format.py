import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from icalendar import Calendar
from sqlmodel import SQLModel

from rig.base.errors import BadInput
from rig.protocol.state import Step
from rig.study.corrections.boxes import mark_boxes, set_species
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.photos.captures import list_captures
from rig.study.schedule.calendar import calendar_ics
from tests.kit import add_capture, make_study


def test_the_migrations_build_what_the_models_describe(study):
    with study.read() as db:
        context = MigrationContext.configure(db.connection())
        assert compare_metadata(context, SQLModel.metadata) == []


def test_a_study_can_be_moved_and_is_found_from_inside(study, tmp_path):
    capture = add_capture(study, 7)
    study.close()
    moved = shutil.move(study.root, tmp_path / "50% of a ?study #2")
    with StudyFolder.find(moved / "photos") as found:
        assert list_captures(found) == [capture]
        assert (found.root / capture.path).is_file()


def test_a_study_is_never_made_over_another(study):
    with pytest.raises(BadInput, match="study already"):
        make_study(study.root)


def test_the_calendar_holds_each_session_and_keeps_text_as_text(study):
    name = "a;b,c\\d END:VEVENT <b>æ</b>"
    set_species(study, Author("me"), [1], name)
    mark_boxes(study, Author("me"), [1, 5], Step.STARTED)
    events = Calendar.from_ical(calendar_ics(study)).walk("VEVENT")
    assert [event.decoded("dtstart").day for event in events] == [
        2,
        4,
        6,
        9,
        11,
        13,
        16,
        18,
        20,
        23,
    ]
    assert events[0]["description"] == f"1: {name}\n5: Common wheat"
