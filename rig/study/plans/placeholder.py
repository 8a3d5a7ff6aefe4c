"""The plan of a study whose trays are not the Aarhus rig's, until someone gives a real one."""

from collections.abc import Iterable

from rig.base.errors import BadInput
from rig.base.text import name_boxes, tidy
from rig.study.corrections.history import Author
from rig.study.folder import StudyFolder
from rig.study.plans.changes import all_boxes, apply_plan, preview_plan
from rig.study.plans.file import PlannedBox, aarhus_plan, check_species_name

UNIDENTIFIED = "Unidentified"


def one_box_of(species: str) -> list[PlannedBox]:
    return [PlannedBox(1, check_species_name(tidy(species) or UNIDENTIFIED))]


def has_default_plan(study: StudyFolder) -> bool:
    with study.read() as db:
        planned = {box.number: box.species for box in all_boxes(db).values()}
    return planned == {box.number: box.species for box in aarhus_plan()}


def replace_plan(study: StudyFolder, author: Author, plan: list[PlannedBox]) -> None:
    apply_plan(study, author, plan, consent=preview_plan(study, plan).consent)


def boxes_to_add(study: StudyFolder, wanted: Iterable[int]) -> list[PlannedBox]:
    """A plan that names no species grows with an archive. Any other must hold its boxes."""
    with study.read() as db:
        boxes = all_boxes(db)
    missing = sorted(set(wanted) - boxes.keys())
    if missing and any(box.species != UNIDENTIFIED for box in boxes.values()):
        raise BadInput(f"The plan lacks {name_boxes(missing)}. Add to the plan, and import again.")
    return [PlannedBox(number, UNIDENTIFIED) for number in missing]
