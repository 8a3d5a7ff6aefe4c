"""The study as one export sees it: read in one transaction, and refused if it is unsettled."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlmodel import Session, select

from rig.analysis.judging import review_items
from rig.analysis.measurements import whole_boxes
from rig.analysis.pipeline.inputs import Snapshot, take_snapshot
from rig.base.errors import RigError
from rig.base.progress import Progress
from rig.protocol.settings import Settings
from rig.release.contents.published_columns import published
from rig.release.options import Options
from rig.study.corrections.history import Entry
from rig.study.corrections.lasting import lasting_entries
from rig.study.corrections.notes import NoteView, notes_in
from rig.study.db.models import Box, DaySession, Identity, Protocol
from rig.study.folder import StudyFolder
from rig.study.photos.captures import CaptureView
from rig.study.photos.review import ReviewItem, ReviewReason, doubtful_retakes, waiting_for_review
from rig.study.plans.changes import all_boxes
from rig.study.plans.columns import PlanColumn, read_columns
from rig.vision.plants.method import Method

MOST_UNSETTLED_SHOWN = 20
ROUTINE_ACTIONS = frozenset({"note", "mark", "plan", "import"})  # the tables hold their outcome
ACTIONS_ON_MASKS = frozenset({"plant", "outline", "trust", "distrust", "method", "pixels"})


class Unsettled(RigError):
    """Photos wait for a person, and the export would leave them out in silence."""


@dataclass(frozen=True)
class Selection:
    name: str
    settings: Settings
    identity: Identity
    boxes: dict[int, Box]
    columns: list[PlanColumn]  # those that are published
    snapshot: Snapshot  # all accepted photos of those boxes: identities need the earlier ones
    photos: list[CaptureView]  # those that go out, by box and day
    protocols: dict[int, dict[str, Any]]  # those in use, by the study's id
    sessions: dict[date, DaySession]
    history: list[Entry]  # what bears on this release, oldest first
    notes: list[NoteView]
    omitted: list[str]
    doubted: list[int]


def select_photos(
    study: StudyFolder, db: Session, options: Options, *, freezing: bool
) -> Selection:
    snapshot = take_snapshot(study, db, options.boxes)
    photos = [p for box in snapshot.boxes for p in box.photos if options.covers(p.session)]
    queue = _covered(waiting_for_review(db), options)
    omitted = refuse_unsettled(queue, options, freezing=freezing)
    doubted = doubtful_retakes(queue)
    if options.omit_unsettled:
        slots, doubted = {(photo.box, photo.session) for photo in doubted}, []
        photos = [photo for photo in photos if (photo.box, photo.session) not in slots]
    used = _protocols_of(photos)
    return Selection(
        name=study.settings.study.name,
        settings=study.settings,
        identity=db.exec(select(Identity)).one(),
        boxes={n: box for n, box in all_boxes(db).items() if n in (options.boxes or [n])},
        columns=published(read_columns(db), options),
        snapshot=snapshot,
        photos=photos,
        protocols={p.id: json.loads(p.settings) for p in db.exec(select(Protocol)) if p.id in used},
        sessions={session.day: session for session in db.exec(select(DaySession))},
        history=lasting_entries(db, _beside_the_point(snapshot, options)),
        notes=[
            note for note in notes_in(db) if options.private and options.covers(note.day, note.box)
        ],
        omitted=omitted,
        doubted=[photo.id for photo in doubted],
    )


def _beside_the_point(snapshot: Snapshot, options: Options) -> frozenset[str]:
    if not options.crop_folders:
        return ROUTINE_ACTIONS | ACTIONS_ON_MASKS
    uses_pixels = snapshot.recipe.method is Method.BAYES
    return ROUTINE_ACTIONS if uses_pixels else ROUTINE_ACTIONS | {"pixels"}


def without_doubtful(
    study: StudyFolder, chosen: Selection, options: Options, progress: Progress
) -> Selection:
    """Measures what is not yet, since only that shows which photos wait for their measurements."""
    if not options.crop_folders:
        return chosen
    wanted = {photo.id for photo in chosen.photos}
    boxes = whole_boxes(study, chosen.snapshot, (), progress)
    queue = review_items(study, (w for box in boxes for w in box.withheld if w.capture in wanted))
    omitted = refuse_unsettled(queue, options, freezing=False)
    wanted -= {item.capture.id for item in queue}
    photos = [photo for photo in chosen.photos if photo.id in wanted]
    protocols = {key: chosen.protocols[key] for key in _protocols_of(photos)}
    return replace(chosen, photos=photos, protocols=protocols, omitted=chosen.omitted + omitted)


def _protocols_of(photos: list[CaptureView]) -> set[int]:
    if not photos:
        raise RigError("There are no accepted photos to export. Check the boxes and dates.")
    return {photo.protocol_id for photo in photos}


def _covered(queue: list[ReviewItem], options: Options) -> list[ReviewItem]:
    return [item for item in queue if options.covers(item.capture.session, item.capture.box)]


def refuse_unsettled(queue: list[ReviewItem], options: Options, *, freezing: bool) -> list[str]:
    """Returns the gaps, if they were chosen knowingly."""
    gaps = unsettled(queue, options, freezing=freezing)
    if gaps and not options.omit_unsettled:
        more = len(gaps) - MOST_UNSETTLED_SHOWN
        lines = [
            "These would be missing from the release:",
            *(f"  {line}" for line in gaps[:MOST_UNSETTLED_SHOWN]),
            *[f"  and {more} more."] * (more > 0),
            "Settle them in Review, or choose to leave them out.",
        ]
        raise Unsettled("\n".join(lines))
    return gaps


def unsettled(queue: list[ReviewItem], options: Options, *, freezing: bool) -> list[str]:
    """A sentence for each gap that the review queue would leave in this release."""
    queue, lines = _covered(queue, options), []
    rejected: dict[tuple[int, date], list[CaptureView]] = defaultdict(list)
    for item in queue:
        photo = item.capture
        if item.doubt is ReviewReason.UNFILED:
            lines.append(f"Photo {photo.id} of {photo.session} is unfiled ({_causes([photo])}).")
        elif item.doubt is ReviewReason.REJECTED and photo.box is not None:
            rejected[photo.box, photo.session].append(photo)
        elif item.doubt is ReviewReason.MEASUREMENTS and options.crop_folders:
            lines.append(
                f"Box {photo.box} on {photo.session}: the measurements of photo {photo.id} are in "
                f"doubt. {photo.problems[0].message}"
            )
    for (box, day), photos in rejected.items():
        ids = ", ".join(str(photo.id) for photo in photos)
        lines.append(f"Box {box} has only rejected photos on {day}: {ids} ({_causes(photos)}).")
    if freezing or options.omit_unsettled:  # a draft may show them, but a version is for good
        lines += (
            f"Box {photo.box} on {photo.session}: photo {photo.id} may show another box."
            for photo in doubtful_retakes(queue)
        )
    return lines


def _causes(photos: list[CaptureView]) -> str:
    codes = dict.fromkeys(problem.code for photo in photos for problem in photo.problems)
    return ", ".join(codes).replace("_", " ")
