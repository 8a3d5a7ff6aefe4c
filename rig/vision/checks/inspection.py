"""Pixels in, facts out."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from rig.protocol.colour import PLAINLY_WHITE_PERCENT, Colour, cast_percent
from rig.protocol.facts import BoxView, PhotoFacts, Point, Symbol
from rig.protocol.settings import OpticsSettings, Settings
from rig.vision.balance import rim_white
from rig.vision.barcodes.decoders import zbar_available
from rig.vision.barcodes.reading import read_symbols
from rig.vision.checks.colour import is_grey
from rig.vision.checks.lighting import rig_is_empty, white_level
from rig.vision.checks.markers import shows_target
from rig.vision.checks.outline import Outline, find_outline
from rig.vision.checks.sharpness import measure_blur_mm
from rig.vision.files.header import read_header
from rig.vision.files.pixels import GLANCE_REDUCTION, Glance, decode_for_checks
from rig.vision.picture import Patch, Picture, power_of_two_below
from rig.vision.texture import CELL_PX, measure_texture

_DECODE_PX_PER_MM = 8  # two pixels for the finest bars that an office printer makes
_LOCATE_PX_PER_MM = 2.2
_MAX_LOCATE_PX = 2400
_CUT_OFF_TOLERANCE_MM = 0.5

# Photos are inspected one to a core, where OpenCV's own threads would only get in the way.
cv2.setNumThreads(1)


def inspect_photo(data: bytes, settings: Settings) -> PhotoFacts:
    """Raises a Fault if the file is no photo, too large, cut short or corrupt."""
    header = read_header(data)
    whole_frame, px_per_mm = expected_scale(header.width_px, header.height_px, settings.optics)
    reduction = min(8, power_of_two_below(px_per_mm / _DECODE_PX_PER_MM))
    grey, glance = decode_for_checks(data, header, reduction)
    picture = Picture(grey, px_per_mm / reduction)
    factor = max(
        picture.factor_for(_LOCATE_PX_PER_MM) if whole_frame else 1,
        power_of_two_below(2 * max(picture.width, picture.height) / _MAX_LOCATE_PX),
    )
    symbols: tuple[Symbol, ...] = ()
    texture, outline, blur_mm, empty = None, None, None, False
    if min(picture.shrunk(factor).shape) >= CELL_PX:
        texture = measure_texture(picture.shrunk(factor), factor)
    if texture and settings.box.has_rim:
        empty = whole_frame and rig_is_empty(picture, texture, settings.box)
        outline = None if empty else find_outline(picture, texture, settings.box)
    box = _box_view(picture, outline, reduction) if outline else None
    rim = box if box and box.sure else None
    with ThreadPoolExecutor(1) as beside:  # so that the verdict need not wait for the colour
        colouring = beside.submit(_colour, glance, header.height_px, rim, settings)
        if texture:
            symbols = read_symbols(picture, texture, outline.sides if outline else [], whole_frame)
            blur_mm = measure_blur_mm(picture, outline.outer if outline else None)
        white = white_level(picture, outline, settings.box)
        target = whole_frame and shows_target(picture, white)
    colour, colourless = colouring.result()
    return PhotoFacts(
        width_px=header.width_px,
        height_px=header.height_px,
        exif=header.exif,
        symbols=symbols,
        zbar_available=zbar_available(),
        rig_empty=empty and not symbols,
        box=box,
        blur_mm=blur_mm,
        white_level=white if settings.box.has_rim else None,
        expects_rim=whole_frame and settings.box.has_rim,
        shows_target=target,
        white=colour,
        colourless=colourless and (whole_frame or bool(box)),  # a scan of a label may be grey
    )


def expected_scale(width_px: int, height_px: int, optics: OpticsSettings) -> tuple[bool, float]:
    """A picture of the frame's shape is taken for a whole frame, any other for a crop of one."""
    short, long = sorted((width_px, height_px))
    shape = long / short * optics.image_height_px / optics.image_width_px
    if abs(shape - 1) < 0.02 and long >= min(640, optics.image_width_px):
        return True, optics.px_per_mm * long / optics.image_width_px
    return False, optics.px_per_mm


def _colour(
    glance: Glance, height_px: int, box: BoxView | None, settings: Settings
) -> tuple[Colour | None, bool]:
    """The rim's white, and whether the photo is grey.

    The rim's top side is enough to pass a photo, and costs a fraction of the whole to decode.
    """
    soil = [(x / GLANCE_REDUCTION, y / GLANCE_REDUCTION) for x, y in box.soil] if box else []
    top = np.sort(np.array(box.soil)[:, 1])[:2].mean() if box else height_px / 8
    for rows in (round(top), height_px):
        rgb = glance(rows)
        white, grey = rim_white(rgb, soil, settings.box) if box else None, is_grey(rgb)
        if not grey and (not box or (white and cast_percent(white) < PLAINLY_WHITE_PERCENT)):
            break
    return white, grey


def _box_view(picture: Picture, outline: Outline, reduction: int) -> BoxView:
    def corners(patch: Patch) -> tuple[Point, Point, Point, Point]:
        a, b, c, d = ((x, y) for x, y in (patch.corners * reduction).tolist())
        return a, b, c, d

    margin = -_CUT_OFF_TOLERANCE_MM * picture.px_per_mm
    return BoxView(
        outline=corners(outline.outer),
        soil=corners(outline.soil),
        soil_cut_off=not picture.holds(outline.soil.corners, margin).all(),
        rim_px_per_mm=outline.px_per_mm and outline.px_per_mm * reduction,
        sure=outline.sure,
    )
