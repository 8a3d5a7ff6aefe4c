"""The printed scale target, laid under the camera. It is drawn from the real PDF."""

import math
from functools import lru_cache

import cv2
import numpy as np
import pypdfium2
from cv2.typing import MatLike
from reportlab.lib.units import mm

from rig.labels.pages import PAPER_MM
from rig.labels.target import target_pdf
from rig.protocol.settings import OpticsSettings
from rig.protocol.target import CUT_OUT_MM
from rig.simulator.painting import PRINT_SHADES
from rig.simulator.scene import Target
from rig.simulator.view import Viewpoint, corners


def lay_target(frame: MatLike, target: Target, view: Viewpoint, optics: OpticsSettings) -> None:
    size_mm = CUT_OUT_MM if target.cut_out else PAPER_MM["a4"]
    sheet = _printed(size_mm, math.ceil(view.px_per_mm * 1.2))
    rows, columns = sheet.shape
    on_sheet = corners(*size_mm) * target.print_scale
    tilt = math.radians(target.tilt_deg)
    heights = target.height_mm + on_sheet.real * math.sin(tilt)
    distance = optics.distance_mm * optics.px_per_mm / view.px_per_mm
    distance *= view.width_px / optics.image_width_px
    level = view.to_px(on_sheet.real * math.cos(tilt) + 1j * on_sheet.imag) - view.middle_px
    seen = view.middle_px + level * distance / (distance - heights)
    drawn = corners(columns, rows) + complex(columns - 1, rows - 1) / 2
    source, goal = (np.column_stack([z.real, z.imag]).astype(np.float32) for z in (drawn, seen))
    matrix = cv2.getPerspectiveTransform(source, goal)
    size = (view.width_px, view.height_px)
    picture = cv2.applyColorMap(sheet, PRINT_SHADES)
    cv2.warpPerspective(picture, matrix, size, frame, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)


@lru_cache(maxsize=1)
def _printed(size_mm: tuple[float, float], px_per_mm: int) -> MatLike:
    """The middle of an A4 sheet, in grey."""
    document = pypdfium2.PdfDocument(target_pdf("a4"))
    page = np.array(document[0].render(px_per_mm / mm, grayscale=True).to_pil())
    document.close()
    width, height = PAPER_MM["a4"]
    # PDFium rounds the page up to whole pixels, and stretches the drawing to fill them.
    page = cv2.resize(page, (round(width * px_per_mm), round(height * px_per_mm)))
    left, top = (
        round((a - b) / 2 * px_per_mm) for a, b in zip((width, height), size_mm, strict=True)
    )
    return page[
        top : top + round(size_mm[1] * px_per_mm), left : left + round(size_mm[0] * px_per_mm)
    ]
