"""Finding boxes and single plants that look like another species than they are said to be."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from rig.base.progress import Progress, no_progress
from rig.species.cache import FeatureCache
from rig.species.choices import View
from rig.species.features import Features, describe
from rig.species.jury import FOLDS, Jury
from rig.species.names import one_spelling
from rig.vision.plants.types import Mask, Rgb

CROPS_PER_BOX, MOST_CROPS_PER_BOX = 40, 120  # the larger only to see each plant once
MOST_CROPS, FEWEST_SAMPLED = 3000, 6  # in all, which bounds time and memory; of each box even so
FEWEST_CROPS = 3
BOX_MARGIN, STRAY_MARGIN = 0.1, 1.2
SHOWN = 4
RETRIALS = 6


@dataclass(frozen=True)
class Crop[Key]:
    key: Key  # comes back in findings, and is never looked into
    box: int
    species: str  # as claimed; the same for all of a box
    # Pixels, tight around one plant, and its mask if known. Called from several threads, in the
    # order of the crops, for sampled crops only. It may raise `features.Unusable`.
    load: Callable[[], tuple[Rgb, Mask | None]]
    plant: Hashable = None  # shared by one plant's crops within a box
    # If given, equal only for equal pixels and masks. A cached crop is then not loaded.
    content: str = ""


@dataclass(frozen=True)
class Suspicion[Key]:
    box: int
    plant: Hashable  # None for a whole box
    claimed: str
    suggested: str
    margin: float  # how far the suggested species leads the claimed: 0 is a tie, about 2 is certain
    crops: int  # judged
    agreeing: int  # of those, how many look most like the suggested species
    own: list[Key]
    typical: list[Key]  # of the claimed species, from other boxes
    nearest: list[Key]  # of the suggested species


@dataclass(frozen=True)
class Unjudged:
    box: int
    species: str
    reason: str


@dataclass(frozen=True)
class Audit[Key]:
    boxes: list[Suspicion[Key]]  # the clearest first
    strays: list[Suspicion[Key]]  # in boxes that are not suspect themselves
    unjudged: list[Unjudged]
    judged: list[int]
    crops: int  # sampled and usable


def audit[Key](
    crops: Sequence[Crop[Key]],
    *,
    cache: FeatureCache | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Audit[Key]:
    """Judge each box by a model of which no part saw it."""
    claims = dict(zip((c.box for c in crops), one_spelling(c.species for c in crops), strict=True))
    sample, store = _sample(crops, seed), cache or FeatureCache()
    total = 2 * len(sample)  # describing and judging take about as long
    described = store.each(
        lambda c: _describe(c, store), sample, lambda n, _, doing="": progress(n, total)
    )
    pairs = [(c, f) for c, f in zip(sample, described, strict=True) if isinstance(f, Features)]
    sizes = Counter(crop.box for crop, _ in pairs)
    pairs = [(crop, found) for crop, found in pairs if sizes[crop.box] >= FEWEST_CROPS]
    usable = {crop.box: claims[crop.box] for crop, _ in pairs}
    reasons = dict.fromkeys(claims.keys() - usable, f"It has under {FEWEST_CROPS} usable crops.")
    reasons |= _without_peers(usable)
    judged = sorted(usable.keys() - reasons)
    boxes: list[Suspicion[Key]] = []
    strays: list[Suspicion[Key]] = []
    if judged:
        kept = [crop for crop, _ in pairs]
        jury = Jury(
            [found for _, found in pairs],
            [crop.box for crop in kept],
            usable,
            judged,
            seed,
            lambda done, _, doing="": progress(
                len(sample) + len(sample) * done // (FOLDS + 1), total
            ),
        )
        suspects, orphans = _suspect_boxes(jury, judged, usable)
        reasons |= dict.fromkeys(orphans, "Every other box of its species is suspect.")
        judged = [box for box in judged if box not in orphans]
        boxes = [_finding(jury, kept, jury.rows_of(box), None) for box in suspects]
        strays = [
            _finding(jury, kept, rows, kept[rows[0]].plant)
            for rows in _plants(kept, set(judged) - set(suspects))
            if jury.verdict(rows).margin > STRAY_MARGIN
        ]
    progress(total, total)
    return Audit(
        boxes=sorted(boxes, key=lambda finding: -finding.margin),
        strays=sorted(strays, key=lambda finding: -finding.margin),
        unjudged=[Unjudged(box, claims[box], reasons[box]) for box in sorted(reasons)],
        judged=judged,
        crops=len(pairs),
    )


def _sample[Key](crops: Sequence[Crop[Key]], seed: int) -> list[Crop[Key]]:
    """From each box a crop of every plant, then a second of every plant, and so on."""

    def chance(index: int) -> bytes:  # by content, so that one more photo keeps the cache of use
        return hashlib.sha256(f"{seed} {crops[index].content or index}".encode()).digest()

    shuffled = sorted(range(len(crops)), key=chance)
    by_box = defaultdict(list)
    for rows in _plants([crops[index] for index in shuffled], {crop.box for crop in crops}):
        by_box[crops[shuffled[rows[0]]].box].append([shuffled[row] for row in rows])
    share = max(MOST_CROPS // max(len(by_box), 1), FEWEST_SAMPLED)
    chosen: list[int] = []
    for plants in by_box.values():
        known = crops[plants[0][0]].plant is not None
        wanted = min(max(CROPS_PER_BOX, len(plants) * known), MOST_CROPS_PER_BOX, share)
        chosen += [i for i in chain.from_iterable(zip_longest(*plants)) if i is not None][:wanted]
    return [crops[index] for index in sorted(chosen)]


def _plants[Key](crops: Sequence[Crop[Key]], boxes: set[int]) -> list[list[int]]:
    plants: defaultdict[Hashable, list[int]] = defaultdict(list)
    for row, crop in enumerate(crops):
        if crop.box in boxes:
            plants[row if crop.plant is None else (crop.box, crop.plant)].append(row)
    return list(plants.values())


def _describe[Key](crop: Crop[Key], cache: FeatureCache) -> Features:
    if crop.content:
        return cache.get(crop.content.encode(), View.CROP, lambda: describe(*crop.load()))
    rgb, mask = crop.load()
    content = str(rgb.shape).encode() + rgb.tobytes() + (b"" if mask is None else mask.tobytes())
    return cache.get(content, View.CROP, lambda: describe(rgb, mask))


def _without_peers(claims: dict[int, str]) -> dict[int, str]:
    boxes = Counter(claims.values())
    if len(boxes) < 2:
        return dict.fromkeys(claims, "There is no other species to compare it with.")
    return {
        box: f"No other box shows what {species} looks like."
        for box, species in claims.items()
        if boxes[species] < 2
    }


def _suspect_boxes(
    jury: Jury, judged: list[int], claims: dict[int, str]
) -> tuple[list[int], list[int]]:
    """Suspects, and the boxes that they leave with nothing to be compared with.

    A mislabelled box teaches the wrong thing about its species and casts doubt on innocent boxes.
    So the clearest suspect is taken out of the training, and all are judged again.
    """
    dismissed: list[int] = []
    while True:
        trusted = Counter(claims[box] for box in claims if box not in dismissed)
        orphans = [box for box in judged if box not in dismissed and trusted[claims[box]] < 2]
        margins = {b: jury.verdict(jury.rows_of(b)).margin for b in judged if b not in orphans}
        suspects = [box for box, margin in margins.items() if margin > BOX_MARGIN]
        fresh = [box for box in suspects if box not in dismissed]
        if not fresh or len(dismissed) == RETRIALS:
            return suspects, orphans
        dismissed.append(max(fresh, key=margins.__getitem__))
        jury.retry_without(dismissed)


def _finding[Key](
    jury: Jury, crops: Sequence[Crop[Key]], rows: list[int], plant: Hashable
) -> Suspicion[Key]:
    verdict = jury.verdict(rows)
    own = jury.most_like(rows, verdict.suggested)[:SHOWN]
    return Suspicion(
        box=crops[rows[0]].box,
        plant=plant,
        claimed=jury.species[verdict.claimed],
        suggested=jury.species[verdict.suggested],
        margin=verdict.margin,
        crops=len(rows),
        agreeing=verdict.agreeing,
        own=[crops[row].key for row in own],
        typical=[crops[row].key for row in jury.typical(rows[0])[:SHOWN]],
        nearest=[crops[row].key for row in jury.nearest(own, verdict.suggested)[:SHOWN]],
    )
