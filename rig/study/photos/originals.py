"""Originals on disk. A name holds all that the bytes cannot tell, and no box number."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rig.base.durable import sha256_of, sync, write_durably
from rig.protocol.days import session_day
from rig.protocol.problems import Fault, stops
from rig.protocol.settings import StudySettings
from rig.study.db.models import DatedBy, Origin
from rig.study.folder import StudyFolder
from rig.study.locks import Work
from rig.study.storage_faults import writing_to_disk

SUFFIX_OF_FORMAT = {"jpeg": ".jpg", "png": ".png", "tiff": ".tif"}
RAW_SUFFIXES = frozenset({".cr2", ".cr3", ".crw", ".dng", ".nef", ".arw", ".raf", ".orf", ".rw2"})
HASH_DIGITS = 12
_TIME = "%Y%m%dT%H%M%S.%fZ"
_STEM = re.compile(
    rf"(\d{{8}}T\d{{6}}\.\d{{3}}Z)-({'|'.join(Origin)})-({'|'.join(DatedBy)})"
    rf"-([0-9a-f]{{{HASH_DIGITS}}})"
)


@dataclass(frozen=True)
class Arrival:
    taken_at: datetime
    origin: Origin
    dated_by: DatedBy


@dataclass(frozen=True)
class Original:
    path: Path
    sha256: str
    arrival: Arrival


def store_original(
    study: StudyFolder, days: StudySettings, data: bytes, suffix: str, arrival: Arrival
) -> Original:
    """When this returns, the photo survives a power cut."""
    sha256 = hashlib.sha256(data).hexdigest()
    moment = arrival.taken_at.astimezone(UTC)
    stem = (
        f"{moment:%Y%m%dT%H%M%S}.{moment.microsecond // 1000:03d}Z"
        f"-{arrival.origin}-{arrival.dated_by}-{sha256[:HASH_DIGITS]}"
    )
    path = study.photos / str(session_day(moment, days)) / f"{stem}{suffix}"
    keep(path, data)
    return Original(path, sha256, arrival_of(path) or arrival)


def keep(path: Path, data: bytes) -> None:
    """Write a file among the originals, never over a different one."""
    with writing_to_disk():
        if not path.exists():
            write_durably(path, data)
        elif path.read_bytes() != data:
            message = f"{path} is there already, with other content. Verify the study."
            raise Fault(stops("name_taken", message))
        else:
            sync(path.parent)  # an earlier try may have ended just after the rename


def writer_of(origin: Origin) -> Work:
    """The study lock that is held while an original of this origin is written."""
    return "import" if origin is Origin.IMPORT else "station"


def arrival_of(path: Path) -> Arrival | None:
    """What an original's name says; None for any other name."""
    if not (match := _STEM.fullmatch(path.stem)):
        return None
    try:
        taken_at = datetime.strptime(match[1], _TIME).replace(tzinfo=UTC)
    except ValueError:
        return None
    return Arrival(taken_at, Origin(match[2]), DatedBy(match[3]))


def name_fits(path: Path, sha256: str) -> bool:
    return path.stem.endswith(sha256[:HASH_DIGITS])


def read_original(path: Path) -> Original | None:
    """The original at `path`, if the name is ours and the bytes are those that it promises."""
    arrival = arrival_of(path)
    if arrival and name_fits(path, sha256 := sha256_of(path)):
        return Original(path, sha256, arrival)
    return None


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES


def raws_beside(original: Path) -> Iterator[Path]:
    return (
        raw for suffix in sorted(RAW_SUFFIXES) if (raw := original.with_suffix(suffix)).exists()
    )


def relative(study: StudyFolder, path: Path) -> str:
    return path.relative_to(study.root).as_posix()
