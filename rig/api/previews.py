"""Photos in sizes for a browser, made when first asked for and kept under derived/."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from rig.analysis.pixel_labels import posterior_png
from rig.base.child import Child, ChildLost
from rig.base.durable import write_durably
from rig.base.errors import BadInput, NotFound
from rig.protocol.problems import Fault, rejects
from rig.study.folder import StudyFolder
from rig.study.intake.inspector import DEADLINE_S
from rig.study.photos.captures import CaptureView

if TYPE_CHECKING:
    from rig.vision.files.preview import Previewer

NO_PREVIEW = rejects("no_preview", "This photo cannot be shown. Its file is kept as it came.")


class Size(StrEnum):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"
    FULL = "full"


LONG_SIDE_PX = {Size.SMALL: 480, Size.MEDIUM: 1280, Size.LARGE: 2592, Size.FULL: 30_000}
SQUARE_PX = 360


class Previews:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._maker: Child[Previewer] = Child("rig.vision.files.preview:Previewer", background=True)
        # A queue of its own, so that a page of photos holds none of the server's threads.
        self._queue = ThreadPoolExecutor(1, "previews")
        self._maps = ThreadPoolExecutor(1, "maps")  # one takes seconds, so previews pass it
        self._crashed_on: set[str] = set()

    def original(self, capture: CaptureView) -> Path:
        if not (path := self._study.root / capture.path).is_file():
            raise NotFound(f"The file of photo {capture.id} is missing. Verify the study.")
        return path

    async def get(self, capture: CaptureView, size: Size) -> Path | bytes:
        if size is Size.FULL and capture.path.endswith((".jpg", ".png")):
            return self.original(capture)
        kept = self._study.derived / "previews" / f"{capture.sha256}-{size}.jpg"
        if kept.is_file():
            return kept
        return await asyncio.wrap_future(self._queue.submit(self._make, capture, size, kept))

    async def square(self, capture: CaptureView, left: int, top: int, side: int) -> bytes:
        """Not kept, since a photo has any number of them."""
        room = min((capture.width_px or 0) - left, (capture.height_px or 0) - top)
        if min(left, top) < 0 or not 0 < side <= room:
            raise BadInput(f"That square is not within photo {capture.id}. Check its corners.")
        made = self._queue.submit(
            self._call, capture, lambda maker, path: maker.square(path, left, top, side, SQUARE_PX)
        )
        return await asyncio.wrap_future(made)

    async def of_file(self, path: Path) -> bytes:
        """For a photo that is not in the study."""

        def make() -> bytes:
            try:
                return self._maker.within(DEADLINE_S).whole(path, LONG_SIDE_PX[Size.MEDIUM])
            except Exception as error:
                raise Fault(NO_PREVIEW) from error

        return await asyncio.wrap_future(self._queue.submit(make))

    async def posterior(self, capture: CaptureView) -> bytes:
        return await asyncio.wrap_future(self._maps.submit(posterior_png, self._study, capture.id))

    def close(self) -> None:
        self._maps.shutdown(wait=False, cancel_futures=True)
        self._queue.shutdown(cancel_futures=True)
        self._maker.close()

    def _make(self, capture: CaptureView, size: Size, kept: Path) -> Path | bytes:
        if kept.is_file():
            return kept
        jpeg = self._call(capture, lambda maker, path: maker.whole(path, LONG_SIDE_PX[size]))
        with suppress(OSError):  # a full disk need not hide the photo
            write_durably(kept, jpeg)
        return jpeg

    def _call(self, capture: CaptureView, make: Callable[[Previewer, Path], bytes]) -> bytes:
        if capture.sha256 in self._crashed_on:
            raise Fault(NO_PREVIEW)
        source = self.original(capture)
        try:
            return make(self._maker.within(DEADLINE_S), source)
        except ChildLost as error:
            self._crashed_on.add(capture.sha256)
            raise Fault(NO_PREVIEW) from error
        except Exception as error:
            raise Fault(NO_PREVIEW) from error
