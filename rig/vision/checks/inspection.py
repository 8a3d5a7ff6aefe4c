"""Pixels in, facts out."""

import cv2

from rig.protocol.facts import BoxView, PhotoFacts, Point, Symbol
from rig.protocol.settings import OpticsSettings, Settings
from rig.vision.barcodes.decoders import zbar_available
from rig.vision.barcodes.reading import read_symbols
from rig.vision.checks.lighting import rig_is_empty, white_level
from rig.vision.checks.markers import shows_target
from rig.vision.checks.outline import Outline, find_outline
from rig.vision.checks.sharpness import measure_blur_mm
from rig.vision.files.header import read_header
from rig.vision.files.pixels import decode_grey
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
    picture = Picture(decode_grey(data, header, reduction), px_per_mm / reduction)
    factor = max(
        picture.factor_for(_LOCATE_PX_PER_MM) if whole_frame else 1,
        power_of_two_below(2 * max(picture.width, picture.height) / _MAX_LOCATE_PX),
    )
    symbols: tuple[Symbol, ...] = ()
    outline, blur_mm, empty = None, None, False
    if min(picture.shrunk(factor).shape) >= CELL_PX:
        texture = measure_texture(picture.shrunk(factor), factor)
        empty = whole_frame and rig_is_empty(picture, texture, settings.box)
        outline = None if empty else find_outline(picture, texture, settings.box)
        symbols = read_symbols(picture, texture, outline.sides if outline else [], whole_frame)
        blur_mm = measure_blur_mm(picture, outline.outer if outline else None)
    white = white_level(picture, outline)
    return PhotoFacts(
        width_px=header.width_px,
        height_px=header.height_px,
        exif=header.exif,
        symbols=symbols,
        zbar_available=zbar_available(),
        rig_empty=empty and not symbols,
        box=_box_view(picture, outline, reduction) if outline else None,
        blur_mm=blur_mm,
        white_level=white,
        whole_frame=whole_frame,
        shows_target=whole_frame and shows_target(picture, white),
    )


def expected_scale(width_px: int, height_px: int, optics: OpticsSettings) -> tuple[bool, float]:
    """A picture of the frame's shape is taken for a whole frame, any other for a crop of one."""
    short, long = sorted((width_px, height_px))
    shape = long / short * optics.image_height_px / optics.image_width_px
    if abs(shape - 1) < 0.02 and long >= min(640, optics.image_width_px):
        return True, optics.px_per_mm * long / optics.image_width_px
    return False, optics.px_per_mm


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
    )
