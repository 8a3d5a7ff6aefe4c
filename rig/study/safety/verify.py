"""Checking the database, and every original against its hash. Nothing here writes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path

from rig.base.cores import in_threads
from rig.base.durable import PART_SUFFIX, part_of, sha256_of, whole_of
from rig.base.errors import BadInput
from rig.base.progress import Progress, no_progress
from rig.base.text import count
from rig.protocol.problems import Fault
from rig.study.creation import IDENTITY_FILE, read_identity
from rig.study.database import DATABASE_FILE
from rig.study.folder import Study
from rig.study.locks import Work, is_running
from rig.study.models import Origin
from rig.study.originals import arrival_of, is_raw, name_fits, relative, writer_of
from rig.study.safety.backup_marker import is_backup
from rig.study.safety.database_image import DatabaseImage, image_of
from rig.study.safety.inventory import Item, inventory
from rig.study.safety.soundness import sound_image
from rig.study.storage_faults import DATABASE_DAMAGED

DESKTOP_LITTER = frozenset({".ds_store", ".directory", "thumbs.db", "desktop.ini"})
REPAIR = "Verify and repair (`rig verify --repair`)."
RESTORE = "Repair takes it from the backup (`rig verify --repair`)."
BROKEN_RULE = (
    "SELECT box, session, count(*) FROM capture WHERE state = 'accepted' "
    "GROUP BY box, session HAVING count(*) > 1 OR box IS NULL"
)


class Kind(StrEnum):
    DATABASE = "database"
    RULE = "rule"
    MISSING = "missing"
    CHANGED = "changed"
    UNRECORDED = "unrecorded"  # reached the disk, but not the database
    STRAY = "stray"


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    path: str  # relative to the study
    message: str  # with the remedy
    capture: int | None = None


@dataclass(frozen=True)
class Verification:
    files: int
    size_bytes: int
    flaws: list[Flaw]
    repaired: list[Flaw] = field(default_factory=list)

    def summary(self, of: str) -> str:
        result = count(len(self.flaws), "flaw") if self.flaws else "all is well"
        size = f"{self.size_bytes / 1e6:,.0f} MB"
        return f"Checked {of} ({count(self.files, 'file')}, {size}): {result}."

    def lines(self) -> tuple[str, ...]:
        return (
            *(f"{flaw.path}: repaired; it was {flaw.kind}." for flaw in self.repaired),
            *(f"{flaw.path}: {flaw.message}" for flaw in self.flaws),
        )


def verify(study: Study, progress: Progress = no_progress) -> Verification:
    """Safe beside a running station, import or backup."""
    try:
        with sound_image(study.database) as image:
            items, flaws = inventory(image), list(_database_flaws(image))
    except Fault as fault:
        if DATABASE_DAMAGED not in fault.problems:
            raise
        return Verification(0, 0, [Flaw(Kind.DATABASE, DATABASE_FILE, DATABASE_DAMAGED.message)])
    for done, flaw in enumerate(in_threads(partial(_file_flaw, study.root), items), start=1):
        flaws += filter(None, [flaw])
        progress(done, len(items))
    flaws += [*_identity_flaws(study), *_unknown_files(study, items)]
    return Verification(len(items), sum(item.size_bytes for item in items), flaws)


def _database_flaws(image: DatabaseImage) -> Iterator[Flaw]:
    for link in image.broken_links():
        message = f"In rig.db, {link}. Run `rig restore-database`."
        yield Flaw(Kind.DATABASE, DATABASE_FILE, message)
    for box, day, number in image.rows(BROKEN_RULE):
        what = f"Box {box} has {number} accepted photos" if box else "An accepted photo has no box"
        yield Flaw(Kind.RULE, DATABASE_FILE, f"{what} on {day}. {REPAIR}")


def _file_flaw(root: Path, item: Item) -> Flaw | None:
    if item.is_whole_in(root):
        return None
    kind, what = Kind.CHANGED, "has changed or cannot be read"
    if not os.path.lexists(root / item.path):
        kind, what = Kind.MISSING, "is missing"
    owner = "a frozen version" if item.capture is None else f"photo {item.capture}"
    return Flaw(kind, item.path, f"A file of {owner} {what}. {RESTORE}", item.capture)


def _identity_flaws(study: Study) -> Iterator[Flaw]:
    file, ours = study.photos / IDENTITY_FILE, study.identity
    with suppress(BadInput, OSError):
        if (found := read_identity(study.photos)) and found.model_dump() == ours.model_dump():
            return
    kind = Kind.CHANGED if file.exists() else Kind.MISSING
    yield Flaw(kind, relative(study, file), f"The study's label code is {kind} here. {REPAIR}")


def _unknown_files(study: Study, items: list[Item]) -> Iterator[Flaw]:
    known, identity = {item.path for item in items}, study.photos / IDENTITY_FILE
    unknown = [
        path
        for folder, _, names in os.walk(study.photos)
        for name in names
        if name.lower() not in DESKTOP_LITTER
        and relative(study, path := Path(folder, name)) not in known
        and path not in (identity, part_of(identity))  # a kill can leave the second
    ]
    if not unknown:
        return
    # In this order: a writer that has let go of its lock has also committed.
    at_work = {work for work in set(map(writer_of, Origin)) if is_running(study.root, work)}
    with image_of(study.database) as image:
        items = inventory(image)
    known, hashes = {item.path for item in items}, {item.sha256 for item in items}
    for path in sorted(unknown):
        if relative(study, path) not in known:
            with suppress(FileNotFoundError):
                yield from _explain(study, path, hashes, at_work)


def _explain(study: Study, path: Path, hashes: set[str], at_work: set[Work]) -> Iterator[Flaw]:
    is_part = path.name.startswith(".") and path.suffix == PART_SUFFIX
    arrival = arrival_of(whole_of(path) if is_part else path)
    if arrival and path.parent.parent == study.photos:
        sha256 = "" if is_part else sha256_of(path)
        if sha256 in hashes and (is_raw(path) or name_fits(path, sha256)):
            return  # a shot that was interrupted, and then imported from the card as well
        beside_photo = is_raw(path) and not all(map(is_raw, path.parent.glob(f"{path.stem}.*")))
        if is_part or beside_photo or name_fits(path, sha256):
            # In a backup, these are from a run that has not reached its database.
            if writer_of(arrival.origin) not in at_work and not is_backup(study.root):
                message = f"It was being saved when the work was interrupted. {REPAIR}"
                yield Flaw(Kind.UNRECORDED, relative(study, path), message)
            return
    message = "The study does not know this file. Move it out of photos/; import it if it belongs."
    yield Flaw(Kind.STRAY, relative(study, path), message)
