"""Corrections to boxes: their steps through the study, and their species."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from sqlmodel import Session, col, select

from rig.base.errors import BadInput
from rig.base.text import name_boxes, tidy
from rig.protocol.aarhus import species_key
from rig.protocol.series import Series
from rig.protocol.state import Stage, State, Step
from rig.study.corrections.history import Author, Entry, correcting
from rig.study.db.lookup import get_box
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from rig.study.plans.changes import SPECIES_FIELDS, all_boxes, known_species
from rig.study.plans.file import NAME_COLUMNS, check_species_name
from rig.study.schedule.agenda import series_of
from rig.study.schedule.days import check_dates, check_day, days_beside, field_of, if_ahead
from rig.study.schedule.past_rules import read_rulebook


def mark_boxes(
    study: StudyFolder,
    author: Author,
    numbers: Sequence[int],
    step: Step,
    day: date | None = None,
    *,
    replace: bool = False,
    unusual_date: bool = False,
) -> Entry | None:
    """A box that has taken the step already is left alone, unless `replace` is set."""
    today = study.today()
    day = day or today
    values = _values_of(step, day)
    marked: list[int] = []
    earlier: dict[str, list[int]] = defaultdict(list)
    with correcting(study, author, "mark") as correction:
        db = correction.db
        rulebook = read_rulebook(db, study)
        for number in numbers:
            box = get_box(db, number)
            if all(getattr(box, name) == value for name, value in values.items()):
                continue
            if step is not Step.RESUMED:
                series = series_of(box, rulebook, _photo_days(db, number))
                near = days_beside(box, step, series.photo_days)
                check_day(day, today, near, if_ahead(step), confirmed=unusual_date)
                if record := _on_record(series, step, day, today):
                    earlier[record].append(number)
                    if not replace:
                        continue
            correction.update(box, **values)
            check_dates(box)
            marked.append(number)
        records = "; ".join(f"{name_boxes(boxes)} {record}" for record, boxes in earlier.items())
        if earlier and not marked:
            raise BadInput(
                f"Nothing was changed. Already recorded: {records}. "
                "If that is wrong, choose to replace it."
            )
        correction.summary = f"Marked {name_boxes(marked)} {_in_words(step, day)}."
        if earlier:
            outcome = "Replaced" if replace else "Left alone, as already recorded"
            correction.summary += f" {outcome}: {records}."
    return correction.entry


def _values_of(step: Step, day: date) -> dict[str, object]:
    if step is Step.RESUMED:
        return {"ended_on": None, "ending": None}
    name = field_of(step)
    return {name: day, "ending": Stage(step)} if name == "ended_on" else {name: day}


def _on_record(series: Series, step: Step, day: date, today: date) -> str:
    """What the step would overwrite. A day still to come is only a plan."""
    name = field_of(step)
    recorded: date | None = getattr(series, name)
    if step is Step.STARTED and not recorded and (first := series.first_day):
        # A series needs no such step to start, and a later start would disown its photos.
        recorded = first if any(first <= photo < day for photo in series.photo_days) else None
    if recorded is None or recorded > today:
        return ""
    return _in_words(series.ending or step if name == "ended_on" else step, recorded)


def _in_words(step: Step | Stage, day: date) -> str:
    return f"{step.replace('_', ' ')} on {day}"


def _photo_days(db: Session, box: int) -> Sequence[date]:
    accepted = select(col(Capture.session)).filter_by(box=box, state=State.ACCEPTED)
    return db.exec(accepted.order_by(col(Capture.session))).all()


def set_species(
    study: StudyFolder, author: Author, numbers: Sequence[int], species: str, latin: str = ""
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


def exchange_species(study: StudyFolder, author: Author, first: int, second: int) -> Entry | None:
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
