"""The hands and the mishaps of the simulated rig."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from rig.api.records import BodyFault, Mishap, PracticeRig
from rig.base.errors import NotFound
from rig.web.dependencies import RequestBody, TheRig

router = APIRouter(prefix="/api/practice", tags=["practice"])


async def _practice(rig: TheRig) -> PracticeRig:
    if rig.practice is None:
        raise NotFound("This station has a real camera. Practise with `rig demo`.")
    return rig.practice


Practice = Annotated[PracticeRig, Depends(_practice)]


class PuttingDown(RequestBody):
    box: int | None = Field(None, description="None leaves the rig empty.")
    mishap: Mishap | None = None


class Faults(RequestBody):
    faults: set[BodyFault]


@router.post("/box", status_code=204)
def put_box(practice: Practice, body: PuttingDown) -> None:
    """Put a box under the simulated camera."""
    practice.put(body.box, body.mishap)


@router.post("/faults", status_code=204)
def set_faults(practice: Practice, body: Faults) -> None:
    """Switch these faults of the camera on, and all others off."""
    for fault in practice.simulator.body.faults() ^ body.faults:
        practice.simulator.body.set_fault(fault, fault in body.faults)


@router.post("/shutter", status_code=204)
def press_shutter(practice: Practice) -> None:
    """Press the camera's own button."""
    practice.simulator.body.press_shutter()
