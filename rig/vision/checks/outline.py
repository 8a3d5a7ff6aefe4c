"""The box in the frame: a white rim of known shape around darker, textured soil.

A coarse search over angle, size and position finds it even where leaves, aluminium or the frame's
edge hide much of the rim. Straight lines are then fitted to the rim's edges.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from rig.protocol.settings import BoxSettings
from rig.vision.files.pixels import Grey
from rig.vision.picture import Floats, Patch, Picture, percentile, straighten
from rig.vision.texture import Texture

_SCALES = (0.7, 1.35)  # the box's apparent size over what the settings predict
_STEPS_PER_RIM = 5  # the coarse search's grid
_ANGLES_TRIED = 4
_SURE, _LEAST = 0.55, 0.15  # shares of a perfect rim: no need to search on, and no box
_PERFECT = 63  # one side's evidence; four of them fit in a byte
_UNSEEN = 8  # a side beyond the frame is likelier than one that should show and does not
_STATIONS = 40  # edge measurements along each side
_EDGES_SEEN = 0.44  # of all edges; photos of other things reach 0.33, and closed canopies 0.57
_SAMPLES = 72  # across the rim at each of them


@dataclass(frozen=True)
class Outline:
    outer: Patch
    soil: Patch
    px_per_mm: float | None  # None unless it is sure, and two opposite sides are seen
    sure: bool  # else it may be a table's edge, or a gap between leaves

    @property
    def sides(self) -> list[Patch]:
        """The rim as four strips, each from corner to corner."""
        rim = (self.outer.length - self.soil.length) / 2
        strips = []
        for side in range(4):
            facing = _facing(self.outer, side)
            strip = facing.moved((facing.length - rim) / 2, 0, rim, facing.height)
            strips.append(_facing(strip, 1))
        return strips


def find_outline(picture: Picture, texture: Texture, box: BoxSettings) -> Outline | None:
    rim = box.rim_mm * picture.px_per_mm
    factor = picture.factor_for(16 / box.rim_mm)
    if rim < 6 or min(picture.width, picture.height) < 6 * rim:
        return None
    paper = _paper(picture.shrunk(factor), rim / factor)
    soil_size = np.array([box.length_mm, box.width_mm]) * picture.px_per_mm - 2 * rim
    roughness = _roughness(texture, rim)
    best, soil = _LEAST, None
    for angle in _likely_angles(texture, roughness):
        score, found = _search(picture, paper, factor, texture, roughness, angle, soil_size, rim)
        if score > best:
            best, soil = score, found
        if best > _SURE:
            break
    return _fit(picture, soil, box) if soil else None


def _facing(patch: Patch, side: int) -> Patch:
    """The same rectangle, with its length running towards one of its sides (0–3, clockwise)."""
    length, height = (patch.height, patch.length) if side % 2 else (patch.length, patch.height)
    return Patch(patch.x, patch.y, patch.angle + side * math.pi / 2, length, height)


def _paper(image: Grey, rim: float) -> Grey:
    """Bars and numerals filled in with white, and single bright stones removed."""
    fill, clean = (np.ones((int(rim * share) | 1,) * 2, np.uint8) for share in (0.3, 0.35))
    filled = cv2.morphologyEx(image, cv2.MORPH_CLOSE, fill)
    return np.asarray(cv2.morphologyEx(filled, cv2.MORPH_OPEN, clean), np.uint8)


def _roughness(texture: Texture, rim: float) -> Grey:
    """255 near stones, leaves or print, and low on smooth floor and aluminium."""
    reach = int(2 * rim / texture.cell) | 1
    rough = cv2.blur(np.minimum(np.sqrt(texture.undirected) / 0.035, 1), (reach, reach))
    return np.asarray(255 * (2 * rough - 0.4).clip(0.1, 1), np.uint8)


def _likely_angles(texture: Texture, roughness: Grey) -> Iterator[float]:
    """The rim's edges and the labels' bars all lie along the box's two axes."""
    directed = texture.directed
    straight = directed > np.maximum(0.8 * texture.energy, 1e-4)
    degrees = np.degrees(np.arctan2(texture.sin2[straight], texture.cos2[straight])) / 2
    weights = np.sqrt(directed[straight]) * (roughness[straight] / 255) ** 2
    counts = np.bincount(degrees.round().astype(int) % 90, weights, 90)
    votes = 2 * counts + np.roll(counts, 1) + np.roll(counts, -1)
    for _ in range(_ANGLES_TRIED):
        peak = int(votes.argmax())
        if votes[peak] <= 0:
            return
        yield math.radians(peak)
        votes[np.arange(peak - 2, peak + 3) % 90] = 0


