"""Arguments that several commands take."""

import getpass
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.base.errors import BadInput, RigError
from rig.cli.app import open_study
from rig.cli.output import progress_bar, warn

if TYPE_CHECKING:
    from rig.study.corrections.history import Author
    from rig.study.folder import StudyFolder

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos, or folders of them.")]
Boxes = Annotated[list[str], typer.Argument(help="Box numbers and ranges, such as 1-4 9.")]
Photos = Annotated[list[str], typer.Argument(help="Photo ids and ranges, such as 12 20-31.")]
On = Annotated[str | None, typer.Option(metavar="DATE", help="A date, such as 2027-03-25.")]
Why = Annotated[str, typer.Option("--why", "--reason", help="The reason. Releases may quote it.")]
Who = Annotated[
    str | None,
    typer.Option("--who", envvar="RIG_OPERATOR", help="Your name. Default: your login name."),
]


def check_output(path: Path | None, suffix: str) -> None:
    """Before any work, so that a slip of the keyboard cannot overwrite a file of another kind."""
    if path and (path.suffix.lower() != suffix or path.is_dir()):
        raise BadInput(f"{path} is no {suffix} file. Give a name such as {path.stem}{suffix}.")


def day_of(text: str | None, study: StudyFolder) -> date | None:
    from rig.base.dates import parse_date

    return None if text is None else parse_date(text, study.today())


def box_numbers(texts: Sequence[str]) -> list[int]:
    from rig.protocol.numbers import parse_boxes

    return parse_boxes(" ".join(texts))


def photo_ids(texts: Sequence[str]) -> list[int]:
    from rig.protocol.numbers import parse_photos

    return parse_photos(" ".join(texts))


@contextmanager
def changing_study(who: str | None, why: str = "") -> Iterator[tuple[StudyFolder, Author]]:
    from rig.study.corrections.history import Author

    with open_study() as study:
        try:
            yield study, Author(who or _login_name(), why)
        except typer.Exit:  # done, with something that needs attention
            keep_safe(study)
            raise
        keep_safe(study)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have none
        return ""


def keep_safe(study: StudyFolder) -> None:
    """Take the snapshot and the backup that are due, unless a station is there to do it."""
    from rig.study.locks import is_running
    from rig.study.safety.backup import back_up_if_due
    from rig.study.safety.backup_status import backup_failed, originals_damaged
    from rig.study.safety.snapshots import snapshot_failed, snapshot_if_due

    if is_running(study.root, "station"):
        return
    try:
        snapshot_if_due(study)
    except RigError as error:
        warn(snapshot_failed(error).message)
    try:
        with progress_bar("Backing up") as advance:
            done = back_up_if_due(study, advance)
    except RigError as error:
        warn(backup_failed(error).message)
    else:
        if done and done.damaged:
            warn(originals_damaged(done.damaged).message)
