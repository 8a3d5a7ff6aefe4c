"""Labels for the Plant Seedlings crops, which come without any.

python -m training.label_crops CROPS SIZES.csv OUT [--network]

The colour rule finds the green leaves. It drops red stalks and purple centres, so wherever those
may lie the label is unknown. With --network, the network in the package fills such places in.
"""

import csv
from pathlib import Path

import cv2
import numpy as np
import typer
from skimage.graph import MCP_Geometric

from rig.protocol.settings import OpticsSettings
from rig.vision.files.pixels import decode_rgb
from rig.vision.picture import Floats
from rig.vision.plants.network import colour_rules, log_odds
from rig.vision.plants.pieces import Piece, find_pieces
from rig.vision.plants.types import Mask, Rgb
from training.colour_rule import foliage_mask, greenness
from training.pictures import GROUND, PLANT, UNKNOWN, Labelled, Labels

_SHORT_STALK_MM = 2.0  # a gap this short between two leaves of a crop is all stalk
_LONG_STALK_MM = 25.0
_STALK_MM = 0.6  # its breadth
_RIDGE = 0.9  # in log odds
_NICK_MM = 0.7


def first_labels(rgb: Rgb, px_per_mm: float) -> Labels:
    leaves = foliage_mask(rgb, px_per_mm)
    own = [piece for piece in find_pieces(leaves, 0.15 * px_per_mm**2) if _is_inside(piece, leaves)]
    labels = np.full(leaves.shape, GROUND, np.uint8)
    labels[_is_doubtful(rgb, leaves, px_per_mm)] = UNKNOWN
    if len(own) > 1:
        # Stalks run from each leaf towards the middle of the plant.
        between = [*(piece.centre for piece in own), np.array(leaves.shape[::-1]) / 2]
        hull = cv2.convexHull(np.rint(between).astype(np.int32))
        cv2.fillConvexPoly(labels, hull, [UNKNOWN])
        cv2.polylines(labels, [hull], True, [UNKNOWN], round(4 * px_per_mm))
    labels[leaves] = PLANT
    return labels


def filled_in(labels: Labels, rgb: Rgb, px_per_mm: float) -> Labels:
    """What the network finds joined to a known leaf, from two sides and at two sizes."""
    zoom = min(2, 14 / px_per_mm)
    odds = np.mean([_odds(rgb, turns, zoom * 0.65**turns) for turns in range(2)], axis=0)
    known, unknown = labels == PLANT, labels == UNKNOWN
    likely = known | (odds > np.where(unknown, 0, 1.5))
    # The colour rule's edges are the truer ones, so only what goes well beyond them is added.
    square = np.ones((5, 5), np.uint8)
    beyond = likely & ~cv2.dilate(known.view(np.uint8), square[1:-1, 1:-1]).view(np.bool_)
    nicks = cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_CLOSE, square)
    likely &= (nicks | cv2.dilate(beyond.view(np.uint8), square)) > 0
    parts = cv2.connectedComponents(likely.view(np.uint8))[1]
    plant = np.isin(parts, parts[known])
    stalks, whole = _traced_stalks(plant, odds, px_per_mm)
    # While a leaf is still loose, its stalk may lie anywhere in the unknown.
    unsure = (odds > 0) | (unknown & (odds > -2.5) if whole else unknown)
    return np.select([plant | stalks, unsure], [PLANT, UNKNOWN], GROUND).astype(np.uint8)


def _odds(rgb: Rgb, turns: int, zoom: float) -> Floats:
    turned = np.rot90(rgb, turns).copy()
    rules = cv2.resize(colour_rules(turned, zoom), turned.shape[1::-1])
    return np.rot90(log_odds(np.asarray(rules, np.float32), turned), -turns)


def _traced_stalks(plant: Mask, odds: Floats, px_per_mm: float) -> tuple[Mask, bool]:
    """A stalk that the network will not call plant still shows as a ridge in its odds.

    Also says whether every leaf is now joined.
    """
    loose = [p for p in find_pieces(plant, 0.4 * px_per_mm**2) if _is_inside(p, plant)]
    loose.sort(key=lambda piece: piece.area)
    stalks, whole = np.zeros(plant.shape, np.uint8), True
    side = 2 * round(0.8 * px_per_mm) + 1
    ridge = cv2.morphologyEx(odds, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    cost = np.where(plant, 0.01, np.exp(-0.7 * (odds.clip(-8, 0) + ridge.clip(0, 2))))
    cost[np.pad(np.zeros(np.subtract(cost.shape, 6), bool), 3, constant_values=True) & ~plant] = 1e3
    joined = [tuple(loose.pop().contour[0, ::-1])] if loose else []
    while loose:
        paths = MCP_Geometric(cost)
        distance = paths.find_costs(joined)[0]
        piece = min(loose, key=lambda piece: distance[*piece.contour[0, ::-1]])
        loose.remove(piece)
        path = np.array(paths.traceback(piece.contour[0, ::-1]))
        gap = tuple(path[~plant[*path.T]].T)
        length_mm = len(gap[0]) / px_per_mm
        if length_mm < _SHORT_STALK_MM or (
            length_mm < _LONG_STALK_MM
            and np.median(ridge[gap]) > _RIDGE
            and np.median(odds[gap]) > -4.5
        ):
            stalks[gap] = 1
            joined += [tuple(point) for point in path]
        else:
            whole = False
    away = cv2.distanceTransform(1 - stalks, cv2.DIST_L2, 3)
    return away <= max(1, _STALK_MM * px_per_mm / 2), whole


def _is_inside(piece: Piece, crop: Mask) -> bool:
    """Small pieces at a crop's edge are its neighbours'."""
    margin = min(*piece.centre, *(np.array(crop.shape[::-1]) - piece.centre))
    return bool(margin > 0.07 * len(crop))


def _is_doubtful(rgb: Rgb, leaves: Mask, px_per_mm: float) -> Mask:
    """Nicks and holes in a leaf, and faint green beside one, such as a blade's far end."""
    side = 2 * max(1, round(_NICK_MM * px_per_mm)) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    closed = cv2.morphologyEx(leaves.view(np.uint8), cv2.MORPH_CLOSE, disc) > 0
    gap = cv2.distanceTransform((~leaves).view(np.uint8), cv2.DIST_L2, 3)
    beside = (gap > max(1.5, 0.3 * px_per_mm)) & (gap < 6 * px_per_mm)
    return np.asarray(closed | (beside & (greenness(cv2.GaussianBlur(rgb, (3, 3), 0)) > 1.5)))


def main(crops: Path, sizes: Path, out: Path, network: bool = False) -> None:
    cv2.setNumThreads(1)
    for row in csv.DictReader(sizes.read_text().splitlines()):
        path, true_width = crops / row["file"], int(row["width"])
        rgb = decode_rgb(path.read_bytes())
        if true_width < rgb.shape[1]:  # enlarging gave it no detail
            size = (true_width, int(row["height"]))
            rgb = np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)
        px_per_mm = OpticsSettings().px_per_mm * rgb.shape[1] / true_width
        labels = first_labels(rgb, px_per_mm)
        if network and np.mean(labels == UNKNOWN) > 0.005:
            labels = filled_in(labels, rgb, px_per_mm)
        Labelled(rgb, labels).write(out, f"{path.stem}_{path.parent.name}")


if __name__ == "__main__":
    typer.run(main)
