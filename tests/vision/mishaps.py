"""What a greenhouse does to a photo without changing its plants' area.

These share no code with the training's pictures, so that they test more than its memory.
"""

import cv2
import numpy as np


def cast(rgb, plants, soil, px_per_mm, random):
    gains = random.choice([(1, 1.07, 1), (0.92, 1, 1.1), (1.1, 1, 0.88), (1.04, 0.94, 1.04)])
    return cv2.transform(rgb, np.diag(gains ** random.uniform(0.7, 1.5)))


def _turned(rgb, plants, random, hues, vividness):
    """Half of the plants get another hue, and keep their light and shade."""
    numbers = np.unique(plants[plants > 0])
    chosen = np.isin(plants, random.permutation(numbers)[::2])
    near = cv2.dilate(chosen.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    hsv = cv2.cvtColor(rgb[near][None], cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (0.3 * (hsv[..., 0] - np.median(hsv[..., 0])) + random.uniform(*hues)) % 180
    hsv[..., 1] = hsv[..., 1] * random.uniform(*vividness)
    share = cv2.blur(chosen.astype(np.float32), (3, 3))[near][:, None]
    changed = rgb.copy()
    changed[near] = share * cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0] + (1 - share) * rgb[near]
    return changed


def red_leaves(rgb, plants, soil, px_per_mm, random):
    return _turned(rgb, plants, random, (-28, 3), (0.7, 1))


def bronze_leaves(rgb, plants, soil, px_per_mm, random):
    return _turned(rgb, plants, random, (10, 22), (0.85, 1))


def algae(rgb, plants, soil, px_per_mm, random):
    x, y, width, height = cv2.boundingRect(np.int32(soil))
    cells = random.normal(size=(round(height / px_per_mm / 7), round(width / px_per_mm / 7)))
    field = cv2.resize(cells.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    ground = cv2.fillConvexPoly(np.zeros(plants.shape, np.uint8), np.int32(soil), 1) > plants
    box = np.s_[y : y + height, x : x + width]
    share = (3 * (field - random.uniform(0.4, 1))).clip(0, 1) * ground[box]
    absorbed = np.float32([0.45, -0.05, 0.5]) * random.uniform(0.7, 1.2)
    changed = rgb.copy()
    changed[box] = (rgb[box] * (1 - share[..., None] * absorbed)).clip(0, 255)
    return changed


def tags(rgb, plants, soil, px_per_mm, random):
    changed = rgb.copy()
    for colour in random.permutation([(40, 150, 70), (30, 90, 170), (220, 200, 40), (190, 40, 40)]):
        centre = random.dirichlet([2] * 4) @ soil
        size = random.uniform((12, 5), (35, 12)) * px_per_mm
        corners = cv2.boxPoints((tuple(centre), tuple(size), random.uniform(0, 180)))
        cv2.fillConvexPoly(changed, np.int32(corners), colour.tolist(), cv2.LINE_AA)
    changed[plants > 0] = rgb[plants > 0]
    return changed


def drops(rgb, plants, soil, px_per_mm, random):
    """Glints on the leaves and on the soil."""
    side = round(1.5 * px_per_mm)
    inside = np.argwhere(cv2.erode((plants > 0).view(np.uint8), np.ones((side, side), np.uint8)))
    spots = [*random.permutation(inside)[:80, ::-1], *random.dirichlet([1] * 4, 200) @ soil]
    changed = rgb.copy()
    for spot in spots:
        radius = max(1, round(random.uniform(0.2, 0.7) * px_per_mm))
        cv2.circle(changed, np.int32(spot).tolist(), radius, (245, 248, 245), -1, cv2.LINE_AA)
    return changed


MISHAPS = (cast, red_leaves, bronze_leaves, algae, tags, drops)