def _search(
    picture: Picture,
    paper: Grey,
    factor: int,
    texture: Texture,
    roughness: Grey,
    angle: float,
    soil_size: Floats,
    rim: float,
) -> tuple[float, Patch]:
    """The soil rectangle at this angle with the most rim around it, and that share."""
    step = rim / _STEPS_PER_RIM
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    reach = int(_SCALES[1] * soil_size[0] / step / 2) + 1
    columns = int((picture.width * cos + picture.height * sin) / step) + reach
    rows = int((picture.width * sin + picture.height * cos) / step) + reach
    view = Patch(picture.width / 2, picture.height / 2, angle, columns * step, rows * step)
    white = straighten(paper, factor, view, columns, rows)
    rough = straighten(roughness, texture.cell, view, columns, rows, border=cv2.BORDER_CONSTANT)
    beyond = rough == 0
    sides = [
        np.where(beyond, np.uint8(_UNSEEN), _rim_evidence(white, rough, texture.white, dx, dy))
        for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1))
    ]
    best = (-1.0, view)
    for width, height in (soil_size / step, soil_size[::-1] / step):
        # Each side's evidence is averaged along it, so a rectangle's score is four look-ups.
        windows = [(1, int(0.95 * height) | 1)] * 2 + [(int(0.95 * width) | 1, 1)] * 2
        left, right, top, bottom = (
            np.pad(np.asarray(cv2.blur(side, window)), reach, constant_values=_UNSEEN)
            for side, window in zip(sides, windows, strict=True)
        )
        for scale in np.arange(*_SCALES, 2 * step / soil_size[0]):
            dx, dy = round(scale * width / 2), round(scale * height / 2)
            total = (
                left[reach:-reach, reach - dx : reach - dx + columns]
                + right[reach:-reach, reach + dx : reach + dx + columns]
                + top[reach - dy : reach - dy + rows, reach:-reach]
                + bottom[reach + dy : reach + dy + rows, reach:-reach]
            )
            y, x = divmod(int(total.argmax()), columns)
            # Two sides alone fit any size; the expected one then wins.
            score = total[y, x] / (4 * _PERFECT) * (1 - 0.5 * abs(scale - 1))
            if score > best[0]:
                centre = view.moved(
                    (x + 0.5 - columns / 2) * step, (y + 0.5 - rows / 2) * step, 0, 0
                )
                turn = 0 if width >= height else math.pi / 2
                best = score, Patch(centre.x, centre.y, angle + turn, *(scale * soil_size))
    return best


def _rim_evidence(white: Grey, rough: Grey, full_white: float, dx: int, dy: int) -> Grey:
    """How surely a rim starts here and runs outwards in the direction (dx, dy)."""

    def outwards(steps: int) -> Grey:
        return np.roll(white, (-steps * dy, -steps * dx), (0, 1))

    gain = 255 / (0.15 * full_white)
    on_rim = cv2.min(outwards(1), outwards(3))
    # Stones and leaves differ among themselves by about a tenth of white.
    above_soil = cv2.addWeighted(on_rim, gain, outwards(-1), -gain, -0.08 * full_white * gain)
    above_floor = cv2.subtract(on_rim, outwards(_STEPS_PER_RIM + 2))
    # A rim that lies over aluminium has no darker outside, and still counts.
    outside = cv2.min(cv2.convertScaleAbs(above_floor, alpha=0.3 * gain, beta=180), rough)
    return np.asarray(cv2.multiply(above_soil, outside, scale=_PERFECT / 255**2), np.uint8)


