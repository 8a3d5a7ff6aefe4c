"""Names and folds. What one version gave, later ones keep, and no number is ever given twice."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rig.release.contents.lineage import Bbox, Lineage, NamedCrop
from rig.study.photos.captures import CaptureView

FOLDS, BOX_FOLDS = 10, 4
SAME_CROP_OVERLAP = 0.5


@dataclass(frozen=True)
class UnnamedCrop:
    """A plant in a photo, waiting for its name."""

    image_id: int
    plant: str
    bbox: Bbox


class _Dealer:
    """Deals into the emptiest fold, so that folds stay level. Ties fall by a seeded shuffle."""

    def __init__(self, folds: int, seed: int) -> None:
        self._folds, self._seed = range(folds), seed
        self._dealt: dict[str, Counter[int]] = defaultdict(Counter)
        self._in_all: Counter[int] = Counter()

    def add(self, folder: str, fold: int, size: int = 1) -> None:
        self._dealt[folder][fold] += size
        self._in_all[fold] += size

    def emptiest(self, folder: str, name: str) -> int:
        def fullness(fold: int) -> tuple[int, int, bytes]:
            chance = hashlib.sha256(f"{self._seed} {name} {fold}".encode()).digest()
            return self._dealt[folder][fold], self._in_all[fold], chance

        return min(self._folds, key=fullness)


class CropNamer:
    def __init__(self, earlier: Iterable[Lineage], seed: int) -> None:
        """`earlier` is every frozen version, oldest first."""
        self.folders: dict[str, str] = {}
        self._given: dict[int, dict[str, NamedCrop]] = defaultdict(dict)  # by photo, then crop
        self._box_folds: dict[int, tuple[str, int]] = {}
        self._last_number: Counter[str] = Counter()
        for lineage in earlier:
            self.folders |= lineage.folders
            for given in lineage.crops:
                self._given[given.image_id][given.crop] = given
                folder, number = _split(given.file)
                self._box_folds[given.box] = (folder, given.box_fold)
                self._last_number[folder] = max(self._last_number[folder], number)
        self._crops, self._plants = _Dealer(FOLDS, seed), _Dealer(FOLDS, seed)
        self._boxes = _Dealer(BOX_FOLDS, seed)
        for given in (given for photo in self._given.values() for given in photo.values()):
            self._crops.add(_split(given.file)[0], given.fold)
            self._plants.add(_split(given.file)[0], given.plant_fold)
        for folder, fold in self._box_folds.values():
            self._boxes.add(folder, fold)

    def _box_fold(self, box: int, folder: str) -> int:
        if box not in self._box_folds:
            self._box_folds[box] = (folder, self._boxes.emptiest(folder, str(box)))
            self._boxes.add(*self._box_folds[box])
        return self._box_folds[box][1]

    def name_box(self, box: int, folder: str, seen: Sequence[UnnamedCrop]) -> list[NamedCrop]:
        """Names and folds for all the crops of one box, in the order given."""
        earlier = self._match(seen)
        plant_folds: dict[str, int] = {}
        for sighting, old in zip(seen, earlier, strict=True):
            if old:  # should two released plants turn out to be one, the first one's fold holds
                plant_folds.setdefault(sighting.plant, old.plant_fold)
        new = Counter(s.plant for s, old in zip(seen, earlier, strict=True) if old is None)
        for plant, crops in new.most_common():
            fold = plant_folds.setdefault(plant, self._plants.emptiest(folder, plant))
            self._plants.add(folder, fold, crops)
        crops_in = Counter({s.image_id: self._last_crop(s.image_id) for s in seen})
        named = []
        for sighting, old in zip(seen, earlier, strict=True):
            if old:
                crop, fold = old.crop, old.fold
            else:
                crops_in[sighting.image_id] += 1
                crop = f"i{sighting.image_id}c{crops_in[sighting.image_id]}"
                self._crops.add(folder, fold := self._crops.emptiest(folder, crop))
            file = old.file if old and _split(old.file)[0] == folder else self._next_file(folder)
            folds = (fold, plant_folds[sighting.plant], self._box_fold(box, folder))
            named.append(NamedCrop(crop, file, sighting.image_id, box, sighting.bbox, *folds))
        return named

    def _match(self, seen: Sequence[UnnamedCrop]) -> list[NamedCrop | None]:
        """The released crop at each one's place, so that identity outlasts a change of method."""
        pairs = [
            (_overlap(old.bbox, sighting.bbox), index, old)
            for index, sighting in enumerate(seen)
            for old in self._given.get(sighting.image_id, {}).values()
        ]
        matched: dict[int, NamedCrop] = {}
        # Closest first, since the bounds of plants that cross are much alike.
        for overlap, index, old in sorted(pairs, key=lambda pair: -pair[0]):
            if overlap >= SAME_CROP_OVERLAP and old not in matched.values():
                matched.setdefault(index, old)
        return [matched.get(index) for index in range(len(seen))]

    def _last_crop(self, image_id: int) -> int:
        return len(self._given.get(image_id, ()))

    def _next_file(self, folder: str) -> str:
        self._last_number[folder] += 1
        return f"{folder}/{self._last_number[folder]}.png"


def _split(file: str) -> tuple[str, int]:
    path = PurePosixPath(file)
    return path.parent.name, int(path.stem)


def _overlap(a: Bbox, b: Bbox) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


LONGEST_FOLDER_BYTES = 150
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
# In lower case in a path, these make Hugging Face invent splits and drop the metadata.
_SPLIT_WORDS = re.compile(
    r"(?<![A-Za-z])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![A-Za-z])"
)


def image_name(capture: CaptureView, png: bool) -> str:
    suffix = ".png" if png else PurePosixPath(capture.path).suffix
    return f"{capture.box}/IMG_{capture.id:04d}_{capture.session:%d-%m}{suffix}"


def species_folders(names: Iterable[str], earlier: dict[str, str]) -> dict[str, str]:
    """A folder for each species that is safe on any file system. Earlier versions' are kept."""
    folders = dict(earlier)
    for name in names:
        if name not in folders:
            folder, taken = _safe(name), {other.casefold() for other in folders.values()}
            while folder.casefold() in taken:
                folder += "_"
            folders[name] = folder
    return folders


def _safe(name: str) -> str:
    folder = re.sub(r'[/\\:*?"<>|\[\]]|\.{2,}', "_", name.replace("'", "’"))
    folder = _SPLIT_WORDS.sub(lambda word: word[0].capitalize(), folder)
    folder = folder.encode()[:LONGEST_FOLDER_BYTES].decode(errors="ignore")
    folder = folder.lstrip(" ._=+-@~").rstrip(" .") or "Species"
    return f"Species {folder}" if _WINDOWS_DEVICES.fullmatch(folder) else folder
