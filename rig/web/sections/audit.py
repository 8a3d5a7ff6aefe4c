"""The species audit. It suggests; the corrections are the usual ones."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from rig.api import Study
from rig.api.jobs import Job
from rig.api.records import AuditReport
from rig.base.errors import NotFound
from rig.web.dependencies import TheConsole, TheRig, TheStudy
from rig.web.downloads import FOR_GOOD
from rig.web.paging import paged
from rig.web.rendering import Render

STRAYS_PER_PAGE = 12

router = APIRouter(tags=["dataset"])


@dataclass(frozen=True)
class LastAudit:
    report: AuditReport
    out_of_date: bool


@router.get("/dataset/audit", include_in_schema=False)
def audit_page(render: Render, rig: TheRig, page: int = 1) -> Response:
    kept, now = rig.study.last_audit(), rig.overviews.revisions()
    return render(
        "audit.html",
        report=kept and kept.report,
        out_of_date=kept and kept.out_of_date(now),
        needs=rig.study.cached(Study.audit_needs),
        overtaken=rig.study.overtaken,
        strays=paged(kept.report.strays if kept else [], page, STRAYS_PER_PAGE),
        species=sorted(count.species for count in rig.overviews.read().counts),
    )


@router.get("/api/audit")
def audit(rig: TheRig) -> LastAudit:
    """The last audit, whether the console or `rig audit` made it."""
    if (kept := rig.study.last_audit()) is None:
        raise NotFound("This study has not been audited. Start an audit.")
    return LastAudit(kept.report, kept.out_of_date(rig.overviews.revisions()))


@router.post("/api/audit", status_code=202)
def start_audit(console: TheConsole, study: TheStudy) -> Job:
    """Start the job `audit`."""
    return console.jobs.start("audit", Study.audit, AuditReport.report)


@router.get("/api/audit/pictures/{picture}", response_class=FileResponse)
def audit_picture(study: TheStudy, picture: str) -> Response:
    """A plant that the audit shows."""
    return FileResponse(study.audit_picture(picture), headers=FOR_GOOD)
