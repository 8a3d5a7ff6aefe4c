"""Corrections to boxes: their steps through the study, and their species."""

from collections.abc import Sequence
from datetime import date

from rig.base.dates import PLAUSIBLE_YEARS
from rig.base.errors import BadInput
from rig.base.text import name_boxes, tidy
from rig.protocol.aarhus import species_key
from rig.protocol.plan_file import NAME_COLUMNS, check_species_name
from rig.protocol.state import Stage, Step
from rig.study.box_dates import check_dates
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.folder import Study
from rig.study.lookup import get_box
from rig.study.plan import SPECIES_FIELDS, all_boxes, known_species


def mark_boxes(
    study: Study, author: Author, numbers: Sequence[int], step: Step, day: date | None = None
) -> Entry | None:
    day = day or study.today()
    if day.year not in PLAUSIBLE_YEARS:
        raise BadInput(f"{day} is not a plausible date. Check the year.")
    values: dict[str, object]
    if step in (Step.SOWN, Step.EMERGED, Step.STARTED):
        values = {f"{step}_on": day}
    elif step is Step.RESUMED:
        values = {"ended_on": None, "ending": None}
    else:
        values = {"ended_on": day, "ending": Stage(step)}
    with correcting(study, author, "mark") as correction:
        for number in numbers:
            box = get_box(correction.db, number)
            correction.update(box, **values)
            check_dates(box)
        correction.summary = f"Marked {name_boxes(numbers)} {step.replace('_', ' ')} on {day}."
    return correction.entry


def set_species(
    study: Study, author: Author, numbers: Sequence[int], species: str, latin: str = ""
) -> Entry | None:
    """For mis-sown boxes: the photos keep their box."""
    species = check_species_name(tidy(species))
    with correcting(study, author, "species") as correction:
        unknown = {"species": species, **dict.fromkeys(NAME_COLUMNS, "")}
        names = known_species(all_boxes(correction.db)).get(species_key(species), unknown)
        if tidy(latin):
            names["latin"] = check_species_name(tidy(latin))
        for number in numbers:
            correction.update(get_box(correction.db, number), **names)
        correction.summary = f"Set the species of {name_boxes(numbers)} to {names['species']}."
    return correction.entry


def exchange_species(study: Study, author: Author, first: int, second: int) -> Entry | None:
    with correcting(study, author, "exchange") as correction:
        one, other = get_box(correction.db, first), get_box(correction.db, second)
        if one.species == other.species:
            raise BadInput(
                f"Boxes {first} and {second} both hold {one.species}. Check the numbers."
            )
        ones, others = (box.model_dump(include=set(SPECIES_FIELDS)) for box in (one, other))
        correction.update(one, **others)
        correction.update(other, **ones)
        correction.summary = (
            f"Exchanged species: box {first} is now {one.species}, box {second} {other.species}."
        )
    return correction.entry
