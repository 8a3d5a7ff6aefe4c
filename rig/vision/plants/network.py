"""The default method: a small network, which docs/model.md describes.

It looks at a scaled copy of the picture, and gives each spot a linear rule that tells plant from
ground by colour just there. The rules are applied at full size, so thin blades keep their width.
"""

import math
import threading
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np

from rig.vision.picture import Floats
from rig.vision.plants.pieces import find_pieces
from rig.vision.plants.types import Mask, Rgb

WEIGHTS = Path(__file__).with_name("network.onnx")
MEAN_LEVEL, LEVEL_SPREAD = 114, 58

_STRIDE = 16  # of its coarsest layer
_TILE_PX, _CONTEXT_PX = 800, 32  # larger tiles take more memory, and no less time
_BLOCK = 16  # rules along each side of a block, which is passed over if all of it is surely ground
_SURELY_GROUND, _SURELY_PLANT = -3.0, 2.0  # log odds
_SURE_SHARE, _SMALL = 0.15, 300  # in rules; about 55 mm² in a box
_TO_LEVELS = np.c_[np.eye(4, 3) / LEVEL_SPREAD, [*[-MEAN_LEVEL / LEVEL_SPREAD] * 3, 1]]


class _Loaded(threading.local):
    """A network holds its input and its layers' results, so each thread needs its own."""

    @cached_property
    def network(self) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(str(WEIGHTS))


_loaded = _Loaded()


def colour_rules(rgb: Rgb, zoom: float) -> Floats:
    """For every second pixel at this zoom: the weights of red, green and blue, and a constant."""
    rows, columns = (max(1, round(side * zoom / 2)) for side in rgb.shape[:2])
    seen = resized(rgb, 2 * columns, 2 * rows)
    below, beside = (-side % _STRIDE for side in seen.shape[:2])
    seen = np.asarray(cv2.copyMakeBorder(seen, 0, below, 0, beside, cv2.BORDER_REFLECT), np.uint8)
    rules = np.empty((len(seen) // 2, seen.shape[1] // 2, 4), np.float32)
    for (top, bottom), (left, right) in product(*map(_spans, seen.shape[:2])):
        y, x = max(0, top - _CONTEXT_PX), max(0, left - _CONTEXT_PX)
        tile = seen[y : bottom + _CONTEXT_PX, x : right + _CONTEXT_PX]
        _loaded.network.setInput(
            cv2.dnn.blobFromImage(tile, 1 / LEVEL_SPREAD, mean=(MEAN_LEVEL,) * 3)
        )
        found = cv2.merge(list(_loaded.network.forward()[0]))[(top - y) // 2 :, (left - x) // 2 :]
        own = rules[top // 2 : bottom // 2, left // 2 : right // 2]
        own[:] = found[: len(own), : own.shape[1]]
    return np.ascontiguousarray(rules[:rows, :columns])


def log_odds(rules: Floats, rgb: Rgb) -> Floats:
    """Of each pixel being plant, by the rule at the same place."""
    levels = cv2.transform(rgb.astype(np.float32), _TO_LEVELS)
    return np.asarray(cv2.transform(cv2.multiply(rules, levels), np.ones((1, 4))), np.float32)


def apply_rules(rules: Floats, rgb: Rgb) -> Mask:
    """A small piece is plant only if the rules are sure of some of it: it may be algae."""
    height, width = rgb.shape[:2]
    rows, columns = rules.shape[:2]
    down, across = height / rows, width / columns
    maybe = log_odds(rules, resized(rgb, columns, rows)) > _SURELY_GROUND
    near = cv2.dilate(maybe.view(np.uint8), np.ones((3, 3), np.uint8))
    mask, sure = np.zeros((height, width), np.bool_), np.zeros((height, width), np.bool_)
    for row in range(0, rows, _BLOCK):
        top, bottom = round(row * down), min(height, round((row + _BLOCK) * down))
        for start, stop in _runs(near[row : row + _BLOCK].any(axis=0)):
            left, right = round(start * across), round(stop * across)
            if left == right or top == bottom:
                continue
            first = (left + 0.5) / across - 0.5, (top + 0.5) / down - 0.5
            spread = cv2.warpAffine(
                rules,
                np.c_[np.diag([1 / across, 1 / down]), first],
                (right - left, bottom - top),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
            window = np.s_[top:bottom, left:right]
            odds = log_odds(np.asarray(spread, np.float32), rgb[window])
            mask[window], sure[window] = odds > 0, odds > _SURELY_PLANT
    for piece in find_pieces(mask, 1):
        is_small = piece.area < _SMALL * down * across
        if (
            is_small
            and np.count_nonzero(sure[piece.window] & piece.mask) < _SURE_SHARE * piece.area
        ):
            mask[piece.window] &= ~piece.mask
    return mask


def _runs(flags: Mask) -> list[list[int]]:
    runs: list[list[int]] = (
        np.flatnonzero(np.diff(flags, prepend=0, append=0)).reshape(-1, 2).tolist()
    )
    return runs


def _spans(side: int) -> list[tuple[int, int]]:
    cuts = np.linspace(0, side // _STRIDE, math.ceil(side / _TILE_PX) + 1).round() * _STRIDE
    return list(pairwise(cuts.astype(int).tolist()))


def resized(rgb: Rgb, width: int, height: int) -> Rgb:
    """By halves first, which is as good as averaging by any ratio, and several times as fast."""
    while min(rgb.shape[1] / width, len(rgb) / height) > 2.2:
        rgb = np.asarray(cv2.resize(rgb, (rgb.shape[1] // 2, len(rgb) // 2)), np.uint8)
    return np.asarray(cv2.resize(rgb, (width, height)), np.uint8)
