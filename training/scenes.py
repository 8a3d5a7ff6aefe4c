"""Patches to train on: real pictures as they are, and real plants on other real grounds."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import simplejpeg

from rig.vision.plants.types import Rgb
from training import clutter, foliage
from training.canvas import SIDE, Canvas, Dice, Pixels, blurred, brightness, floats, tinted, warped
from training.colour_rule import greenness
from training.pictures import GROUND, PLANT, UNKNOWN, Labelled

_SHARES = {
    "seedlings": 0.14,
    "stalked": 0.09,
    "stressed": 0.11,
    "overgrown": 0.06,
    "sprouts": 0.06,
    "field": 0.22,
    "composed": 0.19,
    "simulated": 0.13,
}
_SOILS = [(1.15, 0.95, 0.75), (1.05, 1, 0.9), (1, 1, 1), (1.3, 0.9, 0.65), (1.1, 1.02, 0.7)]


@dataclass
class Sources:
    seedlings: list[Labelled]
    fields: list[list[Labelled]]
    simulated: list[Labelled]
    backdrops: list[list[Rgb]]  # photos without any plant

    @cached_property
    def cutouts(self) -> list[foliage.Cutout]:
        return [cutout for crop in self.seedlings if (cutout := foliage.cut_out(crop))]

    @cached_property
    def stalked(self) -> list[Labelled]:
        """The few crops with plant that is not green, which is what there is most to learn from."""
        not_green = [np.mean((greenness(c.rgb) < -2) & (c.labels == PLANT)) for c in self.seedlings]
        return [self.seedlings[index] for index in np.argsort(not_green)[-len(not_green) // 6 :]]

    @cached_property
    def grounds(self) -> list[list[Rgb]]:
        """For each source, the largest square without a plant in each picture."""
        kinds = (map(_bare_square, pictures) for pictures in (self.seedlings, *self.fields))
        return [[square for square in squares if len(square) > 60] for squares in kinds]


def _bare_square(picture: Labelled) -> Rgb:
    room = cv2.distanceTransform(np.pad(picture.labels == GROUND, 1).view(np.uint8), cv2.DIST_C, 3)
    y, x = np.unravel_index(room.argmax(), room.shape)
    half = max(0, int(room.max()) - 4)
    return picture.rgb[y - half : y + half, x - half : x + half].copy()


def patch(sources: Sources, dice: Dice) -> Canvas:
    kind = dice.choice(list(_SHARES), p=list(_SHARES.values()))
    match kind:
        case "seedlings":
            canvas = _part_of(
                dice.pick(sources.seedlings), dice.size(0.33, 1.6), dice, stalks_count=True
            )
            _meet_mishaps(canvas, dice, 1)
        case "stalked":
            canvas = _part_of(
                dice.pick(sources.stalked), dice.size(0.45, 1.7), dice, stalks_count=True
            )
            _meet_mishaps(canvas, dice, 0.3)
        case "stressed":
            canvas = _part_of(dice.pick(sources.seedlings), dice.size(0.33, 1), dice)
            foliage.discolour(canvas, dice, dice.pick(("bronze", "bronze", "whole")))
        case "overgrown":
            canvas = _part_of(dice.pick(sources.seedlings), dice.size(0.3, 0.9), dice)
            clutter.add_algae(canvas, dice)
        case "sprouts":
            canvas = _sprouts(sources, dice)
        case "field":
            canvas = _part_of(dice.pick(dice.pick(sources.fields)), dice.size(1, 2.6), dice)
            _meet_mishaps(canvas, dice, 0.2)
        case "simulated":
            canvas = _part_of(dice.pick(sources.simulated), dice.size(0.6, 1.5), dice)
            _meet_mishaps(canvas, dice, 0.7)
        case _:
            canvas = _compose(sources, dice)
    canvas.hard = np.maximum(canvas.hard, _specks(canvas.plant))
    canvas.rgb = _photograph(canvas.rgb, dice, 1 if kind in ("seedlings", "composed") else 0.6)
    return canvas


def _specks(plant: Pixels) -> Pixels:
    """The smallest leaves count for more, and so does the ground by them, or they would swell."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((plant > 0.5).view(np.uint8))
    is_small = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < 24
    return 0.6 * floats(
        cv2.dilate(
            np.take(is_small, np.asarray(parts, np.intp)).view(np.uint8), np.ones((5, 5), np.uint8)
        )
    )


def _part_of(picture: Labelled, scale: float, dice: Dice, *, stalks_count: bool = False) -> Canvas:
    size = np.array(picture.labels.shape[::-1])
    spots = (dice.uniform(0.1, 0.9, (4000, 2)) * size).astype(int)
    on_plant = spots[picture.labels[spots[:, 1], spots[:, 0]] == PLANT]
    spot = on_plant[0] if len(on_plant) and dice.chance(0.6) else spots[0]
    placing = dice.placing(spot, scale, dice.uniform(0.2, 0.8, 2) * SIDE)
    plant, unknown = (
        warped(cv2.compare(picture.labels, np.array([label], float), cv2.CMP_EQ), placing) / 255
        for label in (PLANT, UNKNOWN)
    )
    rgb = warped(picture.rgb, placing)
    stalks = (plant > 0.9) & (greenness(rgb) < 1) & stalks_count
    broad = cv2.morphologyEx(plant, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)).sum()
    is_grass = broad < 0.4 * plant.sum()  # whose dull edges would make every blade too wide
    return Canvas(rgb, plant, 1 - unknown, floats(stalks & ~is_grass))


