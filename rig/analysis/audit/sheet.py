"""An audit's findings as one picture: a row for each, beside what it is compared with."""

from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rig.analysis.audit.report import AuditReport, picture_path
from rig.base.durable import replacing
from rig.labels.lettering import FONT_FILE
from rig.species.audit import SHOWN
from rig.study.folder import StudyFolder

CELL_PX, CAPTION_PX, GAP_PX = 128, 26, 20
MOST_ROWS = 100


def write_sheet(study: StudyFolder, report: AuditReport, path: Path) -> None:
    suspects = report.boxes + report.doubts + report.strays
    group_px, row_px = SHOWN * CELL_PX + GAP_PX, 2 * CAPTION_PX + CELL_PX + GAP_PX
    top_px = GAP_PX + 2 * CAPTION_PX
    size = (GAP_PX + 3 * group_px, top_px + len(suspects[:MOST_ROWS]) * row_px)
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT_FILE, 18)
    cut_short = f" The first {MOST_ROWS} are shown." * (len(suspects) > MOST_ROWS)
    pen.text((GAP_PX, GAP_PX), report.summary + cut_short, "black", font)
    for row, suspect in enumerate(suspects[:MOST_ROWS]):
        for column, (caption, group) in enumerate(suspect.groups):
            x, y = GAP_PX + column * group_px, top_px + row * row_px
            doubt = " (in doubt)" * (suspect in report.doubts and not column)
            pen.text((x, y), caption + doubt, "black", font)
            for place, shown in enumerate(group):
                under = (x + place * CELL_PX, y + CAPTION_PX + CELL_PX)
                pen.text(under, f"Box {shown.box}", "dimgrey", font)
                # Its original may have gone missing, which the report says.
                with suppress(OSError), Image.open(picture_path(study, shown.picture)) as picture:
                    cell = picture.resize((CELL_PX - 2, CELL_PX - 2))
                    sheet.paste(cell, (x + place * CELL_PX, y + CAPTION_PX))
    with replacing(path) as part:
        sheet.save(part, "PNG")
