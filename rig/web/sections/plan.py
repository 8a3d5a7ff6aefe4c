"""The plan of boxes, and their labels."""

from dataclasses import dataclass
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from rig.api import Study
from rig.api.records import PlanChanges
from rig.api.setup import PaperSize
from rig.web.dependencies import FILE_BODY, TheStudy, signer
from rig.web.downloads import saved_as
from rig.web.rendering import Render

router = APIRouter(tags=["plan"])


@dataclass(frozen=True)
class PlanReport:
    summary: str
    lines: list[tuple[str, str, str]]  # verb, boxes and what
    changes: PlanChanges
    consent: str  # empty unless the plan raises questions


async def _file(request: Request) -> bytes:
    return await request.body()


File = Annotated[bytes, Depends(_file)]
FileName = Annotated[str, Query(max_length=255, description="For messages about the file.")]


@router.get("/plan", include_in_schema=False)
def plan_page(render: Render, study: TheStudy) -> Response:
    boxes = sorted(study.cached(Study.agenda).boxes.values(), key=lambda box: box.species)
    groups = [list(same) for _, same in groupby(boxes, key=lambda box: box.species)]
    groups.sort(key=lambda same: same[0].box)
    return render("plan.html", groups=groups, unprintable=study.cached(Study.unprintable_names))


@router.post("/api/plan/preview", openapi_extra=FILE_BODY)
def preview(
    study: TheStudy, file: File, name: FileName = "plan", merge: bool = False
) -> PlanReport:
    """What a CSV, TSV or xlsx plan would change."""
    return _report(study.plan(file, name=name, merge=merge, dry_run=True))


@router.post("/api/plan", openapi_extra=FILE_BODY)
def apply(
    study: TheStudy,
    file: File,
    name: FileName = "plan",
    merge: bool = False,
    who: str = "",
    consent: str = "",
) -> PlanReport:
    """Apply a plan, all or nothing. `merge` keeps the boxes that it leaves out.

    A plan that raises questions is refused without the `consent` that its preview gave.
    """
    return _report(
        study.plan(file, name=name, merge=merge, consent=consent, who=signer(study, who))
    )


@router.get("/api/labels.pdf", response_class=Response)
def labels(study: TheStudy, boxes: str = "", paper: PaperSize = PaperSize.A4) -> Response:
    """Label strips for every box, or for `boxes` such as "1-4, 9"."""
    pdf = study.labels_pdf(boxes.strip() or None, paper)
    return Response(pdf, headers=saved_as("labels.pdf"), media_type="application/pdf")


def _report(changes: PlanChanges) -> PlanReport:
    return PlanReport(changes.summary(), changes.lines(), changes, changes.consent)
