"""What the datasheet says in numbers. All of it is counted from the release's own rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rig.base.text import count
from rig.release.contents.photo_rows import DISTRUSTED, GROWN_TOGETHER
from rig.release.contents.rows import BoxRow, ImageRow, PlantRow, UncroppedRow

MOST_LISTED = 4  # different values; more are given as a range
WEEK_DAYS = 7
SCALES = {"calibrated": "by a target", "rim": "from the box's size", "nominal": "nominal"}
AGES = {"emergence": "emergence", "sowing": "sowing", "first_photo": "the box's first photo"}


@dataclass(frozen=True)
class Loss:
    species: str
    first_age: int
    last_age: int
    crops: int
    lost: int


class CropTally:
    """In one pass, since a large release's crops do not fit in memory."""

    def __init__(self, crops: Iterable[PlantRow], uncropped: Sequence[UncroppedRow]) -> None:
        self.counts: Counter[str] = Counter()
        by_week: Counter[tuple[str, int]] = Counter()
        folds: dict[str, set[int]] = defaultdict(set)
        for crop in crops:
            self.counts.update(
                all=1, painted=crop.painted, label=crop.shows_label, unsure=not crop.identity_sure
            )
            self.counts.update({crop.mask_origin: 1, "touching": crop.touching})
            by_week[crop.species, crop.age_days // WEEK_DAYS] += 1
            folds[crop.species].add(crop.box_fold)
        self.in_one_fold = [species for species, own in folds.items() if len(own) == 1]
        self.species = len(folds)
        lost: Counter[tuple[str, int]] = Counter()
        for row in uncropped:
            self.counts[row.reason] += row.plants
            if row.reason in (GROWN_TOGETHER, DISTRUSTED):
                lost[row.species, row.age_days // WEEK_DAYS] += row.plants
        self.losses = [
            Loss(species, WEEK_DAYS * week, WEEK_DAYS * (week + 1) - 1, by_week[species, week], n)
            for (species, week), n in sorted(lost.items())
        ]


def recorded(images: Sequence[ImageRow]) -> dict[str, str]:
    """What the photos say of themselves, each value with how many have it."""
    facts = {
        "Camera": _values([image.camera for image in images]),
        "Lens": _values([image.lens for image in images]),
        "Focal length, mm": _values([image.focal_length_mm for image in images]),
        "ISO": _values([image.iso for image in images]),
        "Exposure time, s": _values([image.exposure_s for image in images], as_time=True),
        "Aperture, f/": _values([image.f_number for image in images]),
        "Flash": _values(
            [{True: "fired", False: "off", None: None}[i.flash_fired] for i in images]
        ),
        "Size, px": _values([i.width_px and f"{i.width_px} × {i.height_px}" for i in images]),
    }
    for source, words in SCALES.items():
        if scales := [i.px_per_mm for i in images if i.scale_source == source and i.px_per_mm]:
            facts[f"Scale {words}, px/mm"] = _among(
                _range([round(s, 2) for s in scales]), len(scales)
            )
    for event, words in AGES.items():
        if ages := [image.age_days for image in images if image.age_from == event]:
            facts[f"Days since {words}"] = _among(_range(ages), len(ages))
    if waits := [(b.session - a.session).days for a, b in pairwise(images) if a.box == b.box]:
        facts["Days between a box's photos"] = _range(waits)
    unchecked = Counter(check for image in images for check in (image.not_checked or "").split())
    if unchecked:
        facts["What was not checked"] = "; ".join(
            _among(*each) for each in sorted(unchecked.items())
        )
    return facts


def boxes_by_gap(boxes: Iterable[BoxRow]) -> dict[tuple[str, ...], list[int]]:
    found = defaultdict(list)
    for box in boxes:
        for gap in box.gaps.split():
            found[tuple(gap.split("/"))].append(box.box)
    return dict(sorted(found.items()))


def _values(values: list[Any], *, as_time: bool = False) -> str:
    known = Counter(value for value in values if value is not None)
    if len(known) > MOST_LISTED and not isinstance(min(known), str):
        parts = [_among(_range(list(known), as_time=as_time), known.total())]
    else:
        parts = [_among(_written(value, as_time), n) for value, n in sorted(known.items())]
    if unknown := len(values) - known.total():
        parts.append(_among("not recorded", unknown))
    return "; ".join(parts)


def _range(values: Sequence[float], *, as_time: bool = False) -> str:
    return " to ".join(dict.fromkeys(_written(end(values), as_time) for end in (min, max)))


def _written(value: str | float, as_time: bool) -> str:
    if isinstance(value, str):
        return value
    return f"1/{round(1 / value, 1):g}" if as_time and 0 < value < 0.3 else f"{value:g}"


def _among(what: str, photos: int) -> str:
    return f"{what} ({count(photos, 'photo')})"
