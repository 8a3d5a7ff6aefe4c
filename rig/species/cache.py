"""Describing many pictures on every core, with the results kept between runs."""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from rig.base.cores import in_threads
from rig.base.progress import Progress
from rig.protocol.problems import Fault
from rig.species import features
from rig.species.choices import View
from rig.species.features import Features, Unusable
from rig.vision.files.sources import read_source
from rig.vision.plants.types import VERSION as MASK_VERSION

MAX_CACHE_BYTES = 2_000_000_000
SUFFIX = ".features"


@dataclass(frozen=True)
class FeatureCache:
    """Only a saving: an entry that cannot be read or written is computed instead."""

    folder: Path = field(default_factory=lambda: user_cache_path("seedling-rig") / "features")
    max_bytes: int = MAX_CACHE_BYTES

    def of_file(self, path: Path, view: View) -> Features:
        try:
            data = read_source(path)
        except Fault as fault:
            raise Unusable(str(fault)) from fault
        return self.get(data, view, lambda: features.describe(features.decode(data), view=view))

    def get(self, content: bytes, view: View, compute: Callable[[], Features]) -> Features:
        key = hashlib.sha256(f"{features.VERSION} {MASK_VERSION} {view} ".encode() + content)
        path = self.folder / f"{key.hexdigest()}{SUFFIX}"
        # The archive's checksums expose an entry that is damaged, or still being written.
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            stored = np.load(io.BytesIO(path.read_bytes()))
            found = Features(view, {kind: stored[kind] for kind in features.kinds_of(view)})
            path.touch()
            return found
        found = compute()
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                np.savez(file, allow_pickle=False, **found.descriptors)
        return found

    def each[Item](
        self, describe: Callable[[Item], Features], items: Sequence[Item], progress: Progress
    ) -> list[Features | Unusable]:
        """In the order of `items`. Threads suffice, as OpenCV lets go of the interpreter."""

        def attempt(item: Item) -> Features | Unusable:
            try:
                return describe(item)
            except Unusable as why:
                return Unusable(str(why))  # without the traceback, which holds the pixels

        results = []
        try:
            for result in in_threads(attempt, items):
                results.append(result)
                progress(len(results), len(items))
                if len(results) % 1000 == 0:
                    self._trim()
        finally:
            self._trim()
        return results

    def _trim(self) -> None:
        """Drop what has gone unused for longest."""
        with suppress(OSError):
            entries = [(path.stat(), path) for path in self.folder.glob(f"{'?' * 64}{SUFFIX}")]
            kept = 0
            for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
                kept += stat.st_size
                if kept > self.max_bytes:
                    path.unlink(missing_ok=True)
