"""Real seedlings, cut out, put down elsewhere, and given the colours that stress gives them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.types import Rgb
from training.canvas import (
    SIDE,
    Canvas,
    Dice,
    Pixels,
    blurred,
    brightness,
    floats,
    mixed,
    tinted,
    warped,
)
from training.pictures import PLANT, Labelled

_GREENS = [
    *[(125, 190, 75), (95, 150, 60), (85, 125, 100), (40, 62, 35), (140, 170, 130)],
    *[(105, 130, 50), (70, 110, 45), (150, 185, 90), (70, 85, 60)],
]
_STRESSED = [
    *[(165, 155, 55), (115, 45, 42), (78, 42, 72), (60, 40, 48), (95, 60, 60)],
    *[(100, 68, 38), (88, 62, 38), (92, 55, 36)],
]
_STALKS = [(92, 70, 38), (98, 62, 40), (84, 74, 36), (78, 52, 40), (100, 84, 48), (72, 58, 36)]


@dataclass(frozen=True)
class Cutout:
    rgba: Rgb  # the leaves' colours go on beyond their edges, so that no old ground comes along
    stalk_ends: list[tuple[Pixels, Pixels]]  # where stalks would join its loose leaves


def cut_out(crop: Labelled) -> Cutout | None:
    """The plant in the middle of a crop, unless the crop's edge cuts much off."""
    plant = np.zeros(crop.labels.shape, np.uint8)
    pieces = []
    for piece in find_pieces(crop.labels == PLANT, 6):
        at_edge = (piece.contour == 0) | (piece.contour == np.array(plant.shape[::-1]) - 1)
        if at_edge.sum() < 0.03 * len(piece.contour):
            plant[piece.window] |= piece.mask
            pieces.append(piece)
    if plant.sum() < 60:
        return None
    holes = cv2.morphologyEx(plant, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    inner = floats(cv2.erode(plant, np.ones((3, 3), np.uint8))) + 0.02 * floats(plant)
    spread = blurred(crop.rgb * inner[..., None], 1.5) / (blurred(inner, 1.5)[..., None] + 1e-9)
    rgb = np.where(inner[..., None] > 0.5, crop.rgb, spread)
    rgba = np.dstack([rgb, 255 * blurred(holes, 0.6)]).clip(0, 255).astype(np.uint8)
    middle = floats(np.mean([piece.centre for piece in pieces], axis=0))
    nearest = [p.points[np.linalg.norm(p.points - middle, axis=1).argmin()] for p in pieces]
    return Cutout(rgba, [(end, middle) for end in nearest] if 1 < len(pieces) < 9 else [])


def plain_leaves(dice: Dice) -> Cutout:
    """A few ovals and blades, for outlines that none of the twelve species has."""
    alpha = np.zeros((SIDE, SIDE), np.uint8)
    length = dice.uniform(40, 90)
    breadth = length * dice.size(0.03, 1)
    for angle in dice.uniform(0, 360, dice.integers(1, 5)):
        centre = SIDE / 2 + 0.55 * length * np.array(
            [np.cos(np.radians(angle)), np.sin(np.radians(angle))]
        )
        cv2.ellipse(alpha, (centre.tolist(), (length, breadth), angle), [255], -1, cv2.LINE_AA)
    rgb = tinted(1 + 0.1 * dice.clouds(40), _GREENS[1]).clip(0, 255).astype(np.uint8)
    return Cutout(np.dstack([rgb, alpha]), [])


def put_down(canvas: Canvas, cutout: Cutout, placing: Pixels, look: Pixels, dice: Dice) -> None:
    """`look` is the mean colour that its leaves get."""
    rgba = warped(cutout.rgba, placing, cv2.BORDER_CONSTANT)
    scale = float(np.hypot(*placing[:, 0]))
    share = ((rgba[..., 3] / 255 - 0.5) * max(1, scale) + 0.5).clip(0, 1)
    if share.sum() < 4:
        return
    leaf = replace(Canvas.bare(rgba[..., :3].copy()), plant=share)
    _recolour(leaf, look, np.ones_like(share))
    if dice.chance(0.2):  # out of focus, or smoothed by a camera, a leaf is as even as plastic
        leaf.rgb = mixed(
            leaf.rgb, tinted(leaf.known, look), leaf.known * min(1, dice.uniform(0.6, 1.3))
        )
    elif scale > 1.3:  # enlarging leaves it smoother than most are
        leaf.rgb *= tinted(1 + dice.uniform(0, 0.05) * dice.clouds(dice.size(2, 8)), (1, 1, 1))
    if dice.chance(0.3):
        leaf.rgb *= tinted(np.exp(0.25 * dice.clouds(dice.size(20, 90))), (1, 1, 1))
    if dice.chance(0.5):
        canvas.shade(share, dice)
    if cutout.stalk_ends:
        _add_stalks(canvas, cutout, placing, dice)
    canvas.cover(leaf.rgb, share, is_plant=True)


def leaf_colour(dice: Dice) -> Pixels:
    return dice.near(dice.pick(_GREENS), 0.07, 0.2)


def _add_stalks(canvas: Canvas, cutout: Cutout, placing: Pixels, dice: Dice) -> None:
    drawn = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    breadth = max(2, round(2 * np.hypot(*placing[:, 0]) * dice.uniform(1.5, 5.5)))
    along = np.linspace(-0.1, 1, 8)[:, None]
    for start, end in cutout.stalk_ends:
        bend = dice.normal(0, 0.2) * (end - start)[::-1] * (1, -1) * along * (1 - along)
        path = (start + along * (end - start) + bend) @ placing[:, :2].T + placing[:, 2]
        cv2.polylines(drawn, [np.rint(2 * path).astype(np.int32)], False, [255], breadth)
    share = blurred(cv2.resize(drawn, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255, 0.6)
    shade = 1 + 0.1 * dice.clouds(12)
    canvas.cover(tinted(shade, dice.near(dice.pick(_STALKS), 0.05, 0.15)), share, is_plant=True)
    canvas.hard += 0.3 * share


def _mean_colour(canvas: Canvas) -> Pixels:
    return floats(cv2.mean(canvas.rgb, (canvas.plant > 0.5).view(np.uint8))[:3])


def discolour(canvas: Canvas, dice: Dice, how: str = "") -> None:
    """Whole plants, blotches, or only stalks, margins or veins. Each keeps its light and shade."""
    if (canvas.plant > 0.5).sum() < 10:
        return
    old = _mean_colour(canvas)
    new = dice.near(dice.pick(_STRESSED), 0.06, 0.15)
    solid = (canvas.plant > 0.5).view(np.uint8)
    match how or dice.pick(("whole", "whole", "bronze", "bronze", "green", "blotches", "stalks")):
        case "bronze":  # as dark and as vivid as it was, and so hardly unlike the stones
            where = np.ones_like(canvas.plant)
            new = floats([old[1], old[2] + dice.uniform(0.2, 0.85) * (old[1] - old[2]), old[2]])
            canvas.hard = np.maximum(canvas.hard, 0.15 * canvas.plant)
        case "whole":
            where = np.ones_like(canvas.plant)
        case "green":
            where, new = np.ones_like(canvas.plant), leaf_colour(dice)
        case "blotches":
            where = (dice.clouds(dice.size(15, 120)) * dice.size(1, 5)).clip(0, 1)
        case _:
            side = dice.pick((5, 7, 9, 11))
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
            blades = blurred(cv2.morphologyEx(solid, cv2.MORPH_OPEN, disc), 1.5)
            if blades.sum() < 0.5 * solid.sum():  # grass
                return
            where = (1 - 2 * blades).clip(0, 1)
            new = dice.near(dice.pick(_STALKS), 0.04, 0.05) * old[1] / 88
    # A JPEG spreads a leaf's colour past its edge, and no green fringe may give it away.
    spread = blurred(canvas.plant, dice.size(0.4, 1.6)) * dice.uniform(1, 1.6)
    reach = np.maximum(canvas.plant, spread.clip(0, 1))
    _recolour(canvas, new, where * reach)


def _recolour(canvas: Canvas, new: Pixels, where: Pixels) -> None:
    old = _mean_colour(canvas)
    light = (brightness(canvas.rgb) / float(old @ (0.299, 0.587, 0.114) + 1)).clip(0, 1.6)
    canvas.rgb += tinted(floats(where * light), new - old)


def add_glints(canvas: Canvas, dice: Dice) -> None:
    """Drops of water, wax and meal: white on a leaf, and still leaf."""
    spots = np.zeros((SIDE, SIDE), np.uint8)
    inside = np.argwhere(cv2.erode(canvas.plant, np.ones((3, 3), np.uint8)) > 0.9)
    radius = dice.size(1, 7)
    for _ in range(min(25, int(len(inside) / radius**2 * dice.uniform(0.01, 0.08)) + 1)):
        if len(inside):
            y, x = inside[dice.integers(len(inside))].tolist()
            cv2.circle(spots, (x, y), round(radius * dice.uniform(0.6, 1.3)), [255], -1)
    share = blurred(spots / 255, dice.size(0.5, 2)) * canvas.plant * dice.uniform(0.5, 1)
    white = tinted(np.ones_like(share), dice.near((235, 238, 235), 0.02, 0.1))
    canvas.rgb = mixed(canvas.rgb, white, share)
