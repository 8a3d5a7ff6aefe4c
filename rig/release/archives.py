"""One zip a part, with sorted entries and fixed times, so that its bytes never vary."""

import shutil
from collections.abc import Iterable
from zipfile import ZipFile, ZipInfo

from rig.base.cores import in_threads
from rig.release.staging import Staging

UNIX, PLAIN_FILE = 3, 0o100644


def zip_parts(stage: Staging, parts: Iterable[str]) -> None:
    """Files leave the folder as they enter their zip, so it takes no more room."""
    names = {part: sorted(n for n in stage.checksums if n.startswith(f"{part}/")) for part in parts}
    list(in_threads(lambda part: _zip(stage, part, names[part]), filter(names.get, names)))


def _zip(stage: Staging, part: str, names: list[str]) -> None:
    with stage.writing(f"{part}.zip") as path, ZipFile(path, "w") as archive:
        for name in names:
            entry = ZipInfo(name)  # dated 1980, and stored: the pictures are compressed already
            entry.create_system, entry.external_attr = UNIX, PLAIN_FILE << 16
            archive.writestr(entry, (file := stage.folder / name).read_bytes())
            file.unlink()
            del stage.checksums[name]
    shutil.rmtree(stage.folder / part)
