import shutil

import pytest

from rig.analysis.measurements import measure_study
from rig.simulator.scene import Scene, Tray
from rig.study.folder import StudyFolder
from tests.analysis.series import Moment, take_in
from tests.kit import TravellingClock, make_study


@pytest.fixture(scope="session")
def _grown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grown")
    moments = [
        Moment(day, Scene(Tray(box, species, age), day, angle, scale=1.03))
        for box, species in ((33, "Charlock"), (25, "Cleavers"))
        for day, age, angle in ((0, 2, 4), (2, 4, 176), (5, 7, -3))
    ]
    with make_study(folder / "study", TravellingClock()) as study:
        take_in(study, moments, folder / "photos")
        measure_study(study)
    return study.root


@pytest.fixture
def grown(_grown, tmp_path, clock):
    """Boxes 25 and 33, measured on 2, 4 and 7 February. The true scale is 1.03 of the nominal."""
    with StudyFolder(shutil.copytree(_grown, tmp_path / "grown"), clock) as study:
        yield study
