"""Corrections. Each answers with its entry in the history, or null if nothing had to change."""

from datetime import date

from fastapi import APIRouter
from pydantic import Field

from rig.protocol.days import parse_moment
from rig.protocol.state import Step
from rig.study.corrections import boxes as box_corrections
from rig.study.corrections import photos as photo_corrections
from rig.study.corrections.history import Entry
from rig.study.corrections.labels import mark_relabelled, refile_box
from rig.web.dependencies import Boxes, Photos, Signed, TheStudy

router = APIRouter(prefix="/api/corrections", tags=["corrections"])


class OfPhoto(Signed):
    photo: int


class OfPhotos(Signed):
    photos: Photos


class Filing(OfPhotos):
    box: int


class Redating(OfPhotos):
    taken_at: str = Field(description="The first one's true local time.")


class OfBoxes(Signed):
    boxes: Boxes


class Marking(OfBoxes):
    step: Step
    on: date | None = None
    replace: bool = Field(False, description="Also for boxes that have this step on record.")
    unusual_date: bool = Field(False, description="Confirms a day long ago, or one to come.")


class Naming(OfBoxes):
    species: str
    latin: str = ""


class OfTwoBoxes(Signed):
    box: int
    other_box: int


class Refiling(OfTwoBoxes):
    first_day: date | None = None
    last_day: date | None = None
    both_ways: bool = False


@router.post("/file")
def file(study: TheStudy, body: Filing) -> Entry | None:
    """File photos under a box."""
    return photo_corrections.file_photos(study, body.author(study), body.photos, body.box)


@router.post("/accept")
def accept(study: TheStudy, body: OfPhotos) -> Entry | None:
    """Accept rejected photos anyway. Needs `why`."""
    return photo_corrections.accept_photos(study, body.author(study), body.photos)


@router.post("/exclude")
def exclude(study: TheStudy, body: OfPhotos) -> Entry | None:
    """Leave photos out of the dataset. Needs `why`."""
    return photo_corrections.exclude_photos(study, body.author(study), body.photos)


@router.post("/restore")
def restore(study: TheStudy, body: OfPhotos) -> Entry | None:
    """Bring excluded photos back."""
    return photo_corrections.restore_photos(study, body.author(study), body.photos)


@router.post("/confirm")
def confirm(study: TheStudy, body: OfPhotos) -> Entry | None:
    """Confirm that retakes made after other boxes show the same box."""
    return photo_corrections.confirm_retakes(study, body.author(study), body.photos)


@router.post("/choose")
def choose(study: TheStudy, body: OfPhoto) -> Entry | None:
    """Choose one among a box's retakes."""
    return photo_corrections.choose_photo(study, body.author(study), body.photo)


@router.post("/baseline")
def baseline(study: TheStudy, body: OfPhoto) -> Entry | None:
    """Compare scale and brightness with this photo from now on."""
    return photo_corrections.set_baseline(study, body.author(study), body.photo)


@router.post("/redate")
def redate(study: TheStudy, body: Redating) -> Entry | None:
    """Correct the time of photos taken under a wrong clock."""
    moment = parse_moment(body.taken_at, study.settings.study)
    return photo_corrections.redate_photos(study, body.author(study), body.photos, moment)


@router.post("/refile")
def refile(study: TheStudy, body: Refiling) -> Entry | None:
    """Move a mislabelled box's photos, dates and notes to the other box."""
    days = body.first_day, body.last_day
    return refile_box(
        study, body.author(study), body.box, body.other_box, *days, both_ways=body.both_ways
    )


@router.post("/relabelled")
def relabelled(study: TheStudy, body: OfBoxes) -> Entry | None:
    """Record that refiled boxes now wear their own labels."""
    return mark_relabelled(study, body.author(study), body.boxes)


@router.post("/mark")
def mark(study: TheStudy, body: Marking) -> Entry | None:
    """Record that boxes were sown, emerged, started or ended."""
    return box_corrections.mark_boxes(
        study,
        body.author(study),
        body.boxes,
        body.step,
        body.on,
        replace=body.replace,
        unusual_date=body.unusual_date,
    )


@router.post("/species")
def species(study: TheStudy, body: Naming) -> Entry | None:
    """Change the species of mis-sown boxes."""
    author = body.author(study)
    return box_corrections.set_species(study, author, body.boxes, body.species, body.latin)


@router.post("/exchange")
def exchange(study: TheStudy, body: OfTwoBoxes) -> Entry | None:
    """Exchange the species of two boxes that were swapped at sowing."""
    return box_corrections.exchange_species(study, body.author(study), body.box, body.other_box)