def _fit(picture: Picture, soil: Patch, box: BoxSettings) -> Outline | None:
    """Move and turn the coarse rectangle onto the edges that can be seen."""
    scale = soil.length / (box.length_mm - 2 * box.rim_mm)
    rim = box.rim_mm * scale
    half = np.array([soil.length, soil.height] * 2) / 2
    sides = list(_edge_points(picture, soil, rim))
    slopes = np.concatenate([_slopes(points) for side in sides for points in side])
    if not len(slopes):
        return None
    slope = percentile(slopes, 50)
    lines = np.array([[_line(points, slope, rim) for points in side] for side in sides])
    (inner, outer), votes = lines.T
    sure = bool(votes.mean() >= _EDGES_SEEN * _STATIONS)
    widths = outer - inner
    usual = widths[np.abs(widths - rim) < rim / 4]
    width = percentile(usual, 50) if len(usual) else rim
    # Leaves only narrow the rim, from inside; aluminium only widens it, from outside.
    outer = np.where(np.isnan(outer) | (widths > width + rim / 8), inner + width, outer)
    seen = np.isfinite(outer)
    if seen.sum() < 2:
        return None
    sizes = np.array([box.length_mm, box.width_mm])
    spans, whole = outer[:2] + outer[2:], seen[:2] & seen[2:]
    if whole.any():
        scale = spans[whole].sum() / sizes[whole].sum()
    outer = np.where(seen, outer, np.tile(sizes, 2) * scale - np.roll(outer, 2))
    outer = np.where(np.isfinite(outer), outer, half + width)
    turned = Patch(soil.x, soil.y, soil.angle - math.atan(slope), 0, 0)
    rectangle = turned.moved(*(outer[:2] - outer[2:]) / 2, *(outer[:2] + outer[2:]))
    return Outline(
        rectangle,
        rectangle.moved(0, 0, rectangle.length - 2 * width, rectangle.height - 2 * width),
        float(scale) if sure and whole.any() else None,
        sure,
    )


def _edge_points(picture: Picture, soil: Patch, rim: float) -> Iterator[tuple[Floats, Floats]]:
    """For each side, points (outwards from the centre, sideways) on its inner and outer edge."""
    facings = [_facing(soil, side) for side in range(4)]
    patches = [f.moved((f.length + rim) / 2, 0, 2.4 * rim, f.height - rim) for f in facings]
    crossings = [_crossings(picture, patch) for patch in patches]
    middle = _SAMPLES // 2
    white = percentile([lines[:, middle] for lines in crossings], 85)
    for facing, patch, lines in zip(facings, patches, crossings, strict=True):
        outwards = (facing.length + rim) / 2 + (
            np.arange(2.5, _SAMPLES - 2) / _SAMPLES - 0.5
        ) * patch.length
        sideways = (np.arange(0.5, _STATIONS) / _STATIONS - 0.5) * patch.height
        before, after = lines[:, :-4], lines[:, 4:]
        rise = (after - before) * (np.maximum(before, after) > 0.72 * white)
        edges = []
        for step, half in ((rise, np.s_[: middle - 2]), (-rise, np.s_[middle - 2 :])):
            points = np.column_stack([outwards[half][step[:, half].argmax(axis=1)], sideways])
            # At the frame's very edge, a bright stone cannot be told from the start of a rim.
            in_view = picture.holds(facing.to_picture(points), rim / 4)
            edges.append(points[in_view & (step[:, half].max(axis=1) > 0.15 * white)])
        yield edges[0], edges[1]


def _crossings(picture: Picture, patch: Patch) -> Floats:
    """Brightness across the rim at each station, without bars and without bright stones."""
    rows = 8
    cut = picture.cut(patch, _SAMPLES, _STATIONS * rows)
    lightest = cut.reshape(_STATIONS, rows, _SAMPLES).max(axis=1).astype(np.float32)
    broad = cv2.morphologyEx(lightest, cv2.MORPH_OPEN, np.ones((1, 9), np.uint8))
    return np.asarray(cv2.blur(broad, (3, 1)))


def _slopes(points: Floats) -> Floats:
    """Between points a third of the edge apart."""
    apart = max(1, len(points) // 3)
    differences = points[apart:] - points[:-apart]
    return differences[:, 0] / differences[:, 1]


def _line(points: Floats, slope: float, rim: float) -> tuple[float, int]:
    """How far out the line of this slope through most points lies, and how many; NaN if few."""
    offsets = points[:, 0] - slope * points[:, 1]
    agree = np.abs(offsets - offsets[:, None]) < rim / 15
    votes = agree.sum(axis=1)
    if votes.max(initial=0) < max(_STATIONS / 7, 0.3 * len(points)):
        return math.nan, 0
    return float(offsets[agree[votes.argmax()]].mean()), int(votes.max())
