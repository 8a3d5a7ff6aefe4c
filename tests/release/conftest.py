import shutil
from datetime import timedelta

import pytest

from rig.analysis.measurements import measure_study
from rig.protocol.state import Step
from rig.simulator.frame import photograph
from rig.simulator.scene import Scene, Shot, Tray
from rig.study.corrections.boxes import mark_boxes
from rig.study.corrections.history import Author
from rig.study.corrections.notes import add_note
from rig.study.db.models import Origin
from rig.study.folder import StudyFolder
from rig.study.intake.live import LiveShot, take_in
from rig.study.schedule.agenda import read_agenda
from rig.study.schedule.sessions import set_operator
from tests.kit import SMALL, TravellingClock, make_study


@pytest.fixture(scope="session")
def grown_folder(tmp_path_factory, inspector):
    """Four boxes on two days, one of them after a missed day, and a species that never came up."""
    clock, author = TravellingClock(), Author("Private Name")
    with make_study(tmp_path_factory.mktemp("grown"), clock) as study:
        boxes = read_agenda(study).boxes
        mark_boxes(study, author, [21, 22, 33, 37], Step.EMERGED, study.today() - timedelta(4))
        mark_boxes(study, author, range(29, 33), Step.NOT_GERMINATED)
        add_note(study, author, "private remark", box=21)
        for age in (4, 8):
            set_operator(study, author.who)
            for box in (21, 22, 33, 37):
                scene = Scene(Tray(box, boxes[box].species, age), placement=age + box)
                data = photograph(scene, Shot(clock.now().replace(tzinfo=None)), SMALL)
                shot = LiveShot([("a.jpg", data)], clock.now(), Origin.PEDAL, SMALL)
                assert take_in(study, inspector, shot, practice=True).state == "accepted"
            clock.wait(days=4)
        measure_study(study)
    return study.root


@pytest.fixture
def grown(grown_folder, tmp_path, clock):
    clock.wait(days=10)
    with StudyFolder(shutil.copytree(grown_folder, tmp_path / "study"), clock) as study:
        yield study
