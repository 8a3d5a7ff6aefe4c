"""Auditing a study's species. It writes only under derived/, and a person decides."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

from rig.analysis.audit.crops import Cutter
from rig.analysis.audit.report import (
    FOLDER,
    PICTURE_FOLDER,
    AuditReport,
    KeptAudit,
    NotJudged,
    Shown,
    Suspect,
    keep_audit,
    picture_path,
)
from rig.analysis.measurements import masked_boxes
from rig.analysis.pipeline.inputs import box_revisions, take_snapshot
from rig.base.progress import Progress, no_progress
from rig.species.audit import Audit, Crop, Suspicion, audit
from rig.species.cache import FeatureCache
from rig.species.features import Unusable
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively
from rig.study.storage_faults import writing_to_disk

NO_PHOTO = "No photo is accepted."
NO_CROP = "No plant stands alone and is large enough."


def audit_study(study: StudyFolder, progress: Progress = no_progress) -> AuditReport:
    with exclusively(study.root, "audit"), writing_to_disk():
        made_at = study.clock.now()
        with study.read() as db:
            snapshot = take_snapshot(study, db)
            revisions = {box: own.plants for box, own in box_revisions(study, db).items()}
        jobs = {p.id: j for s in snapshot.boxes for p, j in zip(s.photos, s.jobs, strict=True)}
        cutter = Cutter(study)
        crops: list[Crop[Shown]] = []
        for box in masked_boxes(study, snapshot, set(jobs), partial(progress, doing="Measuring")):
            cutter.unread |= {
                failure.capture: failure.problem.message
                for failure in (*box.failures, *box.withheld)
            }
            for photo in box.believed:
                crops += cutter.crops_of(photo, jobs[photo.capture.id])
        cache = FeatureCache(study.derived / FOLDER / "features")
        found = audit(crops, cache=cache, progress=partial(progress, doing="Comparing plants"))
        partners = _exchanges(found.boxes)
        boxes = [_suspect(finding, partners.get(finding.box)) for finding in found.boxes]
        strays = [_suspect(finding, None) for finding in found.strays]
        _tidy_pictures(study, cutter, crops, boxes + strays)
        report = AuditReport(
            made_at=made_at,
            boxes=boxes,
            strays=strays,
            unjudged=_not_judged(found, revisions, {series.box for series in snapshot.boxes}),
            judged=found.judged,
            crops=found.crops,
            unread=[f"Photo {n} was left out. {why}" for n, why in sorted(cutter.unread.items())],
        )
        keep_audit(study, KeptAudit(report, revisions))
    return report


def _exchanges(suspects: Sequence[Suspicion[Shown]]) -> dict[int, int]:
    """Pairs in which each looks like the other's species, the clearest first."""
    partners: dict[int, int] = {}
    for one, other in combinations(suspects, 2):
        mirrored = (one.claimed, one.suggested) == (other.suggested, other.claimed)
        if mirrored and not {one.box, other.box} & partners.keys():
            partners |= {one.box: other.box, other.box: one.box}
    return partners


def _suspect(finding: Suspicion[Shown], exchange_with: int | None) -> Suspect:
    return Suspect(
        box=finding.box,
        plant=None if finding.plant is None else finding.own[0].plant,
        claimed=finding.claimed,
        suggested=finding.suggested,
        margin=finding.margin,
        crops=finding.crops,
        agreeing=finding.agreeing,
        exchange_with=exchange_with,
        own=finding.own,
        typical=finding.typical,
        nearest=finding.nearest,
    )


def _not_judged(
    found: Audit[Shown], planned: Iterable[int], photographed: set[int]
) -> list[NotJudged]:
    given = {each.box: each.reason for each in found.unjudged}
    boxes = defaultdict(list)
    for box in sorted(set(planned) - set(found.judged)):
        boxes[given.get(box, NO_CROP if box in photographed else NO_PHOTO)].append(box)
    return [NotJudged(reason, numbers) for reason, numbers in boxes.items()]


def _tidy_pictures(
    study: StudyFolder, cutter: Cutter, crops: Sequence[Crop[Shown]], suspects: Sequence[Suspect]
) -> None:
    """Cut again any that was deleted or lost in a power cut, and drop those of no use."""
    wanted = {shown for suspect in suspects for _, group in suspect.groups for shown in group}
    for shown in sorted(wanted, key=lambda shown: shown.capture):
        path = picture_path(study, shown.picture)
        if not (path.is_file() and path.stat().st_size):
            with suppress(Unusable):
                cutter.load(shown)
    current = {crop.key.picture for crop in crops}
    for path in (study.derived / PICTURE_FOLDER).glob("*.jpg"):
        if path.stem not in current:
            path.unlink()
