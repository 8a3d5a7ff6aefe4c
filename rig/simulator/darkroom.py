"""Renders frames on a thread of their own, ahead of the shot when it can guess the settings."""

import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

from rig.protocol.settings import Settings
from rig.simulator.controls import custom_functions
from rig.simulator.frame import photograph
from rig.simulator.models import EOS_600D, BodyModel
from rig.simulator.scene import Scene, Shot
from rig.simulator.sensor import EXIF_TIME

UNDATED = datetime(1999, 12, 31, 23, 59, 59)
APPLICATION_SEGMENTS = range(0xE0, 0xF0)
COMMENT = b"\xff\xfe"


class Darkroom:
    def __init__(self, settings: Settings, model: BodyModel = EOS_600D) -> None:
        self._settings, self._model = settings, model
        self._worker = ThreadPoolExecutor(1, "darkroom")
        self._scene = Scene(None)
        self._latest: tuple[Scene, Shot, Future[bytes]] | None = None
        self._guess: Future[bytes] | None = None  # a render that no shot is waiting for

    def place(self, scene: Scene) -> None:
        wanted = self._settings.camera
        likely = Shot(UNDATED, wanted.iso, wanted.exposure_s, wanted.aperture, wanted.flash)
        likely = replace(likely, custom_functions=custom_functions(self._model), model=self._model)
        if self._guess and self._guess.cancel():
            self._latest = None
        self._scene, self._guess = scene, None
        if not self._has(likely):
            self._guess = self._render(likely)

    def expose(self, shot: Shot) -> Future[bytes]:
        frame = self._render(replace(shot, camera_time=UNDATED))
        self._guess = None
        return self._worker.submit(lambda: stamped(frame.result(), shot.camera_time))

    def _has(self, shot: Shot) -> bool:
        return self._latest is not None and self._latest[:2] == (self._scene, shot)

    def _render(self, shot: Shot) -> Future[bytes]:
        if self._latest is None or not self._has(shot):
            frame = self._worker.submit(photograph, self._scene, shot, self._settings)
            self._latest = (self._scene, shot, frame)
        return self._latest[2]


def stamped(jpeg: bytes, camera_time: datetime) -> bytes:
    """Put the time into EXIF, and add a comment that no other file has."""
    end = 2
    while jpeg[end + 1] in APPLICATION_SEGMENTS:
        end += 2 + int.from_bytes(jpeg[end + 2 : end + 4])
    undated, dated = (time.strftime(EXIF_TIME).zfill(19) for time in (UNDATED, camera_time))
    header = jpeg[:end].replace(undated.encode(), dated.encode())
    comment = uuid.uuid4().hex.encode()
    return b"".join((header, COMMENT, (len(comment) + 2).to_bytes(2), comment, jpeg[end:]))
