"""The flaws that were last found in the study. They stand until a verification finds none."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from rig.base.durable import write_durably
from rig.base.locks import locked
from rig.study.db.migrations import SNAPSHOT_FOLDER
from rig.study.folder import PHOTO_FOLDER
from rig.study.safety.backup_marker import is_backup

FLAWS_FILE = Path(SNAPSHOT_FOLDER, "flaws.json")
_LINES = TypeAdapter(list[str])


def standing_flaws(root: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return _LINES.validate_json((root / FLAWS_FILE).read_bytes())
    return []


def remember_flaws(root: Path, lines: list[str]) -> None:
    """A study on a failing disk can still be verified, so this may write nothing."""
    if lines != standing_flaws(root) and not is_backup(root):
        with suppress(OSError), locked(root / PHOTO_FOLDER):
            write_durably(root / FLAWS_FILE, _LINES.dump_json(lines, indent=2))
