"""All that is no plant, and has been taken for one: algae, moss, tags, cards, trays and perlite."""

import cv2
import numpy as np
from numpy.typing import NDArray

from training.canvas import SIDE, Canvas, Dice, Pixels, blurred, brightness, floats, tinted, warped

_PLASTICS = [
    *[(25, 25, 27), (45, 45, 48), (70, 105, 115), (90, 95, 100), (225, 225, 225), (170, 175, 175)],
    *[(35, 90, 55), (50, 140, 70), (90, 150, 60), (160, 85, 55), (40, 80, 160), (215, 195, 50)],
]
_ALGAE = [(0.8, 1.1, 0.5), (0.55, 1.2, 0.4), (0.9, 1.1, 0.65), (0.55, 1.05, 0.7), (0.9, 1.15, 0.3)]


def plastic(dice: Dice, *, leaf_green: bool = False) -> Pixels:
    """Of one colour, unevenly lit. Only its straight edges tell leaf-green plastic from a leaf."""
    colour = (
        dice.uniform(10, 245, 3) if dice.chance(0.35) else dice.near(dice.pick(_PLASTICS), 0.06)
    )
    red, green, blue = colour
    if not leaf_green and green > 0.95 * red and green > 1.25 * blue:
        return plastic(dice)
    shade = 1 + dice.uniform(0, 0.12) * dice.clouds(dice.size(50, 200))
    return tinted(shade + dice.uniform(0, 0.03) * dice.clouds(2), colour)


def add_algae(canvas: Canvas, dice: Dice) -> None:
    """A film keeps the texture of what it grows on. Moss has a fine one of its own."""
    patches = dice.clouds(dice.size(10, 70), dice.pick((1, 1, 2, 3))) - dice.uniform(-0.5, 1.5)
    share = (patches * dice.size(1.5, 10)).clip(0, 1) * min(1, dice.uniform(0.5, 1.4))
    shade = brightness(canvas.rgb) * dice.uniform(0.6, 1.15)
    is_smooth = np.median(np.abs(shade - blurred(shade, 4))) < 0.03 * shade.mean()
    if is_smooth or dice.chance(0.3):  # a film on plastic would be a leaf to any eye
        tufts = np.exp(dice.uniform(0.27, 0.5) * dice.clouds(dice.size(1.5, 4)))
        shade = (shade + dice.uniform(20, 80)) / 2 * tufts
    tint = dice.near(dice.pick(_ALGAE), 0.08, 0.05)
    film = tinted(shade, tint)
    if not is_smooth and dice.chance(0.35):  # a thin one lets the ground's own colours through
        film = canvas.rgb * tinted(np.ones_like(shade), tint * (0.8, 0.95, 1.1))
    canvas.stain(film, share)


def add_specks(canvas: Canvas, dice: Dice) -> None:
    """Perlite, vermiculite, fertiliser and glints."""
    grain = dice.size(2, 14)
    share = ((dice.clouds(grain, 2) - dice.uniform(1.1, 2.4)) * dice.size(2, 8)).clip(0, 1)
    colour = dice.pick([(235, 235, 225), (235, 235, 225), (220, 200, 130), (190, 160, 90)])
    canvas.stain(tinted(1 + 0.12 * dice.clouds(grain / 2), dice.near(colour, 0.04, 0.1)), share)


def add_tag(canvas: Canvas, dice: Dice) -> None:
    """A card, stake, disc or strip of tape, perhaps written on."""
    shape = np.zeros((SIDE, SIDE), np.uint8)
    centre, length = dice.uniform(0, SIDE, 2), dice.size(14, 260)
    breadth = max(7, length * dice.size(0.1, 1))
    if is_disc := dice.chance(0.12):
        cv2.circle(shape, _whole(centre).tolist(), round(breadth / 2), [255], -1, cv2.LINE_AA)
    else:
        outline = np.array([(-1, -1), (1, -1), (1 + dice.pick((0, 0, 0.4)), 0), (1, 1), (-1, 1)])
        placing = dice.placing((0, 0), 1, centre) if dice.chance(0.7) else np.c_[np.eye(2), centre]
        corners = outline * (length / 2, breadth / 2) @ placing[:, :2].T + centre
        cv2.fillConvexPoly(shape, _whole(corners), [255], cv2.LINE_AA)
    face = plastic(
        dice, leaf_green=not is_disc and max(length, 3 * breadth) < 200 and length < 5 * breadth
    )
    if dice.chance(0.4):
        words = "".join(map(chr, dice.integers(48, 91, 6)))
        ink = np.zeros((SIDE, SIDE), np.uint8)
        cv2.putText(ink, words, (40, 105), dice.pick((0, 1, 2)), 1, [255], 2)
        print_ = warped(ink, dice.placing((96, 96), length / 160, centre), cv2.BORDER_CONSTANT)
        face *= tinted(1 - print_ / 300, (1, 1, 1))
    if dice.chance(0.4):
        canvas.shade(floats(shape / 255), dice)
    canvas.cover(face, floats(shape / 255))


def add_colour_card(canvas: Canvas, dice: Dice) -> None:
    pitch, gap = 40, dice.integers(2, 7)
    card = np.full(
        (4 * pitch + 24, 6 * pitch + 24, 4), (*[dice.uniform(10, 60)] * 3, 255), np.uint8
    )
    for row, column in np.ndindex(4, 6):
        chip = dice.near((85, 135, 60), 0.2) if dice.chance(0.3) else dice.uniform(20, 240, 3)
        top, left = 12 + row * pitch, 12 + column * pitch
        card[top + gap : top + pitch - gap, left + gap : left + pitch - gap, :3] = chip
    placing = dice.placing((132, 92), dice.size(0.2, 2), dice.uniform(0, SIDE, 2))
    rgba = warped(card, placing, cv2.BORDER_CONSTANT)
    canvas.cover(rgba[..., :3].copy(), rgba[..., 3] / 255)


def add_tray(canvas: Canvas, dice: Dice) -> None:
    """Walls between square or round cells, or a mesh if those are small."""
    pitch = dice.size(6, 260)
    placing = dice.placing(dice.uniform(0, SIDE, 2), 1 / pitch, 0)
    grid = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    x, y = (np.abs((a * grid[0] + b * grid[1] + c) % 1 - 0.5) for a, b, c in placing)
    power = dice.pick((2, 6, 12))
    outside = ((x**power + y**power) ** (1 / power) - dice.uniform(0.33, 0.47)) * pitch
    ridges = 1 + dice.uniform(0, 0.35) * np.sin(outside / dice.size(0.7, 5))
    share = (outside + 0.5).clip(0, 1)
    canvas.shade(share, dice)
    canvas.cover(
        plastic(dice, leaf_green=power > 2 and pitch < 90)
        * tinted(blurred(ridges, 0.6), (1, 1, 1)),
        share,
    )


def _whole(points: NDArray[np.floating]) -> NDArray[np.int32]:
    return np.asarray(np.rint(points), np.int32)
