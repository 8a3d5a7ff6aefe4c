"""An open study: every subject's methods on one object."""

from pathlib import Path

from rig.api.audit import Auditing
from rig.api.corrections import Correcting
from rig.api.dataset import Releasing
from rig.api.growth import Growing
from rig.api.outlines import Outlining
from rig.api.parameters import File
from rig.api.photos import Photographing
from rig.api.pixels import Labelling
from rig.api.safety import Safeguarding
from rig.api.scale import Calibrating
from rig.api.schedule import Scheduling
from rig.api.setup import Planning
from rig.base.progress import Progress, no_progress


class Study(
    Planning,
    Scheduling,
    Correcting,
    Calibrating,
    Growing,
    Outlining,
    Labelling,
    Auditing,
    Releasing,
    Safeguarding,
    Photographing,
):
    """Safe to use beside a running station. A `with` block closes its database at the end."""


def open(path: File = ".", *, progress: Progress = no_progress) -> Study:
    """The study at or above `path`. Long work calls `progress` with the work done and in all."""
    from rig.study.folder import StudyFolder

    return Study(StudyFolder.find(Path(path)), progress)
