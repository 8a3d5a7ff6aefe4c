"""Files sent from a browser. They wait in batches until they are imported."""

import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from anyio import open_file, to_thread

from rig.api.jobs import Job, Jobs
from rig.api.study import Study
from rig.base.durable import part_of
from rig.base.errors import BadInput
from rig.protocol.problems import Effect, Fault
from rig.study.folder import StudyFolder
from rig.study.intake.candidates import given_time
from rig.study.locks import LOCK_FOLDER
from rig.study.storage_faults import disk_problems, writing_to_disk

BATCH_PATTERN = r"^[0-9a-z]{8,40}$"
MAX_NAME_BYTES = 200
ABANDONED_AFTER_S = 24 * 3600


class Uploads:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        # Where no backup copies it, and not under derived/, which an import passes over.
        self.batches = study.root / LOCK_FOLDER / "uploads"

    async def receive(self, batch: str, name: str, chunks: AsyncIterator[bytes]) -> None:
        """Straight to the study's disk: a card can be larger than the computer's memory."""
        plain = name.isprintable() and not name.startswith(".") and "/" not in name
        if not plain or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
            raise BadInput(f"{name!r} is not a plain file name. Rename the file.")
        path = self.batches / batch / name
        if full := [p for p in disk_problems(self._study.photos) if p.effect is Effect.STOPS]:
            raise Fault(*full)
        with writing_to_disk():
            if not path.parent.exists():
                await to_thread.run_sync(_clear_abandoned, self.batches)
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

    @contextmanager
    def one_file(self, batch: str) -> Iterator[Path]:
        """It is gone after the block."""
        try:
            if len(files := list((self.batches / batch).glob("[!.]*"))) != 1:
                raise BadInput("Choose one file.")
            yield files[0]
        finally:
            shutil.rmtree(self.batches / batch, ignore_errors=True)

    def start_import(
        self,
        jobs: Jobs,
        *,
        batch: str | None,
        folder: str | None,
        manifest_batch: str | None,
        **options: Any,
    ) -> Job:
        """Of a batch, or else of a folder on this computer. `options` are `import_photos`'s."""
        if bool(batch) == bool(folder):
            raise BadInput("Choose files or name a folder, one of the two.")
        given_time(self._study, options["taken_at"] or None, for_all=options["override_dates"])
        source = self.batches / batch if batch else Path(folder or "")
        sent = [self.batches / name for name in (batch, manifest_batch) if name]
        if manifest_batch and not (manifest := next(sent[-1].glob("[!.]*"), None)):
            raise BadInput("The manifest is no longer here. Choose it again.")
        options["manifest"] = manifest if manifest_batch else None
        work = partial(
            _import, source=source, used_up=[] if options["dry_run"] else sent, **options
        )
        kind = "import-preview" if options["dry_run"] else "import"
        return jobs.start(kind, work, methodcaller("report", below=source))


def _import(study: Study, source: Path, used_up: list[Path], **options: Any) -> object:
    try:
        return study.import_photos(source, **options)
    finally:
        for batch in used_up:
            shutil.rmtree(batch, ignore_errors=True)


def _clear_abandoned(uploads: Path) -> None:
    for batch in uploads.glob("*"):
        if time.time() - batch.stat().st_mtime > ABANDONED_AFTER_S:
            shutil.rmtree(batch, ignore_errors=True)