def _sprouts(sources: Sources, dice: Dice) -> Canvas:
    """Plants of a few pixels, which must not pass for moss."""
    canvas = Canvas.bare(_ground(sources, dice))
    if dice.chance(0.3):
        clutter.add_specks(canvas, dice)
    look = foliage.leaf_colour(dice)
    for spot in dice.uniform(10, SIDE - 10, (dice.integers(1, 5), 2)):
        cutout = dice.pick(sources.cutouts)
        placing = dice.placing(
            [len(cutout.rgba) / 2] * 2, dice.size(10, 30) / len(cutout.rgba), spot
        )
        foliage.put_down(canvas, cutout, placing, look, dice)
    return canvas


def _meet_mishaps(canvas: Canvas, dice: Dice, often: float) -> None:
    for share, mishap in (
        (0.45, foliage.discolour),
        (0.12, foliage.add_glints),
        (0.4, clutter.add_algae),
        (0.06, clutter.add_specks),
        (0.15, clutter.add_tag),
    ):
        if dice.chance(share * often):
            mishap(canvas, dice)


def _compose(sources: Sources, dice: Dice) -> Canvas:
    canvas = Canvas.bare(_ground(sources, dice))
    for share, add in (
        (0.25, clutter.add_specks),
        (0.3, clutter.add_algae),
        (0.3, clutter.add_tray),
        (0.25, clutter.add_tag),
        (0.1, clutter.add_tag),
        (0.12, clutter.add_colour_card),
    ):
        if dice.chance(share):
            add(canvas, dice)
    scale, look = dice.size(0.17, 5), foliage.leaf_colour(dice)
    # Plants on one spot make a rosette, or a canopy.
    spot, spread = dice.uniform(0.15, 0.85, 2) * SIDE, dice.pick((4 * scale, 50, 50, 70))
    for _ in range(dice.pick((0, 1, 1, 2, 3, 4, 6))):
        cutout = foliage.plain_leaves(dice) if dice.chance(0.08) else dice.pick(sources.cutouts)
        middle = np.array(cutout.rgba.shape[1::-1]) / 2
        placing = dice.placing(middle, scale * dice.size(0.7, 1.3), dice.normal(spot, spread))
        foliage.put_down(canvas, cutout, placing, dice.near(look, 0.03, 0.12), dice)
    for share, mishap in ((0.25, foliage.discolour), (0.12, foliage.add_glints)):
        if dice.chance(share):
            mishap(canvas, dice)
    return canvas


def _ground(sources: Sources, dice: Dice) -> Pixels:
    kind = dice.choice(["soil", "other soil", "backdrop", "plastic"], p=[0.3, 0.33, 0.27, 0.1])
    if kind == "plastic":
        return clutter.plastic(dice)
    if kind == "backdrop":
        picture = dice.pick(dice.pick(sources.backdrops))
        spot = dice.uniform(0.1, 0.9, 2) * picture.shape[1::-1]
        rgb = warped(picture, dice.placing(spot, dice.size(0.5, 2)))
        if dice.chance(0.35):
            return rgb * clutter.plastic(dice) / 150
        return rgb[..., dice.permutation(3)].copy() if dice.chance(0.4) else rgb
    square = dice.pick(sources.grounds[0] if dice.chance(0.4) else dice.pick(sources.grounds))
    rgb = warped(square, dice.placing([len(square) / 2] * 2, dice.size(0.4, 2)))
    if kind == "soil":
        return rgb
    # Peat, sand or clay: the same grain in another colour and contrast.
    shade = (brightness(rgb) / (brightness(rgb).mean() + 1)) ** dice.size(0.6, 2)
    colour = dice.near(dice.pick(_SOILS), 0.05, 0) * dice.size(22, 150)
    return floats(0.85 * tinted(shade, colour) + 0.15 * rgb * colour.mean() / (rgb.mean() + 1))


def _photograph(rgb: Pixels, dice: Dice, strength: float) -> Pixels:
    """Another lamp, lens and camera."""
    cast = dice.normal(0, strength * dice.pick((0.02, 0.05, 0.1)), 3)
    gains = np.exp(cast + dice.normal(0, 0.22 * strength))
    vivid = np.exp(dice.normal(0.03, 0.2 * strength))
    colours = (vivid * np.eye(3) + (1 - vivid) / 3) * gains[:, None]
    haze = dice.near((20, 20, 20), 0.2, 0.5) * dice.chance(0.2)
    rgb = floats(cv2.transform(rgb, np.column_stack([colours, haze])))
    if dice.chance(0.2):
        rgb *= tinted(np.exp(0.3 * dice.clouds(dice.size(60, 200))), (1, 1, 1))
    if dice.chance(0.25):
        rgb = blurred(rgb, dice.size(0.5, 1.5))
    elif dice.chance(0.25):
        rgb += dice.uniform(0.3, 1.5) * (rgb - blurred(rgb, 1))
    if dice.chance(0.4):
        rgb += dice.size(1, 6) * dice.standard_normal(rgb.shape, np.float32)
    elif dice.chance(0.4):  # grain in brightness alone, which must not pass for moss
        rgb += tinted(dice.size(2, 8) * dice.clouds(dice.size(1, 3.5)), (1, 1, 1))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(dice.normal(0, 0.15 * strength))
    pixels = np.asarray(
        cv2.LUT(rgb.clip(0, 255).round().astype(np.uint8), curve.round().astype(np.uint8))
    )
    if dice.chance(0.4):
        quality, chroma = int(dice.integers(55, 96)), dice.pick(("444", "420"))
        pixels = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(pixels, quality, "RGB", chroma))
    return floats(pixels)
