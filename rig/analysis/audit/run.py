"""Auditing a study's species. It writes only under derived/, and a person decides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import combinations

from rig.analysis.audit import needs
from rig.analysis.audit.crops import describe_crops
from rig.analysis.audit.report import AuditReport, KeptAudit, Shown, Suspect, keep_audit
from rig.analysis.audit.sample import SampledPhoto, photos_to_use, sample
from rig.analysis.measurements import masked_boxes, whole_boxes
from rig.analysis.pipeline.inputs import Snapshot, box_revisions, take_snapshot
from rig.base.progress import Progress, no_progress
from rig.species.audit import Audit, Suspicion, audit
from rig.species.likeness import Crop
from rig.species.rulings import LEAST_EVIDENCE, Standing
from rig.study.folder import StudyFolder
from rig.study.locks import exclusively
from rig.study.plans.changes import all_boxes
from rig.study.storage_faults import writing_to_disk

LACKS = {
    Standing.CLEARED: None,
    Standing.ACCUSED: None,
    Standing.DISPUTED: needs.DISPUTED,
    Standing.TOO_ALIKE: needs.TOO_ALIKE,
    Standing.UNLIKE_ALL: needs.UNLIKE_ALL,
    Standing.KIN_ACCUSED: needs.KIN_SUSPECT,
    Standing.NO_KIN: needs.NO_LIKE_STAGE,
}


def audit_study(study: StudyFolder, progress: Progress = no_progress) -> AuditReport:
    with exclusively(study.root, "audit"), writing_to_disk():
        made_at = study.clock.now()
        with study.read() as db:
            snapshot, lacks = take_snapshot(study, db), needs.plain_lacks(db)
            revisions = {box: own.plants for box, own in box_revisions(study, db).items()}
            emerged = {number: box.emerged_on for number, box in all_boxes(db).items()}
        if None not in lacks.values():  # so nothing is measured in vain
            snapshot = replace(snapshot, boxes=[])
        photos, unread = _sample(study, snapshot, emerged, partial(progress, doing="Measuring"))
        crops, damaged = describe_crops(study, photos, partial(progress, doing="Comparing plants"))
        found = audit(crops)
        ruled = needs.needs_of(_lacks(lacks, crops, found))
        report = AuditReport(
            made_at=made_at,
            boxes=_paired(found.boxes),
            doubts=_paired(found.doubts),
            strays=[_suspect(finding, None) for finding in found.strays],
            unjudged=ruled.lacking,
            judged=ruled.comparable,
            photographed=sum(lack is not needs.NO_PHOTO for lack in lacks.values()),
            crops=len(crops),
            unread=[
                f"Photo {n} was left out. {why}" for n, why in sorted((unread | damaged).items())
            ],
        )
        keep_audit(study, KeptAudit(report, revisions))
    return report


def _sample(
    study: StudyFolder, snapshot: Snapshot, emerged: Mapping[int, date | None], progress: Progress
) -> tuple[list[SampledPhoto], dict[int, str]]:
    wanted, unread = set[int](), dict[int, str]()
    for box in whole_boxes(study, snapshot, (), progress):
        wanted.update(photos_to_use(box))
        unread |= {each.capture: each.problem.message for each in (*box.failures, *box.withheld)}
    series = {each.box: each for each in snapshot.boxes}
    boxes = masked_boxes(study, snapshot, wanted)
    return [p for box in boxes for p in sample(box, series[box.box], emerged[box.box])], unread


def _lacks(
    plain: Mapping[int, needs.Lack | None], crops: Sequence[Crop[Shown]], found: Audit[Shown]
) -> dict[int, needs.Lack | None]:
    sizes = Counter(crop.box for crop in crops)

    def ruled(box: int) -> needs.Lack | None:
        return (
            needs.FEW_PLANTS if sizes[box] < LEAST_EVIDENCE else LACKS[found.rulings[box].outcome]
        )

    return {box: lack or ruled(box) for box, lack in plain.items()}


def _paired(findings: Sequence[Suspicion[Shown]]) -> list[Suspect]:
    """Two are exchanged if each looks like the other's species, and they are not of one kind."""
    partners: dict[int, int] = {}
    for one, other in combinations(findings, 2):
        mirrored = (one.claimed, one.suggested) == (other.suggested, other.claimed)
        alike = any(shown.box == other.box for shown in one.nearest)
        if mirrored and not alike and not {one.box, other.box} & partners.keys():
            partners |= {one.box: other.box, other.box: one.box}
    return [_suspect(finding, partners.get(finding.box)) for finding in findings]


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
