"""A patch that is being composed, and the chance that composes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDE = 192
Pixels = NDArray[np.float32]


class Dice(np.random.Generator):
    def chance(self, share: float) -> bool:
        return self.random() < share

    def size(self, least: float, most: float) -> float:
        """Each doubling is as likely as any other."""
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def pick[Item](self, items: Sequence[Item]) -> Item:
        return items[int(self.integers(len(items)))]

    def near(self, colour: ArrayLike, hue: float = 0.1, light: float = 0.25) -> Pixels:
        gains = np.exp(self.normal(0, hue, 3) + self.normal(0, light))
        return floats((colour * gains).clip(0, 255))

    def clouds(self, grain_px: float, octaves: int = 1) -> Pixels:
        """Smooth noise around 0, with a spread of about 1."""
        total = np.zeros((SIDE, SIDE), np.float32)
        for octave in range(octaves):
            cells = min(SIDE, max(2, round(SIDE * 3**octave / grain_px)))
            coarse = self.standard_normal((cells, cells), np.float32)
            total += 0.55**octave * cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        return total

    def placing(self, spot: ArrayLike, scale: float, to: ArrayLike = SIDE / 2) -> Pixels:
        """An affine map that turns, perhaps mirrors and scales, and takes `spot` to `to`."""
        angle = self.uniform(0, math.tau)
        cos, sin, mirror = math.cos(angle), math.sin(angle), self.pick((1, -1))
        linear = scale * np.array([[cos, -sin], [sin, cos]]) * (mirror, self.uniform(0.9, 1.1))
        return floats(np.column_stack([linear, floats(to) - linear @ floats(spot)]))


def floats(values: ArrayLike) -> Pixels:
    return np.asarray(values, np.float32)


def blurred(pixels: ArrayLike, sigma: float) -> Pixels:
    return floats(cv2.GaussianBlur(floats(pixels), (0, 0), sigma))


def brightness(rgb: Pixels) -> Pixels:
    return floats(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def tinted(shade: Pixels, colour: ArrayLike) -> Pixels:
    return floats(cv2.transform(shade, floats(colour).reshape(3, 1)))


def mixed(under: Pixels, over: Pixels, share: Pixels) -> Pixels:
    return floats(cv2.blendLinear(under, over, 1 - share, share))


def warped(pixels: ArrayLike, placing: Pixels, border: int = cv2.BORDER_REFLECT) -> Pixels:
    """Shrinking by much goes through twice the size, or thin blades would break up."""
    if (scale := np.hypot(*placing[:, 0])) < 0.25:
        pixels = blurred(pixels, 0.25 / scale)
    fine = 2 if scale < 0.75 else 1
    size = (SIDE * fine,) * 2
    whole = cv2.warpAffine(np.asarray(pixels), placing * fine, size, borderMode=border)
    return floats(cv2.resize(whole, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


@dataclass
class Canvas:
    rgb: Pixels  # 0–255
    plant: Pixels  # the share of each pixel that is plant
    known: Pixels  # 0 where nobody can say
    hard: Pixels  # 1 on stalks, and less on other plant that is easily lost

    @classmethod
    def bare(cls, rgb: Pixels) -> Canvas:
        nothing = np.zeros((SIDE, SIDE), np.float32)
        return cls(rgb, nothing.copy(), nothing + 1, nothing)

    def cover(self, rgb: Pixels, share: Pixels, *, is_plant: bool = False) -> None:
        self.rgb = mixed(self.rgb, rgb, share)
        self.plant += share * (is_plant - self.plant)
        self.known += share * (1 - self.known)
        self.hard *= 1 - share

    def stain(self, rgb: Pixels, share: Pixels) -> None:
        """On the ground alone, under the plants."""
        self.rgb = mixed(self.rgb, rgb, share * (1 - self.plant) * self.known)

    def shade(self, shape: Pixels, dice: Dice) -> None:
        """The shadow of something that is about to be put down."""
        shadow = np.roll(
            blurred(shape, dice.size(0.8, 4)), dice.integers(-6, 7, 2).tolist(), (0, 1)
        )
        self.rgb *= tinted(1 - dice.uniform(0.15, 0.7) * shadow, (1, 1, 1))
