"""Files sent from a browser. They wait in batches until they are imported."""

import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

from anyio import open_file, to_thread

from rig.base.durable import part_of
from rig.base.errors import BadInput
from rig.protocol.problems import Effect, Fault
from rig.study.folder import StudyFolder
from rig.study.locks import LOCK_FOLDER
from rig.study.storage_faults import disk_problems, writing_to_disk

BATCH_PATTERN = r"^[0-9a-z]{8,40}$"
MAX_NAME_BYTES = 200
ABANDONED_AFTER_S = 24 * 3600


def batch_folder(study: StudyFolder, batch: str) -> Path:
    """Where no backup copies it, and not under derived/, which an import passes over."""
    return study.root / LOCK_FOLDER / "uploads" / batch


async def receive_file(
    study: StudyFolder, batch: str, name: str, chunks: AsyncIterator[bytes]
) -> None:
    """Straight to the study's disk: a card can be larger than the computer's memory."""
    plain = name.isprintable() and not name.startswith(".") and "/" not in name
    if not plain or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise BadInput(f"{name!r} is not a plain file name. Rename the file.")
    path = batch_folder(study, batch) / name
    if full := [p for p in disk_problems(study.photos) if p.effect is Effect.STOPS]:
        raise Fault(*full)
    with writing_to_disk():
        if not path.parent.exists():
            await to_thread.run_sync(_clear_abandoned, path.parent.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        # No await between the look and the claim, or two senders could fill one file.
        if path.exists() or part_of(path).exists():
            raise BadInput(f"Two files are named {name}. Import them one after the other.")
        part_of(path).touch()
        try:
            async with await open_file(part_of(path), "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
            part_of(path).rename(path)
        finally:
            part_of(path).unlink(missing_ok=True)


def _clear_abandoned(uploads: Path) -> None:
    for batch in uploads.glob("*"):
        if time.time() - batch.stat().st_mtime > ABANDONED_AFTER_S:
            shutil.rmtree(batch, ignore_errors=True)
