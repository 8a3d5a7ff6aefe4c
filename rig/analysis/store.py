"""The records under derived/. One that is missing, out of date or damaged reads as None.

A file gets its name in one step and carries a checksum, so there is no lock to wait for and
nothing to repair: two processes that compute the same record write the same bytes.
"""

import os
import uuid
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from rig.analysis.records import VERSION, Day, Findings, Job, StonesRecord


@dataclass(frozen=True)
class Store:
    folder: Path

    def findings(self, job: Job) -> Findings | None:
        return _read(self._path(job, "plants"), job.key, Findings)

    def stones(self, job: Job) -> StonesRecord | None:
        return _read(self._path(job, "stones"), job.key, StonesRecord)

    def holds(self, job: Job) -> bool:
        return all(_checked(self._path(job, kind), job.key) for kind in ("plants", "stones"))

    def keep_photo(self, job: Job, findings: Findings, stones: StonesRecord) -> None:
        _write(self._path(job, "stones"), job.key, StonesRecord, stones)
        _write(self._path(job, "plants"), job.key, Findings, findings)

    def days(self, box: int, jobs: Sequence[Job]) -> list[Day]:
        """The box's days, as far as they were computed from just these photos."""
        kept = _read(self._box_path(box), VERSION, list[Day]) or []
        pairs = zip(kept, jobs, strict=False)
        return [day for day, _ in takewhile(lambda pair: pair[0].key == pair[1].key, pairs)]

    def keep_days(self, box: int, days: list[Day]) -> None:
        _write(self._box_path(box), VERSION, list[Day], days)

    def forget_days(self, box: int) -> None:
        """So that the box is computed again, with whatever its photos lack."""
        with suppress(OSError):
            self._box_path(box).unlink()

    def stamps(self) -> dict[int, object]:
        """By box. Each differs whenever that box's days were kept, forgotten or deleted."""
        stamps: dict[int, object] = {}
        with suppress(OSError), os.scandir(self.folder / "boxes") as entries:
            for entry in entries:
                with suppress(OSError, ValueError):  # gone again, or still being written
                    box, file = int(entry.name.removesuffix(".days")), entry.stat()
                    stamps[box] = file.st_ino, file.st_mtime_ns, file.st_size
        return stamps

    def _path(self, job: Job, kind: str) -> Path:
        return self.folder / "photos" / f"{job.sha256[:32]}.{job.recipe.method}.{kind}"

    def _box_path(self, box: int) -> Path:
        return self.folder / "boxes" / f"{box}.days"


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a tuple, because pydantic takes no configuration for a bare dataclass.
    return TypeAdapter(
        tuple[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    )


def _seal(key: str, body: bytes) -> bytes:
    return f"{key} {zlib.crc32(body):08x}".encode()


def _checked(path: Path, key: str) -> bytes | None:
    try:
        seal, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return body if seal == _seal(key, body) else None


def _read[Record](path: Path, key: str, kind: type[Record]) -> Record | None:
    try:
        record: Record = _adapter(cast(Any, kind)).validate_json(_checked(path, key) or b"")[0]
    except ValidationError:
        return None
    return record


def _write(path: Path, key: str, kind: Any, record: object) -> None:
    body = _adapter(kind).dump_json((record,))
    part = path.with_name(f".{uuid.uuid4().hex}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        part.write_bytes(_seal(key, body) + b"\n" + body)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
