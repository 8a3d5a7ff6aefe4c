"""The species audit. It suggests, and the corrections are the usual ones."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened
from rig.api.parameters import About, File, output_file
from rig.base.errors import BadInput

if TYPE_CHECKING:
    from rig.api.records import AuditNeeds, AuditReport, KeptAudit, Suspect


class Auditing(Opened):
    def audit(
        self,
        *,
        pictures: Annotated[
            File | None, About("Draw the findings side by side.", metavar="OUT.png")
        ] = None,
    ) -> AuditReport:
        """Find boxes that look like another species, and plants that look like strays."""
        sheet = output_file(pictures, ".png") if pictures else None
        if sheet and sheet.resolve().is_relative_to(self._folder.photos):
            raise BadInput("photos/ holds the originals alone. Write the picture elsewhere.")
        from rig.analysis.audit.run import audit_study
        from rig.analysis.audit.sheet import write_sheet

        report = audit_study(self._folder, self._progress)
        if sheet:
            write_sheet(self._folder, report, sheet)
        return report

    def audit_needs(self) -> AuditNeeds:
        """Which boxes an audit could compare, and what the others lack. It opens no photo."""
        from rig.analysis.audit.needs import needs_of, plain_lacks

        with self._folder.read() as db:
            return needs_of(plain_lacks(db))

    def last_audit(self) -> KeptAudit | None:
        from rig.analysis.audit.report import last_audit

        return last_audit(self._folder)

    def overtaken(self, suspect: Suspect) -> bool:
        """Whether a correction has touched it since the audit."""
        from rig.analysis.audit.report import overtaken

        return overtaken(self._folder, suspect)

    def audit_picture(self, picture: str) -> Path:
        """The file of a plant that the last audit shows."""
        from rig.analysis.audit.report import find_picture

        return find_picture(self._folder, picture)
